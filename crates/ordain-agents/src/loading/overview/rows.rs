//! The files that an overview lists: those that ordain or any agent would look at, and near misses.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use ordain_instructions::front_matter::FrontMatter;
use ordain_instructions::fs::FileSystem;
use ordain_instructions::{Problem, Project, Role, Survey, paths, text};

use crate::loading::{Kind, Sighting};

/// The most that is read of a file.
const MAX_READ: usize = 8 << 20;

/// One file, under all its names.
#[derive(Clone, Debug)]
pub struct Row {
    /// Where it was found; of several names, its own.
    pub file: PathBuf,
    /// The same with links resolved.
    pub real: PathBuf,
    /// The other names that lead to it.
    pub links: Vec<PathBuf>,
    /// What it is.
    pub kind: Kind,
    /// The file that imports it.
    pub importer: Option<PathBuf>,
    /// The file of the project that reaches for it, if it may be private. An agent follows such a link unasked.
    pub reached_by: Option<PathBuf>,
    /// Why it cannot be read.
    pub fault: Option<String>,
    /// Its size on the disk.
    pub len: u64,
    /// Its decoded text.
    pub text: String,
}

impl Row {
    /// Every name that leads to it.
    pub fn names(&self) -> impl Iterator<Item = &Path> {
        std::iter::once(&self.file)
            .chain(&self.links)
            .map(PathBuf::as_path)
    }

    /// The folder that it governs.
    pub(super) fn folder(&self) -> &Path {
        paths::governed_by(&self.file)
    }

    /// Where the front matter ends, which is all that a model gets of a skill.
    pub(super) fn summary_end(&self) -> usize {
        FrontMatter::parse(&self.text).map_or(0, |front_matter| front_matter.end)
    }
}

/// `embedded` is the project under the settings of each agent whose loader ordain replaces.
pub(super) fn gather<'a>(
    fs: &dyn FileSystem,
    project: &Project,
    embedded: impl Iterator<Item = Project>,
    touched: &[PathBuf],
    sighted: impl Iterator<Item = &'a Sighting>,
) -> Vec<Row> {
    let mut rows = Rows {
        fs,
        found: Vec::new(),
        by_real: HashMap::new(),
    };
    let survey = Survey::of(fs, project, touched);
    rows.add_sources(&survey);
    for other in embedded.filter(|other| other.settings() != project.settings()) {
        rows.add_sources(&Survey::of(fs, &other, touched));
    }
    for (file, _) in &survey.dormant_rules {
        rows.add(file, Kind::Rule, None);
    }
    for seen in sighted {
        rows.add(
            &seen.file,
            seen.kind,
            seen.importer.as_ref().map(|(importer, _)| &**importer),
        );
    }
    let touched_folders = touched
        .iter()
        .filter_map(|file| Some(paths::descent(project.root(), file.parent()?)));
    let mut folders: Vec<_> = project
        .chain()
        .into_iter()
        .chain(touched_folders.flatten())
        .collect();
    folders.sort_unstable();
    folders.dedup();
    for folder in folders {
        let mut names = fs.list(folder).unwrap_or_default();
        names.retain(|name| crate::is_instruction_name(name, project.settings()));
        names.sort_unstable();
        for name in names {
            rows.add(&folder.join(name), Kind::Instructions, None);
        }
    }
    for skill in &survey.skills {
        rows.add(&skill.file, Kind::Skill, None);
    }
    for notice in &survey.notices {
        if let Problem::Withheld { link, .. } = &notice.problem {
            let is_link = fs
                .resolve(&notice.file)
                .is_ok_and(|real| real == link.target);
            let row = if is_link {
                rows.add(&notice.file, Kind::Instructions, None)
            } else {
                rows.add(&link.target, Kind::Import, Some(&notice.file))
            };
            if let Some(row) = row {
                row.reached_by = Some(notice.file.clone());
            }
        }
    }
    rows.in_order()
}

struct Rows<'a> {
    fs: &'a dyn FileSystem,
    found: Vec<Row>,
    by_real: HashMap<PathBuf, usize>,
}

impl Rows<'_> {
    fn add_sources(&mut self, survey: &Survey) {
        for source in &survey.sources {
            let kind = match source.role {
                Role::Global => Kind::Global,
                Role::Shared | Role::Personal => Kind::Instructions,
                Role::Rule => Kind::Rule,
                Role::Import => Kind::Import,
            };
            for file in std::iter::once(&source.file).chain(&source.twins) {
                self.add(file, kind, source.importer.as_deref());
            }
        }
    }

    fn add(&mut self, file: &Path, kind: Kind, importer: Option<&Path>) -> Option<&mut Row> {
        let entry = self.fs.stat(file);
        if entry
            .as_ref()
            .is_ok_and(|entry| entry.kind == ordain_instructions::fs::Kind::Folder)
        {
            return None;
        }
        let real = self.fs.resolve(file).unwrap_or_else(|_| file.to_owned());
        let index = *self.by_real.entry(real.clone()).or_insert_with(|| {
            self.found.push(Row {
                file: file.to_owned(),
                real,
                links: Vec::new(),
                kind,
                importer: importer.map(Path::to_owned),
                reached_by: None,
                fault: entry.as_ref().err().map(ToString::to_string),
                len: entry.map_or(0, |entry| entry.len),
                text: text::decode(&self.fs.read(file, MAX_READ).unwrap_or_default()).text,
            });
            self.found.len() - 1
        });
        let row = &mut self.found[index];
        if !row.names().any(|name| name == file) {
            row.links.push(if file == row.real {
                std::mem::replace(&mut row.file, file.into())
            } else {
                file.into()
            });
        }
        Some(row)
    }

    /// Global files, each folder's files with their imports after them, and then skills.
    fn in_order(self) -> Vec<Row> {
        let mut places: HashMap<PathBuf, (u8, PathBuf)> = HashMap::new();
        let mut sorted: Vec<_> = Vec::new();
        for row in self.found {
            let above_rules = || {
                row.file
                    .ancestors()
                    .find(|folder| folder.ends_with(".claude"))?
                    .parent()
            };
            let place = match row.kind {
                Kind::Global => (0, PathBuf::new()),
                Kind::Instructions => (1, row.folder().to_owned()),
                Kind::Rule => (1, above_rules().unwrap_or(row.folder()).to_owned()),
                Kind::Import => row
                    .importer
                    .as_ref()
                    .and_then(|importer| places.get(importer))
                    .cloned()
                    .unwrap_or_default(),
                Kind::Skill => (2, row.file.clone()),
            };
            places.extend(row.names().map(|name| (name.to_owned(), place.clone())));
            sorted.push((place, row));
        }
        sorted.sort_by(|(a, _), (b, _)| a.cmp(b));
        sorted.into_iter().map(|(_, row)| row).collect()
    }
}
