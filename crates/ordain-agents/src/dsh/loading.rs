//! The instruction files that dsh's built-in loader loads.
//!
//! The byte counts are those of the texts in `@deepseek-ai/dsh-agent-instructions`, which are the same in 0.1.0-rc.8
//! and 0.2.1rc2. `tests/cases/loading-dsh.json` holds recorded runs.

use std::path::{Path, PathBuf};

use ordain_instructions::Settings;
use ordain_instructions::locations::dsh_home;
use ordain_system::text;

use super::config::{GLOBAL_FILE, LoaderConfig, agents_home};
use super::patch_file::Patches;
use super::versions::is_0_2_or_later;
use super::{Dsh, skills};
use crate::loading::{
    Access, FileKind, LoadTime, Loader, LoaderDefaults, Loading, MissReason, OpenedFile,
};

const DEFAULT_NAMES: &[&str] = &[
    "AGENTS.md",
    "CLAUDE.md",
    "AGENTS.local.md",
    "CLAUDE.local.md",
];

/// A file with a NUL in this many bytes at its start is taken to be binary.
const BINARY_CHECK_BYTES: usize = 8192;

/// The `system-reminder` tags around a message, with their line ends.
const TAGS_BYTES: usize = 37;
/// The blank line between two blocks of a message, and also the `, ` or `; ` between two parts of a notice.
const SEPARATOR_BYTES: usize = 2;
/// The paragraph that opens a baseline.
const BASELINE_INTRO_BYTES: usize = 235;
/// The heading of a file in a baseline, without the path.
const BASELINE_HEADING_BYTES: usize = 21;
/// The heading of a file in an update, without the path and the folder.
const UPDATE_HEADING_BYTES: usize = 225;
/// The start of the notice that the budget was exceeded, without the budget.
const NOTICE_BYTES: usize = 37;
/// The notice's part about omitted files, without their paths.
const OMITTED_PART_BYTES: usize = 8;
/// The notice's part about a cut file, without its path and its two sizes.
const CUT_PART_BYTES: usize = 26;

impl Loading for Dsh {
    fn loader_defaults(&self) -> LoaderDefaults {
        LoaderDefaults {
            names: DEFAULT_NAMES,
            override_name: None,
            skill_folders: &skills::SKILL_FOLDERS,
            nests: true,
            imports: false,
        }
    }

    fn load_instructions(&self, loader: &mut Loader<'_>) {
        let patches = Patches::read(loader.fs, loader.env).unwrap_or_else(|error| {
            loader.prediction.errors.push(error);
            Patches::default()
        });
        let config = patches.built_in_loader();
        let is_enabled = config.is_some();
        let config = config.unwrap_or_default();
        let settings = config.settings();
        let global_folders = global_folders(loader, &config);
        let chain = loader.chain(&settings.root_markers);
        let names = [&settings.candidates[..], &settings.local_candidates[..]].concat();
        loader.follows_edits = true;

        let mut simulation = LoaderSimulation {
            loader,
            settings: &settings,
            names: &names,
            root: chain[0],
            is_on: is_enabled && settings.max_bytes > 0,
        };
        simulation.send_baseline(&global_folders, &chain);
        simulation.send_updates();

        loader.prediction.extra_names = names
            .into_iter()
            .filter(|name| !DEFAULT_NAMES.contains(&name.as_str()))
            .collect();
    }

    fn load_skills(&self, loader: &mut Loader<'_>) {
        skills::load(loader);
    }
}

/// The folders whose `AGENTS.md` applies to every project.
fn global_folders(loader: &Loader<'_>, config: &LoaderConfig) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    if is_0_2_or_later(loader.version) {
        folders.extend(dsh_home(loader.env));
        folders.extend(agents_home(loader.env));
    } else {
        folders.extend(config.home(loader.env));
    }
    folders.dedup();
    folders
}

/// The two kinds of message, each of which gets the whole budget.
#[derive(Clone, Copy)]
enum MessageKind {
    Baseline,
    Update,
}

impl MessageKind {
    /// The size of a message with no files, given that each file then brings its own separator.
    fn frame_bytes(self) -> usize {
        match self {
            Self::Baseline => TAGS_BYTES + BASELINE_INTRO_BYTES,
            Self::Update => TAGS_BYTES - SEPARATOR_BYTES,
        }
    }

    fn heading_bytes(self, path: &str) -> usize {
        let words = match self {
            Self::Baseline => BASELINE_HEADING_BYTES,
            Self::Update => UPDATE_HEADING_BYTES + path.rfind('/').unwrap_or(".".len()),
        };
        SEPARATOR_BYTES + words + path.len()
    }
}

struct LoaderSimulation<'s, 'a> {
    loader: &'s mut Loader<'a>,
    settings: &'s Settings,
    /// The names that are looked for in each folder of the project.
    names: &'s [String],
    root: &'a Path,
    is_on: bool,
}

impl LoaderSimulation<'_, '_> {
    fn send_baseline(&mut self, global_folders: &[PathBuf], chain: &[&Path]) {
        let mut globals = Vec::new();
        for folder in global_folders {
            globals.extend(
                self.loader
                    .open_all(folder, &[GLOBAL_FILE], FileKind::Global),
            );
        }
        let mut files = self.keep_loadable(globals);
        for folder in chain {
            for file in self.files_in(folder) {
                if files.iter().all(|earlier| earlier.path != file.path) {
                    files.push(file);
                }
            }
        }
        self.send(&files, MessageKind::Baseline);
    }

