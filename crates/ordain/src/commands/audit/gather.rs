//! Adds up what the sessions show.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use ordain_agents::loading::{FileKind, FileRow};
use ordain_agents::log::{LogError, LogErrorKind};
use ordain_rules::Decision;
use ordain_rules::secrets::mask;

use super::report::{
    Delivery, FileReport, LogFault, Received, Report, RuleReport, SessionReport, Tally, Unguided,
};
use super::today::Today;
use super::witness::{Court, Witness};

/// `faults` are those of the files that gave no session.
pub fn report(
    court: Court<'_>,
    mut witnesses: Vec<Witness<'_>>,
    mut faults: Vec<(PathBuf, LogError)>,
    bytes: u64,
) -> Report {
    let today = court.today;
    for witness in &mut witnesses {
        faults.extend(
            witness
                .faults
                .drain(..)
                .map(|fault| (witness.session.file.clone(), fault)),
        );
    }
    witnesses.retain(|witness| witness.is_active);
    // A fork repeats the calls of its original, and so starts with it and mostly ends after it.
    witnesses.sort_by_key(|witness| {
        (
            witness.span,
            &witness.session.file,
            &witness.session.header.id,
        )
    });
    let spans = || witnesses.iter().filter_map(|witness| witness.span);
    let agents = today
        .overview
        .columns
        .iter()
        .map(|column| column.agent.identity().id);
    let agents: Vec<_> = agents
        .filter(|&agent| witnesses.iter().any(|witness| witness.agent() == agent))
        .collect();
    Report {
        project: today
            .project
            .root()
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned(),
        since: court.filter.since,
        period: spans()
            .map(|(first, _)| first)
            .min()
            .zip(spans().map(|(_, last)| last).max()),
        calls: witnesses.iter().map(|witness| witness.calls).sum(),
        bytes,
        files: files(today, &witnesses, &agents),
        unguided: unguided(today, &witnesses),
        sessions: witnesses
            .iter()
            .map(|witness| session(court, witness))
            .collect(),
        rules: rules(today, &mut witnesses, &agents),
        agents,
        faults: log_faults(faults),
        next: Vec::new(),
    }
}

fn rules(
    today: &Today<'_>,
    witnesses: &mut [Witness<'_>],
    agents: &[&'static str],
) -> Vec<RuleReport> {
    let mut reports: Vec<_> = (0..today.rules.len())
        .map(|index| rule_today(today, index, agents))
        .collect();
    let mut counted = HashSet::new();
    for witness in witnesses {
        let mut broken = HashSet::new();
        for (rule, key, violation) in witness.violations.drain(..) {
            if counted.insert((rule, key)) {
                broken.insert(rule);
                reports[rule].violations.push(violation);
            }
        }
        for (rule, key) in witness.unclear.drain(..) {
            reports[rule].unclear_calls += usize::from(counted.insert((rule, key)));
        }
        for (index, report) in reports.iter_mut().enumerate() {
            let is_broken = broken.contains(&index);
            let worked_in = |folder: &Path| {
                today.project.root().starts_with(folder) || witness.worked_in.contains(folder)
            };
            if !is_broken && !today.rules[index].folder().is_none_or(worked_in) {
                continue;
            }
            report.sessions += 1;
            report.sessions_with_violations += usize::from(is_broken);
            // A sentence in a folder's file is owed only to the sessions that worked there.
            let mut places = today.stated[index]
                .iter()
                .map(|&(row, _)| scope(today, &today.overview.rows[row]));
            let is_owed = places.len() == 0 || places.any(|folder| folder.is_none_or(worked_in));
            let saw = witness.context.ever_saw(index);
            if is_broken || is_owed || saw == Some(true) {
                report.visible.add(saw);
            }
        }
    }
    for report in &mut reports {
        report.violations.sort_by_key(|violation| violation.time);
    }
    reports
}

fn rule_today(today: &Today<'_>, index: usize, agents: &[&'static str]) -> RuleReport {
    let rule = &today.rules[index];
    let place = |file: &Path, line: usize| format!("{}:{line}", today.project.name_of(file));
    let rejects = rule.action != Decision::Warn;
    let is_enforced = |agent: &&str| rejects && rule.has_agent_hook() && today.is_connected(agent);
    RuleReport {
        id: rule.id.clone(),
        says: rule.says.clone(),
        action: rule.action,
        source: place(rule.file(), rule.line()),
        discovered: today.stated[index]
            .iter()
            .map(|&(row, line)| place(&today.overview.rows[row].file, line))
            .collect(),
        enforced_in: agents.iter().copied().filter(is_enforced).collect(),
        enforced_by: today.other_owners[index]
            .iter()
            .copied()
            .filter(|_| rejects)
            .collect(),
        auditable: rule.has_agent_hook(),
        sessions: 0,
        visible: Tally::default(),
        sessions_with_violations: 0,
        unclear_calls: 0,
        violations: Vec::new(),
    }
}

/// Today's files that some session got or should have, then those that only the logs know.
fn files(today: &Today<'_>, witnesses: &[Witness<'_>], agents: &[&'static str]) -> Vec<FileReport> {
    let logged = witnesses
        .iter()
        .flat_map(|witness| witness.context.files.keys());
    let gone: BTreeSet<_> = logged.filter(|file| today.row(file).is_none()).collect();
    let rows = today
        .overview
        .rows
        .iter()
        .enumerate()
        .filter(|(_, row)| row.kind != FileKind::Skill);
    let listed = rows
        .map(|(index, row)| (&row.file, Some(index)))
        .chain(gone.into_iter().map(|file| (file, None)));
    let report = |(file, row): (&PathBuf, Option<usize>)| FileReport {
        file: name(today, file),
        exists_today: row.is_some() || file.exists(),
        agents: agents
            .iter()
            .map(|agent| delivery(today, witnesses, agent, file, row))
            .collect(),
    };
    listed
        .map(report)
        .filter(|file| file.agents.iter().any(|cell| cell.observed.total() > 0))
        .collect()
}

fn delivery(
    today: &Today<'_>,
    witnesses: &[Witness<'_>],
    agent: &'static str,
    file: &Path,
    row: Option<usize>,
) -> Delivery {
    let column = today
        .overview
        .columns
        .iter()
        .find(|column| column.agent.identity().id == agent);
    let predicted = column
        .zip(row)
        .map(|(column, row)| column.cells[row].status);
    let mut delivery = Delivery {
        agent,
        observed: Tally::default(),
        via: BTreeSet::new(),
        predicted,
    };
    let row = row.map(|row| &today.overview.rows[row]);
    for witness in witnesses.iter().filter(|witness| witness.agent() == agent) {
        if let Some(via) = witness.context.files.get(file) {
            delivery.via.extend(via);
            delivery.observed.add(Some(true));
        } else if let Some(row) = row {
            let folder = scope(today, row);
            // A file outside the project, such as another agent's global one, is owed only where it is predicted.
            let is_owed = match folder {
                Some(folder) => {
                    folder == today.project.root() || witness.worked_in.contains(folder)
                }
                None => predicted.is_some_and(ordain_agents::loading::Visibility::arrived),
            };
            if is_owed {
                delivery
                    .observed
                    .add((!witness.context.may_have_got(row, folder)).then_some(false));
            }
        }
    }
    delivery
}

/// The folder of the project in which a file applies; `None` if it lies outside.
fn scope<'a>(today: &'a Today<'_>, row: &'a FileRow) -> Option<&'a Path> {
    let root = today.project.root();
    let folder =
        ordain_instructions::locations::governed_by(row.importer.as_ref().unwrap_or(&row.file));
    let instructed = folder
        .ancestors()
        .find(|above| today.instructed.contains(*above));
    folder.starts_with(root).then(|| instructed.unwrap_or(root))
}

