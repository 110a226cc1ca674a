//! Cuts one value out of JSON text and keeps every comment around it, which `jsonc_parser`'s own removal does not.

use std::ops::Range;

use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, CommentCollectionStrategy, ParseOptions};

/// One step from an object or array to a value in it.
pub(super) enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

/// The text without the value at `path`, and without each array or object that only that value filled.
pub(super) fn excise(text: &str, options: &ParseOptions, path: &[Step]) -> Option<String> {
    let collect = CollectOptions {
        comments: CommentCollectionStrategy::Off,
        tokens: true,
    };
    let parsed = jsonc_parser::parse_to_ast(text, &collect, options).ok()?;
    let mut members = members_along(parsed.value.as_ref()?, path)?;
    let mut doomed = members.pop()?.0;
    while let Some((parent, has_one_child)) = members.pop() {
        let has_comment = text[parent.start..doomed.start].contains('/')
            || text[doomed.end..parent.end].contains('/');
        if has_comment || !has_one_child {
            break;
        }
        doomed = parent;
    }

    let tokens = parsed.tokens?;
    let after = tokens.iter().find(|token| token.range.start >= doomed.end);
    let before = tokens.iter().rfind(|token| token.range.end <= doomed.start);
    let comma = after
        .into_iter()
        .chain(before)
        .find(|token| token.token == Token::Comma);
    // The line goes too, if the value had it to itself.
    if text[doomed.end..]
        .trim_start_matches(',')
        .starts_with(['\r', '\n'])
    {
        let indented = text[..doomed.start].trim_end_matches([' ', '\t']);
        doomed.start = indented
            .strip_suffix('\n')
            .map_or(indented, |line| line.trim_end_matches('\r'))
            .len();
    }
    let is_kept =
        |at: &usize| !doomed.contains(at) && comma.is_none_or(|comma| comma.range.start != *at);
    Some(
        text.char_indices()
            .filter(|(at, _)| is_kept(at))
            .map(|(_, c)| c)
            .collect(),
    )
}

/// For each step: the bytes that it leads to, key included, and whether the value there has exactly one child.
fn members_along(mut value: &Value, path: &[Step]) -> Option<Vec<(Range<usize>, bool)>> {
    let mut members = Vec::new();
    for step in path {
        let range;
        (range, value) = match *step {
            Step::Key(key) => {
                let mut named = value
                    .as_object()?
                    .properties
                    .iter()
                    .filter(|found| found.name.as_str() == key);
                // Readers disagree on which of two equal keys counts.
                let found = named.next().filter(|_| named.next().is_none())?;
                (found.range(), &found.value)
            }
            Step::Index(index) => value
                .as_array()?
                .elements
                .get(index)
                .map(|found| (found.range(), found))?,
        };
        let children = match value {
            Value::Object(object) => object.properties.len(),
            Value::Array(array) => array.elements.len(),
            _ => 0,
        };
        members.push((range.start..range.end, children == 1));
    }
    Some(members)
}
