//! The whole answer to one tool call of an agent.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use ordain_instructions::config::{
    ConfigError, {self},
};
use ordain_system::Env;
use ordain_system::fs::Disk;
use ordain_system::text::printable;

use crate::action::{Action, ActionKind, CommandLine, GitStage};
use crate::actor::Actor;
use crate::approvals::{ApprovalRequest, ApprovalStore, GitCheckpoint, Pass, RuleName};
use crate::decide::Evaluation;
use crate::objection::RuleViolation;
use crate::rule::{Decision, Rule};
use crate::shell::programs;
use crate::{EvalContext, RuleSet, ToolCall, protect, repository, word};

/// A harmless shell command that the guard refuses everywhere, even where no rule exists.
pub const PROBE: &str = "ordain approve PROBE";

/// Stands between an agent and its tools.
#[derive(Clone, Copy)]
pub struct Guard<'a> {
    /// The hook's environment.
    pub env: &'a Env,
    /// The folder that the session belongs to. Its rules hold wherever the agent goes.
    pub project: &'a Path,
    /// The agent's name for the session.
    pub session: &'a str,
    /// Gives the files and folders that hold the agents' hooks; a relative one counts in any folder.
    /// It is called only for a call that writes.
    pub hook_files: &'a dyn Fn() -> Vec<PathBuf>,
    /// Whether the agent can put a question to its user, and runs the call only on a yes.
    pub can_ask: bool,
}

/// What the agent is to do with a call. Each text is complete, and meant for the model and the user alike.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GuardOutcome {
    /// No objection. The agent's own permissions still apply.
    Allow,
    /// Run it, and pass this on.
    Warn(String),
    /// Ask the user. Only given if the agent [can](Guard::can_ask).
    Ask(String),
    /// Do not run it.
    Deny(String),
}

/// How a call stands with the rules, before approvals are considered.
#[derive(Debug)]
pub struct CallReview {
    /// What the call does.
    pub actions: Vec<Action>,
    /// What the rule files make of it.
    pub verdict: Evaluation,
    /// Every objection, the built-in ones too, with the strictest first.
    pub objections: Vec<RuleViolation>,
}

/// Whether a rule or a broken rule file governs `folder`. If so, a hook that cannot judge a call must refuse it.
pub fn rules_exist(folder: &Path, env: &Env) -> bool {
    RuleSet::new(&Disk, env).governs(folder)
}

