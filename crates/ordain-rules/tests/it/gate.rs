//! The git gate's reports and errors. The program's tests cover it as a real git hook.

use ordain_rules::gate::{Gate, GateError, GateReport, PendingApproval, Repository, RuleCount};
use ordain_rules::{Actor, Decision};

use crate::project::Project;

/// A repository with one commit, which holds one rule.
fn committed(keys: &str) -> Project {
    let project = Project::with_rule(keys);
    project.git(&["init", "-q"]);
    project.git(&["add", "."]);
    project.git(&["commit", "-qm", "start"]);
    project
}

fn check(
    project: &Project,
    actor: Actor,
    run: impl Fn(&Gate) -> Result<GateReport, GateError>,
) -> Result<GateReport, GateError> {
    let repository = Repository::open(&project.root)?;
    run(&Gate::new(&repository, &project.env, actor)?)
}

fn check_staged(project: &Project, actor: Actor) -> Result<GateReport, GateError> {
    let repository = Repository::open(&project.root)?;
    Gate::new(&repository, &project.env, actor)?.check_staged()
}

#[test]
fn a_staged_change_waits_for_approval_only_if_an_agent_made_it() {
    let project = committed("write = 'db'\non = 'commit'\naction = 'ask'");
    project.write("db/1.sql", "").git(&["add", "."]);

    let report = check_staged(&project, Actor::Agent).unwrap();
    assert_eq!(report.decision(), Some(Decision::Ask));
    assert_eq!(
        report.violations[0].reasons,
        ["would commit a change to db/1.sql"]
    );
    assert!(matches!(report.approval, Some(PendingApproval::Code(_))));

    let report = check_staged(&project, Actor::Anyone).unwrap();
    assert_eq!(report.decision(), None);
}

#[test]
fn a_range_report_counts_the_rules_and_does_not_quote_added_lines() {
    let project = committed("adds = 'key='\nwho = 'everyone'");
    project.write("a", "key=swordfish\n").git(&["add", "."]);
    project.git(&["commit", "-qm", "leak"]);

    let report = check(&project, Actor::Anyone, |gate| {
        gate.check_range("HEAD~", "HEAD")
    })
    .unwrap();
    assert_eq!(report.violations[0].reasons, ["would commit a change to a"]);
    assert_eq!(
        report.rule_count,
        Some(RuleCount {
            applied: 1,
            total: 1
        })
    );
}

#[test]
fn each_failure_has_its_own_error() {
    let project = committed("comand = 'a'");
    let error = check_staged(&project, Actor::Agent).unwrap_err();
    assert!(matches!(error, GateError::BrokenRules(_)), "{error}");
    let error = check(&project, Actor::Agent, |gate| gate.check_range("gone", "")).unwrap_err();
    assert!(matches!(error, GateError::UnknownCommit(_)), "{error}");
    let error = check(&project, Actor::Agent, |gate| {
        gate.check_message(&project.path("gone"))
    })
    .unwrap_err();
    assert!(matches!(error, GateError::ReadMessage { .. }), "{error}");
}
