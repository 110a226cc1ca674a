//! The findings in their final order and place, and the four ways to print them.

mod excerpt;
mod github;
mod json;
mod sarif;
mod text;

use std::io;

use ordain_rules::secrets;
use ordain_system::text::counted;

use self::excerpt::{Place, Source};
use super::checks::Results;
use super::codes::Severity;
use super::finding::Finding;
use super::repo::Repo;
use crate::terminal::{self};

/// How many related files a message names.
const MAX_NAMED: usize = 20;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    /// Excerpts, as a compiler prints them
    #[default]
    Text,
    /// One JSON object
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Workflow commands, which GitHub Actions shows as annotations
    Github,
}

pub struct Report {
    /// Errors first, and then by file and line.
    pub findings: Vec<Placed>,
    /// The agents that were judged.
    agents: Vec<ordain_agents::Identity>,
    instruction_files: usize,
    skills: usize,
}

/// A finding with its paths relative to the root, its place worked out, and credentials masked.
pub struct Placed {
    pub finding: Finding,
    file: String,
    place: Option<Place>,
    related: Vec<String>,
}

impl Report {
    pub fn new(
        repo: &Repo,
        Results {
            mut findings,
            instruction_files,
            skills,
        }: Results,
    ) -> Self {
        findings.retain(|finding| !repo.config.silences(finding.code, &finding.file));
        let key = |f: &Finding| {
            (
                f.file.clone(),
                f.span.as_ref().map(|span| span.start),
                f.code.id,
                f.message.clone(),
            )
        };
        findings.sort_by_cached_key(key);
        findings.dedup_by(|a, b| a.file == b.file && a.span == b.span && a.message == b.message);

        let mut source: Option<Source> = None;
        let place = |mut finding: Finding| {
            let place = finding.span.clone().map(|span| {
                let same = source.take().filter(|source| source.file == finding.file);
                source
                    .insert(same.unwrap_or_else(|| Source::of(repo, &finding.file)))
                    .place(span)
            });
            for said in [&mut finding.message, &mut finding.help] {
                *said = secrets::mask(said).into_owned();
            }
            let related = finding.related.iter().map(|file| repo.name(file)).collect();
            Placed {
                file: repo.name(&finding.file),
                place,
                related,
                finding,
            }
        };
        let mut findings: Vec<_> = findings.into_iter().map(place).collect();
        findings.sort_by_key(|placed| placed.finding.severity);
        let agents = repo
            .judged()
            .map(|reader| reader.agent.identity())
            .collect();
        Self {
            findings,
            agents,
            instruction_files,
            skills,
        }
    }

    pub fn write(&self, format: Format) -> io::Result<()> {
        let mut out = io::BufWriter::new(terminal::stdout());
        match format {
            Format::Text => text::write(&mut out, self)?,
            Format::Json => terminal::json(&json::report(self))?,
            Format::Sarif => terminal::json(&sarif::log(self))?,
            Format::Github => github::write(&mut out, self)?,
        }
        io::Write::flush(&mut out)
    }

    /// One sentence on what was found, and in what.
    fn summary(&self) -> String {
        let count = |severity: Severity| {
            let number = self
                .findings
                .iter()
                .filter(|placed| placed.finding.severity == severity)
                .count();
            (number > 0).then(|| counted(number, severity.name()))
        };
        let found: Vec<_> = [Severity::Error, Severity::Warning, Severity::Note]
            .into_iter()
            .filter_map(count)
            .collect();
        let skills = (self.skills > 0).then(|| counted(self.skills, "skill"));
        let files: Vec<_> = [counted(self.instruction_files, "instruction file")]
            .into_iter()
            .chain(skills)
            .collect();
        let agents: Vec<_> = self.agents.iter().map(|agent| agent.title).collect();
        let found = if found.is_empty() {
            "No faults".to_owned()
        } else {
            found.join(", ")
        };
        format!(
            "{found} in {} (checked for {}).",
            files.join(" and "),
            agents.join(", ")
        )
    }
}

impl Placed {
    /// The line, which is 1 for a finding about the whole file.
    fn line(&self) -> usize {
        self.place.as_ref().map_or(1, |place| place.line)
    }

    /// The first related files, and how many more there are.
    fn named(&self) -> Vec<String> {
        let more = self
            .related
            .len()
            .checked_sub(MAX_NAMED)
            .filter(|&more| more > 0);
        self.related
            .iter()
            .take(MAX_NAMED)
            .cloned()
            .chain(more.map(|more| format!("and {more} more")))
            .collect()
    }

    /// The message with the related files, for a format that shows nothing else.
    fn full_message(&self) -> String {
        match self.named().join(", ") {
            named if named.is_empty() => self.finding.message.clone(),
            named => format!("{} ({named})", self.finding.message),
        }
    }
}
