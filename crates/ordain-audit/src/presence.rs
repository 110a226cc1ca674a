//! Tracks when one piece of text was in a model's context.

use ordain_agents::log::LineNumber;

/// One arrival of the text.
#[derive(Clone, Copy)]
pub(crate) struct Arrival<T> {
    pub line: LineNumber,
    pub detail: T,
}

struct DroppedArrival<T> {
    arrival: Arrival<T>,
    dropped_at: LineNumber,
}

/// The parts of a log during which some text was in the context. `T` says how it arrived.
pub(crate) struct Presence<T> {
    current: Vec<Arrival<T>>,
    /// Sorted by `dropped_at`.
    dropped: Vec<DroppedArrival<T>>,
}

impl<T> Default for Presence<T> {
    fn default() -> Self {
        Self {
            current: Vec::new(),
            dropped: Vec::new(),
        }
    }
}

impl<T: Copy> Presence<T> {
    pub fn add(&mut self, line: LineNumber, detail: T) {
        if self.current.last().is_none_or(|last| last.line != line) {
            self.current.push(Arrival { line, detail });
        }
    }

    /// Records that the line `dropped_at` removed the arrivals on the lines that pass `is_dropped`.
    pub fn drop_lines(&mut self, dropped_at: LineNumber, is_dropped: &dyn Fn(LineNumber) -> bool) {
        for arrival in self
            .current
            .extract_if(.., |arrival| is_dropped(arrival.line))
        {
            self.dropped.push(DroppedArrival {
                arrival,
                dropped_at,
            });
        }
    }

    /// An arrival before `line` that had not been dropped by then.
    pub fn at(&self, line: LineNumber) -> Option<Arrival<T>> {
        if let Some(&first) = self.current.first()
            && first.line < line
        {
            return Some(first);
        }
        self.dropped[self.count_dropped_by(line)..]
            .iter()
            .map(|dropped| dropped.arrival)
            .find(|arrival| arrival.line < line)
    }

    /// The line of the last drop, up to `line`.
    pub fn last_drop(&self, line: LineNumber) -> Option<LineNumber> {
        let last = self.dropped[..self.count_dropped_by(line)].last()?;
        Some(last.dropped_at)
    }

    /// Whether the text is in the context at the line that is being read.
    pub fn is_present(&self) -> bool {
        !self.current.is_empty()
    }

    pub fn ever_arrived(&self) -> bool {
        self.is_present() || !self.dropped.is_empty()
    }

    fn count_dropped_by(&self, line: LineNumber) -> usize {
        self.dropped
            .partition_point(|dropped| dropped.dropped_at <= line)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_earlier_line_gets_what_was_present_then() {
        let mut presence = Presence::default();
        presence.add(3, 'a');
        presence.add(5, 'b');
        presence.drop_lines(7, &|line| line == 3);
        presence.drop_lines(9, &|_| true);
        presence.add(12, 'c');
        let found = [3, 4, 8, 10, 13].map(|line| presence.at(line).map(|arrival| arrival.detail));
        assert_eq!(found, [None, Some('a'), Some('b'), None, Some('c')]);
        assert_eq!(presence.last_drop(3), None);
        assert_eq!(presence.last_drop(10), Some(9));
    }
}