    fn send_updates(&mut self) {
        self.loader.arrival = LoadTime::Touch;
        for touch in self.loader.touches(&[Access::Read, Access::Write]) {
            // dsh takes any relative path that starts with two dots to lead out of the start folder.
            let relative = touch.file.strip_prefix(self.loader.start);
            if relative.is_ok_and(|path| path.to_string_lossy().starts_with("..")) {
                continue;
            }
            let mut files = Vec::new();
            for folder in self.loader.below_start(&touch.file) {
                files.extend(self.files_in(folder));
            }
            files.retain(|file| !self.has_arrived(file));
            self.send(&files, MessageKind::Update);
        }
    }

    fn has_arrived(&self, file: &OpenedFile) -> bool {
        self.loader.has_path(&file.path)
    }

    fn files_in(&mut self, folder: &Path) -> Vec<OpenedFile> {
        let files = self
            .loader
            .open_all(folder, self.names, FileKind::Instructions);
        self.keep_loadable(files)
    }

    /// The readable files that repeat no earlier one. The others are recorded as missed.
    fn keep_loadable(&mut self, files: Vec<OpenedFile>) -> Vec<OpenedFile> {
        let mut kept = Vec::new();
        for file in files {
            match self.reason_to_skip(&file, &kept) {
                Some(reason) => self.loader.miss(&file, reason),
                None => kept.push(file),
            }
        }
        kept
    }

    fn reason_to_skip(&self, file: &OpenedFile, earlier: &[OpenedFile]) -> Option<MissReason> {
        if !self.is_on {
            return Some(MissReason::LoaderOff);
        }
        if file.len > self.settings.max_source_bytes {
            return Some(MissReason::TooLarge(self.settings.max_source_bytes));
        }
        if !file.is_clean || text::prefix(&file.text, BINARY_CHECK_BYTES).contains('\0') {
            return Some(MissReason::Encoding);
        }
        let original = earlier
            .iter()
            .find(|other| other.text.trim() == file.text.trim())?;
        Some(MissReason::SameText(original.path.clone()))
    }

    /// Sends the longest tail of the files that fits whole, or else the start of the last one.
    fn send(&mut self, files: &[OpenedFile], kind: MessageKind) {
        if files.is_empty() {
            return;
        }
        let budget = self.settings.max_bytes;
        let fitting =
            (0..files.len()).find(|&omitted| self.message_bytes(files, omitted, kind) <= budget);
        let (omitted, size_limit) = match fitting {
            Some(omitted) => (omitted, usize::MAX),
            None => (files.len() - 1, self.bytes_left_for_last(files, kind)),
        };
        for (index, file) in files.iter().enumerate() {
            let size_limit = if index < omitted { 0 } else { size_limit };
            self.loader.load_within(
                file,
                size_limit,
                MissReason::Budget(budget, Some("maxBytes")),
            );
        }
    }

    /// The size of a message that leaves out the first `omitted` files and has the others whole.
    fn message_bytes(&self, files: &[OpenedFile], omitted: usize, kind: MessageKind) -> usize {
        let mut bytes = kind.frame_bytes();
        if omitted > 0 {
            bytes +=
                self.notice_start_bytes() + OMITTED_PART_BYTES + SEPARATOR_BYTES * (omitted - 1);
        }
        for file in &files[..omitted] {
            bytes += self.shown_path(file).len();
        }
        for file in &files[omitted..] {
            bytes += kind.heading_bytes(&self.shown_path(file)) + file.len;
        }
        bytes
    }

    /// How much of the last file fits in a message that leaves out all the others.
    fn bytes_left_for_last(&self, files: &[OpenedFile], kind: MessageKind) -> usize {
        let budget = self.settings.max_bytes;
        let omitted = files.len() - 1;
        let last = &files[omitted];
        let before_cut_part = if omitted == 0 {
            self.notice_start_bytes()
        } else {
            SEPARATOR_BYTES
        };
        let cut_part =
            CUT_PART_BYTES + self.shown_path(last).len() + digits(last.len) + digits(budget);
        let without_text = self.message_bytes(files, omitted, kind) - last.len;
        budget.saturating_sub(without_text + before_cut_part + cut_part)
    }

    fn notice_start_bytes(&self) -> usize {
        SEPARATOR_BYTES + NOTICE_BYTES + digits(self.settings.max_bytes)
    }

    fn shown_path(&self, file: &OpenedFile) -> String {
        self.loader.env.abbreviate(&file.path, self.root)
    }
}

fn digits(number: usize) -> usize {
    number.to_string().len()
}

#[cfg(test)]
mod tests {
    use ordain_system::Env;
    use ordain_system::fs::Memory;

    use super::*;
    use crate::Version;
    use crate::loading::LoadContext;

    #[test]
    fn the_shared_global_file_loads_from_0_2() {
        let mut files = Memory::default();
        files
            .folder("/repo/.git")
            .write("/home/.agents/AGENTS.md", "Rule.");
        let env = Env::from_iter([("HOME", "/home")]);
        for (version, is_loaded) in [
            (Some(Version::new(0, 1, 5)), false),
            (Some(Version::new(0, 2, 1)), true),
            (None, true),
        ] {
            let context = LoadContext {
                fs: &files,
                env: &env,
                start: Path::new("/repo"),
                version,
                touches: &[],
            };
            let predicted = context.predict(&Dsh).files;
            assert_eq!(
                predicted.iter().any(|file| file.status.arrived()),
                is_loaded,
                "{version:?}"
            );
        }
    }
}
