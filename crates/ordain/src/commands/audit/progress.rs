//! A progress bar on standard error, for a person who has to wait.

use std::io::{
    IsTerminal, Write, {self},
};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::terminal::{
    CLEAR_LINE, {self},
};

const PAUSE: Duration = Duration::from_millis(80);

pub struct Progress {
    total: u64,
    /// `None` if nobody is watching.
    state: Option<Mutex<State>>,
}

struct State {
    done: u64,
    drawn: Option<Instant>,
}

impl Progress {
    /// Shows nothing unless standard error is a terminal.
    pub fn new(total: u64) -> Self {
        Self {
            total,
            state: io::stderr().is_terminal().then(|| {
                Mutex::new(State {
                    done: 0,
                    drawn: None,
                })
            }),
        }
    }

    pub fn unseen() -> Self {
        Self {
            total: 0,
            state: None,
        }
    }

    pub fn advance(&self, bytes: u64) {
        let Some(mut state) = self.state.as_ref().and_then(|state| state.lock().ok()) else {
            return;
        };
        state.done += bytes;
        if state.drawn.is_none_or(|drawn| drawn.elapsed() >= PAUSE) {
            state.drawn = Some(Instant::now());
            let _ = write!(
                io::stderr(),
                "{CLEAR_LINE}{}",
                bar(state.done, self.total, terminal::width())
            );
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.state.is_some() {
            let _ = write!(io::stderr(), "{CLEAR_LINE}");
        }
    }
}

fn bar(done: u64, total: u64, columns: usize) -> String {
    // A log may grow while it is read.
    let share = |whole: usize| {
        usize::try_from(done.min(total) * whole as u64 / total.max(1)).unwrap_or(whole)
    };
    let figures = format!("{:>3}% of {} MB", share(100), total.div_ceil(1_000_000));
    let width = columns.saturating_sub(figures.len() + 11).min(40);
    format!(
        "Reading {}{} {figures}",
        "━".repeat(share(width)),
        "╌".repeat(width - share(width))
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bar_fills_and_fits() {
        assert_eq!(
            bar(5_000_000, 20_000_000, 32),
            "Reading ━━╌╌╌╌╌╌  25% of 20 MB"
        );
        assert_eq!(bar(9, 0, 30), "Reading ╌╌╌╌╌╌╌   0% of 0 MB");
    }
}
