//! What a call reaches and which rules it breaks. No session changes that, and agents repeat their commands, so
//! each is worked out once.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ordain_rules::secrets::mask;
use ordain_rules::{Action, ActionKind, Actor, EvalContext, RuleMatch, RuleSet, ToolCall};
use ordain_system::fs::Disk;
use ordain_system::paths;
use smallvec::SmallVec;

use super::checkouts::Checkouts;
use super::memo::{Answer, Memo};
use super::today::Today;

/// About how much memory the remembered rulings may take.
const MAX_BYTES: usize = 24 << 20;
/// About what a call, a folder or a breach takes besides its text.
const OVERHEAD: usize = 128;
/// About how much of a log comes to each command that was not run before.
const LOG_BYTES_PER_RULING: u64 = 24 << 10;

pub struct Rulings<'a> {
    today: &'a Today<'a>,
    checkouts: &'a Checkouts,
    /// One for each thread, since each use of a shared one would write to its lock.
    rulebooks: Vec<RuleSet<'a>>,
    /// By the command and its folder.
    known: Memo<Ruling<'a>>,
    /// Most actions are reads, and most projects have no rule about them.
    judges_reads: bool,
}

/// A call mostly reaches one or two.
type Folders<'a> = SmallVec<[&'a Path; 2]>;

#[derive(Default)]
pub struct Ruling<'a> {
    /// The instruction files that it reads.
    pub reads: Vec<PathBuf>,
    /// The folders with instruction files or rules that it reaches.
    pub reaches: Folders<'a>,
    /// The folders with instruction files in which it edits some other file.
    pub edits_in: Folders<'a>,
    /// At most one for each rule.
    pub breaches: Vec<Breach>,
}

pub struct Breach {
    /// The index of the rule.
    pub rule: usize,
    pub finding: RuleMatch,
    /// The action as a phrase.
    pub action: String,
    /// Whether the action depends on an earlier part of its command.
    pub conditional: bool,
}

impl<'a> Rulings<'a> {
    /// For logs of `log_bytes` in all.
    pub fn new(today: &'a Today<'a>, checkouts: &'a Checkouts, log_bytes: u64) -> Self {
        let rulebook = |_| RuleSet::new(&Disk, today.project.env());
        let rulebooks = (0..rayon::current_num_threads()).map(rulebook).collect();
        let expected = (log_bytes / LOG_BYTES_PER_RULING)
            .try_into()
            .unwrap_or(usize::MAX);
        let judges_reads = today.rules.iter().any(|rule| !rule.read.is_empty());
        Self {
            today,
            checkouts,
            rulebooks,
            known: Memo::new(expected, MAX_BYTES),
            judges_reads,
        }
    }

    /// Shows `read` the ruling on the calls of one tool use.
    pub fn on(&self, calls: &[ToolCall], read: impl FnOnce(&Ruling<'a>)) {
        match calls {
            [ToolCall::Shell { command, cwd }] => {
                self.known
                    .with((command, cwd.as_os_str()), || self.work_out(calls), read)
            }
            // A read is as quick to judge as to look up, and an edit is hardly ever made twice.
            _ => read(&self.work_out(calls)),
        }
    }

    fn work_out(&self, calls: &[ToolCall]) -> Ruling<'a> {
        let world = EvalContext::blind(self.today.project.env());
        let mut actions = match calls {
            [call] => self.checkouts.call_here(call).actions(world),
            _ => calls
                .iter()
                .flat_map(|call| self.checkouts.call_here(call).actions(world))
                .collect(),
        };
        let mut ruling = Ruling::default();
        for action in actions.iter().filter(|action| action.certain) {
            let Some(path) = action.path().map(|path| paths::absolute(path, "")) else {
                continue;
            };
            let instructs = self.today.row(&path).is_some();
            let is_edit = matches!(action.deed, ActionKind::Write(_)) && !instructs;
            for folder in self.today.notable_above(&path) {
                ruling.reaches.push(folder);
                ruling
                    .edits_in
                    .extend((is_edit && self.today.instructed.contains(folder)).then_some(folder));
            }
            ruling
                .reads
                .extend((instructs && matches!(action.deed, ActionKind::Read(_))).then_some(path));
        }
        for folders in [&mut ruling.reaches, &mut ruling.edits_in] {
            folders.sort_unstable_by_key(|folder| folder.as_os_str());
            folders.dedup_by_key(|folder| folder.as_os_str());
            folders.shrink_to_fit();
        }
        actions.retain(|action| self.judges_reads || !matches!(action.deed, ActionKind::Read(_)));
        Ruling {
            breaches: self.breaches(&actions, world),
            ..ruling
        }
    }

    fn breaches(&self, actions: &[Action], world: EvalContext<'_>) -> Vec<Breach> {
        let (today, root) = (self.today, self.today.project.root());
        if today.rules.is_empty() || actions.is_empty() {
            return Vec::new();
        }
        let rulebook = &self.rulebooks[rayon::current_thread_index().unwrap_or(0)];
        let mut findings = rulebook.decide(actions, root, Actor::Agent, world).findings;
        // One call breaks a rule once, and a certain finding speaks for it.
        findings.sort_by_key(|finding| {
            (
                Arc::as_ptr(&finding.rule),
                !finding.certain,
                actions[finding.action].conditional,
            )
        });
        findings.dedup_by_key(|finding| Arc::as_ptr(&finding.rule));
        let breach = |finding: RuleMatch| {
            let rule = today.index_of(&finding.rule)?;
            let action = &actions[finding.action];
            Some(Breach {
                rule,
                action: describe(action, root),
                conditional: action.conditional,
                finding,
            })
        };
        findings.into_iter().filter_map(breach).collect()
    }
}

impl Answer for Ruling<'_> {
    fn bytes(&self) -> usize {
        let reads = self.reads.iter().map(|file| file.as_os_str().len());
        let breaches = self.breaches.iter().map(|breach| breach.action.len());
        OVERHEAD * (1 + self.reaches.len())
            + reads
                .chain(breaches)
                .map(|text| OVERHEAD + text)
                .sum::<usize>()
    }
}

/// The action as a phrase. Credentials are masked before it is shortened, since half of one has no known shape.
fn describe(action: &Action, root: &Path) -> String {
    let deed = match &action.deed {
        ActionKind::Run(words) => ActionKind::Run(vec![mask(&words.join(" ")).into_owned()]),
        ActionKind::Message(message) => ActionKind::Message(mask(message).into_owned()),
        other => other.clone(),
    };
    mask(
        &Action {
            deed,
            ..action.clone()
        }
        .describe(root)
        .to_string(),
    )
    .into_owned()
}
