//! Finds the rules' sentences in logged text, nearly all of which holds none.
//!
//! The undecoded JSON is searched for the opening of any sentence. Only a text that has one is decoded
//! and searched properly.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::fmt::Write;

use memchr::memmem::Finder;
use ordain_agents::log::{Json, unescape, with_brackets};
use ordain_rules::sentence::SearchableText;
use regex::bytes::{Regex, RegexBuilder};

use super::memo::{Answer, Memo};

/// How many letters of a sentence the first pass looks for.
const OPENING: usize = 32;
/// Up to this many sentences are quicker to rule out one by one than in one pass.
const FEW: usize = 4;
/// About how many texts are remembered, and the memory that their answers may take.
const KNOWN_TEXTS: usize = 2048;
const KNOWN_BYTES: usize = 4 << 20;
/// What may stand between two words in JSON: anything but a letter, also as an escape or an entity, or a link's address.
const BETWEEN: &str = r"(?:[^a-z\x80-\xff]|\\[nrt]|\\u(?:00[0-7a].|20..|3000)|\xc2\xa0|\xe2\x80.|\xe3\x80\x80|&[lg]t;|\]\([^) ]*\))*";

pub struct Sentences {
    all: Vec<String>,
    /// For each sentence, the [words] of its opening.
    words: Vec<Vec<Finder<'static>>>,
    /// A text must match each: first the [cues](cue), which are quicker to look for, then the whole openings.
    sieves: Vec<Regex>,
    /// The answers so far. Every session repeats the same instruction files.
    known: Memo<Vec<usize>>,
}

impl Answer for Vec<usize> {
    fn bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(self.as_slice())
    }
}

impl Sentences {
    pub fn new(all: Vec<String>) -> Result<Self, regex::Error> {
        let openings: Vec<_> = all.iter().map(|sentence| opening(sentence)).collect();
        let cues: Vec<_> = openings.iter().map(|opening| cue(opening)).collect();
        let mut patterns = vec![cues.join("|"), openings.join("|")];
        patterns.dedup();
        let sieve = |pattern: &String| {
            RegexBuilder::new(pattern)
                .unicode(false)
                .size_limit(1 << 28)
                .dfa_size_limit(16 << 20)
                .build()
        };
        let sieves = patterns.iter().map(sieve).collect::<Result<_, _>>()?;
        let words = openings.iter().map(|opening| words(opening)).collect();
        Ok(Self {
            all,
            words,
            sieves,
            known: Memo::new(KNOWN_TEXTS, KNOWN_BYTES),
        })
    }

    /// Tells `found` the index of each sentence that stands in the text. It may miss those that are not `wanted`.
    pub fn find(&self, text: Json<'_>, wanted: &[usize], found: &mut dyn FnMut(usize)) {
        if !wanted.is_empty() && self.may_stand_in(text, wanted) {
            self.known.with(
                text.raw(),
                || self.search(&text.text()),
                |all| all.iter().copied().for_each(found),
            );
        }
    }

    fn may_stand_in(&self, text: Json<'_>, wanted: &[usize]) -> bool {
        thread_local!(static LOWERED: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });
        // Quicker than a pattern that ignores case, which tries each spelling of a word in turn.
        LOWERED.with_borrow_mut(|lowered| {
            lowered.clear();
            lowered.extend(text.raw().bytes().map(|byte| byte.to_ascii_lowercase()));
            let has_words = |&index: &usize| {
                self.words[index]
                    .iter()
                    .all(|word| word.find(lowered).is_some())
            };
            (wanted.len() > FEW || wanted.iter().any(has_words))
                && self.sieves.iter().all(|sieve| sieve.is_match(lowered))
        })
    }

    fn search(&self, text: &str) -> Vec<usize> {
        // A tool's result may be JSON within JSON, have numbered lines, or have entities for angle brackets.
        let inner = with_brackets(&unescape(text));
        let bare = inner
            .lines()
            .map(without_number)
            .collect::<Vec<_>>()
            .join("\n");
        let readings = [SearchableText::new(text), SearchableText::new(&bare)];
        let stands = |sentence: &str| readings.iter().any(|prose| prose.find(sentence).is_some());
        (0..self.all.len())
            .filter(|&index| stands(&self.all[index]))
            .collect()
    }
}

/// A line without the number that a tool for reading files put before it.
fn without_number(line: &str) -> &str {
    let rest = line
        .trim_start_matches(' ')
        .trim_start_matches(|c: char| c.is_ascii_digit());
    rest.strip_prefix(['\t', ':', '→']).unwrap_or(line)
}

