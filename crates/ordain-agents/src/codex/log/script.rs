//! The tool calls that a script spells out.
//!
//! Most of Codex's models call tools from JavaScript. A call that was refused is logged nowhere else.

use std::path::Path;

use ordain_rules::ToolCall;
use ordain_system::paths;

use crate::log::unescape;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Token<'a> {
    Word(&'a str),
    /// The source between a pair of quotes.
    Text(&'a str),
    /// Punctuation, or the backtick of a template with computed parts.
    Mark(char),
}

/// The commands and patches that stand in `script` as literals. Computed ones are left out.
pub(super) fn calls(script: &str, cwd: &Path) -> Vec<ToolCall> {
    use Token::{Mark, Text, Word};
    let tokens = tokens(script);
    let applies_patches = tokens.contains(&Word("apply_patch"));
    let call = |at: usize| match &tokens[at..] {
        [Word("exec_command"), Mark('('), Mark('{'), rest @ ..] => {
            let fields = rest
                .split(|token| matches!(token, Mark('}') | Word("exec_command")))
                .next()?;
            let cwd = paths::absolute(cwd, field(fields, "workdir").unwrap_or_default());
            Some(ToolCall::Shell {
                command: field(fields, "cmd")?,
                cwd,
            })
        }
        [Text(text), ..] if applies_patches && text.trim_start().starts_with("*** Begin Patch") => {
            Some(ToolCall::Patch {
                text: unescape(text).into_owned(),
                cwd: cwd.to_owned(),
            })
        }
        _ => None,
    };
    (0..tokens.len()).filter_map(call).collect()
}

/// The value of one field of an object, if it is a single string.
fn field(fields: &[Token<'_>], wanted: &str) -> Option<String> {
    use Token::{Mark, Text, Word};
    fields
        .split(|token| *token == Mark(','))
        .find_map(|field| match field {
            [Word(name) | Text(name), Mark(':'), Text(value)] if *name == wanted => {
                Some(unescape(value).into())
            }
            _ => None,
        })
}

fn tokens(script: &str) -> Vec<Token<'_>> {
    let is_in_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$');
    let past = |text: &str, end: &str| text.find(end).map_or(text.len(), |at| at + end.len());
    let mut tokens = Vec::new();
    let mut rest = script.trim_start();
    while let Some(first) = rest.chars().next() {
        let (token, length) = match first {
            '/' if rest.starts_with("//") => (None, past(rest, "\n")),
            '/' if rest.starts_with("/*") => (None, past(rest, "*/")),
            '"' | '\'' | '`' => {
                let text = quoted(rest);
                let is_computed =
                    first == '`' && text.matches("${").count() > text.matches("\\${").count();
                (
                    Some(if is_computed {
                        Token::Mark('`')
                    } else {
                        Token::Text(text)
                    }),
                    text.len() + 2,
                )
            }
            _ if is_in_word(first) => {
                let length = rest.find(|c| !is_in_word(c)).unwrap_or(rest.len());
                (Some(Token::Word(&rest[..length])), length)
            }
            _ => (Some(Token::Mark(first)), first.len_utf8()),
        };
        tokens.extend(token);
        rest = rest.get(length..).unwrap_or_default().trim_start();
    }
    tokens
}

/// What stands between the quote that `source` starts with and the one that closes it.
fn quoted(source: &str) -> &str {
    let is_escaped = |at: usize| {
        source[..at]
            .bytes()
            .rev()
            .take_while(|&byte| byte == b'\\')
            .count()
            % 2
            == 1
    };
    let mut quotes = memchr::memchr_iter(source.as_bytes()[0], source.as_bytes()).skip(1);
    &source[1..quotes.find(|&at| !is_escaped(at)).unwrap_or(source.len())]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(script: &str) -> Vec<String> {
        let show = |call| match call {
            ToolCall::Shell { command, cwd } => format!("{}$ {command}", cwd.display()),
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
        let pieces = [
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
                .map(|_| pieces[random.usize(..pieces.len())])
                .collect();
            assert!(read(&script).len() <= script.matches("exec_command").count());
        }
    }
}
