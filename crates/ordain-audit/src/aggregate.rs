//! Adds the audits of single sessions up to a report.
//!
//! A fork repeats the calls of its original session. Each such call is counted once, for the original.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use ordain_agents::loading::Visibility;
use ordain_agents::log::{LogError, LogErrorKind};
use ordain_rules::Decision;
use ordain_rules::secrets::mask;

use crate::report::{
    FileDelivery, FileReport, LogProblem, ReceivedFile, Report, RuleReport, SessionCounts,
    SessionReport, UnguidedFolder,
};
use crate::session::{AuditInputs, SessionAudit};
use crate::snapshot::{AuditedRule, ProjectSnapshot, RowIndex, RuleIndex};

/// The report, without its next steps. `open_errors` are those of the files that gave no session.
pub(crate) fn report(
    inputs: AuditInputs<'_>,
    mut audits: Vec<SessionAudit<'_>>,
    open_errors: &[(PathBuf, LogError)],
    bytes: u64,
) -> Report {
    let snapshot = inputs.snapshot;
    let problems = log_problems(open_errors, &audits);
    audits.retain(|audit| audit.has_replies);
    // This puts an original before its fork, which starts at the same time and mostly ends later.
    audits.sort_by_key(|audit| (audit.period, &audit.session.file, &audit.session.header.id));

    let agents: Vec<_> = snapshot
        .agent_ids()
        .filter(|&agent| audits.iter().any(|audit| audit.agent_id() == agent))
        .collect();
    let project = snapshot.project.root().file_name().unwrap_or_default();
    Report {
        project: project.to_string_lossy().into_owned(),
        since: inputs.filter.since,
        period: overall_period(&audits),
        calls: audits.iter().map(|audit| audit.calls).sum(),
        bytes,
        files: file_reports(snapshot, &audits, &agents),
        unguided: unguided_folders(snapshot, &audits),
        sessions: audits
            .iter()
            .map(|audit| session_report(inputs, audit))
            .collect(),
        rules: rule_reports(snapshot, &mut audits, &agents),
        agents,
        problems,
        next_steps: Vec::new(),
    }
}

