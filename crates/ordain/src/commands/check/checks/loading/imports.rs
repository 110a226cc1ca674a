//! Imports that name a file, which an agent goes without all the same.

use std::path::{Path, PathBuf};

use ordain_agents::loading::MissReason;
use ordain_instructions::imports;
use ordain_system::fs::FileSystem;
use ordain_system::paths;
use ordain_system::text::{grouped, shell_word};

use super::by_cause;
use super::trial::{Loss, Place};
use crate::commands::check::audience::{Reader, Standing};
use crate::commands::check::codes::{IMPORT_LOST, IMPORT_UNREAD, Severity};
use crate::commands::check::finding::{Finding, line_span};
use crate::commands::check::repo::Repo;

pub fn check(repo: &Repo, losses: &[Loss<'_>]) -> Vec<Finding> {
    let too_deep = by_cause(losses, |loss| {
        matches!(loss.cause, MissReason::ImportTooDeep(_)).then_some(loss.seen.importer.as_ref()?)
    });
    let too_deep = too_deep.into_iter().map(|((importer, line), losses)| {
        let reason = losses[0]
            .cause
            .reason(losses[0].reader.title(), &|file| repo.name(file));
        Finding::new(
            &IMPORT_UNREAD,
            repo.real(importer),
            format!("this import is skipped: {reason}"),
        )
        .at(line_span(&repo.text(importer), *line))
        .help("import it from a file higher up")
    });
    // A habit of the whole repository is one cause: either its main files are imported, or lesser ones.
    let lost = by_cause(losses, |loss| {
        let is_shared = loss
            .seen
            .importer
            .as_ref()
            .is_some_and(|(importer, _)| !repo.is_ignored(importer));
        let is_main = |name| ordain_agents::is_instruction_name(name, repo.project.settings());
        (loss.cause == MissReason::ImportOutsideStart && is_shared)
            .then(|| loss.seen.file.file_name().is_some_and(is_main))
    });
    too_deep
        .chain(
            lost.into_iter()
                .filter_map(|(is_main, losses)| lost_below(repo, &losses, is_main)),
        )
        .collect()
}

fn lost_below(repo: &Repo, losses: &[&Loss<'_>], is_main: bool) -> Option<Finding> {
    let first = losses.iter().min_by_key(|loss| {
        loss.seen
            .importer
            .as_ref()
            .map(|(f, l)| (f.iter().count(), l))
    })?;
    let (importer, line) = first.seen.importer.as_ref()?;
    let text = repo.text(importer);
    let importers = losses
        .iter()
        .filter_map(|loss| Some(repo.real(&loss.seen.importer.as_ref()?.0)));
    let message = format!(
        "started in a subfolder, {} skips this import unless the user approves it, and loses all {} bytes of {}",
        first.reader.title(),
        grouped(repo.files.bytes(&first.seen.real).map_or(0, <[u8]>::len)),
        repo.name(&first.seen.file),
    );
    let finding = Finding::new(&IMPORT_LOST, repo.real(importer), message)
        .at(line_span(&text, *line))
        .shared_with(importers);
    let target = text
        .trim()
        .strip_prefix('@')
        .filter(|target| !target.contains(char::is_whitespace));
    Some(match target.zip(importer.file_name()) {
        Some((target, name)) => finding.help(format!(
            "a link is always followed, so in its folder run `ln -sf {} {}`",
            shell_word(target),
            name.display()
        )),
        None if is_main => finding,
        None => finding.at_most(Severity::Note),
    })
}

/// The files that leave all they have to say to imports, for an agent that expands none.
pub fn unexpanded(repo: &Repo, places: &[Place<'_>]) -> Vec<Finding> {
    let unexpanded = |reader: Reader| {
        let mut files = places.iter().flat_map(|place| &place.files).filter(|item| {
            let is_lost = |target: &PathBuf| {
                let prediction = repo
                    .situation(&item.folder, &[])
                    .predict_instructions(reader.agent);
                let arrives = |file: &Path| {
                    prediction
                        .of(&repo.real(file))
                        .is_some_and(|s| s.status.arrived())
                };
                arrives(&item.path) && repo.files.is_file(target) && !arrives(target)
            };
            !item.is_ignored && sole_imports(repo, &item.path).iter().any(is_lost)
        });
        let first = &files.next()?.path;
        let message = format!(
            "{} does not expand imports, and this file holds nothing else",
            reader.title()
        );
        let finding =
            Finding::new(&IMPORT_UNREAD, first, message).at(line_span(&repo.text(first), 1));
        let ceiling = if reader.standing == Standing::Sure {
            Severity::Warning
        } else {
            Severity::Note
        };
        Some(
            finding
                .shared_with(files.map(|item| &item.path))
                .at_most(ceiling),
        )
    };
    repo.judged()
        .filter(|reader| !reader.agent.habits().imports)
        .filter_map(unexpanded)
        .collect()
}

/// What the file imports, if it has nothing but imports and headings.
fn sole_imports(repo: &Repo, file: &Path) -> Vec<PathBuf> {
    if !repo
        .files
        .bytes(file)
        .is_ok_and(|bytes| bytes.contains(&b'@'))
    {
        return Vec::new();
    }
    let (text, real) = (repo.text(file), repo.real(file));
    let has_prose = text
        .lines()
        .map(str::trim)
        .any(|line| !line.is_empty() && !line.starts_with(['@', '#']));
    let mentions = if has_prose {
        Vec::new()
    } else {
        imports::mentions(&text)
    };
    mentions
        .iter()
        .map(|mention| paths::absolute(&real.with_file_name(""), mention.path()))
        .collect()
}
