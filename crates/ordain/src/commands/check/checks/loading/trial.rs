//! Putting one agent to work in one folder, and noting what it goes without.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use ordain_agents::loading::{FileKind, MissReason, PredictedFile, Prediction, Touch, Visibility};
use ordain_system::fs::FileSystem;
use ordain_system::tree::{
    TreeEntry, {self},
};

use crate::commands::check::audience::Reader;
use crate::commands::check::inventory::{Item, Purpose};
use crate::commands::check::repo::Repo;

/// A folder where what agents load changes.
pub struct Place<'a> {
    pub folder: &'a Path,
    /// Its instruction files.
    pub files: Vec<&'a Item>,
    /// The size of its largest instruction file, and of each such file above it.
    pub chain_bytes: u64,
}

impl<'a> Place<'a> {
    /// The root, and then each folder with instruction or rule files, after those above it.
    pub fn all(repo: &'a Repo) -> Vec<Self> {
        let mut places = vec![Self {
            folder: repo.root(),
            files: Vec::new(),
            chain_bytes: 0,
        }];
        let items = repo.all_items().iter();
        for item in
            items.filter(|item| matches!(item.purpose, Purpose::Instructions | Purpose::PathRules))
        {
            if places.last().is_none_or(|last| last.folder != item.folder) {
                places.push(Self {
                    folder: &item.folder,
                    files: Vec::new(),
                    chain_bytes: 0,
                });
            }
            if let Some(place) = places
                .last_mut()
                .filter(|_| item.purpose == Purpose::Instructions)
            {
                place.files.push(item);
            }
        }
        let mut totals = HashMap::new();
        for place in &mut places {
            let own = place
                .files
                .iter()
                .filter_map(|item| Some(repo.files.stat(&item.path).ok()?.len))
                .max();
            let above = place
                .folder
                .ancestors()
                .find_map(|folder| totals.get(folder.as_os_str()).copied());
            place.chain_bytes = own.unwrap_or(0) + above.unwrap_or(0);
            totals.insert(place.folder.as_os_str(), place.chain_bytes);
        }
        places
    }
}

/// A file that an agent came across and did not load whole.
pub struct Loss<'a> {
    pub reader: Reader,
    /// Where the agent was started.
    pub start: &'a Path,
    pub seen: PredictedFile,
    pub cause: MissReason,
    /// What else had a claim on the same budget, if that is the cause.
    pub chain: Option<Chain>,
}

/// The files that shared a budget.
#[derive(Clone)]
pub struct Chain {
    /// The file to shorten.
    pub culprit: PathBuf,
    pub bytes: usize,
    pub lost: usize,
}

/// The outcome of every way in which an agent can come to work in a folder.
#[derive(Default)]
pub struct Visit<'a> {
    pub losses: Vec<Loss<'a>>,
    /// Whether the agent looks at any of the folder's files.
    pub is_served: bool,
    /// The files that it loads under names of its settings' choosing.
    pub also_loaded: Vec<PathBuf>,
}

impl<'a> Visit<'a> {
    pub fn new(repo: &'a Repo, reader: Reader, place: &'a Place<'a>) -> Self {
        let mut visit = Self::default();
        let mut attempt = |start: &'a Path, touches: &[Touch]| {
            let prediction = repo
                .situation(start, touches)
                .predict_instructions(reader.agent);
            visit.is_served |= serves(repo, &prediction, place);
            let is_news = |seen: &&PredictedFile| {
                seen.status.arrived()
                    && seen.kind == FileKind::Instructions
                    && (place.folder == repo.root() || seen.file.parent() == Some(place.folder))
                    && place.files.iter().all(|item| item.path != seen.file)
            };
            visit.also_loaded.extend(
                prediction
                    .files
                    .iter()
                    .filter(is_news)
                    .map(|seen| seen.real.clone()),
            );
            visit
                .losses
                .extend(losses(repo, reader, start, &prediction));
            prediction
        };
        let at_home = attempt(place.folder, &[]);
        if reader.agent.habits().nests && place.folder != repo.root() {
            attempt(
                repo.root(),
                &[Touch::read(place.folder.join(crate::commands::ANY_FILE))],
            );
        }
        if let Some(below) = beside_imports(repo, place.folder, &at_home) {
            let prediction = repo
                .situation(&below, &[])
                .predict_instructions(reader.agent);
            let losses = losses(repo, reader, place.folder, &prediction).into_iter();
            visit
                .losses
                .extend(losses.filter(|loss| loss.cause == MissReason::ImportOutsideStart));
        }
        visit
    }
}

