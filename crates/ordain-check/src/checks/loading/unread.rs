//! Instructions under names that an agent does not look for: `unread-file`.

use std::collections::HashSet;
use std::path::PathBuf;

use ordain_agents::loading::MissReason;
use ordain_instructions::path_rules;

use super::folders::InstructionFolder;
use super::simulate::considers_file;
use crate::codes::{Severity, UNREAD_FILE};
use crate::finding::Finding;
use crate::repo::{Item, LOCAL_INFIX, Repo, TargetAgent};

/// Reports the team's instructions in `folders`, where the agent looks at no file.
pub fn check_folders(
    repo: &Repo,
    target: TargetAgent,
    folders: &[&InstructionFolder<'_>],
    unusable: &HashSet<PathBuf>,
) -> Option<Finding> {
    let names = target.agent.loader_defaults().names;
    let mut unread = Vec::new();
    for folder in folders {
        // A file with the right name that is still not read, such as a dangling link, has a
        // finding of its own.
        if folder
            .files
            .iter()
            .any(|item| names.contains(&item.name.as_str()))
        {
            continue;
        }
        if let Some(item) = folder
            .files
            .iter()
            .find(|item| !unusable.contains(&item.path) && holds_shared_text(repo, item))
        {
            unread.push(item);
        }
    }
    let first = unread.first()?;
    let expected = names.first()?;

    let message = format!(
        "{} looks for {expected}, and gets nothing from this file",
        target.title()
    );
    let each = if unread.len() == 1 { "it" } else { "each" };
    let help = format!(
        "beside {each}, run `ln -s {} {expected}`, or name the file in the agent's settings",
        first.name
    );
    let finding = Finding::new(&UNREAD_FILE, &first.path, message)
        .with_help(help)
        .with_severity(target.usage.warning_if_certain())
        .repeated_in(unread.iter().map(|item| &item.path));
    Some(finding)
}

fn holds_shared_text(repo: &Repo, item: &Item) -> bool {
    let is_personal =
        item.is_ignored || item.name.contains(LOCAL_INFIX) || item.name.contains(".override.");
    !is_personal && !repo.text(&item.path).trim().is_empty()
}

/// Reports the root's path rules, if the agent has no such feature.
pub fn check_path_rules(repo: &Repo, target: TargetAgent) -> Option<Finding> {
    let (mut rules, _) = path_rules::find(&repo.files, &repo.root().join(path_rules::FOLDER));
    let prediction = repo.predict_startup(target, repo.root());
    rules.retain(|rule| !considers_file(repo, &prediction, rule));
    let first = rules.first()?;

    let cause = MissReason::NoRuleFiles;
    let message = cause.reason(target.title(), &|file| repo.display_path(file));
    let help = cause.remedy(&|file| repo.display_path(file))?;
    let finding = Finding::new(&UNREAD_FILE, first, message)
        .with_help(help)
        .with_severity(Severity::Note)
        .with_related(&rules);
    Some(finding)
}
