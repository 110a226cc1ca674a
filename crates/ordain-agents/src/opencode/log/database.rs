//! Reads OpenCode's database without changing it, in bounded memory.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ordain_system::System;
use ordain_system::fs::{Disk, FileSystem};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, MAIN_DB, OpenFlags};
use serde::Deserialize;

use crate::log::{self, LineBlockReader, LogErrorKind, LogEvent, LogRecorder};

/// The endings of the write-ahead log and of its index, which lie beside the database.
const WAL: &str = "-wal";
const WAL_INDEX: &str = "-shm";
/// The most of a row that is read in one step.
const MAX_BLOCK_BYTES: usize = 64 << 10;

/// Runs `read` on the database at `file`.
pub(super) fn with_database<T>(
    file: &Path,
    read: impl FnOnce(&Connection) -> rusqlite::Result<T>,
) -> io::Result<T> {
    let database = open(&Disk.resolve(file)?).map_err(io::Error::other)?;
    read(&database).map_err(io::Error::other)
}

/// The option that makes SQLite take no locks.
const WITHOUT_LOCKS: &str = match System::CURRENT {
    System::Linux | System::MacOs => "vfs=unix-none",
    System::Windows => "vfs=win32-none",
};

/// Opens the database so that SQLite writes nothing to it or beside it, as even a read-only connection would.
fn open(file: &Path) -> rusqlite::Result<Connection> {
    let has_wal = has_content(&with_ending(file, WAL));
    let has_wal_index = has_content(&with_ending(file, WAL_INDEX));
    let (option, locking) = match (has_wal, has_wal_index) {
        (false, _) => ("immutable=1", "NORMAL"),
        // OpenCode is running, or was killed, and its latest rows are in the write-ahead log.
        (true, true) => ("readonly_shm=1", "NORMAL"),
        // A copy without the log's index, which is then built in memory.
        (true, false) => (WITHOUT_LOCKS, "EXCLUSIVE"),
    };
    let path = percent_encode(file.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
        | OpenFlags::SQLITE_OPEN_URI
        | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let database = Connection::open_with_flags(format!("file:{path}?{option}"), flags)?;
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    database.pragma_update(None, "locking_mode", locking)?;
    database.pragma_update(None, "temp_store", "MEMORY")?;
    Ok(database)
}

fn with_ending(file: &Path, ending: &str) -> PathBuf {
    let mut name = file.as_os_str().to_owned();
    name.push(ending);
    name.into()
}

fn has_content(file: &Path) -> bool {
    fs::metadata(file).is_ok_and(|metadata| metadata.len() > 0)
}

/// Whether the database or its write-ahead log was written after `since`. Neither is opened.
pub(super) fn has_changed(file: &Path, since: SystemTime) -> bool {
    let Ok(file) = fs::canonicalize(file) else {
        return false;
    };
    [with_ending(&file, WAL), file].iter().any(|file| {
        let modified = fs::metadata(file).and_then(|metadata| metadata.modified());
        modified.is_ok_and(|time| time > since)
    })
}

pub(super) fn has_table(database: &Connection, table: &str) -> rusqlite::Result<bool> {
    let query = "SELECT count(*) FROM sqlite_master WHERE type = 'table' AND name = ?";
    database.query_row(query, [table], |row| row.get(0))
}

/// The bytes in the `data` column of a session's rows in `table`.
pub(super) fn data_size(
    database: &Connection,
    table: &str,
    session: &str,
) -> rusqlite::Result<u64> {
    let query =
        format!("SELECT coalesce(sum(octet_length(data)), 0) FROM {table} WHERE session_id = ?");
    database.query_row(&query, [session], |row| row.get(0))
}

/// Parses the `data` column of one row, which counts as the log's next line. A damaged row is reported, and
/// gives `None`. Fetching rows one by one keeps their data out of SQLite's sort, and a huge one out of memory.
pub(super) fn read_row<'a, T: Deserialize<'a>>(
    database: &Connection,
    table: &str,
    rowid: i64,
    buffer: &'a mut Vec<u8>,
    recorder: &mut LogRecorder<'_>,
) -> rusqlite::Result<Option<T>> {
    let blob = database.blob_open(MAIN_DB, table, "data", rowid, true)?;
    recorder.line += 1;
    recorder.emit(LogEvent::Progress(blob.len() as u64));
    // A block is zeroed before it is filled, and most rows are small.
    let block_size = (blob.len() + 1).min(MAX_BLOCK_BYTES);
    let filled = LineBlockReader::new(blob.chain(&b"\n"[..]), block_size).fill(buffer);
    let row = match filled.end {
        Ok(()) => log::parse(buffer).unwrap_or(None),
        Err(_) => None,
    };
    if row.is_none() {
        recorder.record_error(LogErrorKind::Damaged);
    }
    if filled.is_truncated {
        recorder.record_error(LogErrorKind::Long);
    }
    Ok(row)
}
