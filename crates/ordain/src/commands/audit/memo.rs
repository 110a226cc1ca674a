//! Answers that threads share, in bounded memory.

use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

/// How many slots are tried for one question.
const PROBES: usize = 8;
const MAX_SLOTS: usize = 1 << 18;

/// The hash of a question, and its answer.
type Slot<T> = OnceLock<(u64, Box<T>)>;

/// Remembers answers by a hash of their question, until it is full. Looking one up writes nothing, where a lock
/// or a reference count would have the cores take turns.
pub struct Memo<T> {
    slots: Box<[Slot<T>]>,
    /// How many more bytes the answers may take.
    room: AtomicUsize,
    hasher: RandomState,
}

pub trait Answer {
    /// About how much memory it takes.
    fn bytes(&self) -> usize;
}

impl<T: Answer> Memo<T> {
    /// For about `count` answers, of `bytes` in all.
    pub fn new(count: usize, bytes: usize) -> Self {
        let slots = (count.min(MAX_SLOTS / 2) * 2)
            .next_power_of_two()
            .max(PROBES);
        let slots = std::iter::repeat_with(OnceLock::new).take(slots).collect();
        Self {
            slots,
            room: bytes.into(),
            hasher: RandomState::new(),
        }
    }

    /// Shows `read` the answer to `question`. If that is not known, `work` gives it.
    pub fn with(&self, question: impl Hash, work: impl FnOnce() -> T, read: impl FnOnce(&T)) {
        let hash = self.hasher.hash_one(question);
        #[expect(
            clippy::cast_possible_truncation,
            reason = "any part of a hash picks a slot"
        )]
        let start = hash as usize % (self.slots.len() - PROBES + 1);
        let mut slots = self.slots[start..][..PROBES].iter();
        let slot = slots.find(|slot| slot.get().is_none_or(|&(known, _)| known == hash));
        // Another thread may fill an empty slot at any time.
        if let Some((_, answer)) = slot
            .and_then(OnceLock::get)
            .filter(|&&(known, _)| known == hash)
        {
            return read(answer);
        }
        let answer = work();
        read(&answer);
        let take = |room: usize| room.checked_sub(answer.bytes());
        if let Some(slot) = slot
            && self
                .room
                .fetch_update(Ordering::Relaxed, Ordering::Relaxed, take)
                .is_ok()
        {
            drop(slot.set((hash, answer.into())));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    impl Answer for i32 {
        fn bytes(&self) -> usize {
            10
        }
    }

    #[test]
    fn an_answer_is_worked_out_again_only_if_there_was_no_room_for_it() {
        for (count, bytes, kept) in [(100_000, 1000, 20), (0, 1000, PROBES), (100_000, 55, 5)] {
            let (memo, worked) = (Memo::new(count, bytes), Cell::new(0));
            for question in (0..20).chain(0..20) {
                let work = || {
                    worked.update(|times| times + 1);
                    question * 3
                };
                memo.with(question, work, |&answer| assert_eq!(answer, question * 3));
            }
            assert_eq!(worked.get(), 40 - kept);
        }
    }

    #[test]
    fn threads_that_race_for_a_slot_get_their_own_answers() {
        let memo = Memo::new(64, usize::MAX);
        std::thread::scope(|scope| {
            for thread in 0..4 {
                let memo = &memo;
                scope.spawn(move || {
                    for question in (0..2000).map(|step| (step * 7 + thread) % 300) {
                        memo.with(
                            question,
                            || question,
                            |&answer| assert_eq!(answer, question),
                        );
                    }
                });
            }
        });
    }
}
