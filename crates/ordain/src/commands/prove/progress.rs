//! Says on standard error what an agent is doing.

use std::cell::Cell;
use std::io::{
    IsTerminal, Write, {self},
};

use crate::terminal::{
    CLEAR_LINE, DIM, paint, {self},
};

/// One line that a terminal shows changing, and that goes when this is dropped. Elsewhere it is written once.
pub struct Progress<'a> {
    title: &'a str,
    stages: Vec<String>,
    shown: Cell<Option<usize>>,
    is_live: bool,
}

impl<'a> Progress<'a> {
    pub fn new(title: &'a str, stages: Vec<String>) -> Self {
        let progress = Self {
            title,
            stages,
            shown: Cell::new(None),
            is_live: io::stderr().is_terminal(),
        };
        progress.reach(0);
        progress
    }

    pub fn reach(&self, stage: usize) {
        let earlier = self.shown.replace(Some(stage));
        let Some(doing) = self.stages.get(stage).filter(|_| earlier != Some(stage)) else {
            return;
        };
        // With standard error closed there is nobody to tell.
        if self.is_live {
            let line = format!(
                "{} [{}/{}] {doing}",
                self.title,
                stage + 1,
                self.stages.len()
            );
            let fitting = ordain_system::text::prefix(&line, terminal::width() - 1);
            let _ = write!(io::stderr(), "{CLEAR_LINE}");
            let _ = write!(anstream::stderr(), "{}", paint(DIM, fitting));
        } else if earlier.is_none() {
            let _ = writeln!(io::stderr(), "{}: {doing}", self.title);
        }
    }
}

impl Drop for Progress<'_> {
    fn drop(&mut self) {
        if self.is_live {
            let _ = write!(io::stderr(), "{CLEAR_LINE}");
        }
    }
}