/// What the agent goes without when it starts in this folder.
pub fn start_in<'a>(repo: &Repo, reader: Reader, start: &'a Path) -> Vec<Loss<'a>> {
    losses(
        repo,
        reader,
        start,
        &repo
            .situation(start, &[])
            .predict_instructions(reader.agent),
    )
}

fn serves(repo: &Repo, prediction: &Prediction, place: &Place<'_>) -> bool {
    let is_there = |seen: &PredictedFile| {
        seen.kind != FileKind::Import && seen.file.parent() == Some(place.folder)
    };
    let is_met = |item: &&Item| {
        prediction.of(&repo.real(&item.path)).is_some() || prediction.barring(&item.path).is_some()
    };
    prediction.files.iter().rev().any(is_there) || place.files.iter().any(is_met)
}

/// A folder of the project's own, directly below this one, that lacks something which was imported here.
fn beside_imports(repo: &Repo, folder: &Path, prediction: &Prediction) -> Option<PathBuf> {
    let imported = prediction
        .files
        .iter()
        .find(|seen| seen.importer.is_some() && seen.status.arrived())?;
    let is_own = |entry: &&TreeEntry| {
        entry.folder().is_some()
            && !entry.name.as_encoded_bytes().starts_with(b".")
            && !tree::is_foreign(&entry.name)
    };
    let mut below = repo
        .tree()
        .folder(folder)?
        .entries
        .iter()
        .filter(is_own)
        .map(|entry| folder.join(&*entry.name));
    below.find(|below| !imported.real.starts_with(below))
}

fn losses<'a>(
    repo: &Repo,
    reader: Reader,
    start: &'a Path,
    prediction: &Prediction,
) -> Vec<Loss<'a>> {
    let missed = prediction
        .files
        .iter()
        .filter(|seen| matches!(seen.status, Visibility::Cut | Visibility::Hidden));
    if missed.clone().next().is_none() {
        return Vec::new();
    }
    let reals = |keep: fn(&PredictedFile) -> bool| -> HashSet<_> {
        prediction
            .files
            .iter()
            .filter(|seen| keep(seen))
            .map(|seen| seen.real.as_os_str())
            .collect()
    };
    let (whole, imported) = (
        reals(|seen| seen.status == Visibility::Visible),
        reals(|seen| seen.importer.is_some()),
    );
    let mut chain = None;
    let loss = |seen: &PredictedFile| {
        let cause = seen
            .cause
            .clone()
            .filter(|_| !whole.contains(seen.real.as_os_str()))?;
        let chain = match cause {
            // It was meant to arrive by the import, so that is what failed.
            MissReason::HiddenBy(_) if imported.contains(seen.real.as_os_str()) => return None,
            MissReason::Budget(limit, _) | MissReason::TooLarge(limit) => chain
                .get_or_insert_with(|| Chain::of(repo, prediction, limit))
                .clone(),
            _ => None,
        };
        Some(Loss {
            reader,
            start,
            seen: seen.clone(),
            cause,
            chain,
        })
    };
    missed.filter_map(loss).collect()
}

impl Chain {
    fn of(repo: &Repo, prediction: &Prediction, limit: usize) -> Option<Self> {
        let is_short = |seen: &PredictedFile| {
            matches!(
                seen.cause,
                Some(MissReason::Budget(..) | MissReason::TooLarge(_))
            )
        };
        let len = |seen: &PredictedFile| repo.files.bytes(&seen.real).map_or(0, <[u8]>::len);
        let members = prediction
            .files
            .iter()
            .filter(|seen| seen.status.arrived() || is_short(seen));
        // A file that leaves the others next to nothing is the cause, whichever of them is cut.
        let hog = members.clone().find(|seen| len(seen) > limit / 4 * 3);
        let cut = || members.clone().find(|seen| seen.status == Visibility::Cut);
        let culprit = hog
            .or_else(cut)
            .or_else(|| members.clone().max_by_key(|seen| len(seen)))?;
        Some(Self {
            culprit: culprit.real.clone(),
            bytes: members.clone().map(len).sum(),
            lost: members
                .filter(|seen| is_short(seen))
                .map(|seen| len(seen).saturating_sub(seen.bytes))
                .sum(),
        })
    }
}
