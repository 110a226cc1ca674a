//! Finds the tool calls in a script.
//!
//! Most of Codex's models call tools from JavaScript. A call that was refused is logged nowhere else.

use std::path::Path;

use ordain_rules::ToolCall;
use ordain_system::paths;

use self::Token::{Literal, Punct, Word};
use crate::hook::dialect::system_shell_call;
use crate::log::unescape;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Token<'a> {
    Word(&'a str),
    /// The source between a pair of quotes.
    Literal(&'a str),
    /// Punctuation, or the backtick of a template with computed parts.
    Punct(char),
}

/// The commands and patches that `script` gives as literals. Computed ones are left out.
pub(in crate::codex) fn calls(script: &str, cwd: &Path) -> Vec<ToolCall> {
    let tokens = tokenize(script);
    let applies_patches = tokens.contains(&Word("apply_patch"));
    let mut calls = Vec::new();
    for start in 0..tokens.len() {
        match &tokens[start..] {
            [Word("exec_command"), Punct('('), Punct('{'), rest @ ..] => {
                if let Some(call) = shell_call(rest, cwd) {
                    calls.push(call);
                }
            }
            [Literal(text), ..]
                if applies_patches && text.trim_start().starts_with("*** Begin Patch") =>
            {
                calls.push(ToolCall::Patch {
                    text: unescape(text).into_owned(),
                    cwd: cwd.to_owned(),
                });
            }
            _ => {}
        }
    }
    calls
}

/// The command in the tokens that follow `exec_command({`.
fn shell_call(tokens: &[Token<'_>], cwd: &Path) -> Option<ToolCall> {
    let fields = tokens
        .split(|token| matches!(token, Punct('}') | Word("exec_command")))
        .next()?;
    Some(system_shell_call(
        field(fields, "cmd")?,
        paths::absolute(cwd, field(fields, "workdir").unwrap_or_default()),
    ))
}

/// The value of one field of an object, if it is a single string.
fn field(fields: &[Token<'_>], wanted: &str) -> Option<String> {
    fields
        .split(|token| *token == Punct(','))
        .find_map(|field| match field {
            [Word(name) | Literal(name), Punct(':'), Literal(value)] if *name == wanted => {
                Some(unescape(value).into())
            }
            _ => None,
        })
}

fn tokenize(script: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut rest = script.trim_start();
    while let Some(first) = rest.chars().next() {
        let length = if rest.starts_with("//") {
            length_through(rest, "\n")
        } else if rest.starts_with("/*") {
            length_through(rest, "*/")
        } else if matches!(first, '"' | '\'' | '`') {
            let content = string_content(rest);
            if first == '`' && has_substitution(content) {
                tokens.push(Punct('`'));
            } else {
                tokens.push(Literal(content));
            }
            content.len() + 2
        } else if is_word_char(first) {
            let length = rest.find(|c| !is_word_char(c)).unwrap_or(rest.len());
            tokens.push(Word(&rest[..length]));
            length
        } else {
            tokens.push(Punct(first));
            first.len_utf8()
        };
        rest = rest.get(length..).unwrap_or_default().trim_start();
    }
    tokens
}

fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '$')
}

/// The length of `text` up to and including `end`, or all of it.
fn length_through(text: &str, end: &str) -> usize {
    text.find(end).map_or(text.len(), |at| at + end.len())
}

fn has_substitution(template: &str) -> bool {
    template.matches("${").count() > template.matches("\\${").count()
}

/// The text between the quote that `source` starts with and the one that closes it.
fn string_content(source: &str) -> &str {
    let quote = source.as_bytes()[0];
    let rest = &source[1..];
    for end in memchr::memchr_iter(quote, rest.as_bytes()) {
        let content = &rest[..end];
        let backslashes = content.len() - content.trim_end_matches('\\').len();
        if backslashes.is_multiple_of(2) {
            return content;
        }
    }
    rest
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(script: &str) -> Vec<String> {
        let show = |call| match call {
            ToolCall::Shell { command, cwd, .. } => {
                format!("{}$ {command}", paths::with_slashes(&cwd))
            }
            ToolCall::Patch { text, .. } => text,
            other => panic!("{other:?}"),
        };
        calls(script, Path::new("/r"))
            .into_iter()
            .map(show)
            .collect()
    }

    #[test]
    fn literals_are_read_in_any_style() {
        assert_eq!(
            read(r#"text(await tools.exec_command({"cmd": "echo \"}\""}));"#),
            [r#"/r$ echo "}""#]
        );
        assert_eq!(
            read(
                "// don't\nawait Promise.all([tools.exec_command({ workdir: 'a', cmd: `ls \\${x}`, }),\n\
                  tools.exec_command({cmd: 'it\\'s', max_output_tokens: 9})])"
            ),
            ["/r/a$ ls ${x}", "/r$ it's"]
        );
        assert_eq!(
            read("const p = `*** Begin Patch\nx`; tools.apply_patch(p)"),
            ["*** Begin Patch\nx"]
        );
    }

    #[test]
    fn what_is_computed_or_only_mentioned_is_left_out() {
        for script in [
            "tools.exec_command({cmd: 'git ' + verb})",
            "tools.exec_command({cmd: `git ${verb}`})",
            "text('tools.exec_command({cmd: \"git push\"})')",
            "/* tools.exec_command({cmd: 'git push'}) */ text('*** Begin Patch')",
        ] {
            assert_eq!(read(script), [""; 0], "{script}");
        }
    }

    #[test]
    fn any_text_can_be_read() {
        let fragments = [
            "exec_command({",
            "cmd:",
            "'",
            "\"",
            "`",
            "\\",
            "é",
            "/*",
            "//",
            "${",
            "}",
            ",",
            "\n",
        ];
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..5000 {
            let script: String = (0..12)
                .map(|_| fragments[random.usize(..fragments.len())])
                .collect();
            assert!(read(&script).len() <= script.matches("exec_command").count());
        }
    }
}
