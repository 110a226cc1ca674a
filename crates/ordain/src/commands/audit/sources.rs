//! Finding the sessions to audit.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use ignore::WalkBuilder;
use jiff::Timestamp;
use ordain_agents::Agent;
use ordain_agents::log::{
    LogError, LogErrorKind, LoggedSession, {self},
};
use ordain_system::Env;
use ordain_system::fs::is_absent;
use rayon::prelude::*;

use super::checkouts::Checkouts;

/// What narrows an audit.
pub struct Filter {
    pub agents: Vec<&'static dyn Agent>,
    pub since: Option<Timestamp>,
}

#[derive(Default)]
pub struct Sources {
    pub sessions: Vec<LoggedSession>,
    /// The files that gave no session.
    pub faults: Vec<(PathBuf, LogError)>,
    /// How many sessions ran in another folder, and are judged as if they had run here.
    pub adopted: usize,
    /// How many sessions of other projects were passed over.
    pub passed_over: usize,
}

impl Sources {
    /// This project's sessions, from the places where the agents keep them.
    pub fn of_project(checkouts: &Checkouts, env: &Env, filter: &Filter) -> Self {
        let places = filter
            .agents
            .iter()
            .filter_map(|agent| agent.logs())
            .flat_map(|logs| logs.log_places(env, checkouts.all()));
        let mut sources = Self::default();
        let files = places
            .flat_map(|place| sources.files_in(&place, filter))
            .collect();
        sources.open(files, filter);
        sources
            .sessions
            .retain(|session| checkouts.hold(&session.header.folder));
        sources
    }

    /// The sessions in files and folders that the user named.
    ///
    /// Where a folder or a database holds sessions of this project, the others in it are other projects'.
    /// Where it holds none, it was brought here to be judged.
    pub fn named(
        logs: &[PathBuf],
        checkouts: &mut Checkouts,
        filter: &Filter,
    ) -> anyhow::Result<Self> {
        let mut sources = Self::default();
        for log in logs {
            fs::metadata(log).with_context(|| {
                format!(
                    "{} must be a session log, or a folder of them",
                    log.display()
                )
            })?;
            let files = sources.files_in(log, filter);
            let earlier = std::mem::take(&mut sources.sessions);
            sources.open(files, filter);
            let is_ours = |session: &LoggedSession| checkouts.hold(&session.header.folder);
            if sources.sessions.iter().any(is_ours) {
                sources.passed_over += sources
                    .sessions
                    .extract_if(.., |session| !is_ours(session))
                    .count();
            }
            sources.sessions.extend(earlier);
        }
        // Outer folders come first, and so stand for the sessions that started below them.
        sources.sessions.sort_by(|a, b| place(a).cmp(&place(b)));
        sources.sessions.dedup_by(|a, b| place(a) == place(b));
        sources.adopted = sources
            .sessions
            .iter()
            .filter(|s| !checkouts.hold(&s.header.folder))
            .count();
        for session in &sources.sessions {
            checkouts.adopt(&session.header.folder);
        }
        Ok(sources)
    }

    /// The file itself, or the logs below a folder that were written to in the period.
    fn files_in(&mut self, place: &Path, filter: &Filter) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for entry in WalkBuilder::new(place)
            .standard_filters(false)
            .follow_links(true)
            .build()
        {
            match entry {
                Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_dir()) => {}
                Ok(entry) if entry.depth() == 0 => files.push(entry.into_path()),
                Ok(entry)
                    if log::is_log_name(entry.path()) && filter.may_be_recent(entry.path()) =>
                {
                    files.push(entry.into_path());
                }
                Ok(_) => {}
                Err(error) if error.io_error().is_some_and(is_absent) => {}
                Err(error) => self.faults.push((
                    place.to_owned(),
                    LogErrorKind::Unreadable(error.to_string()).into(),
                )),
            }
        }
        files
    }

    fn open(&mut self, mut files: Vec<PathBuf>, filter: &Filter) {
        files.sort_unstable();
        let opened: Vec<_> = files
            .into_par_iter()
            .map(|file| (log::sessions_in(&file), file))
            .collect();
        for (sessions, file) in opened {
            match sessions {
                Ok(sessions) => self
                    .sessions
                    .extend(sessions.into_iter().filter(|session| filter.takes(session))),
                Err(problem) => self.faults.push((file, problem.into())),
            }
        }
    }
}

fn place(session: &LoggedSession) -> (&Path, &Path, &str) {
    (&session.header.folder, &session.file, &session.header.id)
}

impl Filter {
    pub fn covers(&self, time: Option<Timestamp>) -> bool {
        time.is_none() || time >= self.since
    }

    fn takes(&self, session: &LoggedSession) -> bool {
        self.agents
            .iter()
            .any(|agent| agent.identity() == session.agent.identity())
    }

    fn may_be_recent(&self, file: &Path) -> bool {
        // The latest rows of a database may be in a file beside it.
        let is_database = file.extension().is_some_and(|extension| extension == "db");
        let written = || Timestamp::try_from(fs::metadata(file).ok()?.modified().ok()?).ok();
        self.since.is_none() || is_database || self.covers(written())
    }
}
