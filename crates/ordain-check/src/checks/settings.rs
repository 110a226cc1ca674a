//! Settings files that ordain or an agent cannot use: `bad-settings`.

use ordain_agents::settings;

use crate::codes::BAD_SETTINGS;
use crate::finding::Finding;
use crate::repo::{ItemKind, Repo};

pub fn check(repo: &Repo) -> Vec<Finding> {
    let mut findings = Vec::new();
    for error in &repo.config_errors {
        findings.push(Finding::from_config_error(&BAD_SETTINGS, error.clone()));
    }
    for item in &repo.items {
        if let ItemKind::AgentSettings(syntax) = item.kind
            && let Err(error) = settings::read(&repo.files, &item.path, syntax)
        {
            findings.push(Finding::from_config_error(&BAD_SETTINGS, error));
        }
    }
    findings
}
