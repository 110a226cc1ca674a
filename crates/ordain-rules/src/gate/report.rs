//! Turns what the gate found into its answer: runs validations, and takes approvals into account.

use std::cmp::Reverse;
use std::io;
use std::time::SystemTime;

use ordain_instructions::config::ConfigError;
use ordain_system::Env;

use super::checker::GateFindings;
use super::error::GateError;
use super::repository::Repository;
use super::validate;
use crate::action::GitStage;
use crate::approvals::{ApprovalRequest, ApprovalStore, GitCheckpoint, RuleName};
use crate::rule::{Decision, Rule};
use crate::secrets;
use crate::violation::RuleViolation;

const HOW_TO_REWORD: &str =
    "Reword the commit with `git commit --amend`, or `git rebase -i` for an earlier one.";

/// The gate's answer.
#[derive(Debug)]
#[non_exhaustive]
pub struct GateReport {
    /// The rules that are broken and not approved, the strictest first.
    pub violations: Vec<RuleViolation>,
    /// Set if a person's approval is all that is missing. Never set in CI or on a server.
    pub approval: Option<PendingApproval>,
    /// In CI and on a server, how many of the rules applied.
    pub rule_count: Option<RuleCount>,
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
        checkpoint: GitCheckpoint,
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
        self.use_passes(&mut violations, Decision::Deny, checkpoint);
        if !any_denied(&violations) {
            violations.extend(self.failed_validations(&findings, validated_stages));
        }
        let mut approval = None;
        if !any_denied(&violations) {
            self.use_passes(&mut violations, Decision::Ask, checkpoint);
            approval = self.seek_approval(&mut violations, checkpoint, identity);
        }
        violations.sort_by_key(|violation| Reverse(violation.decision));
        Ok(GateReport {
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

    /// One violation for each broken rule. For the message of an existing commit, it names the commit.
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
                let action = findings.actions[found.rule_match.action].describe(root);
                let reason = format!("holds {commit}, a {action}");
                self.add_bad_message(&mut violations, &found.rule_match.rule, reason);
            }
        }
        violations
    }

    fn add_bad_message(&self, violations: &mut Vec<RuleViolation>, rule: &Rule, reason: String) {
        let name = RuleName::of(rule);
        if let Some(known) = violations.iter_mut().find(|known| known.name() == name) {
            if known.reasons.last() != Some(&reason) {
                known.reasons.push(reason);
            }
            return;
        }
        let mut violation = RuleViolation::new(rule, vec![reason], &self.repository.root, self.env);
        let instead = rule.instead.as_deref().unwrap_or_default();
        violation.instead = Some(format!("{instead} {HOW_TO_REWORD}"));
        violations.push(violation);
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
        checkpoint: GitCheckpoint,
    ) {
        let Ok(store) = self.approvals() else { return };
        let is_denied = decision == Decision::Deny;
        violations.retain(|violation| {
            violation.decision != decision
                || !store
                    .use_pass(
                        &violation.name(),
                        checkpoint,
                        &self.repository.root,
                        is_denied,
                    )
                    .unwrap_or(false)
        });
    }

    /// Removes the `ask` violations if a person has approved them, and otherwise records a request.
    fn seek_approval(
        &self,
        violations: &mut Vec<RuleViolation>,
        checkpoint: GitCheckpoint,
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
        match self
            .approvals()
            .and_then(|store| store.redeem(&request, true))
        {
            Ok(true) => {
                violations.retain(|violation| violation.decision != Decision::Ask);
                None
            }
            Ok(false) => Some(PendingApproval::Code(request.code().into())),
            Err(error) => Some(PendingApproval::NotRecorded(error)),
        }
    }

    fn approvals(&self) -> io::Result<ApprovalStore> {
        ApprovalStore::open(self.env, SystemTime::now())
    }
}

fn any_denied(violations: &[RuleViolation]) -> bool {
    violations
        .iter()
        .any(|violation| violation.decision == Decision::Deny)
}
