//! Code in another language, given on the command line or in a heredoc.
//!
//! It is not parsed. Calls that start a process or open a file are recognised by name. The strings
//! that reach them, directly or through a variable, are reported as uncertain actions. If the
//! target of a write cannot be followed, every path that the code names may be it.

mod named_paths;
mod tokens;

use std::collections::HashMap;
use std::mem;

use self::tokens::Token::{self, Name, Punct, Str};
use self::tokens::tokenize;
use crate::action::FileEffect;
use crate::shell::Shell;
use crate::shell::quoting::quote_words;
use crate::shell_word::{self, ShellWord};

/// How many tokens of an expression are looked at, and how many strings are kept for it.
const MAX_EXPRESSION_TOKENS: usize = 64;
const SCAN_COST_PER_BYTE: usize = 16;
/// The objects whose methods act on files.
const FILE_MODULES: &[&str] = &[
    "File",
    "FileUtils",
    "IO",
    "os",
    "shutil",
    "fs",
    "fsp",
    "promises",
    "Bun",
    "Deno",
];
/// The functions that lists, sets and maps have too.
const COMMON_METHODS: &[&str] = &["remove", "delete", "copy", "move", "rename", "truncate"];
/// The methods of Python's `Path` whose arguments are not paths.
const PATH_METHODS: &[&str] = &["write_text", "write_bytes", "touch"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Language {
    Python,
    JavaScript,
    /// Also Ruby and PHP, in which backticks run a command too.
    Perl,
    Awk,
}

/// The strings that appear in an expression, such as the two in `os.path.join("a", "b")`.
type Strings = Vec<ShellWord>;
type Variables<'a> = HashMap<&'a str, Strings>;

/// What a library function does with its arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
enum FunctionKind {
    Spawn,
    Open,
    Read,
    Write,
    Remove,
    Copy,
    Move,
}

impl FunctionKind {
    /// `before` holds the tokens before the function's name.
    fn of(name: &str, before: &[Token]) -> Option<Self> {
        let on_file_module = is_on_file_module(before);
        let kind =
            match name {
                "system"
                | "popen"
                | "Popen"
                | "run"
                | "call"
                | "check_call"
                | "check_output"
                | "getoutput"
                | "getstatusoutput"
                | "exec"
                | "execSync"
                | "execFile"
                | "execFileSync"
                | "spawn"
                | "spawnSync"
                | "execa"
                | "execaSync"
                | "execvp"
                | "execlp"
                | "shell_exec"
                | "passthru"
                | "capture2"
                | "capture3"
                | "create_subprocess_shell"
                | "create_subprocess_exec" => Self::Spawn,
                "open" | "openSync" => Self::Open,
                "readFile" | "readFileSync" | "createReadStream" | "file_get_contents"
                | "readTextFile" | "readTextFileSync" | "read_text" | "read_bytes"
                | "readlines" => Self::Read,
                "writeFile" | "writeFileSync" | "appendFile" | "appendFileSync"
                | "createWriteStream" | "truncate" | "truncateSync" | "file_put_contents"
                | "writeTextFile" | "writeTextFileSync" | "write_text" | "write_bytes"
                | "touch" => Self::Write,
                "remove" | "unlink" | "unlinkSync" | "rm" | "rmSync" | "rmdir" | "rmdirSync"
                | "removeSync" | "rmtree" | "rm_rf" | "delete" => Self::Remove,
                "copy" | "copy2" | "copyfile" | "copytree" | "copyFile" | "copyFileSync" | "cp"
                | "cpSync" => Self::Copy,
                "move" | "rename" | "renameSync" | "mv" => Self::Move,
                // On other objects, the arguments of these are text and not paths.
                "read" if on_file_module => Self::Read,
                "write" if on_file_module => Self::Write,
                "replace" if on_file_module => Self::Move,
                _ => return None,
            };
        Some(kind)
    }
}

impl Shell<'_> {
    pub(super) fn scan_inline_code(&mut self, language: Language, code: &str) {
        if !self.spend(code.len() * SCAN_COST_PER_BYTE) {
            return;
        }
        self.origin.inferred = true;
        let tokens = tokenize(language, code);
        let mut variables = Variables::new();
        let uses_fileinput = tokens.contains(&Name("fileinput"));
        let mut has_unknown_target = false;
        for at in 0..tokens.len() {
            let (before, rest) = tokens.split_at(at);
            match rest {
                [Name("inplace"), Punct('='), Name("True"), ..] if uses_fileinput => {
                    has_unknown_target = true
                }
                [Name("for"), Name(name), ..]
                | [Name("const" | "let"), Name(name), Name("of"), ..] => {
                    variables.remove(name);
                }
                // A comparison, not an assignment.
                [Name(_), Punct('='), Punct('='), ..] => {}
                [Name(name), Punct('='), value @ ..] => {
                    let strings = argument_strings(value, &variables).into_iter().next();
                    variables.insert(name, strings.unwrap_or_default());
                }
                [Name(name), Punct('('), arguments @ ..] => {
                    self.scan_call(name, before, arguments, &variables);
                    has_unknown_target = has_unknown_target
                        || self.writes_unknown_target(name, before, arguments, &variables);
                }
                // Perl and Ruby need no parentheses.
                [Name(name), Str(_), ..] => self.scan_call(name, before, &rest[1..], &variables),
                [Punct('>'), Str(file), ..] if language == Language::Awk => {
                    self.change_file(file, FileEffect::Touch)
                }
                [Punct('|'), Str(command), ..] | [Str(command), Punct('|'), ..]
                    if language == Language::Awk =>
                {
                    self.run_in_new_shell(command)
                }
                _ => {}
            }
        }
        if has_unknown_target {
            self.change_named_paths(&tokens);
        }
        self.origin.inferred = false;
    }

    /// Whether the call changes a file whose path is not spelled out in full.
    fn writes_unknown_target(
        &self,
        name: &str,
        before: &[Token],
        after: &[Token],
        variables: &Variables,
    ) -> bool {
        let Some(kind) = FunctionKind::of(name, before) else {
            return false;
        };
        if COMMON_METHODS.contains(&name) && !is_on_file_module(before) {
            return false;
        }
        let mut arguments = argument_strings(after, variables);
        if let Some(receiver) = receiver_strings(before, variables) {
            arguments.insert(0, receiver);
        } else if PATH_METHODS.contains(&name) {
            return true;
        }
        let paths: Vec<ShellWord> = arguments.iter().map(|strings| strings.join("/")).collect();
        let target = match kind {
            FunctionKind::Spawn | FunctionKind::Read => return false,
            FunctionKind::Open if !paths.iter().any(|text| is_write_mode(text)) => return false,
            FunctionKind::Open => paths.iter().find(|text| !is_open_mode(text)),
            FunctionKind::Copy | FunctionKind::Move => paths.get(1),
            FunctionKind::Write | FunctionKind::Remove => paths.first(),
        };
        // A folder cannot be written, so a name must have been added to it.
        let writes_text = matches!(kind, FunctionKind::Open | FunctionKind::Write);
        target.is_none_or(|path| {
            path.is_empty() || !shell_word::is_known(path) || writes_text && self.is_folder(path)
        })
    }

    /// `before` ends before the function's name, and `after` starts at its first argument.
    fn scan_call(&mut self, name: &str, before: &[Token], after: &[Token], variables: &Variables) {
        let Some(kind) = FunctionKind::of(name, before) else {
            return;
        };
        let mut arguments = argument_strings(after, variables);
        self.spend(arguments.iter().flatten().map(ShellWord::len).sum());
        if kind == FunctionKind::Spawn {
            self.scan_spawn(&arguments.concat());
            return;
        }
        if let Some(receiver) = receiver_strings(before, variables) {
            // No object for a path has this method, but a list does.
            if name == "remove" {
                return;
            }
            arguments.insert(0, receiver);
        }
        let paths: Vec<ShellWord> = arguments
            .iter()
            .map(|strings| strings.join("/").replace("//", "/"))
            .collect();
        if kind == FunctionKind::Open {
            self.scan_open(&paths);
        } else {
            self.scan_file_call(kind, &paths);
        }
    }

    /// A first string with a space in it is shell code. Otherwise it names a program.
    fn scan_spawn(&mut self, strings: &[ShellWord]) {
        match strings.first() {
            Some(first) if first.contains(' ') => self.run_in_new_shell(&strings.join(" ")),
            Some(_) => self.run_in_new_shell(&quote_words(strings)),
            None => {}
        }
    }

    /// The mode comes after the path in Python, and before it or joined to it in Perl.
    fn scan_open(&mut self, arguments: &[ShellWord]) {
        let Some(path) = arguments.iter().find(|text| !is_open_mode(text)) else {
            return;
        };
        let writes = arguments.iter().any(|text| is_write_mode(text));
        let kind = if writes {
            FunctionKind::Write
        } else {
            FunctionKind::Read
        };
        self.scan_path_argument(kind, path);
    }

    fn scan_file_call(&mut self, kind: FunctionKind, paths: &[ShellWord]) {
        if let Some(path) = paths.first() {
            self.scan_path_argument(kind, path);
        }
        if matches!(kind, FunctionKind::Copy | FunctionKind::Move)
            && let Some(target) = paths.get(1)
            && !target.is_empty()
        {
            self.change_file(target, FileEffect::Touch);
        }
    }

    /// Records what a function does to its first path, which may start with a Perl mode.
    fn scan_path_argument(&mut self, kind: FunctionKind, path: &str) {
        let path = path.trim_start_matches(['<', '>', ' ']);
        if path.is_empty() {
            return;
        }
        match kind {
            FunctionKind::Write => self.change_file(path, FileEffect::Touch),
            FunctionKind::Remove | FunctionKind::Move => self.change_file(path, FileEffect::Remove),
            _ => {
                self.read_file(path);
            }
        }
    }
}

