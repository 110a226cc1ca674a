//! What programs print, as far as a later command could use it as a path or as code.

use crate::shell::Shell;
use crate::shell::expand::unknown_number;
use crate::shell::options::{Arguments, take_word};
use crate::shell::quoting::{interpret_escapes, quote};
use crate::shell_word::{self, GAP, ShellWord};

/// Subcommands by which any program prints shell completions.
const COMPLETION_SUBCOMMANDS: &[&str] = &["completion", "completions"];
/// Other subcommands by which an [`OutputKind::ShellSetup`] program prints code for `eval`.
const SETUP_SUBCOMMANDS: &[&str] = &[
    "init",
    "env",
    "shellenv",
    "docker-env",
    "hook",
    "shell.bash",
    "activate",
    "export",
    "path",
];
/// `printf` repeats its format for each value, so its output can be far longer than its words.
const MAX_PRINTF_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OutputKind {
    Unknown,
    Nothing,
    Echo,
    Printf,
    WorkingFolder,
    DirName,
    BaseName,
    AbsolutePath,
    Operands,
    /// The files that are named, and the entries of the folders that are named.
    Listing,
    /// Text that starts with a digit.
    Number,
    /// A new path in the temporary folder.
    TemporaryPath,
    /// Code that only sets variables, as in `eval "$(pyenv init -)"`.
    ShellSetup,
    /// The content of its files, or its input.
    Content,
    /// Some lines of its input.
    Lines,
    /// Some lines of its input, or with `-l` the names of some of its files.
    Matches,
}

impl Shell<'_> {
    pub(super) fn print_output(
        &mut self,
        kind: OutputKind,
        words: &[ShellWord],
        arguments: &Arguments,
        operands: &[&str],
    ) {
        if kind == OutputKind::Nothing || prints_shell_setup(kind, operands) {
            return;
        }
        let lists_files = arguments.has(&["-l", "-L", "--files-with-matches", "--files"]);
        let text = match kind {
            OutputKind::Echo => echo(words),
            OutputKind::Printf => printf(words),
            OutputKind::WorkingFolder => format!("{}\n", self.scope.cwd.display()),
            OutputKind::DirName => line_for_each(operands, |path| dirname(path).into()),
            OutputKind::BaseName => basename(operands),
            OutputKind::AbsolutePath => line_for_each(operands, |path| {
                self.resolve_normalized(path).to_string_lossy().into()
            }),
            OutputKind::Operands => line_for_each(operands, str::to_owned),
            OutputKind::Listing if operands.is_empty() => format!("./{GAP}\n"),
            OutputKind::Listing => self.listing(operands),
            OutputKind::Number => unknown_number() + "\n",
            OutputKind::TemporaryPath => mktemp(arguments, operands),
            OutputKind::Matches if lists_files && !operands.is_empty() => self.listing(operands),
            OutputKind::Content | OutputKind::Lines | OutputKind::Matches
                if operands.is_empty() && !self.stdin.is_empty() =>
            {
                self.print_filtered_input(kind);
                return;
            }
            _ => GAP.into(),
        };
        self.print(text);
    }

    fn print_filtered_input(&mut self, kind: OutputKind) {
        let input = self.read_stdin();
        self.stdout.extend(input);
        // A filter may also cut lines short, or drop the line that made the rest harmless.
        let unknown_part = if kind == OutputKind::Content {
            ShellWord::new()
        } else {
            format!("\n{GAP}\n")
        };
        self.print(unknown_part);
    }

    /// A line for each file, and a line with an unknown entry for each folder.
    fn listing(&self, paths: &[&str]) -> ShellWord {
        line_for_each(paths, |path| {
            if self.is_folder(path) {
                format!("{path}/{GAP}")
            } else {
                path.into()
            }
        })
    }
}

