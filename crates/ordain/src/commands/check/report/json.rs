//! Findings for a program.

use serde::Serialize;

use super::{Placed, Report};
use crate::commands::check::codes::Severity;

#[derive(Serialize)]
struct Document<'a> {
    findings: Vec<Entry<'a>>,
    agents: Vec<&'a str>,
    instruction_files: usize,
    skills: usize,
}

#[derive(Serialize)]
struct Entry<'a> {
    code: &'a str,
    severity: Severity,
    file: &'a str,
    line: usize,
    column: usize,
    message: String,
    help: &'a str,
    related: &'a [String],
}

pub fn report(report: &Report) -> impl Serialize {
    Document {
        findings: report.findings.iter().map(entry).collect(),
        agents: report.agents.iter().map(|agent| agent.id).collect(),
        instruction_files: report.instruction_files,
        skills: report.skills,
    }
}

fn entry(placed: &Placed) -> Entry<'_> {
    Entry {
        code: placed.finding.code.id,
        severity: placed.finding.severity,
        file: &placed.file,
        line: placed.line(),
        column: placed.place.as_ref().map_or(1, |place| place.columns.start),
        message: placed.full_message(),
        help: &placed.finding.help,
        related: &placed.related,
    }
}
