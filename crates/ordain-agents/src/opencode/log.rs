//! OpenCode's log: one SQLite database for every project.

use std::collections::HashMap;
use std::fs;
use std::io::{
    Read, {self},
};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use ordain_system::Env;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, MAIN_DB, OpenFlags};
use serde::Deserialize;

use super::OpenCode;
use crate::log::{
    Blocks, CallOutcome, Json, LineNumber, LogErrorKind, LogEvent, LogGap, LogReader, LogRecorder,
    LoggedSession, Name, SessionHeader, Str, TextChannel, key, {self},
};

/// How the errors of OpenCode's own tools begin. Only its text tells such an error from a refusal.
const FAILURES: &[&str] = &[
    "Cannot read",
    "Could not find",
    "EACCES",
    "EISDIR",
    "ENOENT",
    "File ",
    "Found multiple",
    "No changes",
    "Offset ",
    "Path is",
    "You must read",
    "apply_patch verification",
    "oldString",
];

impl LogReader for OpenCode {
    fn log_places(&self, env: &Env, _: &[PathBuf]) -> Vec<PathBuf> {
        let Some(data) = env.folder("XDG_DATA_HOME", ".local/share") else {
            return Vec::new();
        };
        log::entries(&data.join("opencode"), |name| {
            name.starts_with("opencode") && log::is_log_name(name.as_ref())
        })
    }

    fn recognise(&self, file: &Path, line: &[u8]) -> io::Result<Option<Vec<SessionHeader>>> {
        let headers = |database: &Connection| {
            let mut sessions =
                database.prepare("SELECT id, parent_id, directory FROM session ORDER BY id")?;
            let header = |row: &rusqlite::Row<'_>| {
                Ok(SessionHeader {
                    id: row.get(0)?,
                    parent: row.get(1)?,
                    folder: row.get::<_, String>(2)?.into(),
                })
            };
            sessions.query_map([], header)?.collect()
        };
        line.starts_with(b"SQLite format 3\0")
            .then(|| with_database(file, headers))
            .transpose()
    }

    fn log_size(&self, session: &LoggedSession) -> io::Result<u64> {
        let query = "SELECT coalesce(sum(octet_length(data)), 0) FROM part WHERE session_id = ?";
        with_database(&session.file, |database| {
            database.query_row(query, [&session.header.id], |row| row.get(0))
        })
    }

    fn read_log(&self, session: &LoggedSession, recorder: &mut LogRecorder<'_>) -> io::Result<()> {
        recorder.tell(LogEvent::Unlogged(LogGap::StartFiles));
        with_database(&session.file, |database| {
            read_parts(database, &session.header, recorder)
        })
    }
}

/// Opens the database so that SQLite writes nothing to it or beside it, as even a read-only connection would.
fn with_database<T>(
    file: &Path,
    job: impl FnOnce(&Connection) -> rusqlite::Result<T>,
) -> io::Result<T> {
    let file = fs::canonicalize(file)?;
    let has = |ending: &str| {
        let mut beside = file.clone().into_os_string();
        beside.push(ending);
        fs::metadata(beside).is_ok_and(|found| found.len() > 0)
    };
    let (option, locking) = match (has("-wal"), has("-shm")) {
        (false, _) => ("immutable=1", "NORMAL"),
        // OpenCode is running, or was killed, and its latest rows are in the write-ahead log.
        (true, true) => ("readonly_shm=1", "NORMAL"),
        // A copy without the log's index, which is then built in memory.
        (true, false) => ("vfs=unix-none", "EXCLUSIVE"),
    };
    let path = percent_encode(file.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
        | OpenFlags::SQLITE_OPEN_URI
        | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let run = || {
        let database = Connection::open_with_flags(format!("file:{path}?{option}"), flags)?;
        database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        database.pragma_update(None, "locking_mode", locking)?;
        database.pragma_update(None, "temp_store", "MEMORY")?;
        job(&database)
    };
    run().map_err(io::Error::other)
}

fn read_parts(
    database: &Connection,
    session: &SessionHeader,
    log: &mut LogRecorder<'_>,
) -> rusqlite::Result<()> {
    let created = database.query_row(
        "SELECT time_created FROM session WHERE id = ?",
        [&session.id],
        |row| row.get(0),
    )?;
    let mut conversation = Conversation {
        cwd: &session.folder,
        created: Timestamp::from_millisecond(created).ok(),
        messages: HashMap::new(),
        compaction: None,
        pruned: Vec::new(),
    };
    // The data is fetched row by row, so that neither the sort nor a huge part takes up memory.
    let mut parts = database.prepare(
        "SELECT part.rowid, message.id, message.time_created FROM part JOIN message ON message.id = message_id
         WHERE part.session_id = ? ORDER BY message.time_created, message.id, part.id",
    )?;
    let mut rows = parts.query([&session.id])?;
    let mut data = Vec::new();
    while let Some(row) = rows.next()? {
        let blob = database.blob_open(MAIN_DB, "part", "data", row.get(0)?, true)?;
        log.line += 1;
        log.tell(LogEvent::Progress(blob.len() as u64));
        // A block is cleared before it is filled, and most parts are small.
        let size = (blob.len() + 1).min(64 << 10);
        let filled = Blocks::new(blob.chain(&b"\n"[..]), size).fill(&mut data);
        let time = Timestamp::from_millisecond(row.get(2)?).ok();
        conversation
            .messages
            .entry(key(row.get_ref(1)?.as_str()?))
            .or_insert(log.line);
        match (filled.end, log::parse(&data)) {
            (Ok(()), Ok(Some(part))) => conversation.take(&part, time, log),
            _ => log.fault(LogErrorKind::Damaged),
        }
        if filled.abridged {
            log.fault(LogErrorKind::Long);
        }
    }
    Ok(())
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Part<'a> {
    r#type: Name<'a>,
    text: Json<'a>,
    ignored: Json<'a>,
    tool: Name<'a>,
    #[serde(rename = "callID")]
    call_id: Name<'a>,
    state: State<'a>,
    tail_start_id: Name<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct State<'a> {
    status: Name<'a>,
    input: Json<'a>,
    output: Json<'a>,
    error: Json<'a>,
    metadata: Metadata<'a>,
    time: Times<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Metadata<'a> {
    loaded: Json<'a>,
    exit: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Times<'a> {
    start: Json<'a>,
    /// When OpenCode cleared the output to make room.
    compacted: Json<'a>,
}

struct Conversation<'a> {
    cwd: &'a Path,
    /// What is older than the session was copied from the one that it forks.
    created: Option<Timestamp>,
    /// The first line of each message.
    messages: HashMap<u64, LineNumber>,
    /// The first line that survives the compaction under way, which counts once its summary is written.
    compaction: Option<LineNumber>,
    /// The outputs that will be cleared, and when.
    pruned: Vec<(Timestamp, LineNumber)>,
}

