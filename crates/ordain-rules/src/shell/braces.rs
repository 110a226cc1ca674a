//! Brace expansion: `a{b,c}` and `{1..3}`.

use super::syntax::{Kind, Part, Text};

const MAX_WORDS: usize = 1024;
const MAX_LENGTH: usize = 2048;
/// A longer run of numbers is represented by its two ends.
const MAX_RANGE: i64 = 16;

/// An unquoted character, or a part that braces cannot look into.
#[derive(Clone, Copy)]
enum Atom<'a> {
    Bare(char),
    Other(&'a Part),
}

/// The words that `text` spells out; `None` if there are too many.
pub(super) fn expand(text: &Text) -> Option<Vec<Text>> {
    let mut atoms = Vec::new();
    for part in text {
        match &part.kind {
            Kind::Literal(bare) if !part.quoted => atoms.extend(bare.chars().map(Atom::Bare)),
            _ => atoms.push(Atom::Other(part)),
        }
    }
    let (mut done, mut pending) = (Vec::new(), vec![atoms]);
    while let Some(word) = pending.pop() {
        if word.len() > MAX_LENGTH || done.len() + pending.len() > MAX_WORDS {
            return None;
        }
        match first_group(&word) {
            Some((open, close, choices)) => {
                let with = |choice: &Vec<_>| [&word[..open], choice, &word[close + 1..]].concat();
                pending.extend(choices.iter().rev().map(with));
            }
            None => done.push(joined(&word)),
        }
    }
    Some(done)
}

/// The first group to close that offers a choice: its two braces, and the choices.
fn first_group<'a>(word: &[Atom<'a>]) -> Option<(usize, usize, Vec<Vec<Atom<'a>>>)> {
    let mut opened = Vec::new();
    word.iter().enumerate().find_map(|(at, atom)| {
        match atom {
            Atom::Bare('{') => opened.push(at),
            Atom::Bare('}') => {
                let open = opened.pop()?;
                let inside = &word[open + 1..at];
                let listed: Vec<_> = inside
                    .split(|atom| matches!(atom, Atom::Bare(',')))
                    .map(Vec::from)
                    .collect();
                return Some((
                    open,
                    at,
                    if listed.len() > 1 {
                        listed
                    } else {
                        range(inside)?
                    },
                ));
            }
            _ => {}
        }
        None
    })
}

fn range<'a>(inside: &[Atom]) -> Option<Vec<Vec<Atom<'a>>>> {
    let bare = |atom: &Atom| {
        if let Atom::Bare(c) = atom {
            Some(*c)
        } else {
            None
        }
    };
    let text: String = inside.iter().map(bare).collect::<Option<_>>()?;
    let mut ends = text.split("..");
    let (first, last) = (ends.next()?, ends.next()?);
    let items: Vec<String> = match (first.parse::<i64>(), last.parse::<i64>()) {
        (Ok(from), Ok(to)) if (0..=MAX_RANGE).contains(&to.saturating_sub(from)) => (from..=to)
            .map(|number| format!("{number:0width$}", width = first.len()))
            .collect(),
        (Ok(_), Ok(_)) => vec![first.into(), last.into()],
        _ => {
            let letter = |end: &str| end.parse().ok().filter(char::is_ascii_alphabetic);
            let (from, to) = (letter(first)?, letter(last)?);
            (from.min(to)..=from.max(to)).map(String::from).collect()
        }
    };
    Some(
        items
            .iter()
            .map(|item| item.chars().map(Atom::Bare).collect())
            .collect(),
    )
}

fn joined(atoms: &[Atom]) -> Text {
    let mut text = Text::new();
    for atom in atoms {
        match (atom, text.last_mut()) {
            (
                Atom::Bare(c),
                Some(Part {
                    kind: Kind::Literal(bare),
                    quoted: false,
                }),
            ) => bare.push(*c),
            (Atom::Bare(c), _) => text.push(Part::literal(*c, false)),
            (Atom::Other(part), _) => text.push((*part).clone()),
        }
    }
    text
}
