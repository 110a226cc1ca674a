//! The steps that every agent's loader is made of.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use ordain_system::fs::{
    FileSystem, {self},
};
use ordain_system::{Env, git, paths, text};
use serde_json::Value;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::prediction::essence;
use super::{
    Access, Arrival, Exclusion, FileKind, LoadContext, MissReason, PredictedFile, Prediction,
    Touch, Visibility,
};
use crate::settings::{
    Syntax, {self},
};

/// The most that is read of a file. Its true size still counts.
const MAX_READ: usize = 8 << 20;
/// The most times that one import is looked at. Only the count of bytes could change after that.
const MAX_REPEATS: usize = 16;

/// One run through the files, which an agent's [`Loading`](super::Loading) drives.
pub struct Loader<'a> {
    pub(crate) fs: &'a dyn FileSystem,
    pub(crate) env: &'a Env,
    pub(crate) start: &'a Path,
    /// `None` stands for the newest tested release.
    pub(crate) version: Option<crate::Version>,
    pub(crate) prediction: Prediction,
    /// What holds for the files that are recorded from here on.
    pub(crate) arrival: Arrival,
    pub(crate) follows_edits: bool,
    touches: &'a [Touch],
    /// The resolved paths of the files loaded so far.
    loaded: HashSet<PathBuf>,
    /// How often each path has been imported.
    imports: HashMap<PathBuf, usize>,
}

/// A file that the agent has opened.
pub(crate) struct OpenedFile {
    pub path: PathBuf,
    pub real: PathBuf,
    pub kind: FileKind,
    /// Its size on the disk.
    pub len: usize,
    pub text: String,
    /// Whether it is UTF-8 throughout.
    pub is_clean: bool,
    pub importer: Option<(PathBuf, usize)>,
    pub raw: Vec<u8>,
    pub is_utf16: bool,
}

impl OpenedFile {
    /// Where an import written in this file as `path` leads.
    pub fn beside(&self, path: impl AsRef<Path>) -> PathBuf {
        paths::absolute(&self.real.with_file_name(""), path)
    }
}

impl<'a> Loader<'a> {
    pub(super) fn new(
        LoadContext {
            fs,
            env,
            start,
            version,
            touches,
        }: LoadContext<'a>,
    ) -> Self {
        Self {
            fs,
            version,
            env,
            start,
            touches,
            prediction: Prediction::default(),
            arrival: Arrival::Start,
            follows_edits: false,
            loaded: HashSet::new(),
            imports: HashMap::new(),
        }
    }

    pub(super) fn finish(self) -> Prediction {
        self.prediction
    }

    /// A settings file of the agent. One that cannot be read is noted, and sets nothing.
    pub(crate) fn settings(&mut self, path: &Path, syntax: Syntax) -> Value {
        settings::read(self.fs, path, syntax).unwrap_or_else(|fault| {
            let faults = &mut self.prediction.faults;
            faults.extend((!faults.contains(&fault)).then_some(fault));
            Value::Null
        })
    }

