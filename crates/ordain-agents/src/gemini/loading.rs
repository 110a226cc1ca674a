//! What Gemini CLI loads.

use std::path::{Path, PathBuf};

use ordain_instructions::imports;
use ordain_system::git;
use serde_json::Value;

use super::Gemini;
use crate::Agent;
use crate::loading::{
    Access, Arrival, Exclusion, FileKind, Loader, LoaderDefaults, Loading, MissReason, OpenedFile,
    SkillIdentity, SkillLister, strings,
};
use crate::settings::Syntax;

const NAME: &str = "GEMINI.md";
const SKILL_FOLDERS: [&str; 2] = [".agents/skills", ".gemini/skills"];
const MAX_IMPORT_DEPTH: usize = 5;
/// The limit of a `read_file` result, which nested files are added to.
const MAX_RESULT: usize = 65_536;

impl Loading for Gemini {
    fn habits(&self) -> LoaderDefaults {
        LoaderDefaults {
            names: &[NAME],
            override_name: None,
            skill_folders: &SKILL_FOLDERS,
            nests: true,
            imports: true,
        }
    }

    fn load_instructions(&self, loader: &mut Loader<'_>) {
        let Some(home) = self.home(loader.env) else {
            return;
        };
        let user = loader.settings(&home.join("settings.json"), Syntax::JsonWithComments);
        let is_trusted = is_trusted(loader, &home, &user);
        let own = is_trusted.then(|| {
            loader.settings(
                &loader.start.join(".gemini/settings.json"),
                Syntax::JsonWithComments,
            )
        });
        let setting = |key: &str| {
            own.iter()
                .chain([&user])
                .find_map(|layer| strings(&layer["context"][key]))
        };
        let mut extra_names = setting("fileName").unwrap_or_default();
        extra_names.retain(|name| name != NAME);
        let names: Vec<_> = extra_names
            .iter()
            .map(String::as_str)
            .chain([NAME])
            .collect();
        let markers = setting("memoryBoundaryMarkers").unwrap_or_else(|| vec![".git".into()]);
        let chain = loader.chain(&markers);
        if !is_trusted {
            loader.bar(
                Exclusion::Below(chain[0].to_owned()),
                MissReason::Excluded("DO_NOT_TRUST in trustedFolders.json"),
            );
        }

        let load = |loader: &mut Loader<'_>, folder: &Path, kind, room: &mut usize| {
            for file in loader.open_all(folder, &names, kind) {
                if file.text.trim().is_empty() {
                    loader.miss(&file, MissReason::Empty);
                } else if !loader
                    .prediction
                    .files
                    .iter()
                    .any(|seen| seen.real == file.real && seen.importer.is_none())
                {
                    let bound = git::find_root(loader.fs, folder, &markers).unwrap_or(folder);
                    Expansion {
                        loader,
                        bound,
                        room,
                        open: Vec::new(),
                    }
                    .take(&file);
                }
            }
        };
        let mut unbounded = usize::MAX;
        load(loader, &home, FileKind::Global, &mut unbounded);
        for folder in chain {
            load(loader, folder, FileKind::Instructions, &mut unbounded);
        }
        loader.arrival = Arrival::Touch;
        for touch in loader.touches(&[Access::Read, Access::Write]) {
            let result = loader
                .fs
                .stat(&touch.file)
                .map_or(0, |entry| entry.len.try_into().unwrap_or(usize::MAX));
            let mut room = if touch.access == Access::Read {
                MAX_RESULT.saturating_sub(result)
            } else {
                usize::MAX
            };
            let real = loader
                .fs
                .resolve(&touch.file)
                .unwrap_or_else(|_| touch.file.clone());
            for folder in loader.below_start(&real) {
                load(loader, folder, FileKind::Instructions, &mut room);
            }
        }
        loader.prediction.extra_names = extra_names;
    }

    fn load_skills(&self, loader: &mut Loader<'_>) {
        let own = self
            .home(loader.env)
            .and_then(|home| home.parent().map(Path::to_owned));
        let mut lister = SkillLister::new(SkillIdentity::NameField, |skill| {
            skill.lacking(&["name", "description"])
        });
        for base in [loader.start].into_iter().chain(own.as_deref()) {
            for folder in SKILL_FOLDERS {
                lister.list(loader, &base.join(folder));
            }
        }
    }
}

/// False only where the user has said so. Elsewhere Gemini asks, and will not work until they agree.
fn is_trusted(loader: &mut Loader<'_>, home: &Path, user: &Value) -> bool {
    if loader.env.is_on("GEMINI_CLI_TRUST_WORKSPACE")
        || user["security"]["folderTrust"]["enabled"] == false
    {
        return true;
    }
    let path = loader
        .env
        .path("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
        .unwrap_or_else(|| home.join("trustedFolders.json"));
    let folders = loader.settings(&path, Syntax::JsonWithComments);
    let applies = |(folder, level): &(&String, &Value)| {
        let folder = Path::new(folder);
        loader.start.starts_with(
            folder
                .parent()
                .filter(|_| *level == "TRUST_PARENT")
                .unwrap_or(folder),
        )
    };
    let nearest = folders
        .as_object()
        .into_iter()
        .flatten()
        .filter(applies)
        .max_by_key(|(folder, _)| folder.len());
    if nearest.is_none() && loader.fs.stat(home).is_ok() {
        loader
            .prediction
            .caveats
            .push("Gemini CLI loads a folder's files only once you have trusted it".into());
    }
    nearest.is_none_or(|(_, level)| level != "DO_NOT_TRUST")
}

/// One file and its imports. Gemini inlines a file each time it is imported, unless it is already open.
struct Expansion<'e, 'a> {
    loader: &'e mut Loader<'a>,
    bound: &'e Path,
    room: &'e mut usize,
    open: Vec<PathBuf>,
}

impl Expansion<'_, '_> {
    fn take(&mut self, file: &OpenedFile) {
        // Only the first visit looks further, so that files which import one another cost linear time.
        let is_repeat = self.loader.has(&file.real) && file.importer.is_some();
        self.loader
            .give_within(file, *self.room, MissReason::Budget(MAX_RESULT, None));
        *self.room = self.room.saturating_sub(file.len);
        if is_repeat {
            return;
        }
        self.open.push(file.real.clone());
        for mention in imports::mentions(&file.text) {
            let follows_a_space = file.text[..mention.offset]
                .chars()
                .next_back()
                .is_none_or(char::is_whitespace);
            if !follows_a_space
                || !mention
                    .word
                    .starts_with(|c: char| c == '.' || c == '/' || c.is_ascii_alphabetic())
            {
                continue;
            }
            let word = mention.word.split(' ').next().unwrap_or_default();
            let path = ordain_system::paths::absolute(&file.path.with_file_name(""), word);
            let Some(import) = self.loader.open_import(&path, file, mention.offset) else {
                continue;
            };
            if !import.real.starts_with(self.bound) {
                self.loader.miss(&import, MissReason::OutsideProject);
            } else if self.open.len() > MAX_IMPORT_DEPTH {
                self.loader
                    .miss(&import, MissReason::ImportTooDeep(MAX_IMPORT_DEPTH));
            } else if !self.open[1..].contains(&import.real) {
                self.take(&import);
            }
        }
        self.open.pop();
    }
}
