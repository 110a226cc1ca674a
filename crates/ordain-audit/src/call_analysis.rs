//! Which folders a tool call touches, and which rules it breaks.
//!
//! The answer does not depend on the session, and agents repeat their commands, so it is cached.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ordain_rules::secrets::mask;
use ordain_rules::{Action, ActionKind, Actor, EvalContext, RuleMatch, RuleSet, ToolCall};
use ordain_system::fs::Disk;
use ordain_system::paths;

use crate::cache::{BoundedCache, MemorySize};
use crate::checkouts::Checkouts;
use crate::snapshot::{ProjectSnapshot, RuleIndex};

const MAX_CACHE_BYTES: usize = 24 << 20;
/// A generous estimate of what an analysis, a folder or a broken rule takes besides its text.
const ENTRY_OVERHEAD_BYTES: usize = 128;

#[derive(Default)]
pub(crate) struct CallAnalysis<'a> {
    pub instruction_files_read: Vec<PathBuf>,
    /// The folders with instruction files or rules that the call reads or writes in.
    pub touched_folders: Vec<&'a Path>,
    /// The folders with instruction files in which the call edits some other file.
    pub edited_folders: Vec<&'a Path>,
    /// At most one entry for each rule.
    pub broken_rules: Vec<BrokenRule>,
}

pub(crate) struct BrokenRule {
    pub index: RuleIndex,
    pub matched: RuleMatch,
    /// The action as a phrase.
    pub action: String,
    /// Whether the action depends on an earlier part of its command.
    pub is_conditional: bool,
}

pub(crate) struct CallAnalysisCache<'a> {
    snapshot: &'a ProjectSnapshot<'a>,
    checkouts: &'a Checkouts,
    /// One for each thread, because every use of a `RuleSet` takes its lock.
    rule_sets: Vec<RuleSet<'a>>,
    by_command: BoundedCache<CallAnalysis<'a>>,
    /// Most actions are reads, and most projects have no rule about them.
    has_read_rules: bool,
}

impl<'a> CallAnalysisCache<'a> {
    /// `threads` is the size of the rayon pool that will use the cache.
    pub fn new(
        snapshot: &'a ProjectSnapshot<'a>,
        checkouts: &'a Checkouts,
        threads: usize,
    ) -> Self {
        let env = snapshot.project.env();
        Self {
            snapshot,
            checkouts,
            rule_sets: (0..threads).map(|_| RuleSet::new(&Disk, env)).collect(),
            by_command: BoundedCache::new(MAX_CACHE_BYTES),
            has_read_rules: snapshot
                .rules
                .iter()
                .any(|audited| !audited.rule.read.is_empty()),
        }
    }

    /// The analysis of the calls of one tool use.
    pub fn get(&self, calls: &[ToolCall]) -> Arc<CallAnalysis<'a>> {
        match calls {
            [
                ToolCall::Shell {
                    command,
                    dialect,
                    cwd,
                },
            ] => self
                .by_command
                .get_or_compute((command, dialect, cwd.as_os_str()), || self.analyze(calls)),
            // A read is as quick to analyze as to look up, and an edit is hardly ever made twice.
            _ => Arc::new(self.analyze(calls)),
        }
    }

    fn analyze(&self, calls: &[ToolCall]) -> CallAnalysis<'a> {
        // Today's scripts, links and branch say nothing about the time of the call.
        let eval = EvalContext::without_disk(self.snapshot.project.env());
        let mut actions = Vec::new();
        for call in calls {
            actions.append(&mut self.checkouts.local_call(call).actions(eval));
        }

        let mut analysis = CallAnalysis::default();
        for action in actions.iter().filter(|action| action.certain) {
            self.add_paths(action, &mut analysis);
        }
        remove_duplicates(&mut analysis.touched_folders);
        remove_duplicates(&mut analysis.edited_folders);

        if !self.has_read_rules {
            actions.retain(|action| !matches!(action.kind, ActionKind::Read(_)));
        }
        analysis.broken_rules = self.broken_rules(&actions, eval);
        analysis
    }

    fn add_paths(&self, action: &Action, analysis: &mut CallAnalysis<'a>) {
        let Some(path) = action.path() else {
            return;
        };
        let path = paths::absolute(path, "");
        let is_instruction_file = self.snapshot.instruction_file(&path).is_some();
        let is_edit = matches!(action.kind, ActionKind::Write(_)) && !is_instruction_file;
        for folder in self.snapshot.tracked_folders_above(&path) {
            analysis.touched_folders.push(folder);
            if is_edit && self.snapshot.has_instructions(folder) {
                analysis.edited_folders.push(folder);
            }
        }
        if is_instruction_file && matches!(action.kind, ActionKind::Read(_)) {
            analysis.instruction_files_read.push(path);
        }
    }

    fn broken_rules(&self, actions: &[Action], eval: EvalContext<'_>) -> Vec<BrokenRule> {
        if self.snapshot.rules.is_empty() || actions.is_empty() {
            return Vec::new();
        }
        let root = self.snapshot.project.root();
        let rule_set = &self.rule_sets[rayon::current_thread_index().unwrap_or(0)];
        let mut matches = rule_set.decide(actions, root, Actor::Agent, eval).matches;

        // One call breaks a rule once. Keep the match that is certain and unconditional, if there is one.
        matches.sort_by_key(|matched| {
            let is_conditional = actions[matched.action].conditional;
            (Arc::as_ptr(&matched.rule), !matched.certain, is_conditional)
        });
        matches.dedup_by_key(|matched| Arc::as_ptr(&matched.rule));

        let mut broken = Vec::new();
        for matched in matches {
            // A call can reach into another project, whose rules are not audited.
            let Some(index) = self.snapshot.rule_index(&matched.rule) else {
                continue;
            };
            let action = &actions[matched.action];
            broken.push(BrokenRule {
                index,
                matched,
                action: describe(action, root),
                is_conditional: action.conditional,
            });
        }
        broken
    }
}

impl MemorySize for CallAnalysis<'_> {
    fn memory_size(&self) -> usize {
        let mut size = ENTRY_OVERHEAD_BYTES * (1 + self.touched_folders.len());
        for file in &self.instruction_files_read {
            size += ENTRY_OVERHEAD_BYTES + file.as_os_str().len();
        }
        for broken in &self.broken_rules {
            size += ENTRY_OVERHEAD_BYTES + broken.action.len();
        }
        size
    }
}

fn remove_duplicates(folders: &mut Vec<&Path>) {
    folders.sort_unstable_by_key(|folder| folder.as_os_str());
    folders.dedup_by_key(|folder| folder.as_os_str());
    // The cache counts the length, and not the capacity.
    folders.shrink_to_fit();
}

/// The action as a phrase. Credentials are masked before it is shortened, since half of one has no known shape.
fn describe(action: &Action, root: &Path) -> String {
    let mut action = action.clone();
    match &mut action.kind {
        ActionKind::Run(words) => *words = vec![mask(&words.join(" ")).into_owned()],
        ActionKind::Message(message) => *message = mask(message).into_owned(),
        _ => {}
    }
    mask(&action.describe(root)).into_owned()
}
