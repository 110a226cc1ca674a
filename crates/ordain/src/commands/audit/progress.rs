//! A progress bar on standard error, for a person who has to wait.

use std::io::{self, IsTerminal, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::terminal::{self, CLEAR_LINE};

const REDRAW_INTERVAL: Duration = Duration::from_millis(80);
const LABEL: &str = "Reading";
const MAX_BAR_WIDTH: usize = 40;
/// A space on each side of the bar, and two free columns so that the line never wraps.
const PADDING: usize = 4;

pub struct ProgressBar {
    total_bytes: u64,
    /// Nothing is drawn unless standard error is a terminal.
    is_visible: bool,
    state: Mutex<ProgressState>,
}

#[derive(Default)]
struct ProgressState {
    bytes_read: u64,
    last_drawn: Option<Instant>,
}

impl ProgressBar {
    pub fn new(total_bytes: u64) -> Self {
        Self {
            total_bytes,
            is_visible: io::stderr().is_terminal(),
            state: Mutex::default(),
        }
    }

    pub fn advance(&self, bytes: u64) {
        if !self.is_visible {
            return;
        }
        let Ok(mut state) = self.state.lock() else {
            return;
        };
        state.bytes_read += bytes;
        if state
            .last_drawn
            .is_none_or(|time| time.elapsed() >= REDRAW_INTERVAL)
        {
            state.last_drawn = Some(Instant::now());
            let line = render(state.bytes_read, self.total_bytes, terminal::width());
            let _ = write!(io::stderr(), "{CLEAR_LINE}{line}");
        }
    }
}

impl Drop for ProgressBar {
    fn drop(&mut self) {
        if self.is_visible {
            let _ = write!(io::stderr(), "{CLEAR_LINE}");
        }
    }
}

fn render(done: u64, total: u64, columns: usize) -> String {
    let percent = scale(done, total, 100);
    let figures = format!("{percent:>3}% of {} MB", total.div_ceil(1_000_000));
    let width = columns
        .saturating_sub(LABEL.len() + figures.len() + PADDING)
        .min(MAX_BAR_WIDTH);
    let filled = scale(done, total, width);
    format!(
        "{LABEL} {}{} {figures}",
        "━".repeat(filled),
        "╌".repeat(width - filled)
    )
}

/// `done / total` of `full`. It is never more than `full`, though a log may grow while it is read.
fn scale(done: u64, total: u64, full: usize) -> usize {
    usize::try_from(done.min(total) * full as u64 / total.max(1)).unwrap_or(full)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bar_fills_and_fits() {
        assert_eq!(
            render(5_000_000, 20_000_000, 32),
            "Reading ━━╌╌╌╌╌╌  25% of 20 MB"
        );
        assert_eq!(render(9, 0, 30), "Reading ╌╌╌╌╌╌╌   0% of 0 MB");
    }
}
