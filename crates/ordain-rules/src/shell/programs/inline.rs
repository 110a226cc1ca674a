//! Code in another language, given on the command line or in a heredoc.
//!
//! It is not parsed. Calls that start a process or open a file are picked out by name, and the strings that
//! reach them, directly or through one variable, are reported as uncertain actions.

use std::collections::HashMap;

use super::super::Shell;
use super::super::builtins::quoted;
use super::output::unescaped;
use crate::action::FileEffect;
use crate::word::{GAP, ShellWord, among};

const SPAWNING: &str = "system popen Popen run call check_call check_output getoutput getstatusoutput exec execSync \
                        execFile execFileSync spawn spawnSync execa execaSync execvp execlp shell_exec passthru \
                        capture2 capture3 create_subprocess_shell create_subprocess_exec";
const WRITING: &str = "writeFile writeFileSync appendFile appendFileSync createWriteStream truncate truncateSync \
                       file_put_contents write_text write_bytes touch";
const REMOVING: &str = "remove unlink unlinkSync rm rmSync rmdir rmdirSync rmtree rm_rf delete";
const READING: &str =
    "readFile readFileSync createReadStream file_get_contents read_text read_bytes readlines";
const COPYING: &str = "copy copy2 copyfile copytree copyFile copyFileSync cp cpSync";
const MOVING: &str = "move rename renameSync mv";
/// How many tokens of an expression are looked at.
const REACH: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Language {
    Python,
    JavaScript,
    /// Also Ruby and PHP, in which backticks run a command too.
    Perl,
    Awk,
}

#[derive(PartialEq)]
enum Token<'a> {
    Name(&'a str),
    Text(ShellWord),
    Mark(char),
}

type Variables<'a> = HashMap<&'a str, Vec<ShellWord>>;

impl Shell<'_> {
    pub(super) fn inline(&mut self, language: Language, code: &str) {
        if !self.spend(code.len() * 16) {
            return;
        }
        self.context.inferred = true;
        let (tokens, mut variables) = (tokens(language, code), Variables::new());
        for (at, token) in tokens.iter().enumerate() {
            let (before, after) = (&tokens[..at], &tokens[at + 1..]);
            match (token, after) {
                (Token::Name(name), [Token::Mark('='), value @ ..])
                    if value.first() != Some(&Token::Mark('=')) =>
                {
                    let value = arguments(value, &variables)
                        .into_iter()
                        .next()
                        .unwrap_or_default();
                    variables.insert(name, value);
                }
                (Token::Name(name), [Token::Mark('('), rest @ ..]) => {
                    self.call(name, before, rest, &variables);
                }
                // Perl and Ruby need no brackets.
                (Token::Name(name), [Token::Text(_), ..]) => {
                    self.call(name, before, after, &variables)
                }
                (Token::Mark('>'), [Token::Text(file), ..]) if language == Language::Awk => {
                    self.change(self.locate(file), FileEffect::Touch);
                }
                (Token::Mark('|'), [Token::Text(code), ..])
                | (Token::Text(code), [Token::Mark('|'), ..])
                    if language == Language::Awk =>
                {
                    self.shell_code(code);
                }
                _ => {}
            }
        }
        self.context.inferred = false;
    }

    fn call(&mut self, name: &str, before: &[Token], rest: &[Token], variables: &Variables) {
        let on_file_class = matches!(
            before,
            [.., Token::Name("File" | "IO" | "os"), Token::Mark('.')]
        );
        let name = match name {
            "write" if on_file_class => "write_text",
            "read" if on_file_class => "read_text",
            "replace" if on_file_class => "rename",
            name => name,
        };
        if ![
            SPAWNING,
            WRITING,
            REMOVING,
            READING,
            COPYING,
            MOVING,
            "open openSync",
        ]
        .iter()
        .any(|list| among(name, list))
        {
            return;
        }
        let mut arguments = arguments(rest, variables);
        self.spend(arguments.iter().flatten().map(ShellWord::len).sum());
        if among(name, SPAWNING) {
            // One string is shell code, and several are a program and its arguments.
            let words = arguments.concat();
            if let Some(first) = words.first() {
                self.shell_code(&if first.contains(' ') {
                    words.join(" ")
                } else {
                    quoted(&words)
                });
            }
            return;
        }
        arguments.splice(..0, receiver(before, variables));
        let mut paths: Vec<ShellWord> = arguments
            .iter()
            .map(|parts| parts.join("/").replace("//", "/"))
            .collect();
        let mut effect = among(name, WRITING).then_some(FileEffect::Touch);
        if name.starts_with("open") {
            // Perl gives the mode before the name, or as its first characters.
            paths.retain(|path| !path.is_empty());
            let is_mode =
                |text: &ShellWord| text.len() <= 3 && text.chars().all(|c| "rwaxbt+<>".contains(c));
            let writes = |text: &ShellWord| {
                text.starts_with('>') || is_mode(text) && text.contains(['w', 'a', 'x', '+'])
            };
            effect = paths.iter().any(writes).then_some(FileEffect::Touch);
            paths.retain(|text| !is_mode(text));
        } else if among(name, REMOVING) || among(name, MOVING) {
            effect = Some(FileEffect::Remove);
        }
        match (
            paths
                .first()
                .map(|path| path.trim_start_matches(['<', '>', ' '])),
            effect,
        ) {
            (None | Some(""), _) => {}
            (Some(path), Some(effect)) => self.change(self.locate(path), effect),
            (Some(path), None) => drop(self.read(path)),
        }
        if let Some(target) = paths
            .get(1)
            .filter(|path| !path.is_empty() && (among(name, COPYING) || among(name, MOVING)))
        {
            self.change(self.locate(target), FileEffect::Touch);
        }
    }
}

