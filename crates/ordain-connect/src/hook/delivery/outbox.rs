//! Text on its way to the model, sent in numbered parts where an agent takes only so much at a time.

use ordain_agents::hook::ContextLimit;
use serde::{Deserialize, Serialize};

/// A part smaller than this is not worth its label, and waits for a reply with a higher limit.
const MIN_PART_UNITS: usize = 1000;

const MORE_TO_COME: &str = "more to come";
const LAST_PART: &str = "the last";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Outbox {
    text: String,
    /// How many parts of the text have been sent.
    #[serde(rename = "sent")]
    parts_sent: usize,
}

impl Outbox {
    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// Whether the model has been told that more is to come.
    pub fn is_partly_sent(&self) -> bool {
        self.parts_sent > 0
    }

    pub fn push(&mut self, text: &str) {
        if !self.is_empty() {
            self.text.push_str("\n\n");
        }
        self.text.push_str(text);
    }

    /// Takes as much text as fits within the limit.
    pub fn take(&mut self, limit: ContextLimit) -> Option<String> {
        if self.is_empty() {
            return None;
        }
        if self.parts_sent == 0 && fitting_len(&self.text, limit) == self.text.len() {
            return Some(std::mem::take(&mut self.text));
        }

        let number = self.parts_sent + 1;
        let units = limit
            .units
            .saturating_sub(label(number, MORE_TO_COME).len());
        if units < MIN_PART_UNITS {
            return None;
        }
        let max_len = fitting_len(&self.text, ContextLimit { units, ..limit });
        let part: String = self
            .text
            .drain(..break_point(&self.text, max_len))
            .collect();
        if self.is_empty() {
            self.parts_sent = 0;
            Some(label(number, LAST_PART) + &part)
        } else {
            self.parts_sent = number;
            Some(label(number, MORE_TO_COME) + &part)
        }
    }
}

fn label(number: usize, position: &str) -> String {
    format!("[ordain, part {number}, {position}. Read the parts by number as one text.]\n")
}

/// The length in bytes of the longest prefix of `text` that fits.
fn fitting_len(text: &str, limit: ContextLimit) -> usize {
    let mut units = 0;
    for (offset, character) in text.char_indices() {
        units += (limit.cost)(character);
        if units > limit.units {
            return offset;
        }
    }
    text.len()
}

/// Where to end a part of at most `max_len` bytes: after a line, else after a word, if that wastes little.
fn break_point(text: &str, max_len: usize) -> usize {
    if max_len == text.len() {
        return max_len;
    }
    let min_len = max_len - max_len / 16;
    for separator in ['\n', ' '] {
        if let Some(offset) = text[..max_len].rfind(separator)
            && offset >= min_len
        {
            return offset + 1;
        }
    }
    max_len
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_fit_their_limit_and_add_up_to_the_text() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..50 {
            let words = ["rule", "\n", " ", "é", "𝄞", "規則", &"x".repeat(900)];
            let text: String = (0..random.usize(1..600))
                .map(|_| *random.choice(&words).unwrap())
                .collect();
            let mut outbox = Outbox::default();
            outbox.push(&text);
            let mut joined = String::new();
            let mut count = 0;
            while !outbox.is_empty() {
                let units = random.usize(..12_000);
                let Some(part) = outbox.take(ContextLimit::utf16(units)) else {
                    continue;
                };
                assert!(part.encode_utf16().count() <= units);
                count += 1;
                let labelled = part.strip_prefix(&format!("[ordain, part {count}, "));
                joined += labelled.map_or(&*part, |rest| rest.split_once('\n').unwrap().1);
            }
            assert_eq!(joined, text);
        }
    }
}
