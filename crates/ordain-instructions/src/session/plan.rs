//! The difference between what the model has and what the files hold, as one message.

use std::collections::BTreeSet;

use foldhash::HashSet;
use ordain_system::text;

use super::state::{
    Catalog, DeliveredState, Digest, Key, Record, {self},
};
use super::{Action, Change, Message, NativeLoader, Step};
use crate::budget::{
    Fit, Offer, {self},
};
use crate::frame::{
    Occasion, {self},
};
use crate::{FileScope, InstructionFile, InstructionSet, Notice, NoticeKind, Project};

/// When an agent cut a file within this many bytes of a line's start, the whole line is sent again.
const MAX_OVERLAP: usize = 400;

pub(super) struct Plan {
    pub step: Step,
    /// What the model has once the message is delivered.
    pub ledger: DeliveredState,
    /// False if some file is left for the next step.
    pub is_complete: bool,
}

pub(super) fn make(
    project: &Project,
    host: &dyn NativeLoader,
    had: &DeliveredState,
    survey: &InstructionSet,
) -> Plan {
    let ledger = DeliveredState {
        resumed: false,
        ..had.clone()
    };
    let mut planner = Planner {
        project,
        host,
        survey,
        ledger,
        message: Message::default(),
        notices: vec![],
    };

    planner.report_problems();
    let chain = survey.sources.iter().filter(|source| source.in_baseline);
    match had.baseline {
        None => planner.baseline(Occasion::Baseline, chain),
        Some(old) if old != state::identity(project) => {
            planner.baseline(Occasion::ReplacingBaseline, chain)
        }
        Some(_) if had.resumed => planner.budget_afresh(chain),
        Some(_) => {}
    }
    let is_complete = planner.update();
    planner.catalog();

    let Planner {
        mut ledger,
        message,
        notices,
        ..
    } = planner;
    let mut known: HashSet<_> = had
        .folders
        .iter()
        .map(Key::path)
        .chain(project.chain())
        .collect();
    let delivered = survey
        .sources
        .iter()
        .filter(|source| ledger.files.contains_key(&*source.file));
    let reached = delivered
        .map(|source| &source.scope)
        .chain(&survey.incomplete)
        .filter_map(FileScope::folder);
    let new_folders: Vec<_> = reached
        .filter(|folder| known.insert(folder))
        .map(|folder| Key(folder.into()))
        .collect();
    ledger.folders.extend(new_folders);
    ledger.rules = survey.woken_rules.iter().cloned().map(Key).collect();
    Plan {
        step: Step {
            message: (!message.text.is_empty()).then_some(message),
            notices,
        },
        ledger,
        is_complete,
    }
}

struct Planner<'a> {
    project: &'a Project,
    host: &'a dyn NativeLoader,
    survey: &'a InstructionSet,
    ledger: DeliveredState,
    message: Message,
    notices: Vec<Notice>,
}

impl<'a> Planner<'a> {
    fn report_problems(&mut self) {
        let mut told = BTreeSet::new();
        for notice in &self.survey.notices {
            let digest = Digest::of(notice);
            told.insert(digest);
            self.notices
                .extend((!self.ledger.told.contains(&digest)).then(|| notice.clone()));
        }
        self.ledger.told = told;
    }

    fn baseline(&mut self, occasion: Occasion, chain: impl Iterator<Item = &'a InstructionFile>) {
        let mut chain = chain.peekable();
        if chain.peek().is_none() && occasion == Occasion::Baseline {
            return;
        }
        self.ledger.baseline = Some(state::identity(self.project));
        // Before any baseline, the model can have a file only from its host.
        let is_outdated = |ledger: &DeliveredState, source: &InstructionFile| {
            occasion == Occasion::Baseline
                && ledger
                    .files
                    .get(&*source.file)
                    .is_some_and(|had| had.digest.0 != source.digest)
        };
        let offers: Vec<_> = chain
            .filter_map(|source| self.offer(source, is_outdated(&self.ledger, source)))
            .collect();
        self.ledger.crowded_out.clear();
        if occasion == Occasion::ReplacingBaseline {
            self.crowd_out(
                &offers,
                &budget::render(self.project, occasion, &[], &offers).fits,
            );
        }
        let gone: Vec<_> = self
            .gone()
            .into_iter()
            .filter(|key| self.ledger.files[key].scope.is_on_chain(self.project))
            .collect();
        if offers.is_empty() && occasion == Occasion::Baseline {
            return;
        }
        let fits = self.send(occasion, &gone, &offers);
        self.crowd_out(&offers, &fits);
        self.message.baseline = true;
    }

