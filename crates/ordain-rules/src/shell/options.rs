//! Splits a program's arguments into options and operands, as `getopt` would.

use crate::word::{ShellWord, among};

/// One option, such as `-f` out of `-rf`, and the value that it took.
pub(crate) struct Flag<'a> {
    pub name: String,
    pub value: Option<&'a str>,
}

pub(crate) enum Argument<'a> {
    Flag(Flag<'a>),
    Operand(&'a str),
}

/// Reads the word at the front of `words`, and the next too if it is an option's value.
/// `valued` lists the options that take one. A trailing `?` there means that the value must be attached.
pub(crate) fn take<'a>(
    words: &mut &'a [ShellWord],
    valued: &str,
    mut found: impl FnMut(Argument<'a>),
) {
    let Some(word) = words.split_off_first() else {
        return;
    };
    let mut flag = |name: &str, value| {
        found(Argument::Flag(Flag {
            name: name.into(),
            value,
        }))
    };
    if word.len() < 2 || !word.starts_with('-') {
        found(Argument::Operand(word));
    } else if let Some((name, value)) = word.split_once('=').filter(|_| word.starts_with("--")) {
        flag(name, Some(value));
    } else if among(word, valued) {
        flag(word, words.split_off_first().map(ShellWord::as_str));
    } else if word.starts_with("--") {
        flag(word, None);
    } else {
        for (at, letter) in word.char_indices().skip(1) {
            let (name, rest) = (
                String::from_iter(['-', letter]),
                &word[at + letter.len_utf8()..],
            );
            if among(&name, valued) && rest.is_empty() {
                return flag(&name, words.split_off_first().map(ShellWord::as_str));
            } else if among(&name, valued)
                || valued.contains('?') && among(&format!("{name}?"), valued)
            {
                return flag(&name, Some(rest));
            }
            flag(&name, None);
        }
    }
}

/// The words without a leading `-`, which some programs take as an option.
pub(crate) fn past_dash(words: &[ShellWord]) -> &[ShellWord] {
    words
        .split_first()
        .filter(|(first, _)| *first == "-")
        .map_or(words, |(_, rest)| rest)
}

#[derive(Default)]
pub(crate) struct Arguments<'a> {
    pub flags: Vec<Flag<'a>>,
    pub operands: Vec<&'a str>,
    /// How many operands came before `--`, if there was one.
    pub separator: Option<usize>,
}

impl<'a> Arguments<'a> {
    /// Options may stand anywhere before `--`.
    pub fn parse(mut words: &'a [ShellWord], valued: &str) -> Self {
        let mut arguments = Self::default();
        while let Some((first, rest)) = words.split_first() {
            if first == "--" {
                arguments.separator = Some(arguments.operands.len());
                arguments
                    .operands
                    .extend(rest.iter().map(ShellWord::as_str));
                break;
            }
            take(&mut words, valued, |argument| arguments.add(argument));
        }
        arguments
    }

    /// Adds the options that stand before the first operand, and returns the words from there on.
    pub fn leading(&mut self, mut words: &'a [ShellWord], valued: &str) -> &'a [ShellWord] {
        loop {
            match words {
                [first, rest @ ..] if first == "--" => return rest,
                [first, ..] if first.starts_with('-') && first.len() > 1 => {
                    take(&mut words, valued, |argument| self.add(argument));
                }
                _ => return words,
            }
        }
    }

    /// Whether one of the space-separated options was given.
    pub fn has(&self, names: &str) -> bool {
        self.flags.iter().any(|flag| among(&flag.name, names))
    }

    /// The values given to any of the space-separated options.
    pub fn values(&self, names: &str) -> impl Iterator<Item = &'a str> {
        self.flags
            .iter()
            .filter(move |flag| among(&flag.name, names))
            .filter_map(|flag| flag.value)
    }

    pub fn value(&self, names: &str) -> Option<&'a str> {
        self.values(names).last()
    }

    fn add(&mut self, argument: Argument<'a>) {
        match argument {
            Argument::Flag(flag) => self.flags.push(flag),
            Argument::Operand(operand) => self.operands.push(operand),
        }
    }
}
