//! What each git hook, CI and a server can see, and whose rules they judge it by.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Context;
use ordain_instructions::config::{ConfigFile, PROJECT_FILE};
use ordain_rules::gate::repository::{Delta, DeltaKind, Repository, Span};
use ordain_rules::rule::Trigger;
use ordain_rules::{ActionKind, Actor, Decision, FileEffect, RuleFile, RuleMatch, RuleSet};
use ordain_system::fs::Disk;
use ordain_system::{Env, text};

use super::objects::{Objects, Revision};
use super::trial::{Record, Trial};

const SCISSORS: &str = " ------------------------ >8 ------------------------";

/// One reference that a push moves. A missing side has a name of zeros.
#[derive(Debug)]
pub struct Update {
    pub name: String,
    pub old: String,
    pub new: String,
}

pub struct Gate<'a> {
    pub repository: &'a Repository,
    pub objects: Objects,
    pub env: &'a Env,
    pub actor: Actor,
    pub record: Record,
    /// Tells this commit or push from any other, for an approval.
    pub subject: String,
}

impl Gate<'_> {
    pub fn staged(&mut self) -> anyhow::Result<()> {
        let (deltas, cwd) = (self.staged_deltas()?.0, self.typed_in());
        self.by_local_rules(&self.repository.branch(), |trial, record| {
            trial.run(&["git", "commit"], &cwd, &deltas, record);
            deltas
                .iter()
                .try_for_each(|delta| trial.delta(delta, record))
        })?;
        let Record {
            findings, actions, ..
        } = &mut self.record;
        let allows_new = |finding: &RuleMatch| finding.rule.allow_new && finding.line.is_none();
        if findings.iter().any(allows_new) {
            let new = self.repository.unshared_files()?;
            findings.retain(|finding| {
                !allows_new(finding)
                    || actions[finding.action]
                        .path()
                        .is_none_or(|path| !new.contains(path))
            });
        }
        Ok(())
    }

    pub fn message(&mut self, file: &Path) -> anyhow::Result<()> {
        let bytes = std::fs::read(file)
            .with_context(|| format!("cannot read the message in {}", file.display()))?;
        let mut message = text::decode(&bytes).text;
        // git strips comments later, and only if there was an editor.
        if self
            .env
            .get("GIT_EDITOR")
            .is_none_or(|editor| editor != ":")
        {
            let mark = self
                .repository
                .text(&["config", "core.commentChar"])
                .unwrap_or_else(|_| "#".into());
            let lines = message.lines().take_while(|line| !line.ends_with(SCISSORS));
            message = lines
                .filter(|line| !line.starts_with(&mark))
                .collect::<Vec<_>>()
                .join("\n");
        }
        let (deltas, is_merge) = self.staged_deltas()?;
        self.subject += &message;
        // `git merge` sets this, and unlike `git commit` has called no `pre-commit` hook.
        let (is_unjudged, cwd) = (
            is_merge && self.env.get("GIT_REFLOG_ACTION").is_some(),
            self.typed_in(),
        );
        self.by_local_rules(&self.repository.branch(), |trial, record| {
            if is_unjudged {
                trial.run(&["git", "merge", "--no-ff"], &cwd, &deltas, record);
                record
                    .findings
                    .retain(|finding| finding.rule.is_about_branches());
            }
            if !is_merge && !message.trim().is_empty() {
                trial.message(&message, &trial.folders(&deltas), record);
            }
            Ok(())
        })
    }

    /// An agent may be pushing a person's commits, so their content is held only to what a server would refuse.
    pub fn push(&mut self, remote: &str, update: &Update) -> anyhow::Result<()> {
        self.subject
            .extend([remote, &update.name, &update.old, &update.new]);
        let (old, new) = (
            self.repository.commit(&update.old),
            self.repository.commit(&update.new),
        );
        let span = new
            .map(|new| self.repository.span(&new, old.as_deref(), &["--remotes"]))
            .transpose()?;
        let deltas = span
            .as_ref()
            .map(|span| self.repository.changes(span))
            .transpose()?
            .unwrap_or_default();
        let (words, cwd) = (self.as_command(remote, update), self.typed_in());
        self.by_local_rules(update.branch(), |trial, record| {
            trial.run(&words, &cwd, &deltas, record);
            let mut due = Record::default();
            for delta in &deltas {
                trial.change(delta.path.clone(), FileEffect::Touch, &mut due);
            }
            record.validations.append(&mut due.validations);
            Ok(())
        })?;
        let Some(span) = span else { return Ok(()) };
        let (findings, faults, due) = (
            self.record.findings.len(),
            self.record.faults.len(),
            self.record.validations.len(),
        );
        self.by_rules_of(&span.bases, update.branch(), &span, &deltas, None)?;
        self.record
            .findings
            .extract_if(findings.., |finding| finding.decision() != Decision::Deny)
            .for_each(drop);
        self.record.faults.truncate(faults);
        self.record.validations.truncate(due);
        Ok(())
    }

    pub fn range(&mut self, range: &str) -> anyhow::Result<()> {
        let (base, tip) = range
            .split_once("..")
            .context("--range needs two revisions, as in `origin/main..HEAD`")?;
        let commit = |name: &str| {
            let hint = "in CI, fetch the history too (`fetch-depth: 0`)";
            let name = if name.is_empty() { "HEAD" } else { name };
            self.repository
                .commit(name)
                .with_context(|| format!("there is no commit `{name}` here; {hint}"))
        };
        let (base_commit, tip) = (commit(base)?, commit(tip.trim_start_matches('.'))?);
        // The change is headed for the branch that it is compared with.
        let name = self
            .repository
            .text(&["rev-parse", "--symbolic-full-name", base])
            .unwrap_or_default();
        let tracked = name
            .strip_prefix("refs/remotes/")
            .and_then(|name| Some(name.split_once('/')?.1));
        let branch = tracked
            .or(name.strip_prefix("refs/heads/"))
            .map_or_else(|| self.repository.branch(), String::from);
        let span = self.repository.span(&tip, None, &[&base_commit])?;
        self.by_rules_of(
            &[base_commit],
            &branch,
            &span,
            &self.repository.changes(&span)?,
            None,
        )
    }

    /// The default branch's rules hold for every other, so a new branch cannot start without them.
    pub fn receive(&mut self, update: &Update) -> anyhow::Result<()> {
        let (old, default) = (
            self.repository.commit(&update.old),
            self.repository.commit("HEAD"),
        );
        let judges: Vec<String> = default.iter().chain(&old).cloned().collect();
        let Some(tip) = self.repository.commit(&update.new).or_else(|| old.clone()) else {
            return Ok(());
        };
        let span =
            self.repository
                .span(&tip, old.as_deref(), &Vec::from_iter(default.as_deref()))?;
        let push = self.as_command("origin", update);
        self.by_rules_of(
            &judges,
            update.branch(),
            &span,
            &self.repository.changes(&span)?,
            Some(&push),
        )?;
        // Whether to push is asked where there is someone to ask.
        let Record {
            findings, actions, ..
        } = &mut self.record;
        findings.retain(|finding| {
            finding.decision() != Decision::Ask
                || !matches!(actions[finding.action].deed, ActionKind::Run(_))
        });
        Ok(())
    }

    /// The working tree's rules and those of `HEAD`, so that a commit that deletes a rule is still judged by it.
    fn by_local_rules(
        &mut self,
        branch: &str,
        work: impl FnOnce(&Trial, &mut Record) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let (objects, root, env) = (&self.objects, self.repository.root.as_path(), self.env);
        let head = Revision {
            objects,
            root,
            commit: "HEAD",
        };
        let rulebooks = [RuleSet::new(&Disk, env), RuleSet::new(&head, env)];
        work(
            &Trial {
                rulebooks: &rulebooks,
                objects,
                root,
                env,
                actor: self.actor,
                branch,
            },
            &mut self.record,
        )
    }

    fn by_rules_of(
        &mut self,
        commits: &[String],
        branch: &str,
        span: &Span,
        deltas: &[Delta],
        push: Option<&[&str]>,
    ) -> anyhow::Result<()> {
        let (objects, root, env, record) = (
            &self.objects,
            self.repository.root.as_path(),
            self.env,
            &mut self.record,
        );
        let revisions: Vec<_> = commits
            .iter()
            .map(|commit| Revision {
                objects,
                root,
                commit,
            })
            .collect();
        let rulebooks: Vec<_> = revisions
            .iter()
            .map(|revision| RuleSet::new(revision, env))
            .collect();
        let trial = Trial {
            rulebooks: &rulebooks,
            objects,
            root,
            env,
            actor: Actor::Anyone,
            branch,
        };
        let faults = record.faults.len();
        trial.count_rules(deltas, record);
        push.inspect(|words| trial.run(words, root, deltas, record));
        deltas
            .iter()
            .try_for_each(|delta| trial.delta(delta, record))?;
        let folders = trial.folders(deltas);
        for (commit, message) in self.repository.messages(span)? {
            let before = record.actions.len();
            trial.message(&message, &folders, record);
            record
                .commits
                .extend((before..record.actions.len()).map(|action| (action, commit.clone())));
        }
        // A file that must never be committed stays in the history, even if a later commit removes it.
        let remaining = deltas
            .iter()
            .filter(|delta| delta.kind != DeltaKind::Removed);
        let (remaining, lasting) = (
            remaining.map(|delta| &delta.path).collect::<HashSet<_>>(),
            record.findings.len(),
        );
        for path in self
            .repository
            .written(span)?
            .into_iter()
            .filter(|path| !remaining.contains(path))
        {
            trial.change(path, FileEffect::Create(String::new()), record);
        }
        record
            .findings
            .extract_if(lasting.., |finding| {
                finding.rule.on != Some(Trigger::Commit)
            })
            .for_each(drop);

        // Under a broken rule file, only a change that does nothing but mend rule files gets through.
        let rule_files: Vec<_> = deltas
            .iter()
            .filter(|delta| delta.path.ends_with(PROJECT_FILE))
            .collect();
        if !deltas.is_empty() && rule_files.len() == deltas.len() {
            record.faults.truncate(faults);
        }
        for (path, name) in rule_files
            .iter()
            .filter_map(|delta| Some((&delta.path, delta.new.as_ref()?)))
        {
            let bytes = objects.read(name.as_bytes(), ordain_instructions::config::MAX_BYTES)?;
            // A link's own content is only the name of its target.
            if bytes.contains(&b'=') || bytes.contains(&b'[') {
                record.faults.extend(
                    RuleFile::parse(ConfigFile::from_bytes(path, &bytes), path.parent())
                        .all_faults(),
                );
            }
        }
        Ok(())
    }

    /// What is staged, and whether it concludes a merge.
    fn staged_deltas(&mut self) -> anyhow::Result<(Vec<Delta>, bool)> {
        let parents = [
            Vec::from_iter(self.repository.commit("HEAD")),
            self.repository.merge_heads()?,
        ]
        .concat();
        let deltas = self.repository.staged(&parents)?;
        self.subject = format!(
            "{parents:?} {:?}",
            deltas
                .iter()
                .map(|delta| (&delta.path, &delta.new))
                .collect::<Vec<_>>()
        );
        Ok((deltas, parents.len() > 1))
    }

    /// The folder in which git was called, before it went to the top.
    fn typed_in(&self) -> std::path::PathBuf {
        ordain_system::paths::absolute(
            &self.repository.root,
            self.env.get("GIT_PREFIX").unwrap_or_default(),
        )
    }

    /// The command that would make this update.
    fn as_command<'u>(&self, remote: &'u str, update: &'u Update) -> Vec<&'u str> {
        let is_missing = |name: &str| name.bytes().all(|digit| digit == b'0');
        let flag = if is_missing(&update.new) {
            Some("--delete")
        } else {
            (!is_missing(&update.old) && !self.repository.is_ancestor(&update.old, &update.new))
                .then_some("--force")
        };
        ["git", "push"]
            .into_iter()
            .chain(flag)
            .chain([remote, update.branch()])
            .collect()
    }
}

impl Update {
    fn branch(&self) -> &str {
        self.name.strip_prefix("refs/heads/").unwrap_or(&self.name)
    }
}
