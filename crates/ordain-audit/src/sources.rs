//! Finds the sessions to audit.

use std::fs;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use jiff::Timestamp;
use ordain_agents::Agent;
use ordain_agents::log::{self, LogError, LogErrorKind, LoggedSession};
use ordain_instructions::Project;
use ordain_system::Env;
use ordain_system::fs::is_absent;
use rayon::prelude::*;

use crate::AuditError;
use crate::checkouts::Checkouts;

/// Limits an audit to some agents and a period.
pub(crate) struct SessionFilter {
    pub agents: Vec<&'static dyn Agent>,
    pub since: Option<Timestamp>,
}

impl SessionFilter {
    /// An unknown time counts as in the period.
    pub fn includes_time(&self, time: Option<Timestamp>) -> bool {
        time.is_none() || time >= self.since
    }

    fn includes_agent(&self, agent: &dyn Agent) -> bool {
        self.agents
            .iter()
            .any(|included| included.identity() == agent.identity())
    }

    /// Whether the file may have been written to in the period.
    fn may_include_file(&self, file: &Path) -> bool {
        // The latest rows of a database may be in its write-ahead log, so its own time says nothing.
        let is_database = file.extension().is_some_and(|extension| extension == "db");
        self.since.is_none() || is_database || self.includes_time(modified_time(file))
    }
}

pub(crate) struct SessionSources {
    pub checkouts: Checkouts,
    pub sessions: Vec<LoggedSession>,
    /// The files that gave no session.
    pub errors: Vec<(PathBuf, LogError)>,
    /// How many sessions ran in another folder, and are audited as if they had run here.
    pub relocated: usize,
    /// How many sessions of other projects were left out.
    pub skipped: usize,
}

impl SessionSources {
    /// The sessions in `logs` or, if that is empty, this project's sessions in the agents' own folders.
    pub fn find(
        project: &Project,
        logs: &[PathBuf],
        filter: &SessionFilter,
    ) -> Result<Self, AuditError> {
        let mut sources = Self {
            checkouts: Checkouts::new(project.root()),
            sessions: Vec::new(),
            errors: Vec::new(),
            relocated: 0,
            skipped: 0,
        };
        if logs.is_empty() {
            sources.add_project_sessions(project.env(), filter);
        } else {
            for log in logs {
                sources.add_named_log(log, filter)?;
            }
            sources.relocate_remote_sessions();
        }
        Ok(sources)
    }

    pub fn log_sizes(&self) -> Vec<u64> {
        self.sessions
            .par_iter()
            .map(|session| session.reader.log_size(session).unwrap_or_default())
            .collect()
    }

    fn add_project_sessions(&mut self, env: &Env, filter: &SessionFilter) {
        let mut files = Vec::new();
        for reader in filter.agents.iter().filter_map(|agent| agent.logs()) {
            for path in reader.log_paths(env, self.checkouts.roots()) {
                files.append(&mut self.log_files(&path, filter));
            }
        }
        self.sessions = self.open(files, filter);
        self.sessions
            .retain(|session| self.checkouts.contains(&session.header.folder));
    }

    /// Adds the sessions in a file or folder that the user named.
    ///
    /// If it holds sessions of this project, the others in it belong to other projects. If it holds none, it was
    /// brought here to be audited, and all its sessions count.
    fn add_named_log(&mut self, path: &Path, filter: &SessionFilter) -> Result<(), AuditError> {
        if let Err(source) = fs::metadata(path) {
            let path = path.to_owned();
            return Err(AuditError::MissingLog { path, source });
        }
        let files = self.log_files(path, filter);
        let (ours, others): (Vec<_>, Vec<_>) = self
            .open(files, filter)
            .into_iter()
            .partition(|session| self.checkouts.contains(&session.header.folder));
        if ours.is_empty() {
            self.sessions.extend(others);
        } else {
            self.sessions.extend(ours);
            self.skipped += others.len();
        }
        Ok(())
    }

    fn relocate_remote_sessions(&mut self) {
        // Outer folders come first, and so become the root for the sessions that started below them.
        self.sessions.sort_by(|a, b| sort_key(a).cmp(&sort_key(b)));
        self.sessions.dedup_by(|a, b| sort_key(a) == sort_key(b));
        self.relocated = self
            .sessions
            .iter()
            .filter(|session| !self.checkouts.contains(&session.header.folder))
            .count();
        for session in &self.sessions {
            self.checkouts.add_remote(&session.header.folder);
        }
    }

    /// The path itself if it is a file, or else the logs below it that may belong to the period.
    fn log_files(&mut self, path: &Path, filter: &SessionFilter) -> Vec<PathBuf> {
        let mut files = Vec::new();
        let walk = WalkBuilder::new(path)
            .standard_filters(false)
            .follow_links(true)
            .build();
        for entry in walk {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    if !error.io_error().is_some_and(is_absent) {
                        let kind = LogErrorKind::Unreadable(error.to_string());
                        self.errors.push((path.to_owned(), kind.into()));
                    }
                    continue;
                }
            };
            if entry.file_type().is_some_and(|kind| kind.is_dir()) {
                continue;
            }
            let file = entry.path();
            if entry.depth() == 0 || (log::is_log_name(file) && filter.may_include_file(file)) {
                files.push(entry.into_path());
            }
        }
        files
    }

    fn open(&mut self, mut files: Vec<PathBuf>, filter: &SessionFilter) -> Vec<LoggedSession> {
        files.sort_unstable();
        let results: Vec<_> = files
            .par_iter()
            .map(|file| log::sessions_in(file))
            .collect();
        let mut sessions = Vec::new();
        for (file, result) in files.into_iter().zip(results) {
            match result {
                Ok(found) => sessions.extend(found),
                Err(kind) => self.errors.push((file, kind.into())),
            }
        }
        sessions.retain(|session| filter.includes_agent(session.agent));
        sessions
    }
}

fn sort_key(session: &LoggedSession) -> (&Path, &Path, &str) {
    (&session.header.folder, &session.file, &session.header.id)
}

fn modified_time(file: &Path) -> Option<Timestamp> {
    let modified = fs::metadata(file).ok()?.modified().ok()?;
    Timestamp::try_from(modified).ok()
}
