//! When something was in a model's context.

use ordain_agents::log::LineNumber;

/// The stretches of a log through which some text stood in the context, each with how it came.
pub struct Presence<T> {
    standing: Vec<(LineNumber, T)>,
    /// With the line that dropped them, in that order.
    dropped: Vec<(LineNumber, T, LineNumber)>,
}

impl<T> Default for Presence<T> {
    fn default() -> Self {
        Self {
            standing: Vec::new(),
            dropped: Vec::new(),
        }
    }
}

impl<T: Copy> Presence<T> {
    pub fn enter(&mut self, line: LineNumber, how: T) {
        if self.standing.last().is_none_or(|&(last, _)| last != line) {
            self.standing.push((line, how));
        }
    }

    pub fn drop_at(&mut self, now: LineNumber, goes: &dyn Fn(LineNumber) -> bool) {
        let gone = self.standing.extract_if(.., |&mut (line, _)| goes(line));
        self.dropped
            .extend(gone.map(|(line, how)| (line, how, now)));
    }

    /// An arrival before `line` that still stood then.
    pub fn at(&self, line: LineNumber) -> Option<(LineNumber, T)> {
        let dropped_later = self.dropped[self.dropped_by(line)..]
            .iter()
            .map(|&(from, how, _)| (from, how));
        self.standing
            .first()
            .copied()
            .into_iter()
            .chain(dropped_later)
            .find(|&(from, _)| from < line)
    }

    /// The line of the last drop before `line`.
    pub fn lost_before(&self, line: LineNumber) -> Option<LineNumber> {
        self.dropped[..self.dropped_by(line)]
            .last()
            .map(|&(_, _, until)| until)
    }

    /// Whether it is there at the line that is being read.
    pub fn stands(&self) -> bool {
        !self.standing.is_empty()
    }

    /// Whether it never came.
    pub fn is_empty(&self) -> bool {
        self.standing.is_empty() && self.dropped.is_empty()
    }

    fn dropped_by(&self, line: LineNumber) -> usize {
        self.dropped.partition_point(|&(_, _, until)| until <= line)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_moment_is_judged_by_what_stood_then() {
        let mut presence = Presence::default();
        presence.enter(3, 'a');
        presence.enter(5, 'b');
        presence.drop_at(7, &|line| line == 3);
        presence.drop_at(9, &|_| true);
        presence.enter(12, 'c');
        let found = [3, 4, 8, 10, 13].map(|line| presence.at(line).map(|(_, how)| how));
        assert_eq!(found, [None, Some('a'), Some('b'), None, Some('c')]);
        assert_eq!(
            [3, 10].map(|line| presence.lost_before(line)),
            [None, Some(9)]
        );
    }
}
