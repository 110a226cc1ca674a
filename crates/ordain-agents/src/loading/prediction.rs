//! The outcome of going through the files as one agent would.

use std::cmp::min_by_key;
use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use ordain_instructions::config::ConfigError;
use serde::Serialize;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::MissReason;

/// What one agent is expected to load.
#[derive(Clone, Debug, Default)]
pub struct Prediction {
    /// The files that the agent looked at, loaded or not. One reached twice is here twice.
    pub files: Vec<PredictedFile>,
    /// Its settings files that it cannot read, and so goes without.
    pub faults: Vec<ConfigError>,
    /// What the prediction had to assume.
    pub caveats: Vec<String>,
    /// The names that its settings add to its [habitual](super::LoaderDefaults::names) ones.
    pub extra_names: Vec<String>,
    pub(crate) bars: Vec<(Exclusion, MissReason)>,
}

/// Files that the user has kept from an agent on purpose.
#[derive(Clone, Debug)]
pub(crate) enum Exclusion {
    Below(PathBuf),
    Glob(String),
    /// The files of this name, unless another imports them.
    Unasked(&'static str),
}

/// One file, as an agent met it.
#[derive(Clone, Debug)]
pub struct PredictedFile {
    /// Where it was found.
    pub file: PathBuf,
    /// The same with links resolved.
    pub real: PathBuf,
    /// What it is.
    pub kind: FileKind,
    /// How much of it the model gets.
    pub status: Visibility,
    /// Why not all of it, now.
    pub cause: Option<MissReason>,
    /// When it arrives.
    pub arrival: Arrival,
    /// Whether the agent passes on later edits by itself.
    pub follows_edits: bool,
    /// The bytes of the model's context that it takes.
    pub bytes: usize,
    /// How far into its [decoded](ordain_system::text::decode) text the model's copy reaches.
    pub reach: usize,
    /// The parts of that text that the agent takes out.
    pub stripped: Vec<Range<usize>>,
    /// Changes with its place or its text.
    pub digest: u64,
    /// The same for a copy of it: see [`essence`].
    pub(crate) essence: u64,
    /// The file that imports it, and the line.
    pub importer: Option<(PathBuf, usize)>,
}

/// What a file shares with its copies: its trimmed text and its folder, of which a global file has none.
/// For a skill these are its description and its name.
pub(super) fn essence(place: Option<&Path>, text: &str) -> u64 {
    let place = place.map_or(0, |place| xxh3_64(place.as_os_str().as_encoded_bytes()));
    xxh3_64_with_seed(text.trim().as_bytes(), place)
}

/// What a file is to an agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FileKind {
    /// A file of the user's, for every project.
    Global,
    /// A folder's `AGENTS.md` or the like.
    Instructions,
    /// A file in `.claude/rules`.
    Rule,
    /// A file that another names with `@`.
    Import,
    /// A skill, of which the model gets the name and description.
    Skill,
}

/// How much of a file a model gets, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Visibility {
    /// All of it.
    Visible,
    /// Its start.
    Cut,
    /// Nothing yet; it comes with a touch.
    Later,
    /// Nothing.
    Hidden,
}

impl Visibility {
    /// Whether the model has any of the file now.
    pub fn arrived(self) -> bool {
        self <= Self::Cut
    }
}

/// When an agent loads a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrival {
    /// With the first request.
    Start,
    /// After a touch.
    Touch,
}

impl Prediction {
    /// The best that becomes of the file at this resolved path, by whichever name it was reached.
    pub fn of(&self, real: &Path) -> Option<&PredictedFile> {
        self.files
            .iter()
            .filter(|seen| seen.real == real)
            .min_by_key(|seen| seen.status)
    }

    /// [`of`](Self::of) for every file at once.
    pub(super) fn by_real_path(&self) -> HashMap<&Path, &PredictedFile> {
        let mut best = HashMap::<&Path, &PredictedFile>::new();
        for seen in &self.files {
            best.entry(&seen.real)
                .and_modify(|known| *known = min_by_key(*known, seen, |it| it.status))
                .or_insert(seen);
        }
        best
    }

    /// The bytes of context that it all takes. A file that the agent loads by two names is paid for twice.
    pub fn bytes(&self) -> usize {
        self.files.iter().map(|seen| seen.bytes).sum()
    }

    /// The setting by which the user keeps this file from the agent, if there is one.
    pub fn barring(&self, file: &Path) -> Option<&MissReason> {
        self.barring_as(file, FileKind::Instructions)
    }

    pub(super) fn barring_as(&self, file: &Path, kind: FileKind) -> Option<&MissReason> {
        let is_imported = kind == FileKind::Import;
        let applies = |bar: &Exclusion| match bar {
            Exclusion::Below(folder) => file.starts_with(folder),
            Exclusion::Unasked(name) => !is_imported && file.ends_with(name),
            Exclusion::Glob(glob) => {
                fast_glob::glob_match(glob, file.as_os_str().as_encoded_bytes())
            }
        };
        self.bars
            .iter()
            .find(|(bar, _)| applies(bar))
            .map(|(_, cause)| cause)
    }
}
