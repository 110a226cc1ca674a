//! `ordain gate`: the rules, applied to what git is about to record, send or accept.

mod boundaries;
mod objects;
mod trial;

use std::io::{
    IsTerminal, Write, {self},
};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::SystemTime;

use anyhow::{Context, bail};
use ordain_instructions::config::ConfigError;
use ordain_rules::approvals::{ApprovalRequest, ApprovalStore, GitCheckpoint};
use ordain_rules::gate::repository::Repository;
use ordain_rules::{Actor, Decision, GitStage, Rule, RuleViolation, secrets};
use ordain_system::Env;
use ordain_system::text::counted;

use self::boundaries::{Gate, Update};
use self::objects::Objects;
use self::trial::Record;
use super::{Here, Outcome};
use crate::terminal::{self};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("boundary").required(true), after_help = "\
`ordain install --git` sets up the hooks. Examples:
  ordain gate --staged                    Would this commit be refused?
  ordain gate --range origin/main..HEAD   In CI: judge a change by the rules of its base")]
pub struct Args {
    /// Judge the staged changes, as a pre-commit hook
    #[arg(long, group = "boundary")]
    staged: bool,
    /// Judge the commit message in FILE, as a commit-msg hook
    #[arg(long, group = "boundary", value_name = "FILE")]
    message: Option<PathBuf>,
    /// Judge a push, as a pre-push hook; git's own arguments may follow
    #[arg(long, group = "boundary", value_name = "REMOTE", num_args = 0..=2)]
    pre_push: Option<Vec<String>>,
    /// Judge the commits of B that A lacks, by the rules of A
    #[arg(long, group = "boundary", value_name = "A..B")]
    range: Option<String>,
    /// Judge a push on a server, as a pre-receive hook
    #[arg(long, group = "boundary")]
    pre_receive: bool,
}

impl Args {
    pub fn run(self, here: &Here) -> anyhow::Result<Outcome> {
        let (repository, env) = (&Repository::open(&here.cwd)?, &here.env);
        let actor = if ordain_agents::markers::find(env).is_some() {
            Actor::Agent
        } else {
            Actor::Anyone
        };
        let objects = Objects::open(repository).context("cannot start git; install it")?;
        let mut gate = Gate {
            repository,
            objects,
            env,
            actor,
            record: Record::default(),
            subject: String::new(),
        };
        let (checkpoint, validated): (_, &[GitStage]) = if self.staged {
            gate.staged()?;
            (Some(GitCheckpoint::Staged), &[GitStage::Commit])
        } else if let Some(file) = &self.message {
            gate.message(file)?;
            (Some(GitCheckpoint::Message), &[])
        } else if let Some(arguments) = &self.pre_push {
            let managed = env
                .get("PRE_COMMIT_REMOTE_NAME")
                .and_then(|name| name.to_str());
            let remote = arguments.first().map(String::as_str).or(managed);
            for update in outgoing(repository, env, arguments.is_empty())? {
                gate.push(remote.unwrap_or("origin"), &update)?;
            }
            (Some(GitCheckpoint::Push), &[GitStage::Push])
        } else if let Some(range) = &self.range {
            gate.range(range)?;
            (None, &[GitStage::Commit, GitStage::Push])
        } else {
            for [old, new, name] in lines()? {
                gate.receive(&Update { name, old, new })?;
            }
            (None, &[])
        };
        // A rule about added lines is often about secrets, and the log of CI may be public.
        for finding in &mut gate.record.findings {
            finding.line = finding
                .line
                .take()
                .filter(|_| checkpoint.is_some())
                .map(|line| secrets::mask(&line).into());
        }
        conclude(&gate, checkpoint, validated)
    }
}

/// Runs what must be validated, takes approvals into account, and says what came of it.
fn conclude(
    gate: &Gate,
    checkpoint: Option<GitCheckpoint>,
    validated: &[GitStage],
) -> anyhow::Result<Outcome> {
    let (Gate { record, env, .. }, root) = (gate, gate.repository.root.as_path());
    if let Some(fault) = record.faults.first() {
        let fault = ConfigError {
            file: env.abbreviate(&fault.file, root).into(),
            ..fault.clone()
        };
        bail!("{fault}; nothing else gets through until that file is mended");
    }
    let approvals = ApprovalStore::open(env, SystemTime::now());
    let has_pass = |objection: &RuleViolation, denied| {
        let (Some(checkpoint), Ok(approvals)) = (checkpoint, &approvals) else {
            return false;
        };
        approvals
            .use_pass(&objection.name(), checkpoint, root, denied)
            .unwrap_or(false)
    };
    let mut objections = record.objections(root, env);
    objections
        .retain(|objection| objection.decision != Decision::Deny || !has_pass(objection, true));
    if objections
        .iter()
        .all(|objection| objection.decision != Decision::Deny)
    {
        let due = record.validations.iter().filter(|rule| {
            rule.validates_at()
                .is_some_and(|at| validated.contains(&at))
        });
        objections.extend(due.filter_map(|rule| {
            Some(RuleViolation::new(
                rule,
                failed_validation(rule, gate.repository)?,
                root,
                env,
            ))
        }));
    }
    let mut closing = String::new();
    if checkpoint.is_some()
        && objections
            .iter()
            .all(|objection| objection.decision != Decision::Deny)
    {
        objections
            .retain(|objection| objection.decision != Decision::Ask || !has_pass(objection, false));
        let asking: Vec<_> = objections
            .iter()
            .filter(|objection| objection.decision == Decision::Ask)
            .collect();
        if !asking.is_empty() {
            let deeds: Vec<_> = asking
                .iter()
                .flat_map(|objection| objection.deeds.iter().map(|deed| format!("git {deed}")))
                .collect();
            let rules = asking.iter().map(|objection| objection.name()).collect();
            let action = format!("{checkpoint:?} {} {}", root.display(), gate.subject);
            let request = ApprovalRequest::new(&deeds.join("\n"), rules, root, None, &action);
            closing = match approvals.and_then(|approvals| approvals.redeem(&request, true)) {
                Ok(true) => {
                    objections.retain(|objection| objection.decision != Decision::Ask);
                    String::new()
                }
                Ok(false) => format!(
                    "A person can allow it once: type `ordain approve {}` in your own terminal, then try again.\n",
                    request.code()
                ),
                Err(error) => {
                    format!("It needs a person's approval, which cannot be recorded: {error}\n")
                }
            };
        }
    }
    if checkpoint.is_none() {
        let binding = record.rules.iter().filter(|(.., binds)| *binds).count();
        closing = format!(
            "Applied {binding} of {}: only those for `everyone` hold here.\n",
            counted(record.rules.len(), "rule")
        );
    }
    Ok(report(objections, &closing))
}

