//! Faults of a file as a whole: its name, where it leads, and whether git should have it.

use std::path::{Path, PathBuf};

use ordain_instructions::{path_rules, skills};
use ordain_system::fs::{Disk, FileSystem};
use ordain_system::paths;
use ordain_system::text::shell_word;
use ordain_system::tree::{PathLookup, TreeEntry, TreeNode};
use rayon::prelude::*;

use super::skills::SkillFile;
use crate::commands::check::codes::{
    DANGLING_SYMLINK, LEAVES_REPOSITORY, PERSONAL_FILE_NOT_IGNORED, PERSONAL_FILE_TRACKED,
    SYMLINK_AS_TEXT, UNREADABLE, WRONG_CASE,
};
use crate::commands::check::finding::Finding;
use crate::commands::check::inventory::{Item, Purpose};
use crate::commands::check::repo::Repo;

/// Folders whose Markdown files are pages for people, or prompts for a program.
const PAGES: [&str; 14] = [
    "agents",
    "blog",
    "commands",
    "content",
    "doc",
    "docs",
    "documentation",
    "guides",
    "manual",
    "pages",
    "posts",
    "prompts",
    "reference",
    "wiki",
];

pub fn check(repo: &Repo, skill_files: &[SkillFile]) -> Vec<Finding> {
    let items = repo.all_items().par_iter().filter(|item| !item.is_ignored);
    let mut findings: Vec<_> = items.flat_map_iter(|item| of_item(repo, item)).collect();
    findings.extend(
        skill_files
            .iter()
            .filter_map(|skill| of_file(repo, &skill.file)),
    );

    // One checkout without links turns them all into text.
    let (as_text, mut findings): (Vec<_>, Vec<_>) = findings
        .into_iter()
        .partition(|f| *f.code == SYMLINK_AS_TEXT);
    let mut as_text = as_text.into_iter();
    findings.extend(
        as_text
            .next()
            .map(|first| first.shared_with(as_text.map(|other| other.file))),
    );
    findings
}

/// The files that a finding shows to have no usable content.
pub fn broken(finding: &Finding) -> impl Iterator<Item = &Path> {
    let is_fatal = [&SYMLINK_AS_TEXT, &LEAVES_REPOSITORY, &UNREADABLE].contains(&finding.code);
    [&finding.file]
        .into_iter()
        .chain(&finding.related)
        .filter(move |_| is_fatal)
        .map(PathBuf::as_path)
}

/// How a link or import to `target` reaches past what the repository shares, if it does.
pub fn trespass(repo: &Repo, target: &Path) -> Option<&'static str> {
    let Ok(inside) = target.strip_prefix(repo.root()) else {
        return Some("lies outside the repository");
    };
    let is_private = || {
        let is_file = match repo.tree().lookup(target) {
            PathLookup::Found(entry, _) => matches!(entry.node, TreeNode::File(_)),
            _ => target
                .file_name()
                .is_some_and(|name| name.as_encoded_bytes().starts_with(b".env")),
        };
        is_file && repo.tree().would_ignore(target, false) && !repo.tree().is_tracked(target)
    };
    if inside.iter().any(|name| name == ".git") {
        Some("lies inside .git")
    } else {
        (!paths::is_markdown(target) && is_private()).then_some("git ignores")
    }
}

fn of_item(repo: &Repo, item: &Item) -> Vec<Finding> {
    let path = &item.path;
    let mut findings = Vec::from_iter(personal(repo, item));
    match item.purpose {
        Purpose::Instructions => findings.extend(of_file(repo, path)),
        Purpose::Miscased => findings.extend(miscased(repo, item)),
        Purpose::Unreadable => findings.extend(unlistable(repo, path)),
        Purpose::PathRules | Purpose::Skills => {
            findings.extend(of_member(repo, path));
            let entries = repo
                .tree()
                .folder(path)
                .into_iter()
                .flat_map(|folder| &folder.entries);
            for member in entries
                .filter(|entry| !entry.is_ignored)
                .map(|entry| path.join(&*entry.name))
            {
                // A linked folder is reported under its own name.
                let member = repo.real(path).join(member.file_name().unwrap_or_default());
                findings.extend(of_member(repo, &member));
                findings.extend(
                    miscased_skill(repo, &member).filter(|_| item.purpose == Purpose::Skills),
                );
            }
            if item.purpose == Purpose::PathRules {
                let rules = path_rules::find(&repo.files, path).0;
                findings.extend(rules.iter().filter_map(|rule| unreadable(repo, rule)));
            }
        }
        Purpose::OrdainSettings => findings.extend(link(repo, path)),
        Purpose::AgentSettings(_) => {}
    }
    findings
}

fn of_file(repo: &Repo, file: &Path) -> Option<Finding> {
    of_member(repo, file).or_else(|| unreadable(repo, file))
}

/// The faults that a file and a folder can both have.
fn of_member(repo: &Repo, path: &Path) -> Option<Finding> {
    match repo.tree().entry(path)?.node {
        TreeNode::Link(_) => link(repo, path),
        TreeNode::File(_) => link_as_text(repo, path),
        _ => unlistable(repo, path),
    }
}

fn unreadable(repo: &Repo, file: &Path) -> Option<Finding> {
    let error = repo
        .files
        .bytes(file)
        .err()
        .filter(|error| !ordain_system::fs::is_absent(error))?;
    Some(Finding::new(
        &UNREADABLE,
        file,
        format!("this file cannot be read: {error}"),
    ))
}