    /// Finds what a new baseline would leave out, without sending one.
    fn budget_afresh(&mut self, chain: impl Iterator<Item = &'a InstructionFile>) {
        let mut offers = Vec::new();
        for source in chain {
            // An agent reloads its own files on a resume, and may now take less of one than it did.
            let has_less = |record: &Record| record.from_host > self.host.holds(source);
            if self.ledger.files.get(&*source.file).is_some_and(has_less) {
                self.ledger.files.remove(&*source.file);
            }
            offers.extend(self.offer(source, false));
        }
        let fits = budget::render(self.project, Occasion::Baseline, &[], &offers).fits;
        let before = std::mem::take(&mut self.ledger.crowded_out);
        self.crowd_out(&offers, &fits);
        let newly = self
            .ledger
            .crowded_out
            .keys()
            .filter(|&key| !before.contains_key(key));
        self.notices
            .extend(newly.map(|key| self.project.notice(&key.0, NoticeKind::Omitted)));
    }

    fn crowd_out(&mut self, offers: &[Offer<'_>], fits: &[(Fit, usize)]) {
        let omitted = offers
            .iter()
            .zip(fits)
            .filter(|(_, (fit, _))| *fit == Fit::Omitted);
        self.ledger.crowded_out = omitted
            .map(|(o, _)| (Key(o.source.file.clone()), Digest(o.source.digest)))
            .collect();
    }

    /// Sends what was added, changed or removed. Returns whether all of it fitted.
    fn update(&mut self) -> bool {
        let gone = self.gone();
        let mut offers = Vec::new();
        for source in &self.survey.sources {
            if self.is_crowded_out(source) || self.stands_in_for_unreadable(source) {
                continue;
            }
            self.ledger.crowded_out.remove(&*source.file);
            match self.ledger.files.get_mut(&*source.file) {
                Some(record) if record.digest.0 == source.digest => {
                    (record.role, record.scope) = (source.role, source.scope.clone());
                }
                record => {
                    let replaces = record.is_some();
                    offers.extend(self.offer(source, replaces));
                }
            }
        }
        if gone.is_empty() && offers.is_empty() {
            return true;
        }
        self.send(Occasion::Update, &gone, &offers)
            .iter()
            .all(|(fit, _)| *fit != Fit::Omitted)
    }

    fn is_crowded_out(&self, source: &InstructionFile) -> bool {
        self.ledger.crowded_out.get(&*source.file) == Some(&Digest(source.digest))
    }

    /// Whether the source only seems new because the twin that the model has could not be read.
    fn stands_in_for_unreadable(&self, source: &InstructionFile) -> bool {
        let mut unreadable = self
            .survey
            .failed
            .paths()
            .filter_map(|file| self.ledger.files.get(file));
        unreadable.any(|record| record.scope == source.scope && record.digest.0 == source.digest)
    }

    /// The files that the model has and should not. A read error is no removal.
    fn gone(&self) -> Vec<Key> {
        let current = self
            .survey
            .sources
            .iter()
            .filter(|source| !self.is_crowded_out(source));
        let current: HashSet<_> = current.map(|source| source.file.as_os_str()).collect();
        let is_in_doubt = |key: &Key, record: &Record| {
            let may_be_unreached = record.role.is_supplement() || record.scope == FileScope::Global;
            self.survey.failed.hide(&key.0)
                || may_be_unreached && self.survey.incomplete.contains(&record.scope)
        };
        let files = self.ledger.files.iter();
        let gone = files.filter(|(key, record)| {
            !current.contains(key.0.as_os_str()) && !is_in_doubt(key, record)
        });
        gone.map(|(key, _)| key.clone()).collect()
    }

    /// What must be sent of a source. One that the agent loaded whole is only recorded.
    fn offer(&mut self, source: &'a InstructionFile, replaces: bool) -> Option<Offer<'a>> {
        let recorded = self
            .ledger
            .files
            .get(&*source.file)
            .filter(|record| record.digest.0 == source.digest);
        let held = self.host.holds(source).or_else(|| recorded?.from_host);
        if held.is_some_and(|bytes| bytes >= source.text.len()) {
            self.record(source, held);
            return None;
        }
        let start = text::prefix(&source.text, held.unwrap_or(0));
        let line_start = start.rfind('\n').map_or(0, |at| at + 1);
        let skip = if start.len() - line_start <= MAX_OVERLAP {
            line_start
        } else {
            start.len()
        };
        Some(Offer {
            source,
            replaces,
            skip,
        })
    }

    fn record(&mut self, source: &InstructionFile, from_host: Option<usize>) -> String {
        let (path, digest) = (self.project.name_of(&source.file), Digest(source.digest));
        let record = Record {
            path: path.clone(),
            digest,
            role: source.role,
            scope: source.scope.clone(),
            from_host,
        };
        self.ledger.files.insert(Key(source.file.clone()), record);
        path
    }

    fn send(
        &mut self,
        occasion: Occasion,
        gone: &[Key],
        offers: &[Offer<'_>],
    ) -> Vec<(Fit, usize)> {
        let removed: Vec<_> = gone
            .iter()
            .filter_map(|key| self.ledger.files.remove_entry(key))
            .collect();
        let names: Vec<_> = removed
            .iter()
            .map(|(_, record)| record.path.as_str())
            .collect();
        let rendered = budget::render(self.project, occasion, &names, offers);

        let changes_before = self.message.changes.len();
        for (Key(file), Record { path, .. }) in removed {
            self.message.changes.push(Change {
                action: Action::Remove,
                path,
                file,
                bytes: 0,
            });
        }
        for (offer, &(fit, bytes)) in offers.iter().zip(&rendered.fits) {
            let file = &offer.source.file;
            match fit {
                Fit::Whole => {}
                Fit::Cut { line } => self
                    .notices
                    .push(self.project.notice(file, NoticeKind::Cut { line })),
                Fit::Omitted => {
                    self.notices
                        .push(self.project.notice(file, NoticeKind::Omitted));
                    continue;
                }
            }
            let path = self.record(offer.source, (offer.skip > 0).then_some(offer.skip));
            let action = if offer.replaces {
                Action::Replace
            } else {
                Action::Set
            };
            self.message.changes.push(Change {
                action,
                path,
                file: file.clone(),
                bytes,
            });
        }
        if occasion != Occasion::Update || self.message.changes.len() > changes_before {
            self.append(rendered.text);
        }
        rendered.fits
    }

    fn catalog(&mut self) {
        let all: Vec<_> = self
            .survey
            .skills
            .iter()
            .filter(|skill| skill.for_model)
            .collect();
        let skills: Vec<_> = all
            .iter()
            .map(|skill| (Key(skill.file.clone()), Digest::of(skill)))
            .collect();
        let old = &self.ledger.catalog;
        if old
            .skills
            .iter()
            .filter(|(file, _)| !self.survey.failed.hide(&file.0))
            .eq(&skills)
        {
            return;
        }
        let unlisted: Vec<_> = all
            .into_iter()
            .filter(|skill| !self.host.lists(skill))
            .collect();
        let sent = (!unlisted.is_empty()).then(|| Digest::of(&unlisted));
        if sent == std::mem::replace(&mut self.ledger.catalog, Catalog { skills, sent }).sent {
            return;
        }
        let root = self.project.root().to_string_lossy();
        let (text, listed) = frame::catalog(&unlisted, &root, self.project.settings().max_bytes);
        self.notices.extend(
            unlisted[listed..]
                .iter()
                .map(|skill| self.project.notice(&skill.file, NoticeKind::Omitted)),
        );
        self.message.skills = Some(
            unlisted[..listed]
                .iter()
                .map(|&skill| skill.clone())
                .collect(),
        );
        self.append(text);
    }

    fn append(&mut self, text: String) {
        if self.message.text.is_empty() {
            self.message.text = text;
        } else if !text.is_empty() {
            self.message.text.extend(["\n\n", &text]);
        }
    }
}
