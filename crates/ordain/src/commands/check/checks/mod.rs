//! The checks, a module for each family of faults.

mod characters;
mod documents;
mod files;
mod loading;
mod path_rules;
mod references;
mod rules;
mod settings;
mod skills;

use rayon::prelude::*;

use self::documents::Role;
use super::finding::Finding;
use super::repo::Repo;

/// What the checks found, and how much they looked at.
pub struct Results {
    pub findings: Vec<Finding>,
    pub instruction_files: usize,
    pub skills: usize,
}

pub fn run(repo: &Repo) -> Results {
    let skill_files = skills::find(repo);
    let mut findings = files::check(repo, &skill_files);
    // What follows from a file that is itself broken is no second fault.
    let broken = findings.iter().flat_map(files::broken).collect();
    let (losses, also_loaded) = loading::check(repo, &broken);
    let documents = documents::gather(repo, &skill_files, also_loaded, &broken);

    findings.extend(losses);
    findings.par_extend(documents.par_iter().flat_map_iter(characters::check));
    findings.extend(references::check(repo, &documents));
    findings.extend(path_rules::check(repo, &documents));
    findings.extend(skills::check(repo, &skill_files, &documents));
    findings.extend(settings::check(repo));
    findings.extend(rules::check(repo, &documents));

    let skills = documents
        .iter()
        .filter(|document| document.role == Role::Skill)
        .count();
    Results {
        findings,
        instruction_files: documents.len() - skills,
        skills,
    }
}
