//! Turns what the gate found into its answer: runs validations, and takes approvals into account.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::io;
use std::path::PathBuf;
use std::time::SystemTime;

use ordain_instructions::config::ConfigError;
use ordain_system::{Env, text};

use super::checker::GateFindings;
use super::error::GateError;
use super::repository::Repository;
use super::validate;
use crate::action::{Action, GitStage};
use crate::approvals::{ApprovalRequest, ApprovalStore, Checkpoint, GitAttempt, RuleName};
use crate::rule::{Decision, Rule};
use crate::secrets;
use crate::violation::RuleViolation;

const HOW_TO_REWORD: &str =
    "Reword the commit with `git commit --amend`, or `git rebase -i` for an earlier one.";
const HOW_TO_REWRITE: &str = "Take that change out of the history, as with `git rebase -i`.";
/// As many as identify a commit in the largest repositories.
const MAX_ID_DIGITS: usize = 12;

/// The gate's answer.
#[derive(Debug)]
#[non_exhaustive]
pub struct GateReport {
    /// The rules that are broken and not approved, the strictest first.
    pub violations: Vec<RuleViolation>,
    /// The files and commits in which they are broken.
    pub locations: Vec<ViolationLocation>,
    /// Set if a person's approval is all that is missing. Never set in CI or on a server.
    pub approval: Option<PendingApproval>,
    /// In CI and on a server, how many of the rules applied.
    pub rule_count: Option<RuleCount>,
}

/// A file or a commit that breaks a rule.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ViolationLocation {
    /// The rule.
    pub rule: RuleName,
    /// The file, relative to the top of the repository. `None` for a commit's message.
    pub file: Option<PathBuf>,
    /// For `adds`, the first line that matched, counted from 1.
    pub line: Option<usize>,
    /// The abbreviated id of the commit, if it is one that exists and not the net change.
    pub commit: Option<String>,
}

/// An approval that a commit or a push is waiting for.
#[derive(Debug)]
pub enum PendingApproval {
    /// A person can grant it with this code.
    Code(String),
    /// The request could not be stored.
    NotRecorded(io::Error),
}

/// The rules of the root and of the changed folders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RuleCount {
    /// How many of them are for `everyone`.
    pub applied: usize,
    /// How many there are.
    pub total: usize,
}

impl GateReport {
    /// The strictest decision, if any rule is broken.
    pub fn decision(&self) -> Option<Decision> {
        self.violations.first().map(|violation| violation.decision)
    }
}

pub(super) struct Reporter<'a> {
    pub repository: &'a Repository,
    pub env: &'a Env,
}

