//! Turns changes and messages into actions, and gathers what the rules of several revisions make of them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ordain_instructions::config::ConfigError;
use ordain_rules::gate::repository::{Delta, DeltaKind};
use ordain_rules::{
    Action, ActionKind, Actor, EvalContext, FileChange, FileEffect, Rule, RuleMatch, RuleSet,
    RuleViolation,
};
use ordain_system::{Env, text};

use super::objects::Objects;

/// A larger file is not searched for added lines, and is refused where a rule asks for that.
const MAX_SEARCHED_BYTES: usize = 256 << 20;
/// How far git itself looks for a zero byte to tell a binary file.
const SNIFFED_BYTES: usize = 8000;

/// The rules to judge by, and the circumstances.
pub struct Trial<'a> {
    pub rulebooks: &'a [RuleSet<'a>],
    pub objects: &'a Objects,
    pub root: &'a Path,
    pub env: &'a Env,
    pub actor: Actor,
    pub branch: &'a str,
}

/// All that has been found so far.
#[derive(Default)]
pub struct Record {
    /// The actions that findings refer to.
    pub actions: Vec<Action>,
    pub findings: Vec<RuleMatch>,
    /// For an action that is the message of an existing commit, that commit.
    pub commits: HashMap<usize, String>,
    pub validations: Vec<Arc<Rule>>,
    pub faults: Vec<ConfigError>,
    /// The rules met, each as its id, its sentence and whether it binds the actor.
    pub rules: BTreeSet<(String, String, bool)>,
}

impl Record {
    /// One objection for each rule that is broken. A commit that exists already is named, with the way to mend it.
    pub fn objections(&self, root: &Path, env: &Env) -> Vec<RuleViolation> {
        const REWORD: &str =
            "Reword the commit with `git commit --amend`, or `git rebase -i` for an earlier one.";
        let (recorded, others): (Vec<_>, Vec<_>) = self
            .findings
            .iter()
            .cloned()
            .partition(|finding| self.commits.contains_key(&finding.action));
        let mut objections = RuleViolation::gather(&others, &self.actions, root, env);
        for RuleMatch { rule, action, .. } in recorded {
            let made = self.actions[action].describe(root).to_string();
            let deed = format!("holds {}, a {made}", self.commits[&action]);
            let mut new = RuleViolation::new(&rule, deed, root, env);
            match objections
                .iter_mut()
                .find(|known| known.name() == new.name())
            {
                Some(known) if known.deeds.ends_with(&new.deeds) => {}
                Some(known) => known.deeds.append(&mut new.deeds),
                None => objections.push(RuleViolation {
                    instead: Some(format!("{} {REWORD}", new.instead.unwrap_or_default())),
                    ..new
                }),
            }
        }
        objections
    }
}

