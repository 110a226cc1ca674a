//! Text on its way to the model, sent in numbered parts where an agent takes only so much at a time.

use ordain_agents::hook::ContextLimit;
use serde::{Deserialize, Serialize};

/// A part smaller than this is not worth its label, and waits for more room.
const MIN_PART: usize = 1000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Outbox {
    text: String,
    /// How many parts of it have gone.
    sent: usize,
}

impl Outbox {
    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub fn push(&mut self, text: &str) {
        if !self.is_empty() {
            self.text.push_str("\n\n");
        }
        self.text.push_str(text);
    }

    /// Takes as much as fits.
    pub fn take(&mut self, room: ContextLimit) -> Option<String> {
        if self.is_empty() {
            return None;
        }
        if self.sent == 0 && fitting(&self.text, room) == self.text.len() {
            return Some(std::mem::take(&mut self.text));
        }
        let number = self.sent + 1;
        let label = |sequel| {
            format!("[ordain, part {number}, {sequel}. Read the parts by number as one text.]\n")
        };
        let units = room
            .units
            .checked_sub(label("more to come").len())
            .filter(|&units| units >= MIN_PART)?;
        let part: String = self
            .text
            .drain(
                ..good_break(
                    &self.text,
                    fitting(&self.text, ContextLimit { units, ..room }),
                ),
            )
            .collect();
        self.sent = if self.is_empty() { 0 } else { number };
        Some(
            label(if self.is_empty() {
                "the last"
            } else {
                "more to come"
            }) + &part,
        )
    }
}

/// The length in bytes of the longest start of `text` that fits.
fn fitting(text: &str, room: ContextLimit) -> usize {
    let mut left = room.units;
    let overflows = |&(_, c): &(usize, char)| {
        left.checked_sub((room.cost)(c))
            .map(|rest| left = rest)
            .is_none()
    };
    text.char_indices()
        .find(overflows)
        .map_or(text.len(), |(at, _)| at)
}

/// A place at or a little before `most`: the end of a line, else of a word.
fn good_break(text: &str, most: usize) -> usize {
    let near = |at: usize| (at >= most - most / 16).then_some(at + 1);
    let start = &text[..most];
    if most == text.len() {
        most
    } else {
        ['\n', ' ']
            .iter()
            .find_map(|&gap| near(start.rfind(gap)?))
            .unwrap_or(most)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_fit_their_room_and_add_up_to_the_text() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..50 {
            let words = ["rule", "\n", " ", "é", "𝄞", "規則", &"x".repeat(900)];
            let text: String = (0..random.usize(1..600))
                .map(|_| *random.choice(&words).unwrap())
                .collect();
            let mut outbox = Outbox::default();
            outbox.push(&text);
            let (mut joined, mut count) = (String::new(), 0);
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
