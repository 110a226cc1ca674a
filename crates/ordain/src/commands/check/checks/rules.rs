//! Hard rules that are faulty, do not do what their examples say, or that no model is told of.

use std::cell::LazyCell;

use ordain_instructions::config::{
    ConfigFile, ConfigSection, {self},
};
use ordain_rules::sentence::SearchableText;
use ordain_rules::{Rule, RuleFile};
use serde::de::IgnoredAny;

use super::documents::Document;
use super::settings::finding;
use crate::commands::check::codes::{BAD_RULE, BAD_SETTINGS, FAILED_EXAMPLE, UNSTATED_RULE};
use crate::commands::check::finding::{Finding, line_span};
use crate::commands::check::inventory::Purpose;
use crate::commands::check::repo::Repo;

pub fn check(repo: &Repo, documents: &[Document]) -> Vec<Finding> {
    let prose = LazyCell::new(|| {
        documents
            .iter()
            .map(|document| SearchableText::new(document.text()))
            .collect::<Vec<_>>()
    });
    let is_unstated = |rule: &Rule| !prose.iter().any(|prose| prose.find(&rule.says).is_some());
    let mut findings = Vec::new();
    for item in repo.items(Purpose::OrdainSettings) {
        let read = ConfigFile::read(&repo.files, &item.path).transpose();
        let parsed = read.map(|file| {
            file.and_then(|file| {
                file.section::<IgnoredAny>(ConfigSection::Rule)
                    .map(|_| file)
            })
        });
        let file = match parsed {
            Some(Ok(file)) => RuleFile::parse(file, Some(&item.folder)),
            unusable => {
                findings.extend(
                    unusable
                        .and_then(Result::err)
                        .map(|fault| finding(&BAD_SETTINGS, fault)),
                );
                continue;
            }
        };
        findings.extend(
            file.all_faults()
                .into_iter()
                .map(|fault| finding(&BAD_RULE, fault)),
        );
        findings.extend(
            file.failed_examples()
                .into_iter()
                .map(|fault| finding(&FAILED_EXAMPLE, fault)),
        );
        // A project with no instruction files has chosen to speak through refusals alone.
        if item.name == config::PROJECT_FILE && !documents.is_empty() {
            let text = repo.text(&item.path);
            findings.extend(
                file.rules
                    .iter()
                    .filter(|rule| is_unstated(rule))
                    .map(|rule| {
                        let message = format!(
                            "no instruction file holds the sentence of the rule `{}`",
                            rule.id
                        );
                        Finding::new(&UNSTATED_RULE, &item.path, message)
                            .at(line_span(&text, rule.says_line()))
                    }),
            );
        }
    }
    findings
}
