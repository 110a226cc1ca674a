//! Folders whose instructions are all under names that an agent does not look for.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use ordain_agents::loading::MissReason;
use ordain_instructions::path_rules;

use super::trial::Place;
use crate::commands::check::audience::{Reader, Standing};
use crate::commands::check::codes::{Severity, UNREAD_FILE};
use crate::commands::check::finding::Finding;
use crate::commands::check::inventory::Item;
use crate::commands::check::repo::Repo;

pub fn check<'a>(
    repo: &Repo,
    reader: Reader,
    unserved: impl Iterator<Item = &'a Place<'a>>,
    broken: &HashSet<&Path>,
) -> Option<Finding> {
    let habits = reader.agent.habits();
    // A file that is dangling or the like has a finding of its own.
    let has_its_name = |place: &&Place<'_>| {
        place
            .files
            .iter()
            .any(|item| habits.names.contains(&&*item.name))
    };
    let is_shared_text = |item: &&&Item| {
        !item.name.contains(".local.")
            && !item.name.contains(".override.")
            && !item.is_ignored
            && !broken.contains(&*item.path)
            && !repo.text(&item.path).trim().is_empty()
    };
    let files = unserved.filter(|place| !has_its_name(place));
    let files: Vec<_> = files
        .filter_map(|place| place.files.iter().find(is_shared_text))
        .collect();
    let (first, wanted) = (files.first()?, habits.names.first()?);

    let message = format!(
        "{} looks for {wanted}, and gets nothing from this file",
        reader.title()
    );
    let each = if files.len() == 1 { "it" } else { "each" };
    let finding = Finding::new(&UNREAD_FILE, &first.path, message)
        .help(format!(
            "beside {each}, run `ln -s {} {wanted}`, or name the file in the agent's settings",
            first.name
        ))
        .shared_with(files.iter().map(|item| &item.path));
    Some(if reader.standing == Standing::Sure {
        finding
    } else {
        finding.at_most(Severity::Note)
    })
}

/// The root's rule files, if the agent has no such thing.
pub fn rule_files(repo: &Repo, reader: Reader) -> Option<Finding> {
    let rules = path_rules::find(&repo.files, &repo.root().join(path_rules::FOLDER)).0;
    let prediction = repo
        .situation(repo.root(), &[])
        .predict_instructions(reader.agent);
    let is_missed = |rule: &&PathBuf| {
        prediction.of(&repo.real(rule)).is_none() && prediction.barring(rule).is_none()
    };
    let mut missed = rules.iter().filter(is_missed);
    let (cause, name) = (MissReason::NoRuleFiles, |file: &Path| repo.name(file));
    let finding = Finding::new(
        &UNREAD_FILE,
        missed.next()?,
        cause.reason(reader.title(), &name),
    );
    Some(
        finding
            .help(cause.remedy(&name)?)
            .related(missed)
            .at_most(Severity::Note),
    )
}
