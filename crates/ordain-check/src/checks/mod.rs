//! The checks. Each module's first lines name the codes that it reports.

mod content;
mod file_names;
mod files;
mod hard_rules;
mod loading;
mod path_rules;
mod references;
mod settings;
mod skills;

use rayon::prelude::*;

use crate::finding::Finding;
use crate::repo::documents::{self, DocumentKind};
use crate::repo::{self, Repo};

/// What the checks found, and how much they read.
pub struct CheckOutput {
    pub findings: Vec<Finding>,
    pub instruction_files: usize,
    pub skills: usize,
}

pub fn run(repo: &Repo) -> CheckOutput {
    let skill_files = repo::skills::find(repo);
    let mut findings = files::check(repo, &skill_files);
    // The later checks skip these files, so that one cause gives one finding.
    let unusable = files::unusable_files(&findings);
    let loading = loading::check(repo, &unusable);
    let documents = documents::read_all(repo, &skill_files, &loading.included_files, &unusable);

    findings.extend(file_names::check(repo));
    findings.extend(loading.findings);
    findings.par_extend(documents.par_iter().flat_map_iter(content::check));
    findings.extend(references::check(repo, &documents));
    findings.extend(path_rules::check(repo, &documents));
    findings.extend(skills::check(repo, &skill_files, &documents));
    findings.extend(settings::check(repo));
    findings.extend(hard_rules::check(repo, &documents));

    let skills = documents
        .iter()
        .filter(|document| document.kind == DocumentKind::Skill)
        .count();
    CheckOutput {
        findings,
        instruction_files: documents.len() - skills,
        skills,
    }
}
