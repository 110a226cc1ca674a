//! Turns the difference between what the model has and what the files hold into one message.

mod left_out;
mod skills;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use ordain_system::text;

use super::repeats::{NativeText, Repeat};
use super::state::{self, DeliveredFile, DeliveredState, Digest, Extent, PathKey};
use super::{Action, Change, Message, NativeLoader, Step};
use crate::budget::{Fit, PendingFile};
use crate::frame::FrameKind;
use crate::{FileScope, InstructionFile, InstructionSet, Notice, NoticeKind, Project};

/// When an agent cut a file within this many bytes of a line's start, the whole line is sent again.
const MAX_OVERLAP: usize = 400;

pub(super) struct Plan {
    pub step: Step,
    /// What the model has once the message is delivered.
    pub delivered: DeliveredState,
    /// False if some file is left for the next step.
    pub is_complete: bool,
    /// What was left out because the model has it.
    pub repeats: Vec<Repeat>,
}

impl Plan {
    pub fn new(
        project: &Project,
        native: &dyn NativeLoader,
        native_texts: &[NativeText],
        before: &DeliveredState,
        current: &InstructionSet,
    ) -> Self {
        let mut planner = Planner {
            project,
            native,
            native_texts,
            current,
            delivered: before.clone(),
            message: Message::default(),
            notices: Vec::new(),
            repeats: Vec::new(),
        };
        planner.delivered.resumed = false;
        planner.delivered.native_files = native_texts
            .iter()
            .map(|native| (native.file.clone(), native.digest))
            .collect();

        planner.report_new_problems();
        match before.baseline {
            None => planner.send_first_baseline(),
            Some(id) if id != state::baseline_id(project) => planner.replace_baseline(),
            Some(_) if before.resumed => planner.budget_baseline_again(),
            Some(_) => {}
        }
        let has_all_changes = planner.send_update();
        let is_complete = has_all_changes && planner.send_left_out_paragraphs();
        planner.send_skills();
        planner.record_folders_and_rules();

        let has_text = !planner.message.text.is_empty();
        Self {
            step: Step {
                message: has_text.then_some(planner.message),
                notices: planner.notices,
            },
            delivered: planner.delivered,
            is_complete,
            repeats: planner.repeats,
        }
    }
}

struct Planner<'a> {
    project: &'a Project,
    native: &'a dyn NativeLoader,
    native_texts: &'a [NativeText],
    current: &'a InstructionSet,
    /// What the model has, with the message so far.
    delivered: DeliveredState,
    message: Message,
    notices: Vec<Notice>,
    repeats: Vec<Repeat>,
}

impl<'a> Planner<'a> {
    fn report_new_problems(&mut self) {
        let mut reported = BTreeSet::new();
        for notice in &self.current.notices {
            let digest = Digest::of(notice);
            if !self.delivered.reported.contains(&digest) {
                self.notices.push(notice.clone());
            }
            reported.insert(digest);
        }
        self.delivered.reported = reported;
    }

    fn send_first_baseline(&mut self) {
        if self.current.baseline().next().is_none() {
            return;
        }
        self.delivered.baseline = Some(state::baseline_id(self.project));
        self.delivered.over_budget.clear();
        let mut files = Vec::new();
        for source in self.current.baseline() {
            // Before any baseline, the model can have a file only from the agent's own loader.
            let known = self.delivered.files.get(&*source.file);
            let is_outdated = known.is_some_and(|known| !known.has_text_of(source));
            self.queue(&mut files, source, is_outdated);
        }
        if !files.is_empty() {
            self.send_baseline(FrameKind::Baseline, &mut files);
        }
    }

    fn replace_baseline(&mut self) {
        self.delivered.baseline = Some(state::baseline_id(self.project));
        let mut files = Vec::new();
        for source in self.current.baseline() {
            self.queue(&mut files, source, false);
        }
        // A file that the model has, and that no longer fits, must be among the removals.
        let kind = FrameKind::ReplacingBaseline;
        let fits = self.render(kind, &[], &mut files).fits;
        self.record_over_budget(&files, &fits);
        self.send_baseline(kind, &mut files);
    }

