//! A problem as a check describes it. The report turns it into a `Diagnostic`.

use std::ops::Range;
use std::path::PathBuf;

use ordain_instructions::config::ConfigError;
use ordain_system::text::{line_start, pluralize};

use crate::codes::{Code, Severity};

/// One cause of a problem, however many files it affects.
#[derive(Debug)]
pub struct Finding {
    pub code: &'static Code,
    pub severity: Severity,
    pub file: PathBuf,
    /// A byte range of the file's decoded text, or `None` for the whole file.
    pub span: Option<Range<usize>>,
    pub message: String,
    pub help: String,
    /// The other files that the same cause affects.
    pub related: Vec<PathBuf>,
}

impl Finding {
    /// A finding about a whole file, with the code's own severity and advice.
    pub fn new(code: &'static Code, file: impl Into<PathBuf>, message: impl Into<String>) -> Self {
        Self {
            code,
            severity: code.severity,
            file: file.into(),
            span: None,
            message: message.into(),
            help: code.fix.to_owned(),
            related: Vec::new(),
        }
    }

    pub fn from_config_error(code: &'static Code, error: ConfigError) -> Self {
        let span = error.position.map(|position| position.span);
        Self::new(code, error.file, error.message).with_span(span)
    }

    pub fn with_span(mut self, span: impl Into<Option<Range<usize>>>) -> Self {
        self.span = span.into();
        self
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help = help.into();
        self
    }

    pub fn with_severity(mut self, severity: Severity) -> Self {
        self.severity = severity;
        self
    }

    /// Turns an error into a warning if `is_minor`.
    pub fn warning_if(mut self, is_minor: bool) -> Self {
        if is_minor && self.severity == Severity::Error {
            self.severity = Severity::Warning;
        }
        self
    }

    /// Sets the related files. Duplicates and the finding's own file are left out.
    pub fn with_related(mut self, files: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.related = files.into_iter().map(Into::into).collect();
        self.related.retain(|file| *file != self.file);
        self.related.sort_unstable();
        self.related.dedup();
        self
    }

    /// Sets the files that have exactly the same problem, and counts them in the message.
    pub fn repeated_in(self, files: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        let mut finding = self.with_related(files);
        if !finding.related.is_empty() {
            let others = pluralize(finding.related.len(), "other file");
            finding.message = format!("{}; the same goes for {others}", finding.message);
        }
        finding
    }
}

/// The byte range of a line of `text`. Lines count from 1.
pub fn line_span(text: &str, line: usize) -> Range<usize> {
    rest_of_line(text, line_start(text, line))
}

/// The byte range from `start` to the end of its line.
pub fn rest_of_line(text: &str, start: usize) -> Range<usize> {
    let start = text.floor_char_boundary(start);
    match text[start..].find('\n') {
        Some(length) => start..start + length,
        None => start..text.len(),
    }
}
