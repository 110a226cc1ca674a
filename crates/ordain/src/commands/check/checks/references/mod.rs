//! Imports, links and paths that lead nowhere.
//!
//! Most things that look like a missing path are not: they are examples, build output, other projects'
//! files, or what the text forbids. So a reference is reported only where there is a reason to think that
//! it names a file of this repository, and none to think otherwise.

mod index;
mod markdown;
mod spelling;
mod wording;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use ordain_system::paths;
use ordain_system::text::grouped;
use ordain_system::tree::PathLookup;
use rayon::prelude::*;

use self::index::Index;
use self::markdown::{Form, Reference};
use super::documents::{Document, Role};
use super::files::trespass;
use crate::commands::check::codes::{
    BROKEN_IMPORT, BROKEN_LINK, LEAVES_REPOSITORY, STALE_PATH, Severity, UNREADABLE,
};
use crate::commands::check::finding::Finding;
use crate::commands::check::repo::Repo;

/// The most references of one file that are looked into, of those that do not lead straight to something.
const MAX_LOOSE: usize = 5000;

pub fn check(repo: &Repo, documents: &[Document]) -> Vec<Finding> {
    let documents = documents
        .par_iter()
        .filter(|document| paths::is_markdown(&document.file));
    let pages: Vec<_> = documents
        .filter_map(|document| Page::with_loose_ends(repo, document))
        .collect();
    let index = Index::of(
        repo.tree(),
        pages
            .iter()
            .flat_map(|page| &page.loose)
            .map(Reference::tail),
    );
    pages
        .par_iter()
        .flat_map_iter(|page| page.findings(&index).into_iter().chain(page.overflow()))
        .collect()
}

/// A document, and its references that do not lead straight to something.
struct Page<'a> {
    repo: &'a Repo,
    document: &'a Document,
    /// The folders that its paths may be relative to, most likely first.
    bases: Vec<&'a Path>,
    loose: Vec<Reference>,
    /// For each list or table, how many of its items start with a path that does lead somewhere.
    sound_items: HashMap<usize, usize>,
}

impl<'a> Page<'a> {
    fn with_loose_ends(repo: &'a Repo, document: &'a Document) -> Option<Self> {
        let above = document
            .folder
            .ancestors()
            .take_while(|folder| folder.starts_with(repo.root()));
        let mut bases: Vec<_> = [document.home()].into_iter().chain(above).collect();
        bases.dedup();
        let mut page = Self {
            repo,
            document,
            bases,
            loose: Vec::new(),
            sound_items: HashMap::new(),
        };
        for reference in markdown::references(document) {
            if !page.leads_somewhere(&reference) {
                page.loose.push(reference);
                if page.loose.len() > MAX_LOOSE {
                    break;
                }
            } else if let Some(list) = reference.heads {
                *page.sound_items.entry(list).or_default() += 1;
            }
        }
        (!page.loose.is_empty()).then_some(page)
    }

    fn overflow(&self) -> Option<Finding> {
        let last = self.loose.get(MAX_LOOSE)?;
        let message = format!(
            "over {} paths lead nowhere, so none was checked after this",
            grouped(MAX_LOOSE)
        );
        let finding = Finding::new(&UNREADABLE, &self.document.file, message).at(last.span.clone());
        Some(
            finding
                .help("split the file, or add it to `exclude` under [check]")
                .at_most(Severity::Warning),
        )
    }

    fn leads_somewhere(&self, reference: &Reference) -> bool {
        if reference.form == Form::Import {
            let target = self.import_target(reference);
            return !self.is_missing(&target)
                && trespass(self.repo, &self.repo.real(&target)).is_none();
        }
        // Of several guesses at the base, one that leads out of the repository settles nothing.
        self.places(reference).enumerate().any(|(guess, path)| {
            match self.repo.tree().lookup(&path) {
                PathLookup::Found(..) => true,
                PathLookup::Unknown => guess == 0 || path.starts_with(self.repo.root()),
                PathLookup::Missing => false,
            }
        })
    }

    /// The paths that the reference may mean.
    fn places(&self, reference: &Reference) -> impl Iterator<Item = PathBuf> {
        self.bases
            .iter()
            .map(|base| paths::absolute(base, reference.path.trim_start_matches('/')))
    }

