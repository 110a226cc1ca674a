//! The gate's report as text, as JSON and as annotations for GitHub Actions.

use std::io::{self, Write};

use ordain_rules::gate::{GateReport, PendingApproval, ViolationLocation};
use ordain_rules::{Decision, RuleViolation, refusal};
use ordain_system::text::{collapse_whitespace, pluralize, printable};
use serde_json::{Value, json};

use crate::github::{escape_data, escape_property};

const MAX_LINES_SHOWN: usize = 20;

pub fn write_text(out: &mut impl Write, report: &GateReport) -> io::Result<()> {
    if let Some(decision) = report.decision() {
        writeln!(out, "{}", refusal::git_heading(decision))?;
        writeln!(out, "{}", RuleViolation::listed(&report.violations))?;
    }
    let with_lines = report
        .locations
        .iter()
        .filter(|location| location.line.is_some());
    for location in with_lines.take(MAX_LINES_SHOWN) {
        let line = format!(
            "{}: this line breaks `{}`",
            describe(location),
            location.rule.id
        );
        writeln!(out, "{}", printable(&line))?;
    }
    write_footer(out, report)
}

pub fn write_github(out: &mut impl Write, report: &GateReport) -> io::Result<()> {
    for violation in &report.violations {
        let locations = locations_of(violation, report);
        if locations.is_empty() {
            write_annotation(out, violation, None)?;
        }
        for location in locations {
            write_annotation(out, violation, Some(location))?;
        }
    }
    write_footer(out, report)
}

pub fn to_json(report: &GateReport) -> Value {
    let mut violations = Vec::new();
    for violation in &report.violations {
        let locations: Vec<_> = locations_of(violation, report)
            .into_iter()
            .map(location_json)
            .collect();
        violations.push(json!({
            "id": violation.id,
            "action": violation.decision,
            "says": violation.says,
            "instead": violation.instead.as_deref().map(str::trim),
            "source": violation.source,
            "reasons": violation.reasons,
            "locations": locations,
        }));
    }
    let code = match &report.approval {
        Some(PendingApproval::Code(code)) => Some(code),
        Some(PendingApproval::NotRecorded(_)) | None => None,
    };
    json!({
        "decision": report.decision().map_or("allow", Decision::name),
        "violations": violations,
        "approval_code": code,
        "rules": report.rule_count.map(|count| json!({ "applied": count.applied, "total": count.total })),
    })
}

fn location_json(location: &ViolationLocation) -> Value {
    let file = location.file.as_ref().map(|file| file.to_string_lossy());
    json!({ "file": file, "line": location.line, "commit": location.commit })
}

fn locations_of<'r>(
    violation: &RuleViolation,
    report: &'r GateReport,
) -> Vec<&'r ViolationLocation> {
    let name = violation.name();
    report
        .locations
        .iter()
        .filter(|location| location.rule == name)
        .collect()
}

fn write_annotation(
    out: &mut impl Write,
    violation: &RuleViolation,
    location: Option<&ViolationLocation>,
) -> io::Result<()> {
    let command = match violation.decision {
        Decision::Warn => "warning",
        Decision::Ask | Decision::Deny => "error",
    };
    write!(
        out,
        "::{command} title=ordain ({})",
        escape_property(&violation.id)
    )?;
    if let Some(ViolationLocation {
        file: Some(file),
        line,
        ..
    }) = location
    {
        let file = escape_property(&file.to_string_lossy());
        write!(out, ",file={file},line={}", line.unwrap_or(1))?;
    }
    // The job's log shows only the message, so the message names the place too.
    let place = location.map_or_else(
        || format!("This {}", violation.reasons.join(", and ")),
        describe,
    );
    write!(
        out,
        "::{}",
        escape_data(&format!(
            "{place}: {}",
            collapse_whitespace(&violation.says)
        ))
    )?;
    if let Some(instead) = &violation.instead {
        write!(
            out,
            "%0AInstead: {}",
            escape_data(&collapse_whitespace(instead))
        )?;
    }
    writeln!(out)
}

/// As in `src/a.rs:3`, `src/a.rs in 1a2b3c4` or `commit 1a2b3c4`.
fn describe(location: &ViolationLocation) -> String {
    let commit = location.commit.as_deref();
    let Some(file) = &location.file else {
        return format!("commit {}", commit.unwrap_or_default());
    };
    let line = location
        .line
        .map(|line| format!(":{line}"))
        .unwrap_or_default();
    let commit = commit
        .map(|commit| format!(" in {commit}"))
        .unwrap_or_default();
    format!("{}{line}{commit}", file.display())
}

fn write_footer(out: &mut impl Write, report: &GateReport) -> io::Result<()> {
    match &report.approval {
        Some(PendingApproval::Code(code)) => writeln!(
            out,
            "A person can allow it once: type `{}` in your own terminal, then try again.",
            refusal::approve_command(code)
        )?,
        Some(PendingApproval::NotRecorded(error)) => {
            writeln!(
                out,
                "It needs a person's approval, which cannot be recorded: {error}\n\
                 In an agent's sandbox, run the git command by itself, so that the agent's hook can ask."
            )?;
        }
        None => {}
    }
    if let Some(count) = report.rule_count {
        let total = pluralize(count.total, "rule");
        writeln!(
            out,
            "Applied {} of {total}: only those for `everyone` hold here.",
            count.applied
        )?;
    }
    Ok(())
}