impl Guard<'_> {
    /// Judges the call, and records or uses up what approvals it needs.
    pub fn answer(&self, call: &ToolCall) -> GuardOutcome {
        let review = self.review(call);
        let text = RuleViolation::listed(&review.objections);
        let mut approved = false;
        let answer = match review
            .objections
            .first()
            .map(|strictest| strictest.decision)
        {
            None => GuardOutcome::Allow,
            Some(Decision::Warn) => GuardOutcome::Warn(format!(
                "ordain let this call through, with a warning.\n{text}"
            )),
            Some(Decision::Deny) => GuardOutcome::Deny(format!(
                "ordain refused this call.\n{text}\nDo not look for another way to do the same. If it has to be done, tell the user."
            )),
            Some(Decision::Ask) => {
                let answer = self.seek_approval(call, &review, &text);
                approved = !matches!(answer, GuardOutcome::Deny(_));
                answer
            }
        };
        if matches!(call, ToolCall::Shell { .. }) && review.verdict.governed {
            let passes = if matches!(answer, GuardOutcome::Deny(_)) {
                Vec::new()
            } else {
                self.passes(&review, approved)
            };
            // Without its pass the git hook asks again, and a pass that cannot be removed cannot be used up either.
            let _ = self
                .approvals()
                .and_then(|approvals| approvals.leave_passes(self.project, passes));
        }
        answer
    }

    /// Judges the call, and records nothing.
    pub fn review(&self, call: &ToolCall) -> CallReview {
        let (world, root) = (self.world(), self.project);
        let actions = call.actions(world);
        let verdict = RuleSet::new(&Disk, self.env).decide(&actions, root, Actor::Agent, world);
        let mut objections = RuleViolation::gather(&verdict.findings, &actions, root, self.env);
        objections.extend(protect::impersonation(&actions, root));
        if verdict.governed {
            objections.extend(protect::tampering(&actions, self.hook_files, root, world));
            objections.extend(self.breakdown(&verdict.faults, &actions));
        }
        objections.sort_by_key(|objection| std::cmp::Reverse(objection.decision));
        CallReview {
            actions,
            verdict,
            objections,
        }
    }

    /// A broken file may have forbidden anything, so only looking around and mending it are left.
    fn breakdown(&self, faults: &[ConfigError], actions: &[Action]) -> Option<RuleViolation> {
        let fault = faults.first()?;
        let world = self.world();
        let is_broken = |path: &Path| {
            faults
                .iter()
                .any(|fault| world.resolve(&fault.file) == world.resolve(path))
        };
        let guards_reads = |fault: &ConfigError| {
            let text = world
                .text(&fault.file, config::MAX_BYTES)
                .unwrap_or_default();
            text.lines()
                .any(|line| line.trim_start().starts_with("read"))
        };
        let may_read = !faults.iter().any(guards_reads);
        let risky = actions.iter().find(|action| match &action.deed {
            ActionKind::Run(words) => !programs::is_harmless(words),
            ActionKind::Read(path) => !may_read && !is_broken(path),
            ActionKind::Write(change) => !is_broken(&change.path),
            _ => true,
        })?;
        let file = self.env.abbreviate(&fault.file, self.project);
        Some(RuleViolation {
            decision: Decision::Deny,
            id: "ordain-broken-rules".into(),
            says: ConfigError {
                file: file.as_str().into(),
                ..fault.clone()
            }
            .to_string(),
            instead: Some(format!(
                "Mend {file} first: you may read it, and edit it with the user's approval."
            )),
            source: "built in".into(),
            deeds: vec![format!(
                "would {}, which the broken file may forbid",
                risky.describe(self.project)
            )],
        })
    }

    fn seek_approval(&self, call: &ToolCall, review: &CallReview, text: &str) -> GuardOutcome {
        let asking = review
            .objections
            .iter()
            .filter(|objection| objection.decision == Decision::Ask);
        let rules: Vec<_> = asking.map(RuleViolation::name).collect();
        let deeds = || {
            review
                .objections
                .iter()
                .flat_map(|objection| objection.deeds.clone())
                .collect::<Vec<_>>()
                .join("; ")
        };
        let summary = if let ToolCall::Shell { command, .. } = call {
            command.clone()
        } else {
            deeds()
        };
        // The same words run another action once a script or the branch has changed.
        let action = format!("{call:?}\n{text}");
        let request = ApprovalRequest::new(
            &summary,
            rules,
            &self.world().resolve(self.project),
            Some(self.session),
            &action,
        );
        let granted = self.approvals().and_then(|approvals| {
            let has_pass = |rule| {
                approvals
                    .use_pass(rule, GitCheckpoint::Patch, self.project, false)
                    .unwrap_or(false)
            };
            Ok(
                matches!(call, ToolCall::Patch { .. }) && request.rules.iter().all(has_pass)
                    || approvals.redeem(&request, !self.can_ask)?,
            )
        });
        match granted {
            Ok(true) => GuardOutcome::Allow,
            _ if self.can_ask => {
                GuardOutcome::Ask(format!("ordain: this call needs your approval.\n{text}"))
            }
            Ok(false) => GuardOutcome::Deny(format!(
                "ordain: this call needs a person's approval.\n{text}\nAsk the user to type `ordain approve {}` in their own \
                 terminal, then repeat exactly this call.",
                request.code()
            )),
            Err(error) => GuardOutcome::Deny(format!(
                "ordain: this call needs a person's approval.\n{text}\nApprovals cannot be recorded ({}). Ask the user to \
                 mend that, or to do this themselves.",
                printable(&error.to_string())
            )),
        }
    }

    /// What later boundaries should let through if the call runs.
    fn passes(&self, review: &CallReview, approved: bool) -> Vec<Pass> {
        const CHECKPOINTS: [(GitCheckpoint, GitStage); 3] = [
            (GitCheckpoint::Staged, GitStage::Commit),
            (GitCheckpoint::Message, GitStage::Commit),
            (GitCheckpoint::Push, GitStage::Push),
        ];
        let CallReview {
            actions,
            verdict,
            objections,
        } = review;
        let asked = verdict
            .findings
            .iter()
            .filter(|_| approved)
            .map(|finding| (&finding.rule, finding.action, false));
        let opaque = if verdict.excused.is_empty() {
            BTreeSet::new()
        } else {
            opaque(actions)
        };
        let mut unexcused = HashMap::new();
        for (rule, action) in &verdict.excused {
            *unexcused.entry(Arc::as_ptr(rule)).or_insert(opaque.len()) -=
                usize::from(opaque.contains(action));
        }
        // A git hook cannot tell which program called git, so any other in the call could use the pass.
        let excused = verdict
            .excused
            .iter()
            .filter(|(rule, _)| unexcused[&Arc::as_ptr(rule)] == 0);
        let excused = excused.map(|(rule, action)| (rule, *action, true));
        let mut passes = Vec::new();
        for (rule, action, excepted) in asked.chain(excused) {
            let folder = Some(&actions[action].cwd).filter(|folder| word::is_known_path(folder));
            let repository = folder.and_then(|folder| {
                Some(
                    repository::root(self.world(), &self.world().resolve(folder))?
                        .to_string_lossy()
                        .into_owned(),
                )
            });
            let may_reach = |stage| {
                opaque.contains(&action)
                    || matches!(&actions[action].deed, ActionKind::Run(words) if programs::git::stage(words) == Some(stage))
            };
            let checkpoints = CHECKPOINTS
                .into_iter()
                .filter(|(_, stage)| rule.has_git_hook(*stage) && (!excepted || may_reach(*stage)));
            let pass = |(checkpoint, _)| Pass {
                rule: name_of(rule),
                checkpoint,
                repository: repository.clone(),
                excepted,
            };
            passes.extend(checkpoints.map(pass));
        }
        let patches = |action: &Action| matches!(&action.deed, ActionKind::Run(words) if words[0].ends_with("apply_patch"));
        if approved && !self.can_ask && actions.iter().any(patches) {
            let pass = |rule| Pass {
                rule,
                checkpoint: GitCheckpoint::Patch,
                repository: None,
                excepted: false,
            };
            passes.extend(objections.iter().map(RuleViolation::name).map(pass));
        }
        passes
    }

    fn world(&self) -> EvalContext<'_> {
        EvalContext::on_disk(self.env)
    }

    fn approvals(&self) -> io::Result<ApprovalStore> {
        ApprovalStore::open(self.env, SystemTime::now())
    }
}

/// The indices of the actions that may commit or push unseen. A wrapper or script that was followed is not one.
fn opaque(actions: &[Action]) -> BTreeSet<usize> {
    let seen = actions
        .iter()
        .filter(|action| action.certain && matches!(action.deed, ActionKind::Run(_)));
    let followed: HashSet<_> = seen
        .flat_map(|action| action.causes().skip(1))
        .map(std::ptr::from_ref)
        .collect();
    let is_opaque = |action: &Action| match &action.deed {
        ActionKind::Run(words) => {
            let is_followed = |own: &Arc<CommandLine>| {
                own.words == *words && followed.contains(&Arc::as_ptr(own))
            };
            programs::git::may_run_within(&words[0])
                && !action.cause.as_ref().is_some_and(is_followed)
        }
        deed => matches!(deed, ActionKind::Unknown { .. }),
    };
    (0..actions.len())
        .filter(|&index| is_opaque(&actions[index]))
        .collect()
}

fn name_of(rule: &Rule) -> RuleName {
    RuleName {
        id: rule.id.clone(),
        says: rule.says.clone(),
    }
}
