//! What a call reaches and which rules it breaks. No session changes that, and agents repeat themselves, so it is
//! worked out once.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use ordain_instructions::paths;
use ordain_rules::{Action, Actor, Call, Deed, Finding, World};

use super::checkouts::Checkouts;
use super::today::Today;
use crate::secrets::mask;

/// About how much memory the remembered rulings may take. Then they are all forgotten.
const MAX_BYTES: usize = 24 << 20;
/// About what a call, a folder or a breach takes besides its text.
const OVERHEAD: usize = 128;

pub struct Rulings<'a> {
    today: &'a Today<'a>,
    checkouts: &'a Checkouts,
    known: Mutex<Known<'a>>,
    hasher: RandomState,
}

#[derive(Default)]
struct Known<'a> {
    /// By a hash of the command and its folder, or of the path that is read.
    rulings: HashMap<u64, Arc<Ruling<'a>>>,
    bytes: usize,
}

#[derive(Default)]
pub struct Ruling<'a> {
    /// The instruction files that it reads.
    pub reads: Vec<PathBuf>,
    /// The folders with instruction files or rules that it reaches.
    pub reaches: Vec<&'a Path>,
    /// The folders with instruction files in which it edits some other file.
    pub edits_in: Vec<&'a Path>,
    /// At most one for each rule.
    pub breaches: Vec<Breach>,
}

pub struct Breach {
    /// The index of the rule.
    pub rule: usize,
    pub finding: Finding,
    /// The action as a phrase.
    pub action: String,
    /// Whether the action depends on an earlier part of its command.
    pub conditional: bool,
}

impl<'a> Rulings<'a> {
    pub fn new(today: &'a Today<'a>, checkouts: &'a Checkouts) -> Self {
        Self { today, checkouts, known: Mutex::default(), hasher: RandomState::new() }
    }

    /// The ruling on the calls of one tool use.
    pub fn on(&self, calls: &[Call]) -> Arc<Ruling<'a>> {
        // An edit is long, and is hardly ever made twice.
        let key = self.hasher.hash_one(match calls {
            [Call::Shell { command, cwd }] => (Some(command), cwd.as_os_str()),
            [Call::Read { path }] => (None, path.as_os_str()),
            _ => return self.work_out(calls).into(),
        });
        let known = || self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(ruling) = known().rulings.get(&key) {
            return ruling.clone();
        }
        let ruling = Arc::new(self.work_out(calls));
        let mut known = known();
        if known.bytes > MAX_BYTES {
            *known = Known::default();
        }
        known.bytes += ruling.bytes();
        known.rulings.insert(key, ruling.clone());
        ruling
    }

    fn work_out(&self, calls: &[Call]) -> Ruling<'a> {
        let world = World::blind(self.today.project.env());
        let actions: Vec<_> =
            calls.iter().flat_map(|call| self.checkouts.call_here(call).actions(world)).collect();
        let mut ruling = Ruling { breaches: self.breaches(&actions, world), ..Ruling::default() };
        for action in actions.iter().filter(|action| action.certain) {
            let Some(path) = action.path().map(|path| paths::absolute(path, "")) else { continue };
            let instructs = self.today.row(&path).is_some();
            let is_edit = matches!(action.deed, Deed::Write(_)) && !instructs;
            for folder in self.today.notable_above(&path) {
                ruling.reaches.push(folder);
                ruling.edits_in.extend((is_edit && self.today.instructed.contains(folder)).then_some(folder));
            }
            ruling.reads.extend((instructs && matches!(action.deed, Deed::Read(_))).then_some(path));
        }
        for folders in [&mut ruling.reaches, &mut ruling.edits_in] {
            folders.sort_unstable_by_key(|folder| folder.as_os_str());
            folders.dedup_by_key(|folder| folder.as_os_str());
        }
        ruling
    }

    fn breaches(&self, actions: &[Action], world: World<'_>) -> Vec<Breach> {
        let (today, root) = (self.today, self.today.project.root());
        if today.rules.is_empty() {
            return Vec::new();
        }
        let mut findings = today.rulebook.decide(actions, root, Actor::Agent, world).findings;
        // One call breaks a rule once, and a certain finding speaks for it.
        findings.sort_by_key(|finding| {
            (Arc::as_ptr(&finding.rule), !finding.certain, actions[finding.action].conditional)
        });
        findings.dedup_by_key(|finding| Arc::as_ptr(&finding.rule));
        let breach = |finding: Finding| {
            let rule = today.index_of(&finding.rule)?;
            let action = &actions[finding.action];
            Some(Breach { rule, action: describe(action, root), conditional: action.conditional, finding })
        };
        findings.into_iter().filter_map(breach).collect()
    }
}

impl Ruling<'_> {
    fn bytes(&self) -> usize {
        let reads = self.reads.iter().map(|file| file.as_os_str().len());
        let breaches = self.breaches.iter().map(|breach| breach.action.len());
        OVERHEAD * (1 + self.reaches.len()) + reads.chain(breaches).map(|text| OVERHEAD + text).sum::<usize>()
    }
}

/// The action as a phrase. Credentials are masked before it is shortened, since half of one has no known shape.
fn describe(action: &Action, root: &Path) -> String {
    let deed = match &action.deed {
        Deed::Run(words) => Deed::Run(vec![mask(&words.join(" ")).into_owned()]),
        Deed::Message(message) => Deed::Message(mask(message).into_owned()),
        other => other.clone(),
    };
    mask(&Action { deed, ..action.clone() }.describe(root).to_string()).into_owned()
}