/// Whether the output is code that sets up a shell. Such code is treated as empty, so that an
/// `eval` of it is not reported as unknown code.
fn prints_shell_setup(kind: OutputKind, operands: &[&str]) -> bool {
    // As in `poetry env activate`.
    if operands == ["env", "activate"] {
        return true;
    }
    match (kind, operands.first()) {
        (OutputKind::ShellSetup, None) => true,
        (OutputKind::ShellSetup, Some(subcommand)) => {
            SETUP_SUBCOMMANDS.contains(subcommand) || COMPLETION_SUBCOMMANDS.contains(subcommand)
        }
        (OutputKind::Unknown, Some(subcommand)) => COMPLETION_SUBCOMMANDS.contains(subcommand),
        _ => false,
    }
}

pub(super) fn line_for_each(operands: &[&str], line: impl Fn(&str) -> ShellWord) -> ShellWord {
    operands
        .iter()
        .map(|operand| line(operand) + "\n")
        .collect()
}

fn dirname(path: &str) -> &str {
    match path.trim_end_matches('/').rsplit_once('/') {
        Some(("", _)) => "/",
        Some((folder, _)) => folder,
        None if shell_word::is_known(path) => ".",
        None => GAP,
    }
}

fn basename(operands: &[&str]) -> ShellWord {
    let Some(path) = operands.first() else {
        return GAP.into();
    };
    let name = shell_word::base_name(path);
    let suffix = operands.get(1).copied().unwrap_or_default();
    format!("{}\n", name.strip_suffix(suffix).unwrap_or(name))
}

fn mktemp(arguments: &Arguments, operands: &[&str]) -> ShellWord {
    let folder = arguments.value(&["-p", "--tmpdir"]);
    if let Some(template) = operands.first()
        && folder.is_none()
        && !arguments.has(&["-t"])
    {
        return format!("{}{GAP}\n", template.trim_end_matches('X'));
    }
    format!("{}/tmp.{GAP}\n", folder.unwrap_or("/tmp"))
}

fn echo(words: &[ShellWord]) -> ShellWord {
    let option_count = words.iter().take_while(|word| is_echo_option(word)).count();
    let options = words[..option_count].concat();
    let mut text = words[option_count..].join(" ");
    if options.contains('e') {
        text = interpret_escapes(&text);
    }
    if !options.contains('n') {
        text.push('\n');
    }
    text
}

fn is_echo_option(word: &str) -> bool {
    word.strip_prefix('-').is_some_and(|letters| {
        !letters.is_empty() && letters.chars().all(|c| matches!(c, 'n' | 'e' | 'E'))
    })
}

/// What `printf` prints for these arguments.
pub(in crate::shell) fn printf(words: &[ShellWord]) -> ShellWord {
    let words = words.strip_prefix(&["--".to_owned()]).unwrap_or(words);
    let Some((format, mut values)) = words.split_first() else {
        return ShellWord::new();
    };
    let format = interpret_escapes(format);
    let mut text = ShellWord::new();
    loop {
        let count_before = values.len();
        text.push_str(&format_once(&format, &mut values));
        if values.is_empty() || values.len() == count_before {
            return text;
        }
        if text.len() > MAX_PRINTF_BYTES {
            return format!("{text}\n{GAP}");
        }
    }
}

/// Applies a `printf` format once, and removes the values that it uses. Widths are ignored.
fn format_once(mut format: &str, values: &mut &[ShellWord]) -> ShellWord {
    let mut text = ShellWord::new();
    while let Some((plain, directive)) = format.split_once('%') {
        text.push_str(plain);
        let directive =
            directive.trim_start_matches(|c| matches!(c, '0'..='9' | '-' | '+' | '.' | ' ' | '#'));
        let (conversion, rest) = directive.split_at(directive.ceil_char_boundary(1));
        format = rest;
        if conversion == "%" {
            text.push('%');
            continue;
        }
        let value = take_word(values).unwrap_or_default();
        match conversion {
            "s" | "d" | "i" => text.push_str(value),
            "b" => text.push_str(&interpret_escapes(value)),
            "q" => text.push_str(&quote(value)),
            _ => text.push_str(GAP),
        }
    }
    text + format
}
