//! Skills that an agent skips, confuses or never sees.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use ordain_agents::loading::{FileKind, MissReason, Prediction};
use ordain_instructions::front_matter::FrontMatter;
use ordain_instructions::skills;
use ordain_system::text::counted;
use rayon::prelude::*;

use super::documents::{Document, Role};
use crate::commands::check::audience::Reader;
use crate::commands::check::codes::{DUPLICATE_SKILL, INVALID_SKILL, Severity, UNLISTED_SKILL};
use crate::commands::check::finding::{Finding, line_span, rest_of_line};
use crate::commands::check::inventory::Purpose;
use crate::commands::check::repo::Repo;

/// A `SKILL.md` in a place where some agent looks.
pub struct SkillFile {
    /// With the links on the way to its folder resolved.
    pub file: PathBuf,
    /// The skills folder that it was found in.
    shelf: PathBuf,
    /// The folder of the project that it is for.
    pub folder: PathBuf,
}

/// Every skill, once however many links lead to it.
pub fn find(repo: &Repo) -> Vec<SkillFile> {
    let mut seen = HashSet::new();
    let mut found = Vec::new();
    for item in repo.items(Purpose::Skills) {
        let files = skills::find(&repo.files, &item.path, skills::MAX_DEPTH).0;
        for own_folder in files
            .iter()
            .filter(|file| file.ends_with(skills::FILE))
            .filter_map(|f| f.parent())
        {
            let file = repo.real(own_folder).join(skills::FILE);
            if !repo.config.excludes(&file) && seen.insert(file.clone()) {
                found.push(SkillFile {
                    file,
                    shelf: item.path.clone(),
                    folder: item.folder.clone(),
                });
            }
        }
    }
    found
}

pub fn check(repo: &Repo, files: &[SkillFile], documents: &[Document]) -> Vec<Finding> {
    let mut starts: Vec<_> = files.iter().map(|skill| &*skill.folder).collect();
    starts.dedup();
    let trials: Vec<_> = starts
        .iter()
        .flat_map(|&start| repo.judged().map(move |reader| (reader, start)))
        .collect();
    let predict = |(reader, start): (Reader, _)| {
        (
            reader,
            start,
            repo.situation(start, &[]).predict(reader.agent),
        )
    };
    let predictions: Vec<_> = trials.into_par_iter().map(predict).collect();

    let mut objections = HashMap::new();
    for (reader, _, prediction) in &predictions {
        for seen in &prediction.files {
            if let Some(cause @ MissReason::InvalidSkill(_)) = &seen.cause {
                objections
                    .entry(&*seen.real)
                    .or_insert_with(|| cause.reason(reader.title(), &|f| repo.name(f)));
            }
        }
    }
    let skills = documents
        .iter()
        .filter(|document| document.role == Role::Skill);
    let mut findings: Vec<_> = skills
        .filter_map(|skill| invalid(skill, objections.get(&*skill.file)))
        .collect();
    findings.extend(duplicates(repo, files));
    let at_root = predictions
        .iter()
        .filter(|(_, start, _)| *start == repo.root());
    findings.extend(
        at_root.filter_map(|(reader, _, prediction)| unlisted(repo, *reader, prediction, files)),
    );
    findings
}

/// The fault in a skill's front matter. It is an error if it leaves no description, or an agent objects.
fn invalid(skill: &Document, objection: Option<&String>) -> Option<Finding> {
    let text = skill.text();
    let finding = |line, fault: &str, ceiling| {
        let message = objection.map_or_else(
            || fault.to_owned(),
            |objection| format!("{fault}; {objection}"),
        );
        let finding = Finding::new(&INVALID_SKILL, &skill.file, message).at(line_span(text, line));
        if objection.is_some() {
            finding
        } else {
            finding.at_most(ceiling)
        }
    };
    let Some(front_matter) = FrontMatter::parse(text) else {
        let fault = if text.starts_with("---") {
            "no `---` line ends"
        } else {
            "no `---` line opens"
        };
        return Some(finding(
            1,
            &format!("{fault} this skill's front matter"),
            Severity::Error,
        ));
    };
    Some(if let Some(error) = &front_matter.yaml_error {
        finding(
            error.line,
            &format!("this front matter is not YAML: {}", error.message),
            Severity::Warning,
        )
        .help("put a value in quotes if it holds `: ` or starts with `[`, `*` or `@`")
    } else if front_matter.text("description").is_none() {
        finding(
            1,
            "this skill has no `description`, so a model cannot tell when to use it",
            Severity::Error,
        )
    } else if front_matter.text("name").is_none() {
        finding(
            1,
            "this skill has no `name`, which some agents require",
            Severity::Note,
        )
        .help("add a `name:` line with the name of the skill's folder")
    } else {
        Finding::new(&INVALID_SKILL, &skill.file, objection?).help("correct the front matter")
    })
}

fn duplicates(repo: &Repo, files: &[SkillFile]) -> Vec<Finding> {
    let mut first: BTreeMap<(&Path, String), &Path> = BTreeMap::new();
    let duplicate = |skill: &'_ SkillFile, earlier: &Path, name: &str, text: &str| {
        let message = format!(
            "{} is also named `{name}`, and agents offer only one",
            repo.name(earlier)
        );
        let span = text.find("\nname:").map(|at| rest_of_line(text, at + 1));
        Finding {
            span,
            ..Finding::new(&DUPLICATE_SKILL, repo.real(&skill.file), message)
        }
    };
    let mut findings = Vec::new();
    for skill in files {
        let text = repo.text(&skill.file);
        let Some(name) =
            FrontMatter::parse(&text).and_then(|front_matter| front_matter.text("name"))
        else {
            continue;
        };
        let earlier = *first
            .entry((&skill.shelf, name.clone()))
            .or_insert(&skill.file);
        if earlier != skill.file && repo.text(earlier) != text {
            findings.push(duplicate(skill, earlier, &name, &text));
        }
    }
    findings
}

/// The root's skills that the agent does not come across, nor a copy of them.
fn unlisted(
    repo: &Repo,
    reader: Reader,
    prediction: &Prediction,
    files: &[SkillFile],
) -> Option<Finding> {
    fn folder_name(file: &Path) -> Option<&OsStr> {
        file.parent()?.file_name()
    }
    let met = prediction
        .files
        .iter()
        .filter(|seen| seen.kind == FileKind::Skill);
    let met: HashSet<_> = met
        .flat_map(|seen| [folder_name(&seen.file), folder_name(&seen.real)])
        .collect();
    let shared = files
        .iter()
        .filter(|skill| skill.folder == repo.root())
        .map(|skill| &skill.file);
    let missed: Vec<_> = shared
        .filter(|file| !met.contains(&folder_name(file)))
        .collect();
    let shelf = reader.agent.habits().skill_folders.first()?;
    let message = format!(
        "{} does not list {} of this repository",
        reader.title(),
        counted(missed.len(), "skill")
    );
    let help = format!("to share a skill with it, link the skill's folder directly into {shelf}");
    Some(
        Finding::new(&UNLISTED_SKILL, missed.first()?, message)
            .help(help)
            .related(missed),
    )
}