    fn import_target(&self, reference: &Reference) -> PathBuf {
        paths::absolute(
            self.document.home(),
            self.repo.files.env.expand(reference.path.as_ref()),
        )
    }

    fn is_missing(&self, path: &Path) -> bool {
        matches!(self.repo.tree().lookup(path), PathLookup::Missing)
    }

    fn is_folder(&self, path: &Path) -> bool {
        self.repo.tree().folder(path).is_some()
    }

    fn findings(&self, index: &Index) -> Vec<Finding> {
        let text = self.document.text();
        let is_shortened =
            |reference: &Reference| reference.form != Form::Import && index.has(reference.tail());
        // For each list: the items that lead somewhere, less those that do not.
        let mut balance: HashMap<_, _> = self
            .sound_items
            .iter()
            .map(|(&list, &n)| (list, (n, 0)))
            .collect();
        for (reference, list) in self
            .loose
            .iter()
            .filter_map(|reference| Some((reference, reference.heads?)))
        {
            let (sound, lost) = balance.entry(list).or_default();
            *if is_shortened(reference) { sound } else { lost } += 1;
        }
        let is_in_map = |reference: &Reference| {
            reference
                .heads
                .and_then(|list| balance.get(&list))
                .is_some_and(|&(sound, lost)| sound > lost)
        };
        // What the text once says may be absent, it need not say so of again.
        let is_excused = |reference: &&Reference| {
            reference.form == Form::Code && wording::excuses(text, reference)
        };
        let excused: HashSet<_> = self
            .loose
            .iter()
            .filter(is_excused)
            .map(Reference::tail)
            .collect();

        let mut reported = HashSet::new();
        let judge = |reference: &Reference| match reference.form {
            Form::Import => self.import(reference),
            _ if is_shortened(reference) || self.is_made_later(reference) => None,
            Form::Link => self.link(reference),
            Form::Code
                if reference
                    .tail()
                    .ancestors()
                    .any(|path| excused.contains(path)) =>
            {
                None
            }
            Form::Code => self.path(reference, is_in_map(reference)),
        };
        let found = self
            .loose
            .iter()
            .filter_map(|reference| Some((reference, judge(reference)?)));
        found
            .filter(|(reference, _)| reported.insert(reference.tail()))
            .map(|(reference, finding)| {
                let finding = finding.at(reference.span.clone());
                match index.namesake(reference.tail(), &self.document.folder) {
                    Some(other) if *finding.code != LEAVES_REPOSITORY => finding.help(format!(
                        "there is {}; if that is meant, correct the path",
                        self.repo.name(other)
                    )),
                    _ => finding,
                }
            })
            .collect()
    }

    /// Whether a checkout can lack it for a good reason, or it stands for any file of its kind.
    fn is_made_later(&self, reference: &Reference) -> bool {
        let tree = self.repo.tree();
        // Only the part that does not exist can be made up.
        let missing_names = |path: PathBuf| {
            path.ancestors()
                .take_while(|path| self.is_missing(path))
                .count()
        };
        let missing = self
            .places(reference)
            .map(missing_names)
            .filter(|&names| names > 0)
            .min()
            .unwrap_or(0);
        reference
            .tail()
            .iter()
            .rev()
            .take(missing)
            .any(|name| spelling::is_notional(&name.to_string_lossy()))
            || self
                .places(reference)
                .any(|path| tree.would_ignore(&path, true) || tree.is_tracked(&path))
    }

