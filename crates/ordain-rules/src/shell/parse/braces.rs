//! Brace expansion: `a{b,c}` and `{1..3}`.

use crate::shell::syntax::{Word, WordPart, WordPartKind};

const MAX_WORDS: usize = 1024;
const MAX_WORD_LENGTH: usize = 2048;
/// A longer range of numbers is represented by its two ends.
const MAX_RANGE_LENGTH: i64 = 16;

#[derive(Clone, Copy)]
enum Atom<'a> {
    /// An unquoted character.
    Char(char),
    /// Quoted text or an expansion, in which braces and commas mean nothing.
    Part(&'a WordPart),
}

/// A pair of braces that expands.
struct BraceGroup<'a> {
    open: usize,
    close: usize,
    alternatives: Vec<Vec<Atom<'a>>>,
}

/// The words that `word` expands to, or `None` if they are too many or too long.
pub(super) fn expand(word: &Word) -> Option<Vec<Word>> {
    let mut finished = Vec::new();
    let mut pending = vec![to_atoms(word)];
    while let Some(atoms) = pending.pop() {
        if atoms.len() > MAX_WORD_LENGTH || finished.len() + pending.len() > MAX_WORDS {
            return None;
        }
        let Some(group) = first_group(&atoms) else {
            finished.push(to_word(&atoms));
            continue;
        };
        for alternative in group.alternatives.iter().rev() {
            pending.push([&atoms[..group.open], alternative, &atoms[group.close + 1..]].concat());
        }
    }
    Some(finished)
}

/// The expanding group that closes first. It has no other expanding group inside it.
fn first_group<'a>(atoms: &[Atom<'a>]) -> Option<BraceGroup<'a>> {
    let mut open_braces = Vec::new();
    for (at, atom) in atoms.iter().enumerate() {
        if matches!(atom, Atom::Char('{')) {
            open_braces.push(at);
        } else if matches!(atom, Atom::Char('}'))
            && let Some(open) = open_braces.pop()
            && let Some(alternatives) = alternatives(&atoms[open + 1..at])
        {
            return Some(BraceGroup {
                open,
                close: at,
                alternatives,
            });
        }
    }
    None
}

/// What the inside of a pair of braces expands to, if it is a list or a range.
fn alternatives<'a>(inside: &[Atom<'a>]) -> Option<Vec<Vec<Atom<'a>>>> {
    let list: Vec<_> = inside
        .split(|atom| matches!(atom, Atom::Char(',')))
        .map(Vec::from)
        .collect();
    if list.len() > 1 {
        return Some(list);
    }
    let mut text = String::new();
    for atom in inside {
        match atom {
            Atom::Char(c) => text.push(*c),
            Atom::Part(_) => return None,
        }
    }
    let items = expand_range(&text)?;
    Some(
        items
            .iter()
            .map(|item| item.chars().map(Atom::Char).collect())
            .collect(),
    )
}

/// The items of `1..3` or `a..c`. A step after the two ends is ignored.
fn expand_range(range: &str) -> Option<Vec<String>> {
    let mut ends = range.split("..");
    let first = ends.next()?;
    let last = ends.next()?;
    if let Ok(from) = first.parse::<i64>()
        && let Ok(to) = last.parse::<i64>()
    {
        if !(0..=MAX_RANGE_LENGTH).contains(&to.saturating_sub(from)) {
            return Some(vec![first.into(), last.into()]);
        }
        let width = first.len();
        return Some(
            (from..=to)
                .map(|number| format!("{number:0width$}"))
                .collect(),
        );
    }
    let from = single_letter(first)?;
    let to = single_letter(last)?;
    Some((from.min(to)..=from.max(to)).map(String::from).collect())
}

fn single_letter(text: &str) -> Option<char> {
    text.parse().ok().filter(char::is_ascii_alphabetic)
}

fn to_atoms(word: &Word) -> Vec<Atom<'_>> {
    let mut atoms = Vec::new();
    for part in word {
        match &part.kind {
            WordPartKind::Literal(text) if !part.quoted => {
                atoms.extend(text.chars().map(Atom::Char))
            }
            _ => atoms.push(Atom::Part(part)),
        }
    }
    atoms
}

fn to_word(atoms: &[Atom]) -> Word {
    let mut word = Word::new();
    for atom in atoms {
        match *atom {
            Atom::Char(c) => push_unquoted(&mut word, c),
            Atom::Part(part) => word.push(part.clone()),
        }
    }
    word
}

fn push_unquoted(word: &mut Word, c: char) {
    if let Some(last) = word.last_mut()
        && !last.quoted
        && let WordPartKind::Literal(text) = &mut last.kind
    {
        text.push(c);
    } else {
        word.push(WordPart::unquoted(c));
    }
}
