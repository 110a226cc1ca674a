//! The paths that inline code names, for a write whose target comes through a loop, a helper or an argument.

use super::tokens::Token::{self, Name, Punct, Str};
use crate::action::FileEffect;
use crate::shell::{DISK_ACCESS_COST, Shell};
use crate::shell_word::{self, ANY_DEPTH, GAP, ShellWord};

/// The functions whose first argument is only read, compared or printed. A direct write with `open` is seen elsewhere.
const NOT_WRITING: &[&str] = &[
    "open",
    "readFile",
    "readFileSync",
    "readTextFile",
    "readTextFileSync",
    "require",
    "replace",
    "replaceAll",
    "print",
    "log",
    "startswith",
    "endswith",
    "startsWith",
    "endsWith",
    "includes",
    "split",
    "write",
    "exists",
    "existsSync",
];
/// The names that show that code goes through the files below a folder.
const WALKING: &[&str] = &["walk", "rglob", "recursive"];
const ARGUMENT_LISTS: &[&str] = &["argv", "ARGV", "args"];

impl Shell<'_> {
    /// Records a possible change to each path that the code or its arguments name.
    pub(super) fn change_named_paths(&mut self, tokens: &[Token]) {
        let mut texts = strings_that_may_be_written(tokens);
        if mentions(tokens, ARGUMENT_LISTS)
            && let Some(cause) = &self.origin.cause
        {
            texts.extend(cause.words.iter().skip(1).cloned());
        }
        texts.retain(|text| !text.contains('\n') && !matches!(text.as_str(), "" | "/"));
        texts.sort_unstable();
        texts.dedup();
        let walked_names = if mentions(tokens, WALKING) {
            walked_names(tokens)
        } else {
            Vec::new()
        };
        for text in &texts {
            if !self.spend(DISK_ACCESS_COST + walked_names.len()) {
                return;
            }
            if self.is_folder(text) {
                for name in &walked_names {
                    self.change_file(&format!("{text}/{ANY_DEPTH}/{name}"), FileEffect::Touch);
                }
            }
            if let Some(path) = self.named_path(text) {
                self.change_file(&path, FileEffect::Touch);
            }
        }
    }

    /// The path that a string means, if it exists, or lies in a folder that does.
    fn named_path(&self, text: &str) -> Option<ShellWord> {
        if self.exists(text) {
            return Some(text.into());
        }
        if let Some((folder, rest)) = text.split_once("**/") {
            let name = shell_word::from_wildcards(shell_word::base_name(rest));
            let folder = if folder.is_empty() { "./" } else { folder };
            return Some(format!("{folder}{ANY_DEPTH}/{name}"));
        }
        let (folder, name) = text.rsplit_once('/')?;
        if folder.is_empty() || name.contains(' ') || !self.is_folder(folder) {
            return None;
        }
        Some(shell_word::from_wildcards(text))
    }
}

fn mentions(tokens: &[Token], names: &[&str]) -> bool {
    tokens
        .iter()
        .any(|token| matches!(token, Name(name) if names.contains(name)))
}

/// The file names that a walk keeps to, going by strings such as `*.ts` and `.ts`.
fn walked_names(tokens: &[Token]) -> Vec<ShellWord> {
    let mut names = Vec::new();
    for token in tokens {
        if let Str(text) = token
            && let Some(extension) = text.trim_start_matches('*').strip_prefix('.')
            && !extension.is_empty()
            && extension.chars().all(char::is_alphanumeric)
        {
            names.push(format!("{GAP}.{extension}"));
        }
    }
    if names.is_empty() {
        names.push(GAP.into());
    }
    names
}

/// The strings of the code. Those that `/` or `join` puts together are given as one.
fn strings_that_may_be_written(tokens: &[Token]) -> Vec<ShellWord> {
    let mut strings: Vec<ShellWord> = Vec::new();
    let mut in_join = false;
    let mut follows_kept_string = false;
    for (at, token) in tokens.iter().enumerate() {
        let text = match token {
            Str(text) => text,
            Name("join" | "resolve" | "Path") if tokens.get(at + 1) == Some(&Punct('(')) => {
                in_join = true;
                continue;
            }
            Punct(')') => {
                in_join = false;
                continue;
            }
            _ => continue,
        };
        let (before, after) = (&tokens[..at], &tokens[at + 1..]);
        let continues = match before {
            [.., Str(_), Punct('/')] | [.., Str(_), Punct(')'), Punct('/')] => true,
            [.., Str(_), Punct(',')] => in_join,
            _ => false,
        };
        if continues
            && follows_kept_string
            && let Some(path) = strings.last_mut()
        {
            path.push('/');
            path.push_str(text);
            continue;
        }
        follows_kept_string = !is_only_read(before, after);
        if follows_kept_string {
            strings.push(text.clone());
        }
    }
    strings
}

/// Whether the string between these tokens is only read or compared.
fn is_only_read(before: &[Token], after: &[Token]) -> bool {
    let is_compared = matches!(before, [.., Punct('=' | '!'), Punct('=')])
        || matches!(after, [Name("in" | "not"), ..]);
    let is_read = matches!(
        after,
        [Punct(')'), Punct('.'), Name("read_text" | "read_bytes"), ..]
    );
    let is_argument = match before {
        [.., Name(function), Punct('(')] => NOT_WRITING.contains(function),
        [
            ..,
            Name("replace" | "replaceAll"),
            Punct('('),
            Str(_),
            Punct(','),
        ] => true,
        _ => false,
    };
    is_compared || is_read || is_argument
}
