//! Listing skills as an agent does.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use ordain_instructions::front_matter::FrontMatter;
use ordain_instructions::{paths, skills};

use super::prediction::essence;
use super::{Cause, File, Kind, Loader, Status};

/// How one agent lists skills. Folders are given to it strongest first.
pub(crate) struct Lister {
    /// How many folders down it looks, a skill's own included.
    depth: usize,
    takes_hidden_folders: bool,
    takes_flat_files: bool,
    naming: Naming,
    objection: fn(&SkillFile<'_>) -> Option<Cause>,
    taken: HashMap<String, PathBuf>,
}

/// What an agent tells skills apart by. Of two that are alike in it, it lists one.
#[derive(Clone, Copy)]
pub(crate) enum Naming {
    Folder,
    NameField,
    Path,
}

/// A skill that is up for listing.
pub(crate) struct SkillFile<'a> {
    pub file: &'a File,
    pub fields: FrontMatter,
}

impl Lister {
    pub fn new(naming: Naming, objection: fn(&SkillFile<'_>) -> Option<Cause>) -> Self {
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
                .then(|| loader.open(&path, Kind::Skill))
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
                    Status::Visible,
                    None,
                    length("name") + length("description"),
                ),
                Some(Cause::NameOnly) => (Status::Cut, Some(Cause::NameOnly), length("name")),
                cause => (Status::Hidden, cause, 0),
            };
            let seen = loader.record(&file, status, cause);
            let field = |key| skill.fields.text(key);
            let name = field("name")
                .map(PathBuf::from)
                .or_else(|| Some(path.parent()?.file_name()?.into()));
            seen.essence = essence(name.as_deref(), &field("description").unwrap_or_default());
            (seen.bytes, seen.reach) = (
                bytes,
                if status == Status::Visible {
                    skill.fields.end
                } else {
                    0
                },
            );
        }
    }

    fn judge(&mut self, skill: &SkillFile<'_>) -> Option<Cause> {
        let path = &skill.file.path;
        let folder = path.parent()?.file_name()?.to_string_lossy();
        let name = match self.naming {
            _ if skill.file.is_utf16 => return Some(Cause::Encoding),
            _ if folder.starts_with('.') && !self.takes_hidden_folders => {
                return Some(Cause::InvalidSkill("whose folder starts with a dot"));
            }
            Naming::Folder => folder.into_owned(),
            Naming::NameField => skill.fields.text("name").unwrap_or_default(),
            Naming::Path => path.to_string_lossy().into_owned(),
        };
        (self.objection)(skill).or_else(|| {
            let first = self.taken.entry(name).or_insert_with(|| path.clone());
            (first != path).then(|| Cause::SkillShadowed(first.clone()))
        })
    }
}

impl SkillFile<'_> {
    /// The objection of an agent that needs these fields.
    pub fn lacking(&self, fields: &[&str]) -> Option<Cause> {
        let missing = fields
            .iter()
            .find(|field| self.fields.text(field).is_none())?;
        Some(Cause::InvalidSkill(if *missing == "name" {
            "without a name"
        } else {
            "without a description"
        }))
    }

    /// The objection of an agent that honours `disable-model-invocation`.
    pub fn user_only(&self) -> Option<Cause> {
        (self.fields.flag("disable-model-invocation") == Some(true)).then_some(Cause::UserOnlySkill)
    }

    /// The objection of an agent that wants YAML, but `forgives` some of the lines at which that can fail.
    pub fn not_yaml(&self, forgives: fn(&str) -> bool) -> Option<Cause> {
        let line = self
            .file
            .text
            .lines()
            .nth(self.fields.yaml_error.as_ref()?.line - 1)
            .unwrap_or_default();
        (!forgives(line)).then_some(Cause::InvalidSkill("whose front matter is not YAML"))
    }
}