fn overall_period(audits: &[SessionAudit<'_>]) -> Option<(Timestamp, Timestamp)> {
    audits
        .iter()
        .filter_map(|audit| audit.period)
        .reduce(|(first, last), (start, end)| (first.min(start), last.max(end)))
}

/// Moves the violations out of the audits and into the reports.
fn rule_reports(
    snapshot: &ProjectSnapshot<'_>,
    audits: &mut [SessionAudit<'_>],
    agents: &[&'static str],
) -> Vec<RuleReport> {
    let mut reports: Vec<_> = snapshot
        .rules
        .iter()
        .map(|audited| empty_rule_report(snapshot, audited, agents))
        .collect();
    let mut pluralize = HashSet::new();
    for audit in audits {
        let mut broken = HashSet::new();
        for (key, violation) in audit.violations.drain(..) {
            if pluralize.insert(key) {
                broken.insert(key.rule);
                reports[key.rule].violations.push(violation);
            }
        }
        for &key in &audit.unclear_calls {
            if pluralize.insert(key) {
                reports[key.rule].unclear_calls += 1;
            }
        }
        for (rule, report) in reports.iter_mut().enumerate() {
            count_session(snapshot, audit, rule, broken.contains(&rule), report);
        }
    }
    for report in &mut reports {
        report.violations.sort_by_key(|violation| violation.time);
    }
    reports
}

/// Counts one session in the report of one rule, if the rule applied to it.
fn count_session(
    snapshot: &ProjectSnapshot<'_>,
    audit: &SessionAudit<'_>,
    rule: RuleIndex,
    is_broken: bool,
    report: &mut RuleReport,
) {
    let audited = &snapshot.rules[rule];
    if is_broken {
        report.sessions_with_violations += 1;
    } else if !worked_in_scope(snapshot, audit, audited.rule.folder()) {
        return;
    }
    report.sessions += 1;

    // A sentence in a folder's file is expected only in the sessions that worked there.
    let is_expected = audited.stated_in.is_empty()
        || audited.stated_in.iter().any(|location| {
            worked_in_scope(snapshot, audit, snapshot.scope(snapshot.row(location.row)))
        });
    let saw = audit.context.ever_saw(rule);
    if is_broken || is_expected || saw == Some(true) {
        report.visible.add(saw);
    }
}

/// Whether the session worked in a folder. A scope of `None` means everywhere.
fn worked_in_scope(
    snapshot: &ProjectSnapshot<'_>,
    audit: &SessionAudit<'_>,
    scope: Option<&Path>,
) -> bool {
    scope.is_none_or(|folder| {
        snapshot.project.root().starts_with(folder) || audit.worked_in.contains(folder)
    })
}

/// What is known of a rule before any session is counted.
fn empty_rule_report(
    snapshot: &ProjectSnapshot<'_>,
    audited: &AuditedRule,
    agents: &[&'static str],
) -> RuleReport {
    let rule = &audited.rule;
    let mut report = RuleReport {
        id: rule.id.clone(),
        says: rule.says.clone(),
        action: rule.action,
        source: file_and_line(snapshot, rule.file(), rule.line()),
        discovered: Vec::new(),
        enforced_in: Vec::new(),
        enforced_by: Vec::new(),
        auditable: rule.is_auditable(),
        sessions: 0,
        visible: SessionCounts::default(),
        sessions_with_violations: 0,
        unclear_calls: 0,
        violations: Vec::new(),
    };
    for location in &audited.stated_in {
        let file = &snapshot.row(location.row).file;
        report
            .discovered
            .push(file_and_line(snapshot, file, location.line));
    }
    if rule.action != Decision::Warn {
        report.enforced_by.clone_from(&audited.enforced_by);
        if rule.is_auditable() {
            let connected = agents.iter().filter(|agent| snapshot.is_connected(agent));
            report.enforced_in.extend(connected);
        }
    }
    report
}

/// Today's files that some session got or should have got, then the files that only the logs know.
fn file_reports(
    snapshot: &ProjectSnapshot<'_>,
    audits: &[SessionAudit<'_>],
    agents: &[&'static str],
) -> Vec<FileReport> {
    let only_in_logs: BTreeSet<_> = audits
        .iter()
        .flat_map(|audit| audit.context.files.keys())
        .filter(|file| snapshot.instruction_file(file).is_none())
        .collect();
    let files = snapshot
        .instruction_files()
        .map(|(index, row)| (&row.file, Some(index)))
        .chain(only_in_logs.into_iter().map(|file| (file, None)));

    let mut reports = Vec::new();
    for (file, row) in files {
        let deliveries: Vec<_> = agents
            .iter()
            .map(|agent| file_delivery(snapshot, audits, agent, file, row))
            .collect();
        if deliveries
            .iter()
            .any(|delivery| delivery.observed.total() > 0)
        {
            reports.push(FileReport {
                file: display_name(snapshot, file),
                exists_today: row.is_some() || file.exists(),
                agents: deliveries,
            });
        }
    }
    reports
}

fn file_delivery(
    snapshot: &ProjectSnapshot<'_>,
    audits: &[SessionAudit<'_>],
    agent: &'static str,
    file: &Path,
    row: Option<RowIndex>,
) -> FileDelivery {
    let mut delivery = FileDelivery {
        agent,
        observed: SessionCounts::default(),
        via: BTreeSet::new(),
        predicted: row.and_then(|row| snapshot.prediction(agent, row)),
    };
    for audit in audits.iter().filter(|audit| audit.agent_id() == agent) {
        if let Some(routes) = audit.context.files.get(file) {
            delivery.via.extend(routes);
            delivery.observed.yes += 1;
            continue;
        }
        let Some(row) = row.map(|index| snapshot.row(index)) else {
            continue;
        };
        let scope = snapshot.scope(row);
        let is_expected = match scope {
            Some(_) => worked_in_scope(snapshot, audit, scope),
            // A file outside the project may be the global file of another agent.
            None => delivery.predicted.is_some_and(Visibility::arrived),
        };
        if !is_expected {
            continue;
        }
        if audit.context.may_have_received(row, scope) {
            delivery.observed.unknown += 1;
        } else {
            delivery.observed.no += 1;
        }
    }
    delivery
}

fn unguided_folders(
    snapshot: &ProjectSnapshot<'_>,
    audits: &[SessionAudit<'_>],
) -> Vec<UnguidedFolder> {
    let mut pluralize = HashSet::new();
    let mut entries = BTreeMap::new();
    for audit in audits {
        let agent = audit.agent_id();
        let mut session_folders = HashSet::new();
        for edit in &audit.unguided_edits {
            if !pluralize.insert(edit) {
                continue;
            }
            let entry = entries
                .entry((edit.folder, agent))
                .or_insert_with(|| UnguidedFolder {
                    folder: display_name(snapshot, edit.folder),
                    agent,
                    edits: 0,
                    sessions: 0,
                });
            entry.edits += 1;
            if session_folders.insert(edit.folder) {
                entry.sessions += 1;
            }
        }
    }
    let mut folders: Vec<_> = entries.into_values().collect();
    folders.sort_by_key(|folder| Reverse(folder.edits));
    folders
}

fn session_report(inputs: AuditInputs<'_>, audit: &SessionAudit<'_>) -> SessionReport {
    let folder = inputs.checkouts.local_path(&audit.session.header.folder);
    let files = audit.context.files.iter().map(|(file, via)| ReceivedFile {
        file: display_name(inputs.snapshot, file),
        via: via.clone(),
    });
    SessionReport {
        agent: audit.agent_id(),
        session: audit.main_session_id(),
        subagent: audit.subagent_id(),
        folder: display_name(inputs.snapshot, &folder),
        period: audit.period,
        calls: audit.calls,
        files: files.collect(),
        logs_start_files: !audit.context.log_omits_start_files,
        log: audit.session.file.clone(),
    }
}

/// One entry for each kind of problem in each file, even if the file is a database with many sessions.
fn log_problems(
    open_errors: &[(PathBuf, LogError)],
    audits: &[SessionAudit<'_>],
) -> Vec<LogProblem> {
    let mut errors: Vec<_> = open_errors
        .iter()
        .map(|(log, error)| (log, error))
        .collect();
    for audit in audits {
        errors.extend(
            audit
                .errors
                .iter()
                .map(|error| (&audit.session.file, error)),
        );
    }

    let mut merged = BTreeMap::new();
    for (log, error) in errors {
        let kind = &error.problem;
        let problem = merged.entry((log, kind)).or_insert_with(|| LogProblem {
            log: log.clone(),
            code: kind.code(),
            message: mask(&kind.to_string()).into_owned(),
            line: error.line,
            count: 0,
            is_fatal: matches!(kind, LogErrorKind::Unreadable(_) | LogErrorKind::NotALog),
        });
        problem.count += error.count;
    }
    let mut problems: Vec<_> = merged.into_values().collect();
    problems.sort_by_key(|problem| !problem.is_fatal);
    problems
}

fn file_and_line(snapshot: &ProjectSnapshot<'_>, file: &Path, line: usize) -> String {
    format!("{}:{line}", snapshot.project.name_of(file))
}

fn display_name(snapshot: &ProjectSnapshot<'_>, path: &Path) -> String {
    mask(&snapshot.project.name_of(path)).into_owned()
}