    fn import(&self, reference: &Reference) -> Option<Finding> {
        let (written, target) = (&reference.path, self.import_target(reference));
        let finding = |code, message: String| Finding::new(code, &self.document.file, message);
        let is_markdown = paths::is_markdown(&target);
        if let Some(trespass) = trespass(self.repo, &self.repo.real(&target)) {
            let message = format!("this imports {written}, which {trespass}");
            // Bringing in each developer's own notes from their home is a documented use.
            let ceiling = match (is_markdown, written.starts_with('~')) {
                (true, true) => Severity::Note,
                (true, false) => Severity::Warning,
                (false, _) => Severity::Error,
            };
            return spelling::may_leave(written)
                .then(|| finding(&LEAVES_REPOSITORY, message).at_most(ceiling));
        }
        let is_sure = reference.stands_alone(self.document.text());
        let is_path = target.extension().is_some()
            && (written.starts_with('.') || self.is_anchored(reference));
        let is_meant = if is_sure {
            is_markdown || is_path
        } else {
            // `@scope/package/README.md` is a package's file.
            (is_path || is_markdown && reference.tail().iter().count() < 3)
                && !wording::excuses(self.document.text(), reference)
        };
        if !is_meant || self.is_made_later_as_import(reference, &target) {
            return None;
        }
        match self
            .places(reference)
            .find(|path| matches!(self.repo.tree().lookup(path), PathLookup::Found(..)))
        {
            None => Some(finding(
                &BROKEN_IMPORT,
                format!("this imports {written}, which does not exist"),
            )),
            // To an agent that expands no imports it is a path like any other, and a sound one.
            Some(_)
                if !self
                    .repo
                    .judged()
                    .any(|reader| reader.agent.habits().imports) =>
            {
                None
            }
            Some(meant) => {
                let (tried, meant) = (self.repo.name(&target), self.repo.name(&meant));
                let message = format!(
                    "an import is relative to its file, so this names {tried} and not {meant}"
                );
                Some(finding(&BROKEN_IMPORT, message).error_if(is_sure))
            }
        }
    }

    fn is_made_later_as_import(&self, reference: &Reference, target: &Path) -> bool {
        let tree = self.repo.tree();
        let is_personal = reference.path.contains(".local.");
        let is_example =
            || !reference.stands_alone(self.document.text()) && self.is_made_later(reference);
        is_personal || tree.would_ignore(target, false) || tree.is_tracked(target) || is_example()
    }

    fn link(&self, reference: &Reference) -> Option<Finding> {
        // A documentation site has routes of its own, which start at its root or have no extension.
        let is_route = reference.path.starts_with('/') && !self.is_anchored(reference);
        if is_route
            || !spelling::names_a_file_or_folder(&reference.path)
            || self.has_other_extension(reference)
        {
            return None;
        }
        let message = format!("this links to {}, which does not exist", reference.path);
        // A skill is often written elsewhere, and a page that is imported has other readers.
        let is_own = matches!(self.document.role, Role::Instructions | Role::PathRule);
        (!wording::is_an_example(self.document.text(), reference))
            .then(|| Finding::new(&BROKEN_LINK, &self.document.file, message).error_if(is_own))
    }

    fn path(&self, reference: &Reference, is_in_map: bool) -> Option<Finding> {
        let is_plain = spelling::names_a_file_or_folder(&reference.path);
        let is_ours = if self.document.role == Role::Skill {
            // A skill may speak of any project. Only its own files are sure to be here.
            let first = reference.tail().iter().next()?;
            is_plain
                && reference.tail() != first
                && self.is_folder(&self.document.home().join(first))
        } else if self.is_anchored(reference) {
            is_plain || is_in_map
        } else {
            is_plain && (is_in_map || wording::sends_the_reader(self.document.text(), reference))
        };
        let message = format!("{} does not exist", reference.path);
        (is_ours && !self.has_other_extension(reference))
            .then(|| Finding::new(&STALE_PATH, &self.document.file, message))
    }

    /// Whether the path starts with a folder that is there, and goes on below it.
    fn is_anchored(&self, reference: &Reference) -> bool {
        let mut names = reference.tail().iter();
        let first = names.next().filter(|_| names.next().is_some());
        first.is_some_and(|first| {
            self.bases
                .iter()
                .any(|base| self.is_folder(&base.join(first)))
        })
    }

    /// Whether it is a module's name, a symbol in one, or a page made from a source: `a.js` for `a.ts`.
    fn has_other_extension(&self, reference: &Reference) -> bool {
        let has_sibling = |path: PathBuf| {
            let (stem, folder) = (path.file_stem()?, self.repo.tree().folder(path.parent()?)?);
            let from = folder.entries.partition_point(|entry| *entry.name < *stem);
            let starts_alike = |name: &&Path| {
                name.as_os_str()
                    .as_encoded_bytes()
                    .starts_with(stem.as_encoded_bytes())
            };
            let mut near = folder.entries[from..]
                .iter()
                .map(|entry| Path::new(&entry.name))
                .take_while(starts_alike);
            near.any(|name| name.file_stem() == Some(stem))
                .then_some(())
        };
        !reference.path.ends_with('/')
            && !paths::is_markdown(reference.tail())
            && self.places(reference).find_map(has_sibling).is_some()
    }
}