fn unguided(today: &Today<'_>, witnesses: &[Witness<'_>]) -> Vec<Unguided> {
    let mut counted = HashSet::new();
    let mut found = BTreeMap::<_, (usize, HashSet<usize>)>::new();
    for (index, witness) in witnesses.iter().enumerate() {
        for &(folder, _) in witness
            .unguided
            .iter()
            .filter(|&&edit| counted.insert(edit))
        {
            let (edits, sessions) = found.entry((folder, witness.agent())).or_default();
            *edits += 1;
            sessions.insert(index);
        }
    }
    let entry =
        |((folder, agent), (edits, sessions)): ((&Path, _), (usize, HashSet<_>))| Unguided {
            folder: name(today, folder),
            agent,
            edits,
            sessions: sessions.len(),
        };
    let mut unguided: Vec<_> = found.into_iter().map(entry).collect();
    unguided.sort_by_key(|entry| std::cmp::Reverse(entry.edits));
    unguided
}

fn session(court: Court<'_>, witness: &Witness<'_>) -> SessionReport {
    let (session, subagent) = witness.names();
    let received = |(file, via): (&PathBuf, &BTreeSet<_>)| Received {
        file: name(court.today, file),
        via: via.clone(),
    };
    SessionReport {
        agent: witness.agent(),
        session,
        subagent,
        folder: name(
            court.today,
            &court.checkouts.here(&witness.session.header.folder),
        ),
        period: witness.span,
        calls: witness.calls,
        files: witness.context.files.iter().map(received).collect(),
        logs_start_files: !witness.context.lacks_start_files,
        log: witness.session.file.clone(),
    }
}

/// One entry for each problem of each file, though a database has many sessions.
fn log_faults(faults: Vec<(PathBuf, LogError)>) -> Vec<LogFault> {
    let mut merged = BTreeMap::new();
    for (
        log,
        LogError {
            problem,
            line,
            count,
        },
    ) in faults
    {
        merged.entry((log, problem)).or_insert((line, 0)).1 += count;
    }
    let fault = |((log, problem), (line, count)): ((PathBuf, LogErrorKind), _)| LogFault {
        log,
        code: problem.code(),
        message: mask(&problem.to_string()).into_owned(),
        line,
        count,
        is_grave: matches!(problem, LogErrorKind::Unreadable(_) | LogErrorKind::NotALog),
    };
    let mut faults: Vec<_> = merged.into_iter().map(fault).collect();
    faults.sort_by_key(|fault| !fault.is_grave);
    faults
}

fn name(today: &Today<'_>, path: &Path) -> String {
    mask(&today.project.name_of(path)).into_owned()
}
