//! Settings files that ordain or an agent cannot use.

use ordain_agents::settings;
use ordain_instructions::config::ConfigError;

use crate::commands::check::codes::{BAD_SETTINGS, Code};
use crate::commands::check::finding::Finding;
use crate::commands::check::inventory::Purpose;
use crate::commands::check::repo::Repo;

pub fn check(repo: &Repo) -> Vec<Finding> {
    let theirs = repo
        .all_items()
        .iter()
        .filter_map(|item| match item.purpose {
            Purpose::AgentSettings(syntax) => settings::read(&repo.files, &item.path, syntax).err(),
            _ => None,
        });
    repo.config_faults
        .iter()
        .cloned()
        .chain(theirs)
        .map(|fault| finding(&BAD_SETTINGS, fault))
        .collect()
}

pub fn finding(
    code: &'static Code,
    ConfigError {
        file,
        position,
        message,
    }: ConfigError,
) -> Finding {
    Finding {
        span: position.map(|position| position.span),
        ..Finding::new(code, file, message)
    }
}