impl Trial<'_> {
    /// Wherever it is typed, a commit or push also answers to the rule files above what it changes.
    pub fn run(&self, words: &[&str], cwd: &Path, deltas: &[Delta], record: &mut Record) {
        let deed = ActionKind::Run(words.iter().map(|&word| word.into()).collect());
        self.judge(deed.clone(), cwd, record);
        let changed: BTreeSet<_> = deltas.iter().map(folder_of).collect();
        let rules = changed.into_iter().flat_map(|folder| self.rules(folder));
        let homes: BTreeSet<_> = rules
            .filter_map(|rule| rule.folder().map(Path::to_owned))
            .collect();
        for home in homes.iter().filter(|home| !cwd.starts_with(home)) {
            let before = record.findings.len();
            self.judge(deed.clone(), home, record);
            record
                .findings
                .extract_if(before.., |finding| finding.rule.folder() != Some(home))
                .for_each(drop);
        }
    }

    /// A message is held to the rules of every folder that its commit changes.
    pub fn message(&self, message: &str, folders: &BTreeSet<&Path>, record: &mut Record) {
        for folder in folders {
            self.judge(ActionKind::Message(message.into()), folder, record);
        }
    }

    pub fn change(&self, path: PathBuf, effect: FileEffect, record: &mut Record) {
        self.judge(
            ActionKind::Commit(FileChange { path, effect }),
            self.root,
            record,
        );
    }

    pub fn delta(&self, delta: &Delta, record: &mut Record) -> anyhow::Result<()> {
        let searched = self
            .rules(folder_of(delta))
            .iter()
            .any(|rule| !rule.adds.is_empty() && self.actor.is_bound_by(rule));
        let content = |names: &[String]| -> anyhow::Result<String> {
            names
                .iter()
                .filter(|_| searched)
                .map(|name| self.text(name, &delta.path))
                .collect()
        };
        let (removed, added) = (content(&delta.old)?, content(delta.new.as_slice())?);
        let effect = match delta.kind {
            DeltaKind::Removed => FileEffect::Remove,
            DeltaKind::Changed => FileEffect::Lines { removed, added },
            DeltaKind::Added => {
                let renamed: HashSet<_> = removed.lines().collect();
                FileEffect::Create(
                    added
                        .lines()
                        .filter(|line| !renamed.contains(line))
                        .flat_map(|line| [line, "\n"])
                        .collect(),
                )
            }
        };
        self.change(delta.path.clone(), effect, record);
        Ok(())
    }

    /// The changed folders that have message rules, and the root.
    pub fn folders<'d>(&'d self, deltas: &'d [Delta]) -> BTreeSet<&'d Path> {
        let is_particular = |rule: &Arc<Rule>| {
            let is_narrowed = !rule.within.is_empty()
                || rule.folder().is_some_and(|own| !self.root.starts_with(own));
            is_narrowed && rule.message.len() + rule.message_must.len() > 0
        };
        let changed: BTreeSet<_> = deltas.iter().map(folder_of).collect();
        changed
            .into_iter()
            .filter(|folder| self.rules(folder).iter().any(is_particular))
            .chain([self.root])
            .collect()
    }

    /// Notes which rules hold in the folders, for the summary.
    pub fn count_rules(&self, deltas: &[Delta], record: &mut Record) {
        for folder in deltas
            .iter()
            .map(folder_of)
            .chain([self.root])
            .collect::<BTreeSet<_>>()
        {
            let name = |rule: &Arc<Rule>| {
                (
                    rule.id.clone(),
                    rule.says.clone(),
                    self.actor.is_bound_by(rule),
                )
            };
            record.rules.extend(self.rules(folder).iter().map(name));
        }
    }

    fn rules(&self, folder: &Path) -> Vec<Arc<Rule>> {
        let files = self
            .rulebooks
            .iter()
            .flat_map(|rulebook| rulebook.files(folder));
        files.flat_map(|file| file.rules.clone()).collect()
    }

    fn text(&self, name: &str, path: &Path) -> anyhow::Result<String> {
        let bytes = self.objects.read(name.as_bytes(), MAX_SEARCHED_BYTES + 1)?;
        if text::decode(&bytes[..bytes.len().min(SNIFFED_BYTES)])
            .text
            .contains('\0')
        {
            return Ok(String::new());
        }
        anyhow::ensure!(
            bytes.len() <= MAX_SEARCHED_BYTES,
            "{} is over {} MiB, too large to search for added lines; split it or keep it out of git",
            path.display(),
            MAX_SEARCHED_BYTES >> 20
        );
        Ok(text::decode(&bytes).text + "\n")
    }

    /// Only the first rulebook's faults count: mending a file must not be refused because it used to be broken.
    fn judge(&self, deed: ActionKind, cwd: &Path, record: &mut Record) {
        let mut action = [Action {
            branches: Some(vec![self.branch.into()]),
            ..Action::new(deed, cwd)
        }];
        let before = record.findings.len();
        for (nth, rulebook) in self.rulebooks.iter().enumerate() {
            let verdict = rulebook.decide(
                &action,
                self.root,
                self.actor,
                EvalContext::on_disk(self.env),
            );
            record
                .findings
                .extend(verdict.findings.into_iter().map(|finding| RuleMatch {
                    action: record.actions.len(),
                    ..finding
                }));
            for rule in verdict.validations {
                if !record.validations.iter().any(|due| {
                    due.is_same(&rule)
                        && due.folder() == rule.folder()
                        && due.validate == rule.validate
                }) {
                    record.validations.push(rule);
                }
            }
            for fault in verdict.faults.into_iter().filter(|_| nth == 0) {
                if !record.faults.contains(&fault) {
                    record.faults.push(fault);
                }
            }
        }
        if record.findings.len() > before {
            // The text has served, and may be large.
            if let ActionKind::Commit(change) = &mut action[0].deed {
                change.effect = FileEffect::Touch;
            }
            record.actions.extend(action);
        }
    }
}

fn folder_of(delta: &Delta) -> &Path {
    delta.path.parent().unwrap_or(&delta.path)
}
