//! Keeps git working where the sandbox hides a tracked file.
//!
//! git opens a file only if its size or time differs from the index. So a hidden file is replaced by an unreadable
//! placeholder with that size and time, and git is set to compare nothing else. To git, the file is unchanged.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, SystemTime};
use std::{io, thread};

use ordain_system::process::bubblewrap::{self, Mount};
use ordain_system::{Env, git, store};

use super::SandboxPlan;

/// The variable in which git passes `-c` settings on. Agents leave it in a command's environment.
const SETTINGS_VARIABLE: &str = "GIT_CONFIG_PARAMETERS";
const SETTINGS: &str = "'core.checkStat=minimal' 'core.trustctime=false'";
const EXECUTABLE_MODE: &str = "100755";
/// git compares times in whole seconds, and the file system's clock may lag by a tick.
const NEXT_SECOND: Duration = Duration::from_millis(1020);

/// The placeholders for the tracked files that a plan hides.
#[derive(Default)]
pub struct Placeholders {
    /// Each hidden file, with the file that takes its place.
    pub files: BTreeMap<PathBuf, PathBuf>,
    /// The variables that git needs.
    pub variables: Vec<(&'static str, OsString)>,
}

/// What git's index holds about a file.
struct IndexEntry {
    path: PathBuf,
    is_executable: bool,
    /// In seconds since 1970.
    modified: u64,
    size: u64,
}

impl SandboxPlan<'_> {
    /// Makes the placeholders in the state folder. They hold no data.
    pub fn placeholders(&self) -> io::Result<Placeholders> {
        let hidden: Vec<_> = self
            .mounts()
            .filter(|&(path, mount)| mount == Mount::Hidden && path.is_file())
            .filter_map(|(path, _)| path.strip_prefix(self.root).ok())
            .collect();
        let mut placeholders = Placeholders::default();
        let mut entries = index_entries(self.root, &hidden);
        if entries.is_empty() {
            return Ok(placeholders);
        }
        if refresh_if_too_recent(self.root, &entries)? {
            entries = index_entries(self.root, &hidden);
        }
        for entry in entries {
            let placeholder = make_placeholder(&entry, self.env)?;
            placeholders.files.insert(entry.path, placeholder);
        }
        let mut settings = OsString::from(SETTINGS);
        if let Some(inherited) = self.env.get(SETTINGS_VARIABLE) {
            settings.push(" ");
            settings.push(inherited);
        }
        placeholders.variables.push((SETTINGS_VARIABLE, settings));
        Ok(placeholders)
    }
}

/// The entries of those files that git tracks. Outside a repository there are none.
fn index_entries(root: &Path, files: &[&Path]) -> Vec<IndexEntry> {
    if files.is_empty() {
        return Vec::new();
    }
    let output = git::command(root)
        .args([
            "--literal-pathspecs",
            "ls-files",
            "-z",
            "--stage",
            "--debug",
            "--",
        ])
        .args(files)
        .output();
    let listed = output.map(|output| output.stdout).unwrap_or_default();
    let listed = String::from_utf8_lossy(&listed);
    let mut entries = Vec::new();
    let mut rest = &*listed;
    // Each entry is `MODE ID STAGE\tPATH\0`, then lines of details that end with its flags.
    while let Some((header, after)) = rest.split_once('\0')
        && let Some((details, after)) = after.split_once("\tflags: ")
    {
        entries.extend(parse_entry(root, header, details));
        rest = after.split_once('\n').unwrap_or_default().1;
    }
    entries
}

fn parse_entry(root: &Path, header: &str, details: &str) -> Option<IndexEntry> {
    let (_, modified) = details.split_once("mtime: ")?;
    Some(IndexEntry {
        path: root.join(header.split_once('\t')?.1),
        is_executable: header.starts_with(EXECUTABLE_MODE),
        modified: modified.split_once(':')?.0.parse().ok()?,
        size: details.split_once("size: ")?.1.parse().ok()?,
    })
}

/// git does not trust an entry from the second in which the index was written, so it is written again later.
fn refresh_if_too_recent(root: &Path, entries: &[IndexEntry]) -> io::Result<bool> {
    let index = git::command(root)
        .args(["rev-parse", "--git-path", "index"])
        .output()?;
    let index = root.join(String::from_utf8_lossy(&index.stdout).trim_end());
    let newest = entries.iter().map(|entry| entry.modified).max();
    let trusted_from = time_at(newest.unwrap_or_default()) + NEXT_SECOND;
    if fs::metadata(index)?.modified()? >= trusted_from {
        return Ok(false);
    }
    let wait = trusted_from
        .duration_since(SystemTime::now())
        .unwrap_or_default();
    thread::sleep(wait.min(NEXT_SECOND));
    git::command(root)
        .args(["update-index", "-q", "--refresh", "--force-write-index"])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status()?;
    Ok(true)
}

fn make_placeholder(entry: &IndexEntry, env: &Env) -> io::Result<PathBuf> {
    let folder = env
        .state_dir()
        .ok_or_else(|| io::Error::other("there is no home folder; set HOME"))?
        .join("placeholders");
    store::create_private_folder(&folder)?;
    let path = folder.join(format!(
        "{}-{}-{}",
        entry.modified, entry.size, entry.is_executable
    ));
    if !path.exists() {
        let file = File::create(&path)?;
        file.set_len(entry.size)?;
        file.set_modified(time_at(entry.modified))?;
    }
    bubblewrap::make_unreadable(&path, entry.is_executable)?;
    Ok(path)
}

fn time_at(seconds: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)
}
