//! Listing skills as an agent does.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use ordain_instructions::front_matter::FrontMatter;
use ordain_instructions::skills;
use ordain_system::paths;

use super::prediction::essence;
use super::{FileKind, Loader, MissReason, OpenedFile, Visibility};

/// How one agent lists skills. Folders are given to it strongest first.
pub(crate) struct SkillLister {
    /// How many folders down it looks, a skill's own included.
    depth: usize,
    takes_hidden_folders: bool,
    takes_flat_files: bool,
    naming: SkillIdentity,
    objection: fn(&SkillFile<'_>) -> Option<MissReason>,
    taken: HashMap<String, PathBuf>,
}

/// What an agent tells skills apart by. Of two that are alike in it, it lists one.
#[derive(Clone, Copy)]
pub(crate) enum SkillIdentity {
    Folder,
    NameField,
    Path,
}

/// A skill that is up for listing.
pub(crate) struct SkillFile<'a> {
    pub file: &'a OpenedFile,
    pub fields: FrontMatter,
}

impl SkillLister {
    pub fn new(naming: SkillIdentity, objection: fn(&SkillFile<'_>) -> Option<MissReason>) -> Self {
        Self {
            depth: 1,
            takes_hidden_folders: false,
            takes_flat_files: false,
            naming,
            objection,
            taken: HashMap::new(),
        }
    }

    /// Also finds skills that are grouped in further folders.
    pub fn with_groups(self) -> Self {
        Self {
            depth: skills::MAX_DEPTH,
            ..self
        }
    }

    /// Also takes a skill whose folder starts with a dot.
    pub fn with_hidden_folders(self) -> Self {
        Self {
            takes_hidden_folders: true,
            ..self
        }
    }

    /// Also takes `NAME.md` for a skill.
    pub fn with_flat_files(self) -> Self {
        Self {
            takes_flat_files: true,
            ..self
        }
    }

    pub fn list(&mut self, loader: &mut Loader<'_>, folder: &Path) {
        for path in skills::find(loader.fs, folder, self.depth).0 {
            let is_flat =
                self.takes_flat_files && path.parent() == Some(folder) && paths::is_markdown(&path);
            let file = (is_flat || path.ends_with(skills::FILE))
                .then(|| loader.open(&path, FileKind::Skill))
                .flatten();
            let Some(file) = file.filter(|file| !loader.has(&file.real)) else {
                continue;
            };
            let skill = SkillFile {
                file: &file,
                fields: FrontMatter::parse(&file.text).unwrap_or_default(),
            };
            let length = |key| skill.fields.text(key).map_or(0, |text| text.len());
            let (status, cause, bytes) = match self.judge(&skill) {
                None => (
                    Visibility::Visible,
                    None,
                    length("name") + length("description"),
                ),
                Some(MissReason::NameOnly) => {
                    (Visibility::Cut, Some(MissReason::NameOnly), length("name"))
                }
                cause => (Visibility::Hidden, cause, 0),
            };
            let seen = loader.record(&file, status, cause);
            let field = |key| skill.fields.text(key);
            let name = field("name")
                .map(PathBuf::from)
                .or_else(|| Some(path.parent()?.file_name()?.into()));
            seen.essence = essence(name.as_deref(), &field("description").unwrap_or_default());
            (seen.bytes, seen.reach) = (
                bytes,
                if status == Visibility::Visible {
                    skill.fields.end
                } else {
                    0
                },
            );
        }
    }

    fn judge(&mut self, skill: &SkillFile<'_>) -> Option<MissReason> {
        let path = &skill.file.path;
        let folder = path.parent()?.file_name()?.to_string_lossy();
        let name = match self.naming {
            _ if skill.file.is_utf16 => return Some(MissReason::Encoding),
            _ if folder.starts_with('.') && !self.takes_hidden_folders => {
                return Some(MissReason::InvalidSkill("whose folder starts with a dot"));
            }
            SkillIdentity::Folder => folder.into_owned(),
            SkillIdentity::NameField => skill.fields.text("name").unwrap_or_default(),
            SkillIdentity::Path => path.to_string_lossy().into_owned(),
        };
        (self.objection)(skill).or_else(|| {
            let first = self.taken.entry(name).or_insert_with(|| path.clone());
            (first != path).then(|| MissReason::SkillShadowed(first.clone()))
        })
    }
}

impl SkillFile<'_> {
    /// The objection of an agent that needs these fields.
    pub fn lacking(&self, fields: &[&str]) -> Option<MissReason> {
        let missing = fields
            .iter()
            .find(|field| self.fields.text(field).is_none())?;
        Some(MissReason::InvalidSkill(if *missing == "name" {
            "without a name"
        } else {
            "without a description"
        }))
    }

    /// The objection of an agent that honours `disable-model-invocation`.
    pub fn user_only(&self) -> Option<MissReason> {
        (self.fields.flag("disable-model-invocation") == Some(true))
            .then_some(MissReason::UserOnlySkill)
    }

    /// The objection of an agent that wants YAML, but `forgives` some of the lines at which that can fail.
    pub fn not_yaml(&self, forgives: fn(&str) -> bool) -> Option<MissReason> {
        let line = self
            .file
            .text
            .lines()
            .nth(self.fields.yaml_error.as_ref()?.line - 1)
            .unwrap_or_default();
        (!forgives(line)).then_some(MissReason::InvalidSkill("whose front matter is not YAML"))
    }
}