fn is_on_file_module(before: &[Token]) -> bool {
    matches!(before, [.., Name(object), Punct('.')] if FILE_MODULES.contains(object))
}

/// Whether `text` is a mode such as `rb` or `>>`, or is empty.
fn is_open_mode(text: &str) -> bool {
    text.len() <= 3 && text.chars().all(|c| "rwaxbt+<>".contains(c))
}

fn is_write_mode(text: &str) -> bool {
    text.starts_with('>') || (is_open_mode(text) && text.contains(['w', 'a', 'x', '+']))
}

/// The strings in each of the comma-separated expressions that `tokens` start with.
fn argument_strings(tokens: &[Token], variables: &Variables) -> Vec<Strings> {
    let mut arguments = Vec::new();
    let mut current = Strings::new();
    let mut depth: usize = 0;
    for (at, token) in tokens.iter().enumerate().take(MAX_EXPRESSION_TOKENS) {
        match token {
            Punct('(' | '[' | '{') => depth += 1,
            // A line break before an argument does not end the call.
            Punct('\n') if at == 0 || tokens[at - 1] == Punct(',') => {}
            Punct(')' | ']' | '}' | ';' | '\n') if depth == 0 => break,
            Punct(')' | ']' | '}') => depth -= 1,
            Punct(',') if depth == 0 => arguments.push(mem::take(&mut current)),
            Punct(_) => {}
            // A module's name is no part of a path.
            Str(_) if tokens[..at].ends_with(&[Name("require"), Punct('(')]) => {}
            Str(text) => current.push(text.clone()),
            Name(name) => {
                let is_keyword_argument = tokens.get(at + 1) == Some(&Punct('='));
                if !is_keyword_argument && let Some(strings) = variables.get(name) {
                    current.extend_from_slice(strings);
                }
            }
        }
        current.truncate(MAX_EXPRESSION_TOKENS);
    }
    arguments.push(current);
    arguments
}

/// The path that a method is called on, as in `Path("a").unlink()` or `path.unlink()`.
fn receiver_strings(before: &[Token], variables: &Variables) -> Option<Strings> {
    match before {
        [
            ..,
            Name("Path"),
            Punct('('),
            Str(path),
            Punct(')'),
            Punct('.'),
        ] => Some(vec![path.clone()]),
        // After `fs = require("fs")` the variable holds a string, but that is not a path.
        [.., Name("fs" | "fsp"), Punct('.')] => None,
        [.., Name(name), Punct('.')] => variables
            .get(name)
            .filter(|strings| !strings.is_empty())
            .cloned(),
        _ => None,
    }
}