    fn send_baseline(&mut self, kind: FrameKind, files: &mut [PendingFile<'a>]) {
        let mut removals = self.removals();
        removals.retain(|key| self.delivered.files[key].scope.is_on_chain(self.project));
        let fits = self.send(kind, &removals, files);
        self.record_over_budget(files, &fits);
        self.message.baseline = !self.message.text.is_empty();
    }

    /// Finds what a new baseline would leave out, without sending one.
    fn budget_baseline_again(&mut self) {
        let mut files = Vec::new();
        for source in self.current.baseline() {
            // An agent reloads its own files on a resume, and may now take less of one than it did.
            if let Some(known) = self.delivered.files.get(&*source.file)
                && known.native_bytes > self.native.holds(source)
            {
                self.delivered.files.remove(&*source.file);
            }
            self.queue(&mut files, source, false);
        }
        let fits = self.render(FrameKind::Baseline, &[], &mut files).fits;
        let before = std::mem::take(&mut self.delivered.over_budget);
        self.record_over_budget(&files, &fits);
        for key in self.delivered.over_budget.keys() {
            if !before.contains_key(key) {
                let notice = self.project.notice(key.path(), NoticeKind::Omitted);
                self.notices.push(notice);
            }
        }
    }

    fn record_over_budget(&mut self, files: &[PendingFile<'_>], fits: &[Fit]) {
        let over_budget = &mut self.delivered.over_budget;
        over_budget.clear();
        for (PendingFile { source, .. }, fit) in files.iter().zip(fits) {
            if *fit == Fit::Omitted {
                over_budget.insert(PathKey(source.file.clone()), Digest(source.digest));
            }
        }
    }

    /// Sends what was added, changed or removed. Returns whether all of it fitted.
    fn send_update(&mut self) -> bool {
        let removals = self.removals();
        let mut files = Vec::new();
        for source in &self.current.sources {
            if self.is_over_budget(source) || self.duplicates_unreadable_file(source) {
                continue;
            }
            self.delivered.over_budget.remove(&*source.file);
            match self.delivered.files.get_mut(&*source.file) {
                Some(known) if known.has_text_of(source) => {
                    known.role = source.role;
                    known.scope = source.scope.clone();
                }
                Some(_) => self.queue(&mut files, source, true),
                None => self.queue(&mut files, source, false),
            }
        }
        if removals.is_empty() && files.is_empty() {
            return true;
        }
        let fits = self.send(FrameKind::Update, &removals, &mut files);
        !fits.contains(&Fit::Omitted)
    }

    /// Whether the baseline left the file out, and it has not changed since.
    fn is_over_budget(&self, source: &InstructionFile) -> bool {
        self.delivered.over_budget.get(&*source.file) == Some(&Digest(source.digest))
    }

    /// Whether the file seems new only because the copy that the model has could not be read.
    fn duplicates_unreadable_file(&self, source: &InstructionFile) -> bool {
        self.current
            .failed
            .paths()
            .filter_map(|file| self.delivered.files.get(file))
            .any(|known| known.scope == source.scope && known.has_text_of(source))
    }

    /// The files that the model has and should not.
    fn removals(&self) -> Vec<PathKey> {
        let mut wanted = HashSet::default();
        for source in &self.current.sources {
            if !self.is_over_budget(source) {
                wanted.insert(source.file.as_os_str());
            }
        }
        let mut removals = Vec::new();
        for (key, known) in &self.delivered.files {
            if !wanted.contains(key.0.as_os_str())
                && !self.may_be_hidden_by_error(key.path(), known)
            {
                removals.push(key.clone());
            }
        }
        removals
    }

    /// A read error is no removal, neither of that file nor of one that is found only by way of it.
    fn may_be_hidden_by_error(&self, file: &Path, known: &DeliveredFile) -> bool {
        let depends_on_others = known.role.is_supplement() || known.scope == FileScope::Global;
        self.current.failed.covers(file)
            || (depends_on_others && self.current.incomplete_scopes.contains(&known.scope))
    }

    /// Adds what must be sent of a file to `files`. One that the agent loaded whole is only recorded.
    fn queue(
        &mut self,
        files: &mut Vec<PendingFile<'a>>,
        source: &'a InstructionFile,
        replaces: bool,
    ) {
        let recorded = match self.delivered.files.get(&*source.file) {
            Some(known) if known.has_text_of(source) => known.native_bytes,
            _ => None,
        };
        let native_bytes = self.native.holds(source).or(recorded);
        if native_bytes.is_some_and(|bytes| bytes >= source.text.len()) {
            self.record_file(source, native_bytes, Extent::Whole, &[]);
            return;
        }
        let known = self.delivered.files.get(&*source.file);
        let was_mentioned = known.is_some_and(|known| known.extent != Extent::Unmentioned);
        files.push(PendingFile {
            source,
            replaces: replaces && was_mentioned,
            was_mentioned,
            repeat: None,
            skip: continuation_offset(&source.text, native_bytes.unwrap_or(0)),
        });
    }

    fn record_file(
        &mut self,
        source: &InstructionFile,
        native_bytes: Option<usize>,
        extent: Extent,
        left_out: &[Range<usize>],
    ) {
        let file = DeliveredFile {
            path: self.project.name_of(&source.file),
            digest: Digest(source.digest),
            role: source.role,
            scope: source.scope.clone(),
            native_bytes,
            extent,
            left_out: left_out.to_vec(),
        };
        let key = PathKey(source.file.clone());
        self.delivered.files.insert(key, file);
    }

    /// Adds one framed text to the message, and records what it delivers.
    fn send(
        &mut self,
        kind: FrameKind,
        removals: &[PathKey],
        files: &mut [PendingFile<'a>],
    ) -> Vec<Fit> {
        let mut changes = Vec::new();
        for key in removals {
            if let Some(known) = self.delivered.files.remove(key)
                && known.extent != Extent::Unmentioned
            {
                changes.push(Change {
                    action: Action::Remove,
                    path: known.path,
                    file: key.0.clone(),
                    bytes: 0,
                });
            }
        }
        let removed_names: Vec<_> = changes.iter().map(|change| change.path.as_str()).collect();
        let rendered = self.render(kind, &removed_names, files);
        for (pending, &fit) in files.iter().zip(&rendered.fits) {
            changes.extend(self.record_sent_file(pending, fit));
        }

        let is_all_repeated = !files.is_empty() && files.iter().all(PendingFile::is_unmentioned);
        if !changes.is_empty() || kind != FrameKind::Update && !is_all_repeated {
            self.append_text(&rendered.text);
        }
        self.message.changes.append(&mut changes);
        rendered.fits
    }

    /// Records what became of a file. Returns the change, if the message has any of it.
    fn record_sent_file(&mut self, pending: &PendingFile<'_>, fit: Fit) -> Option<Change> {
        let file = &pending.source.file;
        let (extent, bytes) = match fit {
            Fit::Whole { .. } if pending.is_unmentioned() => (Extent::Unmentioned, 0),
            Fit::Whole { bytes } => (Extent::Whole, bytes),
            Fit::Cut { bytes, line } => {
                self.report(file, NoticeKind::Cut { line });
                (Extent::Cut, bytes)
            }
            Fit::Omitted => {
                self.report(file, NoticeKind::Omitted);
                return None;
            }
        };
        let native_bytes = (pending.skip > 0).then_some(pending.skip);
        self.record_file(pending.source, native_bytes, extent, pending.left_out());
        self.repeats.extend(pending.repeat.clone());
        if extent == Extent::Unmentioned {
            return None;
        }
        Some(Change {
            action: if pending.replaces {
                Action::Replace
            } else {
                Action::Set
            },
            path: self.project.name_of(file),
            file: file.clone(),
            bytes,
        })
    }

    /// Notes where later steps must look, besides the chain.
    fn record_folders_and_rules(&mut self) {
        let delivered = &mut self.delivered;
        let mut known: HashSet<_> = self.project.chain().into_iter().collect();
        known.extend(delivered.folders.iter().map(PathKey::path));

        let sources = self.current.sources.iter();
        let delivered_scopes = sources
            .filter(|source| delivered.files.contains_key(&*source.file))
            .map(|source| &source.scope);
        let mut new_folders = Vec::new();
        let scopes = delivered_scopes.chain(&self.current.incomplete_scopes);
        let watched = self.current.watched_folders.iter().map(PathBuf::as_path);
        for folder in scopes.filter_map(FileScope::folder).chain(watched) {
            if known.insert(folder) {
                new_folders.push(PathKey(folder.to_owned()));
            }
        }
        delivered.folders.extend(new_folders);
        let rules = &self.current.matched_rules;
        delivered.rules = rules.iter().cloned().map(PathKey).collect();
    }

    fn report(&mut self, file: &Path, problem: NoticeKind) {
        self.notices.push(self.project.notice(file, problem));
    }

    fn append_text(&mut self, text: &str) {
        if !self.message.text.is_empty() && !text.is_empty() {
            self.message.text.push_str("\n\n");
        }
        self.message.text.push_str(text);
    }
}

/// Where to go on in a text of which the model has the first `native_bytes`.
fn continuation_offset(content: &str, native_bytes: usize) -> usize {
    let known = text::prefix(content, native_bytes);
    let line_start = known.rfind('\n').map_or(0, |at| at + 1);
    if known.len() - line_start <= MAX_OVERLAP {
        line_start
    } else {
        known.len()
    }
}
