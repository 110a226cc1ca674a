//! The project as it is now: its rules, its instruction files and what each agent is predicted to load.
//!
//! None of this is evidence of the past. It says what to look for in the logs, and what to do next.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use ordain_agents::Agent;
use ordain_agents::loading::{FileKind, FileRow, Overview, OverviewRequest};
use ordain_connect::enforcement::EnforcerLookup;
use ordain_connect::install::AgentStatus;
use ordain_instructions::Project;
use ordain_rules::Rule;
use ordain_rules::sentence::SearchableText;
use ordain_system::fs::Disk;
use ordain_system::text;

use super::sentences::Sentences;
use crate::commands::Here;

/// How far the search for nested files goes, in names read.
const SEARCH: usize = 1_000_000;
/// The most nested files that are read and predicted. The logs still tell of the others.
const MAX_NESTED: usize = 500;
/// How many of a file's lines are looked for in a text that does not name it.
const SAMPLE: usize = 16;

pub struct Today<'a> {
    pub project: &'a Project,
    pub rules: Vec<Arc<Rule>>,
    /// For each rule, the rows and lines that hold its sentence.
    pub stated: Vec<Vec<(usize, usize)>>,
    pub sentences: Sentences,
    pub overview: Overview,
    /// For each rule, the boundaries that enforce it now, besides the agents' hooks.
    pub other_owners: Vec<Vec<&'static str>>,
    /// The folders of the project that have instruction files of their own.
    pub instructed: HashSet<PathBuf>,
    /// Those, and the folders that have rules of their own.
    notable: HashSet<OsString>,
    rows_by_name: HashMap<OsString, usize>,
}

/// How much of a file stands in a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likeness {
    None,
    Part,
    Whole,
}

impl<'a> Today<'a> {
    /// `project` starts at its root.
    pub fn new(project: &'a Project, agents: &[&'static dyn Agent]) -> anyhow::Result<Self> {
        let (root, env) = (project.root(), project.env());
        let here = Here {
            cwd: root.to_owned(),
            env: env.clone(),
        };
        let files = here.rules().files;
        if let Some(fault) = files.iter().flat_map(|file| &file.faults).next() {
            return Err(fault.clone().into());
        }
        let rules: Vec<_> = files
            .iter()
            .flat_map(|file| file.rules.iter().cloned())
            .collect();

        // Told of no agent, it finds no agent's hook active.
        let mut machine = EnforcerLookup::new(&here.env, root, &[]);
        let active = |rule: &Arc<Rule>| {
            machine
                .owners(rule)
                .iter()
                .filter(|owner| owner.active)
                .map(|owner| owner.boundary)
                .collect()
        };
        let other_owners = rules.iter().map(active).collect();
        let agents: Vec<_> = AgentStatus::of_each(agents, env, root)
            .iter()
            .map(AgentStatus::setup)
            .collect();
        let found = ordain_agents::loading::nearby(project, project.root(), SEARCH).files;
        let nested = &found[..found.len().min(MAX_NESTED)];
        let overview = Overview::new(OverviewRequest {
            fs: &Disk,
            project,
            touched: &[],
            nested,
            agents: &agents,
        });
        let rows = || {
            overview
                .rows
                .iter()
                .enumerate()
                .filter(|(_, row)| row.kind != FileKind::Skill)
        };

        let mut stated = vec![Vec::new(); rules.len()];
        for (index, row) in rows() {
            let prose = SearchableText::new(&row.text);
            for (rule, places) in rules.iter().zip(&mut stated) {
                places.extend(
                    prose
                        .find(&rule.says)
                        .map(|at| (index, text::line_at(&row.text, at.start))),
                );
            }
        }
        let speaking = rows()
            .filter(|(_, row)| row.kind == FileKind::Instructions && !row.text.trim().is_empty());
        let files = speaking
            .flat_map(|(_, row)| row.names())
            .chain(found[nested.len()..].iter().map(AsRef::as_ref));
        let names = rows().flat_map(|(index, row)| {
            row.names()
                .chain([&*row.real])
                .map(move |name| (name.into(), index))
        });
        let instructed: HashSet<_> = files
            .map(ordain_instructions::locations::governed_by)
            .filter(|folder| folder.starts_with(root))
            .map(Path::to_owned)
            .collect();
        Ok(Self {
            notable: instructed
                .iter()
                .map(PathBuf::as_path)
                .chain(rules.iter().filter_map(|rule| rule.folder()))
                .map(Into::into)
                .collect(),
            instructed,
            rows_by_name: names.collect(),
            sentences: Sentences::new(rules.iter().map(|rule| rule.says.clone()).collect())?,
            project,
            rules,
            stated,
            overview,
            other_owners,
        })
    }

    /// The instruction file that this path leads to.
    pub fn row(&self, file: &Path) -> Option<&FileRow> {
        self.rows_by_name
            .get(file.as_os_str())
            .map(|&index| &self.overview.rows[index])
    }

    /// The folders at or above a path in the project that have instruction files or rules.
    pub fn notable_above(&self, path: &Path) -> impl Iterator<Item = &Path> {
        let shortest = self.project.root().as_os_str().len();
        let folders = path
            .ancestors()
            .map(Path::as_os_str)
            .take_while(move |folder| folder.len() >= shortest);
        folders.filter_map(|folder| self.notable.get(folder).map(Path::new))
    }

    /// The index of a rule; `None` for one of another project, in which a call reached.
    pub fn index_of(&self, rule: &Rule) -> Option<usize> {
        self.rules
            .iter()
            .position(|known| known.id == rule.id && known.file() == rule.file())
    }

    /// Whether the rule is the user's own or stands in a file of theirs, and so may have come by a global file.
    pub fn may_be_global(&self, rule: usize) -> bool {
        let is_outside = |&(row, _): &(usize, usize)| {
            !self.overview.rows[row]
                .file
                .starts_with(self.project.root())
        };
        self.rules[rule].folder().is_none() || self.stated[rule].iter().any(is_outside)
    }

    pub fn is_connected(&self, agent: &str) -> bool {
        self.overview
            .columns
            .iter()
            .any(|column| column.agent.identity().id == agent && column.connected)
    }
}

/// Judges by a sample of the file's lines that takes in its first and its last.
pub fn likeness(file: &str, text: &str) -> Likeness {
    let lines: Vec<_> = file
        .lines()
        .map(str::trim)
        .filter(|line| line.contains(char::is_alphanumeric))
        .collect();
    let size = lines.len().min(SAMPLE);
    let sample = (0..size).map(|index| lines[index * (lines.len() - 1) / (size - 1).max(1)]);
    let (found, all) = sample.fold((0, 0), |(found, all), line| {
        (
            found + if text.contains(line) { line.len() } else { 0 },
            all + line.len(),
        )
    });
    match found {
        0 => Likeness::None,
        _ if found == all => Likeness::Whole,
        _ if found * 3 >= all => Likeness::Part,
        _ => Likeness::None,
    }
}