fn report(mut objections: Vec<RuleViolation>, closing: &str) -> Outcome {
    objections.sort_by_key(|objection| std::cmp::Reverse(objection.decision));
    let (outcome, opening) = match objections.first().map(|strictest| strictest.decision) {
        None => (Outcome::Success, None),
        Some(Decision::Warn) => (
            Outcome::Success,
            Some("ordain let this through, with a warning."),
        ),
        Some(Decision::Ask) => (
            Outcome::Findings,
            Some("ordain: this needs a person's approval."),
        ),
        Some(Decision::Deny) => (Outcome::Findings, Some("ordain refused this.")),
    };
    let body =
        opening.map(|opening| format!("{opening}\n{}\n", RuleViolation::listed(&objections)));
    // A refusal stands whether or not anyone is listening.
    let _ = write!(terminal::stdout(), "{}{closing}", body.unwrap_or_default());
    outcome
}

/// Runs the rule's commands, and describes the first that fails.
fn failed_validation(rule: &Rule, repository: &Repository) -> Option<String> {
    let root = repository.root.as_path();
    // Anyone can leave a rule file in a shared folder above the repository, such as /tmp.
    let is_foreign = |file: std::fs::Metadata| {
        file.uid() != 0 && file.uid() != rustix::process::geteuid().as_raw()
    };
    if !rule.file().starts_with(root) && rule.file().metadata().is_ok_and(is_foreign) {
        return Some(
            "needs a command that was not run, because its rule file belongs to another user"
                .into(),
        );
    }
    let folder = rule
        .folder()
        .filter(|folder| folder.starts_with(root) && folder.is_dir())
        .unwrap_or(root);
    // git tells a hook its repository in variables, which would make a test's scratch repository that one too.
    let variables = match repository.text(&["rev-parse", "--local-env-vars"]) {
        Ok(variables) => variables,
        Err(error) => return Some(format!("needs a command that was not run, because {error}")),
    };
    rule.validate.iter().find_map(|command| {
        let mut shell = Command::new("sh");
        for name in variables.lines() {
            shell.env_remove(name);
        }
        match shell
            .args(["-c", command])
            .current_dir(folder)
            .stdin(Stdio::null())
            .stdout(io::stderr())
            .status()
        {
            Ok(status) if status.success() => None,
            Ok(status) => Some(format!("fails `{command}` ({status})")),
            Err(error) => Some(format!(
                "needs `{command}`, which could not be started: {error}"
            )),
        }
    })
}

/// What is being pushed. git says so on standard input, and pre-commit in variables.
/// Called in some other way, it takes the current branch to be meant.
fn outgoing(repository: &Repository, env: &Env, unannounced: bool) -> anyhow::Result<Vec<Update>> {
    let updates: Vec<_> = lines()?
        .into_iter()
        .map(|[_, new, name, old]| Update { name, old, new })
        .collect();
    if !updates.is_empty() || !unannounced {
        return Ok(updates);
    }
    let variable = |name| {
        env.get(name)
            .map(|value| value.to_string_lossy().into_owned())
    };
    Ok(vec![Update {
        name: variable("PRE_COMMIT_REMOTE_BRANCH").unwrap_or_else(|| repository.branch()),
        old: variable("PRE_COMMIT_FROM_REF").unwrap_or_else(|| "0".into()),
        new: variable("PRE_COMMIT_TO_REF").unwrap_or_else(|| "HEAD".into()),
    }])
}

/// The lines that git gives a hook. Only the first field can hold a space.
fn lines<const FIELDS: usize>() -> anyhow::Result<Vec<[String; FIELDS]>> {
    let mut input = Vec::new();
    if !io::stdin().is_terminal() {
        io::copy(&mut io::stdin(), &mut input)?;
    }
    let fields = |line: &str| {
        let mut fields: Vec<_> = line.rsplitn(FIELDS, ' ').map(String::from).collect();
        fields.reverse();
        fields.try_into().ok().with_context(|| {
            format!("`{line}` is not what git gives this hook; pass its input on unchanged")
        })
    };
    String::from_utf8_lossy(&input)
        .lines()
        .filter(|line| !line.is_empty())
        .map(fields)
        .collect()
}
