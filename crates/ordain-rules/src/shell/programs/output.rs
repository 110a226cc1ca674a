//! What programs print, as far as a later command could take it for a path or for code.

use ordain_system::paths;

use super::super::Shell;
use super::super::options::Arguments;
use crate::word::{
    GAP, ShellWord, {self},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Output {
    Unknown,
    Nothing,
    Echo,
    Printf,
    /// The working folder.
    Folder,
    Parent,
    BaseName,
    Absolute,
    Operands,
    /// The files named, or what is in the folders named.
    Listing,
    /// Text that starts with a digit, and so names no program, subcommand or absolute path.
    Number,
    /// A new path in the temporary folder.
    Temporary,
    /// Code that only sets variables, if it is asked for by one of [`SETUP`].
    Settings,
    /// Its files, or its input.
    Content,
    /// Some lines of its input.
    Lines,
    /// The same, or with `-l` the names of some of its files.
    Matches,
}

/// Subcommands by which any program prints code to set up a shell.
const SETUP: &str =
    "init env shellenv docker-env hook shell.bash activate export path completion completions";

impl Shell<'_> {
    pub(super) fn output(
        &mut self,
        output: Output,
        words: &[ShellWord],
        arguments: &Arguments,
        files: &[&str],
    ) {
        let each = |line: &dyn Fn(&str) -> ShellWord| {
            files
                .iter()
                .map(|file| line(file) + "\n")
                .collect::<ShellWord>()
        };
        let inside = |name: &str| {
            if self.world.is_folder(&self.locate(name)) {
                format!("{name}/{GAP}")
            } else {
                name.to_owned()
            }
        };
        let text = match output {
            Output::Nothing => return,
            Output::Settings if files.first().is_none_or(|first| word::among(first, SETUP)) => {
                return;
            }
            Output::Unknown
                if files
                    .first()
                    .is_some_and(|first| word::among(first, "completion completions")) =>
            {
                return;
            }
            Output::Echo => echo(words),
            Output::Printf => printf(words),
            Output::Folder => format!("{}\n", self.scope.cwd.display()),
            Output::Parent => each(&|path| match path.trim_end_matches('/').rsplit_once('/') {
                Some((folder, _)) => if folder.is_empty() { "/" } else { folder }.into(),
                None => if word::is_known(path) { "." } else { GAP }.into(),
            }),
            Output::BaseName if let [path, suffix @ ..] = files => {
                let name = word::base_name(path);
                format!(
                    "{}\n",
                    suffix
                        .first()
                        .and_then(|suffix| name.strip_suffix(suffix))
                        .unwrap_or(name)
                )
            }
            Output::Absolute => each(&|path| {
                paths::absolute(&self.locate(path), "")
                    .to_string_lossy()
                    .into()
            }),
            Output::Operands => each(&str::to_owned),
            Output::Listing if !files.is_empty() => each(&inside),
            Output::Listing => format!("./{GAP}\n"),
            Output::Number => format!("0{GAP}\n"),
            Output::Temporary => match (arguments.value("-p --tmpdir"), files.first()) {
                (None, Some(template)) if !arguments.has("-t") => {
                    format!("{}{GAP}\n", template.trim_end_matches('X'))
                }
                (folder, _) => format!("{}/tmp.{GAP}\n", folder.unwrap_or("/tmp")),
            },
            Output::Matches
                if arguments.has("-l -L --files-with-matches --files") && !files.is_empty() =>
            {
                each(&inside)
            }
            Output::Content | Output::Lines | Output::Matches
                if files.is_empty() && !self.stdin.is_empty() =>
            {
                let input = self.input();
                self.stdout.extend(input);
                // A filter may also cut lines short or drop the one that made the rest harmless.
                if output == Output::Content {
                    ShellWord::new()
                } else {
                    format!("\n{GAP}\n")
                }
            }
            _ => GAP.into(),
        };
        self.print(text);
    }
}

fn echo(words: &[ShellWord]) -> ShellWord {
    let is_switch = |word: &&ShellWord| {
        word.strip_prefix('-')
            .is_some_and(|s| !s.is_empty() && s.chars().all(|c| "neE".contains(c)))
    };
    let (switches, rest) = words.split_at(words.iter().take_while(is_switch).count());
    let (switches, text) = (switches.concat(), rest.join(" "));
    let text = if switches.contains('e') {
        unescaped(&text)
    } else {
        text
    };
    if switches.contains('n') {
        text
    } else {
        text + "\n"
    }
}

pub(in crate::shell) fn printf(words: &[ShellWord]) -> ShellWord {
    const MAX_BYTES: usize = 1 << 20;
    let words = words.strip_prefix(&["--".to_owned()]).unwrap_or(words);
    let Some((format, mut values)) = words.split_first() else {
        return ShellWord::new();
    };
    let (format, mut text) = (unescaped(format), ShellWord::new());
    loop {
        let (mut rest, before) = (format.as_str(), values.len());
        while let Some((plain, directive)) = rest.split_once('%') {
            let directive =
                directive.trim_start_matches(|c: char| c.is_ascii_digit() || "-+. #".contains(c));
            let (letter, after) = directive.split_at(directive.ceil_char_boundary(1));
            text.push_str(plain);
            let mut value = || values.split_off_first().map_or("", ShellWord::as_str);
            text.push_str(&match letter {
                "%" => "%".into(),
                "s" | "d" | "i" => value().into(),
                "b" => unescaped(value()),
                "q" => super::super::builtins::quoted(&[value()]),
                _ => (value(), GAP.to_owned()).1,
            });
            rest = after;
        }
        text.push_str(rest);
        if values.is_empty() || values.len() == before {
            return text;
        } else if text.len() > MAX_BYTES {
            return format!("{text}\n{GAP}");
        }
    }
}

/// Follows backslash escapes, as `echo -e` does.
pub(super) fn unescaped(text: &str) -> ShellWord {
    let (mut plain, mut rest) = (ShellWord::new(), text);
    while let Some((before, after)) = rest.split_once('\\') {
        let (skip, radix, most) = match after.chars().next() {
            Some('x') => (1, 16, 2),
            Some('u') => (1, 16, 4),
            Some('0') => (0, 8, 4),
            _ => (0, 8, 3),
        };
        let digits = after[skip..]
            .chars()
            .take(most)
            .take_while(|c| c.is_digit(radix))
            .count();
        let coded = u32::from_str_radix(&after[skip..skip + digits], radix)
            .ok()
            .and_then(char::from_u32);
        let (c, length) = match (coded, after.chars().next()) {
            (Some('\0'), _) => ('\n', skip + digits),
            (Some(c), _) => (c, skip + digits),
            (_, Some('n')) => ('\n', 1),
            (_, Some('t')) => ('\t', 1),
            (_, Some(c @ ('\\' | '"' | '\''))) => (c, 1),
            _ => ('\\', 0),
        };
        plain.push_str(before);
        plain.push(c);
        rest = &after[length..];
    }
    plain + rest
}
