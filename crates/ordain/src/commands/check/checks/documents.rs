//! The texts that can reach a model, each once.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use ordain_instructions::{imports, path_rules};
use ordain_system::fs::FileSystem;
use ordain_system::paths;
use ordain_system::text::{
    DecodedText, {self},
};
use rayon::prelude::*;

use super::skills::SkillFile;
use crate::commands::check::inventory::Purpose;
use crate::commands::check::repo::Repo;

/// Why a model would read a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Instructions,
    PathRule,
    Skill,
    /// An import or an agent's setting brings it in. It may have other readers, and need not be Markdown.
    Included,
}

pub struct Document {
    /// Where it really is, and so where to mend it.
    pub file: PathBuf,
    /// The folder that it speaks of.
    pub folder: PathBuf,
    pub role: Role,
    pub content: DecodedText,
}

impl Document {
    pub fn text(&self) -> &str {
        &self.content.text
    }

    /// The folder that its links and imports are relative to.
    pub fn home(&self) -> &Path {
        self.file.parent().unwrap_or(&self.file)
    }

    /// The `@words` that an agent may take for imports.
    pub fn mentions(&self) -> Vec<imports::ImportMention<'_>> {
        let expands = match self.role {
            Role::Instructions | Role::PathRule => true,
            Role::Included => paths::is_markdown(&self.file),
            Role::Skill => false,
        };
        let mut mentions = if expands {
            imports::mentions(self.text())
        } else {
            Vec::new()
        };
        mentions.retain(|mention| !mention.in_comment);
        mentions
    }
}

/// A file that may be a document, and the folder that it would speak of.
type Candidate = (PathBuf, PathBuf, Role);

/// The instruction, rule and skill files that a clone has, those `also_loaded`, and all that they import.
pub fn gather(
    repo: &Repo,
    skills: &[SkillFile],
    also_loaded: Vec<PathBuf>,
    broken: &HashSet<&Path>,
) -> Vec<Document> {
    let mut pending: Vec<Candidate> = Vec::new();
    for item in repo.items(Purpose::Instructions) {
        pending.push((item.path.clone(), item.folder.clone(), Role::Instructions));
    }
    for item in repo.items(Purpose::PathRules) {
        let files = path_rules::find(&repo.files, &item.path).0;
        pending.extend(
            files
                .into_iter()
                .map(|file| (file, item.folder.clone(), Role::PathRule)),
        );
    }
    pending.extend(
        skills
            .iter()
            .map(|skill| (skill.file.clone(), skill.folder.clone(), Role::Skill)),
    );
    pending.extend(
        also_loaded
            .into_iter()
            .map(|file| (file, repo.root().to_owned(), Role::Included)),
    );

    let mut seen = HashSet::new();
    let mut documents = Vec::new();
    for _ in 0..=imports::MAX_DEPTH {
        pending.retain_mut(|(file, ..)| {
            let is_broken = broken.contains(&**file);
            *file = repo.real(file);
            !is_broken && seen.insert(file.clone().into_os_string())
        });
        let read: Vec<_> = pending
            .into_par_iter()
            .filter_map(|candidate| read(repo, candidate))
            .collect();
        pending = read
            .par_iter()
            .flat_map_iter(|document| imported(repo, document))
            .collect();
        documents.extend(read);
    }
    documents
}

fn read(repo: &Repo, (file, folder, role): Candidate) -> Option<Document> {
    if repo.is_ignored(&file) || repo.config.excludes(&file) {
        return None;
    }
    let content = text::decode(repo.files.bytes(&file).ok()?);
    // An `@logo.png` is no text, and no agent takes it for one.
    let is_binary =
        role == Role::Included && !paths::is_markdown(&file) && content.text.contains('\0');
    (!is_binary).then_some(Document {
        file,
        folder,
        role,
        content,
    })
}

fn imported(repo: &Repo, document: &Document) -> impl Iterator<Item = Candidate> {
    let files = document
        .mentions()
        .into_iter()
        .map(|mention| paths::absolute(document.home(), mention.path()));
    files
        .filter(|file| repo.files.is_file(file))
        .map(|file| (file, document.folder.clone(), Role::Included))
}
