//! Finds the rules' sentences in logged text, nearly all of which holds none.
//!
//! A prefilter searches the undecoded JSON for the opening of any sentence. Only a text that passes it is decoded
//! and searched exactly. The prefilter may pass too much, but must never reject a text that holds a sentence.

use std::cmp::Reverse;
use std::fmt::Write;

use memchr::memmem::Finder;
use ordain_agents::log::{Json, decode_angle_brackets, unescape};
use ordain_rules::sentence::SearchableText;
use regex::bytes::{Regex, RegexBuilder};

use crate::cache::{BoundedCache, MemorySize};
use crate::snapshot::RuleIndex;

/// How many letters of a sentence the prefilter looks for.
const OPENING_LETTERS: usize = 32;
/// Up to this many sentences are quicker to rule out by their words than by the patterns.
const MAX_SENTENCES_FOR_WORD_SEARCH: usize = 4;
/// Words up to this length, such as "do", "not" and "use", occur in nearly any text.
const MAX_COMMON_WORD_LENGTH: usize = 3;
/// The start of the Chinese and Japanese blocks of Unicode. Lines in those scripts are wrapped anywhere.
const FIRST_CJK_CHAR: char = '\u{2e80}';
const MAX_CACHE_BYTES: usize = 1 << 20;
/// A generous estimate of what a cache entry takes besides its indexes.
const ENTRY_OVERHEAD_BYTES: usize = 128;

/// A pattern for what may separate two words in lower-case JSON.
const WORD_GAP: &str = concat!(
    "(?:",
    // Any ASCII but a letter.
    r"[^a-z\x80-\xff]",
    // White space and punctuation as an escape.
    r"|\\[nrt]|\\u(?:00[0-7a].|20..|3000)",
    // In UTF-8: a no-break space, general punctuation and an ideographic space.
    r"|\xc2\xa0|\xe2\x80.|\xe3\x80\x80",
    // An angle bracket as an entity.
    r"|&[lg]t;",
    // The address of a Markdown link.
    r"|\]\([^) ]*\)",
    ")*",
);

pub(crate) struct SentenceFinder {
    sentences: Vec<String>,
    /// For each sentence, the [`required_words`] of its opening.
    required_words: Vec<Vec<Finder<'static>>>,
    /// A text must match each of these. The quickest comes first.
    patterns: Vec<Regex>,
    /// The results by text. Every session repeats the same instruction files.
    cache: BoundedCache<Vec<RuleIndex>>,
}

impl MemorySize for Vec<RuleIndex> {
    fn memory_size(&self) -> usize {
        ENTRY_OVERHEAD_BYTES + size_of_val(self.as_slice())
    }
}

impl SentenceFinder {
    /// `sentences` has one sentence for each rule.
    pub fn new(sentences: Vec<String>) -> Result<Self, regex::Error> {
        let openings: Vec<_> = sentences
            .iter()
            .map(|sentence| opening_pattern(sentence))
            .collect();
        let shortened: Vec<_> = openings
            .iter()
            .map(|opening| skip_common_words(opening))
            .collect();
        let mut patterns = vec![compile(&shortened.join("|"))?];
        if shortened != openings {
            patterns.push(compile(&openings.join("|"))?);
        }
        Ok(Self {
            sentences,
            required_words: openings
                .iter()
                .map(|opening| required_words(opening))
                .collect(),
            patterns,
            cache: BoundedCache::new(MAX_CACHE_BYTES),
        })
    }

    /// The rules whose sentences are in the text. Rules that are not `wanted` may be left out.
    pub fn find(&self, text: Json<'_>, wanted: &[RuleIndex]) -> Vec<RuleIndex> {
        if wanted.is_empty() || !self.passes_prefilter(text, wanted) {
            return Vec::new();
        }
        let found = self
            .cache
            .get_or_compute(text.raw(), || self.search(&text.text()));
        found.to_vec()
    }

    fn passes_prefilter(&self, text: Json<'_>, wanted: &[RuleIndex]) -> bool {
        // Quicker than a pattern that ignores case, which tries each spelling of a word in turn.
        let lowercase = text.raw().as_bytes().to_ascii_lowercase();
        if wanted.len() <= MAX_SENTENCES_FOR_WORD_SEARCH
            && !wanted
                .iter()
                .any(|&rule| self.has_required_words(rule, &lowercase))
        {
            return false;
        }
        self.patterns
            .iter()
            .all(|pattern| pattern.is_match(&lowercase))
    }

    fn has_required_words(&self, rule: RuleIndex, lowercase: &[u8]) -> bool {
        self.required_words[rule]
            .iter()
            .all(|word| word.find(lowercase).is_some())
    }

