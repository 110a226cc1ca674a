//! Splits a line of `cmd` into its commands.

use std::iter::Peekable;
use std::mem;
use std::str::Chars;

use crate::shell::files::WriteMode;

/// After these words, `(` starts a group of commands.
const GROUPING_WORDS: &[&str] = &["if", "else", "for", "do"];

/// One command, without its escapes and redirections. Its quotes are kept.
#[derive(Default)]
pub(super) struct SimpleCommand {
    pub text: String,
    pub input_files: Vec<String>,
    pub output_files: Vec<(String, WriteMode)>,
    /// Whether its output is piped to the next command.
    pub is_piped: bool,
}

/// Brackets only separate commands here, so a group may go on over several lines.
pub(super) fn parse_line(line: &str) -> Vec<SimpleCommand> {
    let mut commands = Vec::new();
    let mut command = SimpleCommand::default();
    let mut is_quoted = false;
    // The brackets that are part of the command's own text, as in `echo (a)`.
    let mut open_brackets = 0_usize;
    let mut characters = line.chars().peekable();
    while let Some(c) = characters.next() {
        is_quoted ^= c == '"';
        match c {
            _ if is_quoted => command.text.push(c),
            '^' => command.text.extend(characters.next()),
            '<' | '>' => redirect(c, &mut characters, &mut command),
            '(' if !starts_group(&command.text) => {
                open_brackets += 1;
                command.text.push(c);
            }
            ')' if open_brackets > 0 => {
                open_brackets -= 1;
                command.text.push(c);
            }
            '&' | '|' | '(' | ')' => {
                command.is_piped = c == '|' && characters.next_if_eq(&'|').is_none();
                commands.push(mem::take(&mut command));
                open_brackets = 0;
            }
            // `cmd` ignores these before a command.
            '@' | ',' | ';' | '=' | ' ' | '\t' if command.text.is_empty() => {}
            _ => command.text.push(c),
        }
    }
    commands.push(command);
    commands
}

fn starts_group(text: &str) -> bool {
    text.is_empty()
        || GROUPING_WORDS.iter().any(|word| {
            text.split_at_checked(word.len())
                .is_some_and(|(start, rest)| {
                    start.eq_ignore_ascii_case(word) && (rest.is_empty() || rest.starts_with(' '))
                })
        })
}

fn redirect(operator: char, characters: &mut Peekable<Chars>, command: &mut SimpleCommand) {
    // The number of a stream, as in `2>`.
    if let Some(before) = command.text.strip_suffix(|c: char| c.is_ascii_digit())
        && (before.is_empty() || before.ends_with(' '))
    {
        command.text.pop();
    }
    let mode = match characters.next_if_eq(&'>') {
        Some(_) => WriteMode::Append,
        None => WriteMode::Overwrite,
    };
    if characters.next_if_eq(&'&').is_some() {
        characters.next();
        return;
    }
    while characters.next_if(|c| c.is_whitespace()).is_some() {}
    let mut file = String::new();
    let mut is_quoted = false;
    while let Some(c) = characters.next_if(|&c| is_quoted || !" \t&|<>)".contains(c)) {
        match c {
            '"' => is_quoted = !is_quoted,
            '^' if !is_quoted => file.extend(characters.next()),
            '\\' => file.push('/'),
            _ => file.push(c),
        }
    }
    if file.eq_ignore_ascii_case("nul") {
        return;
    }
    if operator == '<' {
        command.input_files.push(file);
    } else {
        command.output_files.push((file, mode));
    }
}
