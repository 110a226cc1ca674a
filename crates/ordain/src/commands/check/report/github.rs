//! Findings as the workflow commands of GitHub Actions.

use std::io::{
    Write, {self},
};

use ordain_system::text::printable;

use super::Report;
use crate::commands::check::codes::Severity;

pub fn write(out: &mut impl Write, report: &Report) -> io::Result<()> {
    for placed in &report.findings {
        let finding = &placed.finding;
        let command = if finding.severity == Severity::Note {
            "notice"
        } else {
            finding.severity.name()
        };
        let (file, line) = (property(&placed.file), placed.line());
        write!(
            out,
            "::{command} title=ordain ({}),file={file},line={line}",
            finding.code.id
        )?;
        if let Some(place) = &placed.place {
            write!(
                out,
                ",col={},endColumn={}",
                place.columns.start, place.columns.end
            )?;
        }
        // The job's log shows the message alone, so that names the place too.
        let message = format!("{}:{line}: {}", placed.file, placed.full_message());
        writeln!(out, "::{}%0Ahelp: {}", data(&message), data(&finding.help))?;
    }
    writeln!(out, "{}", report.summary())
}

fn data(text: &str) -> String {
    printable(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
