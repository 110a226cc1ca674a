//! The files that an overview lists: those that ordain or any agent would look at, and near misses.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use ordain_instructions::front_matter::FrontMatter;
use ordain_instructions::{FileRole, InstructionSet, NoticeKind, Project};
use ordain_system::fs::FileSystem;
use ordain_system::{paths, text};

use crate::loading::{FileKind, PredictedFile};

/// The most that is read of a file.
const MAX_READ: usize = 8 << 20;

/// One file, under all its names.
#[derive(Clone, Debug)]
pub struct FileRow {
    /// Where it was found; of several names, its own.
    pub file: PathBuf,
    /// The same with links resolved.
    pub real: PathBuf,
    /// The other names that lead to it.
    pub links: Vec<PathBuf>,
    /// What it is.
    pub kind: FileKind,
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

impl FileRow {
    /// Every name that leads to it.
    pub fn names(&self) -> impl Iterator<Item = &Path> {
        std::iter::once(&self.file)
            .chain(&self.links)
            .map(PathBuf::as_path)
    }

    /// The folder that it governs.
    pub(super) fn folder(&self) -> &Path {
        ordain_instructions::locations::governed_by(&self.file)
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
    sighted: impl Iterator<Item = &'a PredictedFile>,
) -> Vec<FileRow> {
    let mut rows = Rows {
        fs,
        found: Vec::new(),
        by_real: HashMap::new(),
    };
    let survey = InstructionSet::of(fs, project, touched);
    rows.add_sources(&survey);
    for other in embedded.filter(|other| other.settings() != project.settings()) {
        rows.add_sources(&InstructionSet::of(fs, &other, touched));
    }
    for (file, _) in &survey.dormant_rules {
        rows.add(file, FileKind::Rule, None);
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
            rows.add(&folder.join(name), FileKind::Instructions, None);
        }
    }
    for skill in &survey.skills {
        rows.add(&skill.file, FileKind::Skill, None);
    }
    for notice in &survey.notices {
        if let NoticeKind::Withheld { link, .. } = &notice.problem {
            let is_link = fs
                .resolve(&notice.file)
                .is_ok_and(|real| real == link.target);
            let row = if is_link {
                rows.add(&notice.file, FileKind::Instructions, None)
            } else {
                rows.add(&link.target, FileKind::Import, Some(&notice.file))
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
    found: Vec<FileRow>,
    by_real: HashMap<PathBuf, usize>,
}

impl Rows<'_> {
    fn add_sources(&mut self, survey: &InstructionSet) {
        for source in &survey.sources {
            let kind = match source.role {
                FileRole::Global => FileKind::Global,
                FileRole::Shared | FileRole::Personal => FileKind::Instructions,
                FileRole::Rule => FileKind::Rule,
                FileRole::Import => FileKind::Import,
            };
            for file in std::iter::once(&source.file).chain(&source.twins) {
                self.add(file, kind, source.importer.as_deref());
            }
        }
    }

    fn add(
        &mut self,
        file: &Path,
        kind: FileKind,
        importer: Option<&Path>,
    ) -> Option<&mut FileRow> {
        let entry = self.fs.stat(file);
        if entry
            .as_ref()
            .is_ok_and(|entry| entry.kind == ordain_system::fs::Kind::Folder)
        {
            return None;
        }
        let real = self.fs.resolve(file).unwrap_or_else(|_| file.to_owned());
        let index = *self.by_real.entry(real.clone()).or_insert_with(|| {
            self.found.push(FileRow {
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
    fn in_order(self) -> Vec<FileRow> {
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
                FileKind::Global => (0, PathBuf::new()),
                FileKind::Instructions => (1, row.folder().to_owned()),
                FileKind::Rule => (1, above_rules().unwrap_or(row.folder()).to_owned()),
                FileKind::Import => row
                    .importer
                    .as_ref()
                    .and_then(|importer| places.get(importer))
                    .cloned()
                    .unwrap_or_default(),
                FileKind::Skill => (2, row.file.clone()),
            };
            places.extend(row.names().map(|name| (name.to_owned(), place.clone())));
            sorted.push((place, row));
        }
        sorted.sort_by(|(a, _), (b, _)| a.cmp(b));
        sorted.into_iter().map(|(_, row)| row).collect()
    }
}
