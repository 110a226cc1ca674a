//! One fault, as a check reports it.

use std::ops::Range;
use std::path::PathBuf;

use ordain_system::text::{counted, line_start};

use super::codes::{Code, Severity};

/// One cause, however many files suffer from it.
#[derive(Debug)]
pub struct Finding {
    pub code: &'static Code,
    pub severity: Severity,
    pub file: PathBuf,
    /// The bytes of the file's decoded text, unless the whole file is meant.
    pub span: Option<Range<usize>>,
    pub message: String,
    pub help: String,
    /// The other files that the same cause affects.
    pub related: Vec<PathBuf>,
}

impl Finding {
    pub fn new(code: &'static Code, file: impl Into<PathBuf>, message: impl Into<String>) -> Self {
        Self {
            code,
            severity: code.severity,
            file: file.into(),
            span: None,
            message: message.into(),
            help: code.repair.to_owned(),
            related: Vec::new(),
        }
    }

    pub fn at(self, span: Range<usize>) -> Self {
        Self {
            span: Some(span),
            ..self
        }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: help.into(),
            ..self
        }
    }

    /// Lowers the severity to `ceiling`, if it is higher.
    pub fn at_most(self, ceiling: Severity) -> Self {
        Self {
            severity: self.severity.max(ceiling),
            ..self
        }
    }

    /// Makes an error a warning, unless this is the grave case.
    pub fn error_if(self, is_grave: bool) -> Self {
        if is_grave {
            self
        } else {
            self.at_most(Severity::Warning)
        }
    }

    pub fn related(self, files: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        let mut related: Vec<_> = files
            .into_iter()
            .map(Into::into)
            .filter(|f| *f != self.file)
            .collect();
        related.sort_unstable();
        related.dedup();
        Self { related, ..self }
    }

    /// Adds the files that have the very same fault, and says how many they are.
    pub fn shared_with(self, files: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        let mut finding = self.related(files);
        if !finding.related.is_empty() {
            let others = counted(finding.related.len(), "other file");
            finding.message = format!("{}; the same goes for {others}", finding.message);
        }
        finding
    }
}

/// The bytes of a line of `text`, counted from 1.
pub fn line_span(text: &str, line: usize) -> Range<usize> {
    rest_of_line(text, line_start(text, line))
}

/// The bytes from `start` to the end of its line.
pub fn rest_of_line(text: &str, start: usize) -> Range<usize> {
    let start = text.floor_char_boundary(start);
    start
        ..text[start..]
            .find('\n')
            .map_or(text.len(), |length| start + length)
}
