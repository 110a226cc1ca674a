//! Recognises an instruction file in logged text that does not name it.

/// How many of a file's lines are looked for.
const SAMPLE_LINES: usize = 16;

/// How much of a file a text contains.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Overlap {
    None,
    /// At least a third.
    Partial,
    Complete,
}

/// Estimates the overlap from evenly spaced lines of the file, which include its first and its last.
pub(crate) fn overlap(file: &str, text: &str) -> Overlap {
    let lines: Vec<_> = file
        .lines()
        .map(str::trim)
        .filter(|line| line.contains(char::is_alphanumeric))
        .collect();
    let samples = lines.len().min(SAMPLE_LINES);
    let mut sampled_bytes = 0;
    let mut found_bytes = 0;
    for sample in 0..samples {
        let line = lines[sample * (lines.len() - 1) / (samples - 1).max(1)];
        sampled_bytes += line.len();
        if text.contains(line) {
            found_bytes += line.len();
        }
    }
    if found_bytes == 0 || found_bytes * 3 < sampled_bytes {
        Overlap::None
    } else if found_bytes < sampled_bytes {
        Overlap::Partial
    } else {
        Overlap::Complete
    }
}