    fn search(&self, text: &str) -> Vec<RuleIndex> {
        // A tool's result may be JSON within JSON, have numbered lines, or have entities for angle brackets.
        let decoded = decode_angle_brackets(&unescape(text));
        let lines: Vec<_> = decoded.lines().map(strip_line_number).collect();
        let cleaned = lines.join("\n");
        let variants = [SearchableText::new(text), SearchableText::new(&cleaned)];

        let mut found = Vec::new();
        for (rule, sentence) in self.sentences.iter().enumerate() {
            if variants
                .iter()
                .any(|variant| variant.find(sentence).is_some())
            {
                found.push(rule);
            }
        }
        found
    }
}

/// The limits are raised above the defaults, because one pattern holds the opening of every rule.
fn compile(pattern: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(pattern)
        .unicode(false)
        .size_limit(256 << 20)
        .dfa_size_limit(16 << 20)
        .build()
}

/// A line without the number that a tool for reading files put before it.
fn strip_line_number(line: &str) -> &str {
    let rest = line
        .trim_start_matches(' ')
        .trim_start_matches(|c: char| c.is_ascii_digit());
    rest.strip_prefix(['\t', ':', '→']).unwrap_or(line)
}

/// A pattern for the first letters of a sentence, however they are spaced, marked up and escaped.
fn opening_pattern(sentence: &str) -> String {
    let before_links = sentence.split("](").next().unwrap_or(sentence);
    let mut pattern = String::new();
    let mut letters = 0;
    let mut starts_word = false;
    for c in before_links.chars() {
        if letters == OPENING_LETTERS {
            break;
        }
        if is_letter(c) {
            if letters > 0 && (starts_word || c >= FIRST_CJK_CHAR) {
                pattern.push_str(WORD_GAP);
            }
            pattern.push_str(&char_pattern(c));
            letters += 1;
            starts_word = false;
        } else {
            // `WORD_GAP` does not match the ideographic full stop.
            if c == '。' && letters > 0 {
                let _ = write!(pattern, "{WORD_GAP}{}?", char_pattern(c));
            }
            starts_word = true;
        }
    }
    pattern
}

fn is_letter(c: char) -> bool {
    if c.is_ascii() {
        c.is_ascii_alphabetic()
    } else {
        !c.is_whitespace() && !matches!(c, '‘' | '’' | '“' | '”' | '。')
    }
}

/// The words of an opening pattern that have only one spelling. The longest come first: they are the rarest.
fn required_words(opening: &str) -> Vec<Finder<'static>> {
    let mut words: Vec<_> = opening
        .split(WORD_GAP)
        .filter(|word| word.bytes().all(|byte| byte.is_ascii_lowercase()))
        .collect();
    words.sort_by_key(|word| Reverse(word.len()));
    words
        .into_iter()
        .map(|word| Finder::new(word).into_owned())
        .collect()
}

/// An opening pattern from its first long word on, which the regex engine can search for much faster.
fn skip_common_words(opening: &str) -> &str {
    let mut rest = opening;
    while let Some((word, after)) = rest.split_once(WORD_GAP) {
        if word.len() > MAX_COMMON_WORD_LENGTH {
            return rest;
        }
        rest = after;
    }
    opening
}

/// A pattern for a character in either case, in UTF-8 or as an escape, in text whose ASCII is in lower case.
fn char_pattern(letter: char) -> String {
    if letter.is_ascii() {
        return letter.to_ascii_lowercase().into();
    }
    let mut alternatives = Vec::new();
    for c in [letter]
        .into_iter()
        .chain(letter.to_lowercase())
        .chain(letter.to_uppercase())
    {
        let mut utf8 = String::new();
        for byte in c.to_ascii_lowercase().to_string().bytes() {
            let _ = write!(utf8, r"\x{byte:02x}");
        }
        let mut escaped = String::new();
        for unit in c.encode_utf16(&mut [0; 2]) {
            let _ = write!(escaped, r"\\+u{unit:04x}");
        }
        alternatives.extend([utf8, escaped]);
    }
    format!("(?:{})", alternatives.join("|"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(sentence: &str, json: &str) -> bool {
        let finder = SentenceFinder::new(vec!["Something else.".into(), sentence.into()]).unwrap();
        finder.find(Json::new(json), &[1]) == [1]
    }

    fn quoted(text: &str) -> String {
        serde_json::to_string(text).unwrap()
    }

    fn escape_non_ascii(json: &str) -> String {
        let mut escaped = String::new();
        for unit in json.encode_utf16() {
            match u8::try_from(unit) {
                Ok(byte) if byte.is_ascii() => escaped.push(byte.into()),
                _ => write!(escaped, "\\u{unit:04x}").unwrap(),
            }
        }
        escaped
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
            let in_ascii = escape_non_ascii(&quoted(text));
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
    fn the_prefilter_rejects_nothing_that_the_exact_search_would_find() {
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