impl Reporter<'_> {
    /// The report of a local git hook. `identity` distinguishes this commit or push from any other.
    pub fn for_hook(
        &self,
        mut findings: GateFindings,
        checkpoint: Checkpoint,
        validated_stages: &[GitStage],
        identity: &str,
    ) -> Result<GateReport, GateError> {
        self.refuse_broken_rules(&findings)?;
        for found in &mut findings.matches {
            if let Some(line) = &mut found.rule_match.line {
                *line = secrets::mask(line).into_owned();
            }
        }
        let mut violations = self.violations(&findings);
        self.use_passes(&mut violations, Decision::Deny, checkpoint, identity);
        if !any_denied(&violations) {
            violations.extend(self.failed_validations(&findings, validated_stages));
        }
        let mut approval = None;
        if !any_denied(&violations) {
            self.use_passes(&mut violations, Decision::Ask, checkpoint, identity);
            approval = self.seek_approval(&mut violations, checkpoint, identity);
        }
        drop_unless_forced(&mut violations, &findings)?;
        violations.sort_by_key(|violation| Reverse(violation.decision));
        Ok(GateReport {
            locations: self.locations(&violations, &findings),
            violations,
            approval,
            rule_count: None,
        })
    }

    /// The report of CI or a server, where nobody can approve.
    pub fn unattended(
        &self,
        mut findings: GateFindings,
        validated_stages: &[GitStage],
    ) -> Result<GateReport, GateError> {
        self.refuse_broken_rules(&findings)?;
        // A rule about added lines is often about secrets, and a CI log may be public.
        for found in &mut findings.matches {
            found.rule_match.line = None;
        }
        let mut violations = self.violations(&findings);
        if !any_denied(&violations) {
            violations.extend(self.failed_validations(&findings, validated_stages));
        }
        violations.sort_by_key(|violation| Reverse(violation.decision));
        let rule_count = RuleCount {
            applied: findings
                .rules_seen
                .iter()
                .filter(|(_, applies)| *applies)
                .count(),
            total: findings.rules_seen.len(),
        };
        Ok(GateReport {
            locations: self.locations(&violations, &findings),
            violations,
            approval: None,
            rule_count: Some(rule_count),
        })
    }

    fn refuse_broken_rules(&self, findings: &GateFindings) -> Result<(), GateError> {
        let Some(error) = findings.errors.first() else {
            return Ok(());
        };
        let file = self
            .env
            .abbreviate(&error.file, &self.repository.root)
            .into();
        Err(GateError::BrokenRules(ConfigError {
            file,
            ..error.clone()
        }))
    }

    /// One violation for each broken rule. For what one existing commit does, it names the commit.
    fn violations(&self, findings: &GateFindings) -> Vec<RuleViolation> {
        let root = &self.repository.root;
        let of_new_work: Vec<_> = findings
            .matches
            .iter()
            .filter(|found| found.commit.is_none())
            .map(|found| found.rule_match.clone())
            .collect();
        let mut violations = RuleViolation::group(&of_new_work, &findings.actions, root, self.env);
        for found in &findings.matches {
            if let Some(commit) = &found.commit {
                let action = &findings.actions[found.rule_match.action];
                self.add_bad_commit(&mut violations, &found.rule_match.rule, commit, action);
            }
        }
        violations
    }

    fn add_bad_commit(
        &self,
        violations: &mut Vec<RuleViolation>,
        rule: &Rule,
        commit: &str,
        action: &Action,
    ) {
        let root = &self.repository.root;
        let commit = abbreviated(commit);
        let (reason, remedy) = match action.path() {
            Some(path) => {
                let file = self.env.abbreviate(path, root);
                (
                    format!("holds {commit}, which changes {file}"),
                    HOW_TO_REWRITE,
                )
            }
            None => (
                format!("holds {commit}, a {}", action.describe(root)),
                HOW_TO_REWORD,
            ),
        };
        let name = RuleName::of(rule);
        if let Some(known) = violations.iter_mut().find(|known| known.name() == name) {
            if known.reasons.last() != Some(&reason) {
                known.reasons.push(reason);
            }
            return;
        }
        let mut violation = RuleViolation::new(rule, vec![reason], root, self.env);
        let instead = rule.instead.as_deref().unwrap_or_default();
        violation.instead = Some(format!("{instead} {remedy}"));
        violations.push(violation);
    }

    fn locations(
        &self,
        violations: &[RuleViolation],
        findings: &GateFindings,
    ) -> Vec<ViolationLocation> {
        let broken: HashSet<_> = violations.iter().map(RuleViolation::name).collect();
        let mut seen = HashSet::new();
        let mut locations = Vec::new();
        for found in &findings.matches {
            let path = findings.actions[found.rule_match.action].path();
            let location = ViolationLocation {
                rule: RuleName::of(&found.rule_match.rule),
                file: path
                    .and_then(|path| path.strip_prefix(&self.repository.root).ok())
                    .map(PathBuf::from),
                line: found.line_number,
                commit: found.commit.as_deref().map(|id| abbreviated(id).into()),
            };
            if (location.file.is_some() || location.commit.is_some())
                && broken.contains(&location.rule)
                && seen.insert(location.clone())
            {
                locations.push(location);
            }
        }
        locations
    }

    fn failed_validations(
        &self,
        findings: &GateFindings,
        stages: &[GitStage],
    ) -> Vec<RuleViolation> {
        let mut violations = Vec::new();
        for rule in &findings.validations {
            let is_due = rule
                .validates_at()
                .is_some_and(|stage| stages.contains(&stage));
            if is_due && let Err(failure) = validate::run(rule, self.repository) {
                let reasons = vec![failure.to_string()];
                violations.push(RuleViolation::new(
                    rule,
                    reasons,
                    &self.repository.root,
                    self.env,
                ));
            }
        }
        violations
    }

    /// Removes the violations with this decision for which the agent's hook left a pass, and uses up those passes.
    fn use_passes(
        &self,
        violations: &mut Vec<RuleViolation>,
        decision: Decision,
        checkpoint: Checkpoint,
        identity: &str,
    ) {
        if violations
            .iter()
            .all(|violation| violation.decision != decision)
        {
            return;
        }
        let Ok(store) = self.approvals() else { return };
        let mut fallback_folders = Vec::from_iter(self.repository.path(&["--git-common-dir"]));
        fallback_folders.push(std::env::temp_dir());
        let attempt = GitAttempt {
            checkpoint,
            repository: &self.repository.root,
            identity,
            fallback_folders,
        };
        let is_denied = decision == Decision::Deny;
        violations.retain(|violation| {
            violation.decision != decision
                || !store.use_pass_for(&violation.name(), &attempt, is_denied)
        });
    }

    /// Removes the `ask` violations if a person has approved them, and otherwise records a request.
    fn seek_approval(
        &self,
        violations: &mut Vec<RuleViolation>,
        checkpoint: Checkpoint,
        identity: &str,
    ) -> Option<PendingApproval> {
        let mut rules = Vec::new();
        let mut summary = Vec::new();
        for violation in violations
            .iter()
            .filter(|violation| violation.decision == Decision::Ask)
        {
            rules.push(violation.name());
            summary.extend(
                violation
                    .reasons
                    .iter()
                    .map(|reason| format!("git {reason}")),
            );
        }
        if rules.is_empty() {
            return None;
        }
        let root = &self.repository.root;
        let action = format!("{checkpoint:?} {} {identity}", root.display());
        let request = ApprovalRequest::new(&summary.join("\n"), rules, root, None, &action);
        let code = request.code().to_owned();
        match self
            .approvals()
            .and_then(|store| store.redeem_exact(request))
        {
            Ok(true) => {
                violations.retain(|violation| violation.decision != Decision::Ask);
                None
            }
            Ok(false) => Some(PendingApproval::Code(code)),
            Err(error) => Some(PendingApproval::NotRecorded(error)),
        }
    }

    pub fn approvals(&self) -> io::Result<ApprovalStore> {
        ApprovalStore::open(self.env, SystemTime::now())
    }
}

/// Removes the violations that take a push to be forced. If one of them would refuse it, the user has to fetch.
fn drop_unless_forced(
    violations: &mut Vec<RuleViolation>,
    findings: &GateFindings,
) -> Result<(), GateError> {
    let mut uncertain = HashSet::new();
    let mut certain = HashSet::new();
    for found in &findings.matches {
        let names = if found.only_if_forced {
            &mut uncertain
        } else {
            &mut certain
        };
        names.insert(RuleName::of(&found.rule_match.rule));
    }
    let uncertain = &uncertain - &certain;
    let dropped = violations.extract_if(.., |violation| uncertain.contains(&violation.name()));
    let strictest = dropped.map(|violation| violation.decision).max();
    if strictest > Some(Decision::Warn) {
        return Err(GateError::FetchFirst);
    }
    Ok(())
}

fn abbreviated(commit: &str) -> &str {
    text::prefix(commit, MAX_ID_DIGITS)
}

fn any_denied(violations: &[RuleViolation]) -> bool {
    violations
        .iter()
        .any(|violation| violation.decision == Decision::Deny)
}
