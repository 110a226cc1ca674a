//! How an agent's session logs read.
//!
//! [`sessions_in`] recognises a file by its content. [`LoggedSession::replay`] then turns it into [`LogEvent`]s that no
//! agent owns: what entered the model's context, what left it, and which tools the model used. Logs are only
//! read, in bounded memory, and whatever cannot be understood comes back as a [`LogError`].

mod blocks;
mod event;
mod fault;
mod json;
mod latest;
mod marks;
mod recorder;
mod scanner;

use std::fs::{
    File, {self},
};
use std::io::{
    Read, {self},
};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub(crate) use blocks::Blocks;
pub use blocks::MAX_LINE_BYTES;
pub use event::{CallOutcome, LineNumber, LogEvent, LogGap, TextChannel, ToolUse};
pub use fault::{LogError, LogErrorKind};
pub use json::{Json, unescape, with_brackets};
pub(crate) use json::{Many, Name, Str, key};
pub use latest::SessionStart;
use ordain_system::{Env, text};
pub use recorder::LogRecorder;
pub(crate) use recorder::{LogFormat, parse};
use serde::de::IgnoredAny;

use crate::Agent;

/// How many lines of a file are looked at for a record that names its session.
const OPENING_LINES: usize = 200;

/// Where an agent keeps its session logs, and what they mean.
pub trait LogReader: Sync {
    /// The files and folders that may hold sessions which started in or below one of `roots`.
    fn log_places(&self, env: &Env, roots: &[PathBuf]) -> Vec<PathBuf>;

    /// The sessions in `file`, if `line`, one of its first, shows that this agent wrote it.
    fn recognise(&self, file: &Path, line: &[u8]) -> io::Result<Option<Vec<SessionHeader>>>;

    /// Tells the recorder what happened in a session, in order.
    fn read_log(&self, session: &LoggedSession, recorder: &mut LogRecorder<'_>) -> io::Result<()>;

    /// The bytes that [`read_log`](Self::read_log) will go through.
    fn log_size(&self, session: &LoggedSession) -> io::Result<u64> {
        Ok(fs::metadata(&session.file)?.len())
    }

    /// The session that a person started last, in any folder, if that was after `since`.
    fn latest_session(&self, env: &Env, since: SystemTime) -> Option<SessionStart> {
        latest::among_files(self.log_places(env, &[PathBuf::from("/")]), since)
    }

    /// The folder of a project in which the agent makes worktrees that it later deletes.
    fn worktree_folder(&self) -> Option<&'static str> {
        None
    }
}

/// What a log says about itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SessionHeader {
    /// The agent's name for the session. A sub-agent has a session of its own.
    pub id: String,
    /// The session that started this one as a sub-agent.
    pub parent: Option<String>,
    /// The folder that it started in.
    pub folder: PathBuf,
}

/// One conversation of one model.
#[derive(Clone)]
pub struct LoggedSession {
    /// The agent that logged it.
    pub agent: &'static dyn Agent,
    /// How that agent's logs read.
    pub reader: &'static dyn LogReader,
    /// The log.
    pub file: PathBuf,
    /// Its names and its folder.
    pub header: SessionHeader,
}

impl LoggedSession {
    /// Gives the observer each event with the line that tells of it, and returns what was wrong with the log.
    pub fn replay(
        &self,
        observer: &mut (dyn FnMut(LineNumber, LogEvent<'_>) + Send),
    ) -> Vec<LogError> {
        let mut recorder = LogRecorder::new(self, observer);
        if let Err(error) = self.reader.read_log(self, &mut recorder) {
            recorder.fault(LogErrorKind::unreadable(&error));
        }
        recorder.finish()
    }
}

/// The sessions that a file holds, whichever agent wrote it. Only its start is read.
pub fn sessions_in(file: &Path) -> Result<Vec<LoggedSession>, LogErrorKind> {
    let unreadable = |error| LogErrorKind::unreadable(&error);
    let mut blocks = Blocks::new(open(file).map_err(unreadable)?, 1);
    let (mut line, mut is_json) = (Vec::new(), true);
    for _ in 0..OPENING_LINES {
        blocks.fill(&mut line).end.map_err(unreadable)?;
        if line.is_empty() {
            return Err(if is_json {
                LogErrorKind::Empty
            } else {
                LogErrorKind::NotALog
            });
        }
        for &agent in crate::ALL {
            let Some(reader) = agent.logs() else { continue };
            if let Some(headers) = reader
                .recognise(file, text::without_mark(&line))
                .map_err(unreadable)?
            {
                let session = |header| LoggedSession {
                    agent,
                    reader,
                    file: file.to_owned(),
                    header,
                };
                return Ok(headers.into_iter().map(session).collect());
            }
        }
        is_json &= serde_json::from_slice::<IgnoredAny>(&line).is_ok();
    }
    Err(LogErrorKind::NotALog)
}

/// Whether a file in a folder of logs is worth opening. Agents keep other things there too.
pub fn is_log_name(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    [".jsonl", ".jsonl.zst", ".jsonl.zstd", ".db"]
        .iter()
        .any(|ending| name.ends_with(ending))
        || (name.starts_with("session-") && name.ends_with(".json"))
}

/// The entries of `store` whose names pass `wanted`. A store that is there but cannot be listed is
/// returned itself, so that whoever opens it learns why.
pub(crate) fn entries(store: &Path, wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    match fs::read_dir(store) {
        Ok(entries) => {
            let entries = entries
                .flatten()
                .filter(|entry| wanted(&entry.file_name().to_string_lossy()));
            entries.map(|entry| entry.path()).collect()
        }
        Err(_) => vec![store.to_owned()],
    }
}

/// The bytes of a log, and the file that they are drawn from.
pub(crate) struct Opened {
    bytes: Box<dyn Read + Send>,
    /// Shares its position with the reader.
    file: File,
}

impl Read for Opened {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.bytes.read(buffer)
    }
}

/// Opens a log, through zstd if it starts with that format's mark.
pub(crate) fn open(path: &Path) -> io::Result<Opened> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let file = File::open(path)?;
    let mut start = Vec::new();
    (&file).take(4).read_to_end(&mut start)?;
    let is_compressed = start == [0x28, 0xb5, 0x2f, 0xfd];
    let whole = io::Cursor::new(start).chain(file.try_clone()?);
    let bytes: Box<dyn Read + Send> = if is_compressed {
        Box::new(zstd::Decoder::new(whole)?)
    } else {
        Box::new(whole)
    };
    Ok(Opened { bytes, file })
}
