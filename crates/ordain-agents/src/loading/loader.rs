//! The steps that every agent's loader is made of.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use ordain_system::fs::{self, FileSystem};
use ordain_system::{Env, git, paths, text};
use serde_json::Value;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::prediction::content_key;
use super::{
    Access, Exclusion, FileKind, LoadContext, LoadTime, MissReason, PredictedFile, Prediction,
    SkillSwitch, Touch, Visibility,
};
use crate::Version;
use crate::settings::{self, Syntax};

/// The most that is read of a file. Its true size still counts.
pub(super) const MAX_READ_BYTES: usize = 8 << 20;
/// The most times that one import is looked at. Only the count of bytes could change after that.
const MAX_IMPORT_VISITS: usize = 16;

/// One run through the files, which an agent's [`Loading`](super::Loading) drives.
pub struct Loader<'a> {
    pub(crate) fs: &'a dyn FileSystem,
    pub(crate) env: &'a Env,
    pub(crate) start: &'a Path,
    /// `None` stands for the newest tested release.
    pub(crate) version: Option<Version>,
    /// The session's model, where that is known.
    pub(crate) model: Option<&'a str>,
    pub(crate) prediction: Prediction,
    /// When the files that are recorded next arrive.
    pub(crate) arrival: LoadTime,
    /// Whether the agent passes on edits to the files that are recorded next.
    pub(crate) follows_edits: bool,
    touches: &'a [Touch],
    /// The resolved paths of the files loaded so far.
    loaded: HashSet<PathBuf>,
    /// The same files, by the paths that they were opened under.
    loaded_as: HashSet<PathBuf>,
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
    /// The file that imports it, and the line.
    pub importer: Option<(PathBuf, usize)>,
    /// Its bytes before decoding.
    pub raw: Vec<u8>,
    pub is_utf16: bool,
}

impl OpenedFile {
    fn new(fs: &dyn FileSystem, path: &Path, kind: FileKind, len: usize, raw: Vec<u8>) -> Self {
        let decoded = text::decode(&raw);
        let is_utf16 = decoded.encoding.name() != "UTF-8";
        Self {
            path: path.to_owned(),
            real: fs.resolve(path).unwrap_or_else(|_| path.to_owned()),
            kind,
            len,
            text: decoded.text,
            is_clean: !decoded.replaced && !is_utf16,
            importer: None,
            raw,
            is_utf16,
        }
    }

    fn read(fs: &dyn FileSystem, path: &Path, kind: FileKind) -> io::Result<Self> {
        let entry = fs.stat(path)?;
        if entry.kind == fs::Kind::Folder {
            return Err(io::ErrorKind::NotFound.into());
        }
        let len = usize::try_from(entry.len).unwrap_or(usize::MAX);
        Ok(Self::new(
            fs,
            path,
            kind,
            len,
            fs.read(path, MAX_READ_BYTES)?,
        ))
    }

    /// Where an import written in this file as `path` leads.
    pub fn resolve_import(&self, path: impl AsRef<Path>) -> PathBuf {
        paths::absolute(&self.real.with_file_name(""), path)
    }
}

impl<'a> Loader<'a> {
    pub(super) fn new(context: LoadContext<'a>) -> Self {
        Self {
            fs: context.fs,
            env: context.env,
            start: context.start,
            version: context.version,
            touches: context.touches,
            model: None,
            prediction: Prediction::default(),
            arrival: LoadTime::Start,
            follows_edits: false,
            loaded: HashSet::new(),
            loaded_as: HashSet::new(),
            imports: HashMap::new(),
        }
    }

    pub(super) fn finish(self) -> Prediction {
        self.prediction
    }

    /// A settings file of the agent. One that cannot be read is noted, and sets nothing.
    pub(crate) fn settings(&mut self, path: &Path, syntax: Syntax) -> Value {
        match settings::read(self.fs, path, syntax) {
            Ok(value) => value,
            Err(error) => {
                if !self.prediction.errors.contains(&error) {
                    self.prediction.errors.push(error);
                }
                Value::Null
            }
        }
    }