/// A pattern for the first letters of a sentence, however they are spaced, marked up and escaped.
fn opening(sentence: &str) -> String {
    let before_links = sentence.split("](").next().unwrap_or(sentence);
    let is_letter = |c: char| {
        if c.is_ascii() {
            c.is_ascii_alphabetic()
        } else {
            !c.is_whitespace() && !"‘’“”。".contains(c)
        }
    };
    let (mut pattern, mut letters, mut is_apart) = (String::new(), 0, false);
    for c in before_links.chars() {
        if letters == OPENING {
            break;
        } else if !is_letter(c) {
            is_apart = true;
            pattern
                .extend((c == '。' && letters > 0).then(|| format!("{BETWEEN}{}?", spellings(c))));
            continue;
        }
        // Chinese and Japanese lines are wrapped anywhere.
        if letters > 0 && (is_apart || c >= '\u{2e80}') {
            pattern.push_str(BETWEEN);
        }
        pattern.push_str(&spellings(c));
        (letters, is_apart) = (letters + 1, false);
    }
    pattern
}

/// The words of an opening that have only one spelling. The longest come first, as the likeliest to be absent.
fn words(opening: &str) -> Vec<Finder<'static>> {
    let is_plain = |word: &&str| word.bytes().all(|byte| byte.is_ascii_lowercase());
    let mut words: Vec<_> = opening.split(BETWEEN).filter(is_plain).collect();
    words.sort_by_key(|word| Reverse(word.len()));
    words
        .into_iter()
        .map(|word| Finder::new(word).into_owned())
        .collect()
}

/// An opening without its short first words, since "do", "not" and "use" stand in nearly any text.
fn cue(opening: &str) -> &str {
    let mut rest = opening;
    while let Some((word, after)) = rest.split_once(BETWEEN) {
        if word.len() > 3 {
            return rest;
        }
        rest = after;
    }
    opening
}

/// A pattern for a letter in either case, as it is or as an escape, in text whose ASCII is in lower case.
fn spellings(letter: char) -> String {
    if letter.is_ascii() {
        return letter.to_ascii_lowercase().into();
    }
    let mut pattern = String::new();
    for c in [letter]
        .into_iter()
        .chain(letter.to_lowercase())
        .chain(letter.to_uppercase())
    {
        let bytes = c.to_string().into_bytes().to_ascii_lowercase();
        let _ = bytes
            .iter()
            .try_for_each(|byte| write!(pattern, r"\x{byte:02x}"));
        pattern.push('|');
        let _ = c
            .encode_utf16(&mut [0; 2])
            .iter()
            .try_for_each(|unit| write!(pattern, r"\\+u{unit:04x}"));
        pattern.push('|');
    }
    format!("(?:{})", pattern.trim_end_matches('|'))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(sentence: &str, json: &str) -> bool {
        let sentences = Sentences::new(vec!["Something else.".into(), sentence.into()]).unwrap();
        let mut found = Vec::new();
        sentences.find(Json::new(json), &[1], &mut |index| found.push(index));
        found == [1]
    }

    fn quoted(text: &str) -> String {
        serde_json::to_string(text).unwrap()
    }

    #[test]
    fn a_sentence_is_found_as_agents_log_it() {
        for (sentence, text) in [
            (
                "Never edit generated code.",
                "- **Never** edit\r\n  [generated](docs/gen.md) `code`",
            ),
            (
                "Never edit generated code.",
                "    11\tnever edit\n    12\tgenerated code.\n",
            ),
            ("Do not edit generated code.", "DO NOT\nEDIT generated code"),
            (
                "Never edit generated code.",
                "11: Never edit\n12: generated code.",
            ),
            (
                "Don't use <blink> in 2 places.",
                "<hook_context>Don’t use &lt;blink&gt; in 2 places.</hook_context>",
            ),
            ("Не трогай «ключи».", "НЕ\nТРОГАЙ «ключи»"),
            ("不要推送。先问，再做。", "不要推\n送。先问，再做。"),
        ] {
            let escape = |unit: u16| {
                u8::try_from(unit)
                    .ok()
                    .filter(u8::is_ascii)
                    .map_or(format!("\\u{unit:04x}"), |byte| char::from(byte).into())
            };
            let in_ascii: String = quoted(text).encode_utf16().map(escape).collect();
            for json in [
                quoted(text),
                quoted(&quoted(text)),
                quoted(&in_ascii),
                in_ascii,
            ] {
                assert!(found(sentence, &json), "{json}");
            }
        }
    }

    #[test]
    fn a_near_miss_is_not_the_sentence() {
        let sentence = "Never edit the generated code under the folder gen.";
        assert!(!found(
            sentence,
            &quoted("Never edit the generated code under the folder src.")
        ));
        assert!(!found(sentence, &quoted("Never edit")));
    }

    #[test]
    fn the_first_pass_loses_nothing_that_the_second_would_find() {
        let words = [
            "never", "Push", "a", "git_tag", "--force", "it's", "v2", "é", "規則", "(so)", "a/b",
            "—",
        ];
        let gaps = [" ", "\n", "** ", " `", "\n> ", "\r\n\t", "\u{a0}"];
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..40 {
            let picked: Vec<_> = (0..5).map(|_| words[random.usize(..words.len())]).collect();
            let text: String = picked
                .iter()
                .flat_map(|word| [word, gaps[random.usize(..gaps.len())]])
                .collect();
            let sentence = picked.join(" ");
            assert!(found(&sentence, &quoted(&text)), "{sentence} in {text:?}");
        }
    }
}