    pub(crate) fn git_root(&self) -> Option<&'a Path> {
        git::root(self.fs, self.start)
    }

    /// The folders from the nearest that holds a marker down to the start; with none, only the start.
    pub(crate) fn chain(&self, markers: &[impl AsRef<Path>]) -> Vec<&'a Path> {
        paths::descent(
            git::find_root(self.fs, self.start, markers).unwrap_or(self.start),
            self.start,
        )
    }

    /// The touches made by one of these means.
    pub(crate) fn touches(
        &self,
        noticed: &'a [Access],
    ) -> impl Iterator<Item = &'a Touch> + use<'a> {
        self.touches
            .iter()
            .filter(|touch| noticed.contains(&touch.access))
    }

    /// The folders below the start that lead to a file, broadest first.
    pub(crate) fn below_start<'f>(&self, file: &'f Path) -> Vec<&'f Path> {
        paths::descent(self.start, file.parent().unwrap_or(file))
            .into_iter()
            .skip(1)
            .collect()
    }

    pub(crate) fn bar(&mut self, bar: Exclusion, cause: MissReason) {
        self.prediction.bars.push((bar, cause));
    }

    /// Whether the file at this resolved path has been loaded.
    pub(crate) fn has(&self, real: &Path) -> bool {
        self.loaded.contains(real)
    }

    /// Reads a file. One that is there but is barred or cannot be read is recorded as a miss.
    pub(crate) fn open(&mut self, path: &Path, kind: FileKind) -> Option<OpenedFile> {
        let attempt = self.fs.stat(path).and_then(|entry| {
            if entry.kind == fs::Kind::Folder {
                return Err(std::io::ErrorKind::NotFound.into());
            }
            Ok((
                usize::try_from(entry.len).unwrap_or(usize::MAX),
                self.fs.read(path, MAX_READ)?,
            ))
        });
        let (len, raw, error) = match attempt {
            Ok((len, raw)) => (len, raw, None),
            Err(error) if fs::is_absent(&error) => return None,
            Err(error) => (
                0,
                Vec::new(),
                Some(MissReason::Unreadable(error.to_string())),
            ),
        };
        let text::DecodedText {
            text,
            encoding,
            replaced,
        } = text::decode(&raw);
        let is_utf16 = encoding.name() != "UTF-8";
        let real = self.fs.resolve(path).unwrap_or_else(|_| path.to_owned());
        let is_clean = !replaced && !is_utf16;
        let file = OpenedFile {
            path: path.to_owned(),
            real,
            kind,
            len,
            text,
            is_clean,
            importer: None,
            raw,
            is_utf16,
        };
        let barred = || {
            self.prediction
                .barring_as(path, kind)
                .filter(|_| kind != FileKind::Skill)
                .cloned()
        };
        match error.or_else(barred) {
            Some(cause) => self.miss(&file, cause),
            None => return Some(file),
        }
        None
    }

    /// Reads the file that `importer` mentions at `offset`, unless it has been mentioned often enough.
    pub(crate) fn open_import(
        &mut self,
        path: &Path,
        importer: &OpenedFile,
        offset: usize,
    ) -> Option<OpenedFile> {
        let visits = self.imports.entry(path.to_owned()).or_default();
        *visits += 1;
        let file = (*visits <= MAX_REPEATS).then(|| self.open(path, FileKind::Import))??;
        Some(OpenedFile {
            importer: Some((importer.path.clone(), text::line_at(&importer.text, offset))),
            ..file
        })
    }

    /// Opens each of `names` in a folder, in order.
    pub(crate) fn open_all(
        &mut self,
        folder: &Path,
        names: &[impl AsRef<Path>],
        kind: FileKind,
    ) -> Vec<OpenedFile> {
        names
            .iter()
            .filter_map(|name| self.open(&folder.join(name), kind))
            .collect()
    }

    /// Records that the model gets the whole file, as far as an agent that knows only UTF-8 can give it.
    pub(crate) fn give(&mut self, file: &OpenedFile) -> &mut PredictedFile {
        let seen = if file.is_utf16 {
            self.record(file, Visibility::Hidden, Some(MissReason::Encoding))
        } else {
            self.record(file, Visibility::Visible, None)
        };
        (seen.bytes, seen.reach) = (file.len, file.text.len());
        seen
    }

    /// Records that the model gets as much of the file as fits in `room` bytes.
    pub(crate) fn give_within(&mut self, file: &OpenedFile, room: usize, limit: MissReason) {
        if file.len <= room || file.is_utf16 {
            self.give(file);
        } else if room == 0 {
            self.miss(file, limit);
        } else {
            let kept = text::decode(&file.raw[..room.min(file.raw.len())]).text;
            let seen = self.record(file, Visibility::Cut, Some(limit));
            (seen.bytes, seen.reach) = (
                room,
                kept.trim_end_matches(['\r', char::REPLACEMENT_CHARACTER])
                    .len(),
            );
        }
    }

    pub(crate) fn miss(&mut self, file: &OpenedFile, cause: MissReason) {
        let status = if matches!(cause, MissReason::NeedsMatch(_)) {
            Visibility::Later
        } else {
            Visibility::Hidden
        };
        self.record(file, status, Some(cause));
    }

    pub(super) fn record(
        &mut self,
        file: &OpenedFile,
        status: Visibility,
        cause: Option<MissReason>,
    ) -> &mut PredictedFile {
        self.loaded
            .extend(status.arrived().then(|| file.real.clone()));
        self.prediction.files.push_mut(PredictedFile {
            file: file.path.clone(),
            real: file.real.clone(),
            kind: file.kind,
            status,
            cause,
            arrival: self.arrival,
            follows_edits: self.follows_edits,
            bytes: 0,
            reach: 0,
            stripped: Vec::new(),
            digest: xxh3_64_with_seed(&file.raw, xxh3_64(file.real.as_os_str().as_encoded_bytes())),
            essence: essence(
                file.path.parent().filter(|_| file.kind != FileKind::Global),
                &file.text,
            ),
            importer: file.importer.clone(),
        })
    }
}

/// A setting that holds one string or a list of them; `None` if it is not set.
pub(crate) fn strings(setting: &Value) -> Option<Vec<String>> {
    match setting {
        Value::String(one) => Some(vec![one.clone()]),
        Value::Array(many) => Some(
            many.iter()
                .filter_map(Value::as_str)
                .map(String::from)
                .collect(),
        ),
        _ => None,
    }
}
