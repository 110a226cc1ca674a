//! Diagnostics as the workflow commands of GitHub Actions.

use std::io::{self, Write};

use ordain_check::{CheckReport, Diagnostic, Severity};

use super::messages::{message_with_related_files, summary};
use crate::github::{escape_data, escape_property};

pub fn write(out: &mut impl Write, report: &CheckReport) -> io::Result<()> {
    for diagnostic in &report.diagnostics {
        write_annotation(out, diagnostic)?;
    }
    writeln!(out, "{}", summary(report))
}

fn write_annotation(out: &mut impl Write, diagnostic: &Diagnostic) -> io::Result<()> {
    let command = match diagnostic.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    let code = diagnostic.code.id;
    let file = escape_property(&diagnostic.file);
    let line = diagnostic.line();
    write!(
        out,
        "::{command} title=ordain ({code}),file={file},line={line}"
    )?;
    if let Some(location) = &diagnostic.location {
        let columns = &location.columns;
        write!(out, ",col={},endColumn={}", columns.start, columns.end)?;
    }
    // The job's log shows only the message, so the message names the place too.
    let message = message_with_related_files(diagnostic);
    let message = escape_data(&format!("{}:{line}: {message}", diagnostic.file));
    writeln!(out, "::{message}%0Ahelp: {}", escape_data(&diagnostic.help))
}