/// The files named by a sed script's `w` command or flag, which take the rest of the line.
pub(super) fn written_by_sed(script: &str) -> Vec<&str> {
    let ends_address = |before: &str| {
        before
            .trim_end_matches(['g', 'p', ' '])
            .chars()
            .last()
            .is_none_or(|c| "/;{$0123456789".contains(c))
    };
    let commands = script.lines().filter_map(|line| line.rsplit_once("w "));
    commands
        .filter(|(before, file)| ends_address(before) && !file.ends_with('/'))
        .map(|(_, file)| file.trim())
        .collect()
}

/// The strings in each argument of the call, or in the expression, that `tokens` start with.
fn arguments(tokens: &[Token], variables: &Variables) -> Vec<Vec<ShellWord>> {
    let (mut done, mut current, mut depth) = (Vec::new(), Vec::new(), 0_usize);
    for (at, token) in tokens.iter().enumerate().take(REACH) {
        match token {
            Token::Mark('(' | '[' | '{') => depth += 1,
            Token::Mark(')' | ']' | '}' | ';' | '\n') if depth == 0 => {
                let opens_call = at == 0 || tokens[at - 1] == Token::Mark(',');
                if *token != Token::Mark('\n') || !opens_call {
                    break;
                }
            }
            Token::Mark(')' | ']' | '}') => depth -= 1,
            Token::Mark(',') if depth == 0 => done.push(std::mem::take(&mut current)),
            Token::Text(text) => current.push(text.clone()),
            Token::Name(name) if tokens.get(at + 1) != Some(&Token::Mark('=')) => {
                current.extend(variables.get(name).into_iter().flatten().cloned());
            }
            _ => {}
        }
        current.truncate(REACH);
    }
    done.push(current);
    done
}

/// The path in `Path("a").method` or `path.method`.
fn receiver(before: &[Token], variables: &Variables) -> Option<Vec<ShellWord>> {
    match before {
        [
            ..,
            Token::Name("Path"),
            Token::Mark('('),
            Token::Text(path),
            Token::Mark(')'),
            Token::Mark('.'),
        ] => Some(vec![path.clone()]),
        [
            ..,
            Token::Name("require"),
            Token::Mark('('),
            _,
            Token::Mark(')'),
            Token::Mark('.'),
        ]
        | [.., Token::Name("fs" | "fsp"), Token::Mark('.')] => None,
        [.., Token::Name(name), Token::Mark('.')] => variables
            .get(name)
            .filter(|parts| !parts.is_empty())
            .cloned(),
        _ => None,
    }
}

fn tokens(language: Language, mut code: &str) -> Vec<Token<'_>> {
    let comment = if language == Language::JavaScript {
        "//"
    } else {
        "#"
    };
    let is_name = |c: char| c.is_alphanumeric() || c == '_';
    let mut tokens = Vec::new();
    while let Some(c) = code.chars().next() {
        let length = if code.starts_with(comment) {
            code.find('\n').unwrap_or(code.len())
        } else if matches!(c, '"' | '\'' | '`') {
            let fence = if code.as_bytes().starts_with(&[c as u8; 3]) {
                &code[..3]
            } else {
                &code[..1]
            };
            let inside = &code[fence.len()..];
            let mut ends = inside.match_indices(fence).map(|(at, _)| at);
            let end = ends.find(|&at| {
                inside[..at]
                    .bytes()
                    .rev()
                    .take_while(|&byte| byte == b'\\')
                    .count()
                    % 2
                    == 0
            });
            if c == '`' && language == Language::Perl {
                tokens.push(Token::Name("system"));
            }
            tokens.push(Token::Text(without_placeholders(&unescaped(
                &inside[..end.unwrap_or(inside.len())],
            ))));
            end.map_or(code.len(), |end| end + 2 * fence.len())
        } else if is_name(c) {
            let length = code.find(|c| !is_name(c)).unwrap_or(code.len());
            tokens.push(Token::Name(&code[..length]));
            length
        } else {
            tokens.extend((c == '\n' || !c.is_whitespace()).then_some(Token::Mark(c)));
            c.len_utf8()
        };
        code = &code[length..];
    }
    tokens
}

/// Puts a gap for each `{name}` or `${name}`.
fn without_placeholders(mut text: &str) -> ShellWord {
    let mut plain = ShellWord::new();
    while let Some((before, after)) = text
        .split_once('{')
        .and_then(|(before, rest)| Some((before, rest.split_once('}')?.1)))
    {
        plain.extend([before.trim_end_matches(['$', '#']), GAP]);
        text = after;
    }
    plain + text
}
