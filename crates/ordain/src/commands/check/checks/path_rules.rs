//! Files in `.claude/rules` whose `paths:` do not do what they are there for.

use std::path::{Path, PathBuf};

use ordain_instructions::front_matter::FrontMatter;
use ordain_instructions::path_rules::PathPatterns;
use ordain_system::paths;
use ordain_system::tree::PathLookup;

use super::documents::{Document, Role};
use crate::commands::check::codes::BAD_PATH_RULE;
use crate::commands::check::finding::Finding;
use crate::commands::check::repo::Repo;

pub fn check(repo: &Repo, documents: &[Document]) -> impl Iterator<Item = Finding> {
    documents
        .iter()
        .filter(|document| document.role == Role::PathRule)
        .filter_map(|rule| fault(repo, rule))
}

fn fault(repo: &Repo, rule: &Document) -> Option<Finding> {
    let front_matter = FrontMatter::parse(rule.text())?;
    let at = |word: &str, message: String| {
        let span = rule.text()[..front_matter.end]
            .find(word)
            .map(|start| start..start + word.len());
        Finding {
            span,
            ..Finding::new(&BAD_PATH_RULE, &rule.file, message)
        }
    };
    let Some(patterns) = PathPatterns::of(&front_matter) else {
        let is_meant_to_narrow = !front_matter.has("paths")
            && front_matter.flag("alwaysApply") != Some(true)
            && front_matter
                .list("globs")
                .iter()
                .any(|glob| !["*", "**", "**/*"].contains(&&**glob));
        let message = "`globs:` means nothing here, so this rule is loaded in every session";
        return is_meant_to_narrow
            .then(|| at("globs", message.into()).help("rename the key to `paths`"));
    };
    if let Some((pattern, fault)) = patterns.fault() {
        return Some(at(
            pattern,
            format!("this pattern matches nothing: {fault}"),
        ));
    }
    let mut wanted = patterns
        .0
        .iter()
        .filter(|pattern| !pattern.starts_with('!'));
    let first = wanted.clone().next()?;
    let message = "this rule never loads, since its `paths` lead to nothing that exists";
    wanted
        .all(|pattern| is_dead(repo, &rule.folder, pattern))
        .then(|| at(first, message.into()))
}

/// Whether the pattern starts with a path that is gone. One that only matches no file yet is no fault.
fn is_dead(repo: &Repo, folder: &Path, pattern: &str) -> bool {
    let fixed: PathBuf = pattern
        .split('/')
        .take_while(|name| !name.contains(['*', '?', '[', '{', '\\']))
        .collect();
    let path = paths::absolute(folder, &fixed);
    // Claude Code lets `db` and `db/**` match at any depth.
    let is_anchored = pattern
        .trim_end_matches("/**")
        .trim_end_matches('/')
        .contains('/');
    is_anchored
        && matches!(repo.tree().lookup(&path), PathLookup::Missing)
        && !repo.tree().would_ignore(&path, true)
        && !repo.tree().is_tracked(&path)
}
