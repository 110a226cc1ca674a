//! Finds the sessions to audit.

use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use ordain_agents::Agent;
use ordain_agents::log::{self, LogError, LogErrorKind, LoggedSession};
use ordain_instructions::Project;
use ordain_system::Env;
use ordain_system::fs::Disk;
use ordain_system::walk::Walk;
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
        self.since.is_none()
            || !log::has_reliable_time(file)
            || self.includes_time(modified_time(file))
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
        if fs::metadata(path).is_ok_and(|metadata| !metadata.is_dir()) {
            return vec![path.to_owned()];
        }
        let mut files = Vec::new();
        let mut walk = Walk::new(&Disk, path).follow_links();
        for entry in &mut walk {
            if !entry.is_folder
                && log::is_log_name(&entry.path)
                && filter.may_include_file(&entry.path)
            {
                files.push(entry.path);
            }
        }
        for (unreadable, error) in walk.into_errors() {
            self.errors
                .push((unreadable, LogErrorKind::from(error).into()));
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