    pub(crate) fn git_root(&self) -> Option<&'a Path> {
        git::root(self.fs, self.start)
    }

    /// The folders from the nearest that holds a marker down to the start; with none, only the start.
    pub(crate) fn chain(&self, markers: &[impl AsRef<Path>]) -> Vec<&'a Path> {
        let root = git::find_root(self.fs, self.start, markers).unwrap_or(self.start);
        paths::folders_between(root, self.start)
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
        paths::folders_between(self.start, file.parent().unwrap_or(file))
            .into_iter()
            .skip(1)
            .collect()
    }

    /// Records that a setting keeps these files from the agent.
    pub(crate) fn exclude(&mut self, exclusion: Exclusion, cause: MissReason) {
        self.prediction.exclusions.push((exclusion, cause));
    }

    /// Records a setting that switches skills off or on. It outranks those recorded before.
    pub(crate) fn switch_skills(&mut self, switch: SkillSwitch) {
        self.prediction.skill_switches.push(switch);
    }

    /// Whether the file at this resolved path has been loaded.
    pub(crate) fn has(&self, real: &Path) -> bool {
        self.loaded.contains(real)
    }

    /// Whether a file has been loaded under this very path.
    pub(crate) fn has_path(&self, path: &Path) -> bool {
        self.loaded_as.contains(path)
    }

    /// Reads a file. One that is there but is excluded or cannot be read is recorded as a miss.
    pub(crate) fn open(&mut self, path: &Path, kind: FileKind) -> Option<OpenedFile> {
        let file = match OpenedFile::read(self.fs, path, kind) {
            Ok(file) => file,
            Err(error) if fs::is_absent(&error) => return None,
            Err(error) => {
                let empty = OpenedFile::new(self.fs, path, kind, 0, Vec::new());
                self.miss(&empty, MissReason::Unreadable(error.to_string()));
                return None;
            }
        };
        if kind != FileKind::Skill
            && let Some(reason) = self.prediction.exclusion_of_kind(path, kind)
        {
            self.miss(&file, reason.clone());
            return None;
        }
        Some(file)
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
        if *visits > MAX_IMPORT_VISITS {
            return None;
        }
        let mut file = self.open(path, FileKind::Import)?;
        file.importer = Some((importer.path.clone(), text::line_at(&importer.text, offset)));
        Some(file)
    }

    /// Opens each of `names` in a folder, in order.
    pub(crate) fn open_all(
        &mut self,
        folder: &Path,
        names: &[impl AsRef<Path>],
        kind: FileKind,
    ) -> Vec<OpenedFile> {
        let mut files = Vec::new();
        for name in names {
            files.extend(self.open(&folder.join(name), kind));
        }
        files
    }

    /// Records that the model gets the whole file, as far as an agent that knows only UTF-8 can give it.
    pub(crate) fn load(&mut self, file: &OpenedFile) -> &mut PredictedFile {
        let predicted = if file.is_utf16 {
            self.record(file, Visibility::Hidden, Some(MissReason::Encoding))
        } else {
            self.record(file, Visibility::Visible, None)
        };
        predicted.bytes = file.len;
        predicted.visible_len = file.text.len();
        predicted
    }

    /// Records that the model gets as much of the file as fits in `max_bytes`.
    pub(crate) fn load_within(&mut self, file: &OpenedFile, max_bytes: usize, limit: MissReason) {
        if file.len <= max_bytes || file.is_utf16 {
            self.load(file);
        } else if max_bytes == 0 {
            self.miss(file, limit);
        } else {
            let kept = text::decode(&file.raw[..max_bytes.min(file.raw.len())]).text;
            let predicted = self.record(file, Visibility::Cut, Some(limit));
            predicted.bytes = max_bytes;
            // The cut may fall inside a line ending or a character.
            predicted.visible_len = kept
                .trim_end_matches(['\r', char::REPLACEMENT_CHARACTER])
                .len();
        }
    }

    /// Records that the model does not get the file, or not yet.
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
        if status.arrived() {
            self.loaded.insert(file.real.clone());
            self.loaded_as.insert(file.path.clone());
        }
        let folder = match file.kind {
            FileKind::Global => None,
            _ => file.path.parent(),
        };
        self.prediction.files.push_mut(PredictedFile {
            file: file.path.clone(),
            real: file.real.clone(),
            kind: file.kind,
            status,
            cause,
            is_uncertain: false,
            arrival: self.arrival,
            follows_edits: self.follows_edits,
            bytes: 0,
            visible_len: 0,
            stripped: Vec::new(),
            digest: xxh3_64_with_seed(&file.raw, xxh3_64(file.real.as_os_str().as_encoded_bytes())),
            content_key: content_key(folder, &file.text),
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