fn unlistable(repo: &Repo, folder: &Path) -> Option<Finding> {
    let PathLookup::Found(
        TreeEntry {
            node: TreeNode::Unreadable(error),
            ..
        },
        _,
    ) = repo.tree().lookup(folder)
    else {
        return None;
    };
    let finding = Finding::new(
        &UNREADABLE,
        folder,
        format!("this folder was not checked: {error}"),
    );
    Some(
        finding
            .help("repair its permissions, or add it to .gitignore")
            .error_if(folder == repo.root()),
    )
}

fn link(repo: &Repo, link: &Path) -> Option<Finding> {
    let written = std::fs::read_link(link).ok()?;
    let named = paths::absolute(&repo.real(link.parent()?), &written);
    let end = Disk.resolve(link);
    if let Some(trespass) = trespass(repo, end.as_ref().unwrap_or(&named)) {
        let message = format!(
            "this is a link to {}, which {trespass}, and agents follow it",
            written.display()
        );
        return Some(Finding::new(&LEAVES_REPOSITORY, link, message));
    }
    // What git ignores or has not fetched is filled in later, by an installer or a submodule.
    let is_lost = match repo.tree().entry(&named) {
        Some(_) => {
            named == link
                || std::fs::metadata(link).is_err_and(|e| !ordain_system::fs::is_absent(&e))
        }
        None => {
            matches!(repo.tree().lookup(&named), PathLookup::Missing)
                && !repo.tree().would_ignore(&named, true)
        }
    };
    let message = format!(
        "this is a link to {}, which leads to no file",
        written.display()
    );
    (end.is_err() && is_lost).then(|| Finding::new(&DANGLING_SYMLINK, link, message))
}

fn link_as_text(repo: &Repo, file: &Path) -> Option<Finding> {
    const MAX_TARGET: usize = 256;
    let bytes = repo
        .files
        .bytes(file)
        .ok()
        .filter(|bytes| bytes.len() <= MAX_TARGET)?;
    let text = ordain_system::text::decode(bytes).text;
    let target = text.trim_end();
    let named = paths::absolute(file.parent()?, target);
    let is_path = target.contains(|c: char| c.is_alphanumeric())
        && target.contains(['.', '/'])
        && named != file;
    (is_path && matches!(repo.tree().lookup(&named), PathLookup::Found(..))).then(|| {
        let message =
            format!("this file holds only the name {target}, so agents get that name and no text");
        Finding::new(&SYMLINK_AS_TEXT, file, message).at(0..target.len())
    })
}

fn miscased(repo: &Repo, item: &Item) -> Option<Finding> {
    let folder = repo.tree().folder(&item.folder)?;
    let is_page = |entry: &TreeEntry| {
        let name = Path::new(&entry.name);
        paths::is_markdown(name)
            && !ordain_agents::is_instruction_name(&entry.name, repo.project.settings())
            && !item.path.ends_with(name)
            && name
                .file_stem()
                .is_some_and(|stem| stem.as_encoded_bytes().iter().any(u8::is_ascii_lowercase))
    };
    let holds_pages = |name: &std::ffi::OsStr| {
        PAGES.iter().any(|pages| name.eq_ignore_ascii_case(pages))
            || name.as_encoded_bytes().starts_with(b".")
    };
    let inside = item.folder.strip_prefix(repo.root()).ok()?;
    let is_at_root = inside == "";
    let is_a_page =
        !is_at_root && (inside.iter().any(holds_pages) || folder.entries.iter().any(is_page));
    let is_a_file = repo.files.is_file(&item.path);
    (is_a_file && !is_a_page && folder.get(&item.name).is_none())
        .then(|| wrong_case(repo, &item.path, &item.name).error_if(is_at_root))
}

fn miscased_skill(repo: &Repo, skill: &Path) -> Option<Finding> {
    let folder = repo
        .tree()
        .folder(skill)
        .filter(|folder| folder.get(skills::FILE).is_none())?;
    let found = folder
        .entries
        .iter()
        .find(|entry| entry.name.eq_ignore_ascii_case(skills::FILE))?;
    Some(wrong_case(
        repo,
        &repo.real(skill).join(&*found.name),
        skills::FILE,
    ))
}

fn wrong_case(repo: &Repo, file: &Path, proper: &str) -> Finding {
    let (from, to) = (repo.name(file), repo.name(&file.with_file_name(proper)));
    let message =
        format!("agents look for {proper} in exactly that case, and on Linux none finds this file");
    Finding::new(&WRONG_CASE, file, message).help(format!(
        "run `git mv {} {}`",
        shell_word(&from),
        shell_word(&to)
    ))
}

fn personal(repo: &Repo, item: &Item) -> Option<Finding> {
    let is_personal = item.name.contains(".local.")
        || repo
            .project
            .settings()
            .local_candidates
            .contains(&item.name);
    if !repo.is_git || !is_personal || item.purpose == Purpose::Miscased {
        return None;
    }
    let is_agents = matches!(item.purpose, Purpose::AgentSettings(_));
    if repo.tree().is_tracked(&item.path) {
        let message =
            "this file is meant for one developer, but git tracks it, so everyone gets it";
        let name = repo.name(&item.path);
        let help = format!(
            "run `git rm --cached {}`, and add `{}` to .gitignore",
            shell_word(&name),
            item.name
        );
        return Some(
            Finding::new(&PERSONAL_FILE_TRACKED, &item.path, message)
                .help(help)
                .error_if(!is_agents),
        );
    }
    // An agent adds its own such file to the user's global ignore file.
    (!is_agents).then(|| {
        let message = "this file is meant for one developer, but the next `git add` can commit it";
        let help = format!("add `{}` to .gitignore", item.name);
        Finding::new(&PERSONAL_FILE_NOT_IGNORED, &item.path, message).help(help)
    })
}