impl Conversation<'_> {
    fn take(&mut self, part: &Part<'_>, time: Option<Timestamp>, log: &mut LogRecorder<'_>) {
        match &*part.r#type {
            "step-start" => {
                let due = self
                    .pruned
                    .extract_if(.., |&mut (when, _)| Some(when) <= time);
                let lines: Vec<_> = due.map(|(_, line)| line).collect();
                if !lines.is_empty() {
                    log.tell(LogEvent::Dropped(&|line| {
                        lines.binary_search(&line).is_ok()
                    }));
                }
                log.replied(time);
            }
            "step-finish" => {
                if let Some(kept_from) = self.compaction.take() {
                    log.tell(LogEvent::Dropped(&|line| line < kept_from));
                }
            }
            "compaction" => {
                self.compaction = Some(
                    *self
                        .messages
                        .get(&key(&part.tail_start_id))
                        .unwrap_or(&log.line),
                );
            }
            "text" if !part.ignored.is_set() => log.shown(TextChannel::Conversation, part.text),
            "tool" => self.tool(part, time, log),
            "agent" | "file" | "patch" | "reasoning" | "retry" | "snapshot" | "subtask"
            | "text" => {}
            other => log.unknown(other),
        }
    }

    fn tool(&mut self, part: &Part<'_>, asked: Option<Timestamp>, log: &mut LogRecorder<'_>) {
        let State {
            status,
            input,
            output,
            error,
            metadata,
            time,
        } = &part.state;
        let started = time.start.time().or(asked);
        if !log.has_replied() {
            log.replied(asked);
        }
        if started >= self.created && &**status != "pending" {
            log.asked(&part.call_id, started, &part.tool, input.raw(), self.cwd);
        }
        log.shown(TextChannel::Conversation, *input);
        metadata
            .loaded
            .parse::<Vec<Str<'_>>>()
            .iter()
            .flatten()
            .for_each(|file| log.loaded(file));
        self.pruned
            .extend(time.compacted.time().map(|when| (when, log.line)));
        log.exited(
            &part.call_id,
            metadata.exit.is_set() && metadata.exit.raw() != "0",
        );
        match &**status {
            "completed" => log.answered(&part.call_id, *output, |_| CallOutcome::Ran),
            "error" => log.answered(&part.call_id, *error, |_| failure(&error.text())),
            _ => log.answered(&part.call_id, Json::default(), |_| CallOutcome::Unknown),
        }
    }
}

fn failure(error: &str) -> CallOutcome {
    if error.starts_with("Tool execution aborted") {
        CallOutcome::Unknown
    } else if FAILURES.iter().any(|start| error.starts_with(start))
        || error.contains("invalid arguments")
    {
        CallOutcome::Failed
    } else {
        CallOutcome::Blocked
    }
}
