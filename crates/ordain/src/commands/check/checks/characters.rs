//! What a text must not hold: nothing at all, bytes that are not UTF-8, credentials and invisible characters.

use ordain_rules::secrets;

use super::documents::{Document, Role};
use crate::commands::check::codes::{BAD_ENCODING, CREDENTIAL, EMPTY_FILE, HIDDEN_UNICODE};
use crate::commands::check::finding::Finding;

/// The most that are reported of one file.
const MAX_CREDENTIALS: usize = 100;

pub fn check(document: &Document) -> Vec<Finding> {
    let (file, text) = (&document.file, document.text());
    if text.trim().is_empty() {
        let is_meant_to_speak = matches!(document.role, Role::Instructions | Role::PathRule);
        let finding = || Finding::new(&EMPTY_FILE, file, "this instruction file is empty");
        return is_meant_to_speak.then(finding).into_iter().collect();
    }
    let credentials = secrets::find(text).take(MAX_CREDENTIALS).map(|secret| {
        let message = format!(
            "this looks like {}, and it is sent to every model that reads the file",
            secret.kind
        );
        Finding::new(&CREDENTIAL, file, message).at(secret.span)
    });
    credentials
        .chain(encoding(document))
        .chain(hidden_unicode(document))
        .collect()
}

fn encoding(Document { file, content, .. }: &Document) -> Option<Finding> {
    let finding = |message: String| Finding::new(&BAD_ENCODING, file, message);
    if content.encoding.name() != "UTF-8" {
        return Some(finding(format!(
            "this file is {}, which agents garble or skip",
            content.encoding.name()
        )));
    }
    if content.text.contains('\0') {
        return Some(finding(
            "this file holds NUL bytes, as UTF-16 does, and agents garble or skip it".into(),
        ));
    }
    let at = content
        .replaced
        .then(|| content.text.find(char::REPLACEMENT_CHARACTER))??;
    let message = "these bytes are not UTF-8, so agents garble them or skip the whole file";
    Some(finding(message.into()).at(at..at + char::REPLACEMENT_CHARACTER.len_utf8()))
}

/// What an invisible character can do, from worst to least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Hazard {
    Smuggles,
    Reorders,
    Splits,
}

fn hidden_unicode(document: &Document) -> Option<Finding> {
    let text = document.text();
    if text.is_ascii() {
        return None;
    }
    let is_right_to_left = text.contains(|c| matches!(c, '\u{590}'..='\u{8ff}'));
    let mut found = text.char_indices().filter_map(|(at, c)| {
        Some((
            hazard(&text[..at], c, &text[at + c.len_utf8()..], is_right_to_left)?,
            at,
            c,
        ))
    });
    let first = found.next()?;
    let (count, (hazard, at, c)) = found.fold((1, first), |(count, worst), next| {
        (count + 1, worst.min(next))
    });
    let effect = match hazard {
        Hazard::Smuggles => "can spell out text that a model reads and a reviewer does not see",
        Hazard::Reorders => "makes a reviewer see the text in another order than a model does",
        Hazard::Splits => "breaks any command or name that is copied with it",
    };
    let others = if count > 1 {
        format!(" (the file has {count} such characters)")
    } else {
        String::new()
    };
    let message = format!("the invisible U+{:04X} {effect}{others}", u32::from(c));
    let finding = Finding::new(&HIDDEN_UNICODE, &document.file, message).at(at..at + c.len_utf8());
    Some(finding.error_if(hazard != Hazard::Splits))
}

/// What `c` can do between these texts. Emoji and many scripts need some of these characters.
fn hazard(before: &str, c: char, after: &str, is_right_to_left: bool) -> Option<Hazard> {
    const BLACK_FLAG: char = '\u{1f3f4}';
    let is_tag = |c: &char| matches!(c, '\u{e0000}'..='\u{e007f}');
    let is_selector = |c: char| matches!(c, '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}');
    let (previous, next) = (before.chars().next_back(), after.chars().next());
    let is_in_ascii = previous.is_none_or(|c| c.is_ascii()) && next.is_none_or(|c| c.is_ascii());
    let is_in_run = || {
        next.is_some_and(|next| matches!(next, '\u{200b}'..='\u{200d}' | '\u{2060}'..='\u{2064}'))
    };
    match c {
        // A region's flag is a black flag and at most seven tags.
        _ if is_tag(&c) => (before.chars().rev().take(7).find(|c| !is_tag(c)) != Some(BLACK_FLAG))
            .then_some(Hazard::Smuggles),
        _ if is_selector(c) => (previous.is_some_and(is_selector) && next.is_some_and(is_selector))
            .then_some(Hazard::Smuggles),
        '\u{202d}' | '\u{202e}' => Some(Hazard::Reorders),
        '\u{202a}' | '\u{202b}' | '\u{2066}'..='\u{2068}' => {
            (!is_right_to_left).then_some(Hazard::Reorders)
        }
        // This is how a code fence is shown inside another.
        '\u{200b}' if previous == Some('`') && next == Some('`') || after.starts_with("```") => {
            None
        }
        '\u{200b}'..='\u{200d}' | '\u{2060}'..='\u{2064}' | '\u{feff}' => {
            (is_in_ascii || is_in_run()).then_some(Hazard::Splits)
        }
        _ => None,
    }
}
