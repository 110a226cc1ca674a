//! Runs a command inside the sandbox, and stops it if a path loses its mount.
//!
//! A mount belongs to a file and not to its name. An editor that saves by replacing the file takes the mount away.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::mpsc::{self, Sender};
use std::{env, fs, io, thread};

use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
use rustix::io::Errno;
use rustix::process::{self, Pid, Signal, WaitOptions};
use rustix::termios::{self, OptionalActions};

use super::bubblewrap::{COVERED_PREFIX, SandboxEnd};

/// A shell reports a command that a signal ended with this plus the signal's number.
const SIGNAL_STATUS: i32 = 128;

pub(super) fn run(program: &OsStr, arguments: &[OsString]) -> io::Result<SandboxEnd> {
    let mut command = Command::new(program);
    command.args(arguments);
    let mut covered = Vec::new();
    for (name, path) in env::vars_os() {
        if name.as_bytes().starts_with(COVERED_PREFIX.as_bytes()) {
            command.env_remove(name);
            covered.push(PathBuf::from(path));
        }
    }
    let watcher = watch_folders_above(&covered).map_err(|error| {
        io::Error::other(format!(
            "the covered paths cannot be watched ({error}); raise the limits in /proc/sys/fs/inotify"
        ))
    })?;
    if let Some(path) = first_uncovered(&covered)? {
        return Ok(SandboxEnd::Uncovered(path));
    }
    // Orphans become children of this process, so that all of the command's processes can be found.
    process::set_child_subreaper(Some(process::getpid()))?;
    let terminal = termios::tcgetattr(io::stdin());
    let child = spawn(command)?;

    let (sender, receiver) = mpsc::channel();
    let for_watcher = sender.clone();
    thread::spawn(move || for_watcher.send(wait_until_uncovered(&watcher, &covered)));
    thread::spawn(move || wait_for(child, &sender));
    let end = receiver.recv().map_err(io::Error::other)?;
    if !matches!(end, Ok(SandboxEnd::Exited { .. })) {
        kill_descendants();
        // A killed program cannot take its terminal out of raw mode.
        if let Ok(settings) = terminal {
            let _ = termios::tcsetattr(io::stdin(), OptionalActions::Now, &settings);
        }
    }
    end
}

/// The command gets Ctrl-C again, which this process ignores, and dies with this process.
#[expect(
    unsafe_code,
    reason = "the standard library cannot set either for a child"
)]
fn spawn(mut command: Command) -> io::Result<Pid> {
    // SAFETY: between `fork` and `exec` this makes only system calls, and installs no handler.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGINT, libc::SIG_DFL);
            libc::signal(libc::SIGQUIT, libc::SIG_DFL);
            Ok(process::set_parent_process_death_signal(Some(
                Signal::KILL,
            ))?)
        });
    }
    Ok(Pid::from_child(&command.spawn()?))
}

/// Collects every child that ends, and reports the command's own end.
fn wait_for(command: Pid, sender: &Sender<io::Result<SandboxEnd>>) {
    let end = loop {
        match process::wait(WaitOptions::empty()) {
            Ok(Some((child, status))) if child == command => {
                let signal = status.terminating_signal().unwrap_or_default();
                break Ok(SandboxEnd::Exited {
                    status: status.exit_status().unwrap_or(SIGNAL_STATUS + signal),
                    left_running: descendants().len(),
                });
            }
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => break Err(error.into()),
        }
    };
    // Nobody listens once the command has been stopped.
    let _ = sender.send(end);
}

fn watch_folders_above(covered: &[PathBuf]) -> io::Result<OwnedFd> {
    let watcher = inotify::init(CreateFlags::CLOEXEC)?;
    let folders: HashSet<_> = covered
        .iter()
        .flat_map(|path| path.ancestors().skip(1))
        .collect();
    for folder in folders {
        match inotify::add_watch(&watcher, folder, WatchFlags::MOVE | WatchFlags::DELETE) {
            // A folder that can be entered but not listed, as `/home` may be, is not the user's to change.
            Ok(_) | Err(Errno::ACCESS) => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(watcher)
}

fn wait_until_uncovered(watcher: &OwnedFd, covered: &[PathBuf]) -> io::Result<SandboxEnd> {
    let names: HashSet<_> = covered.iter().flat_map(|path| path.iter()).collect();
    let mut buffer = [MaybeUninit::uninit(); 4096];
    let mut events = inotify::Reader::new(watcher, &mut buffer);
    loop {
        let event = match events.next() {
            Err(Errno::INTR) => continue,
            event => event?,
        };
        // An event without a name may mean that others were lost.
        let name = event
            .file_name()
            .map(|name| OsStr::from_bytes(name.to_bytes()));
        if name.is_none_or(|name| names.contains(name))
            && let Some(path) = first_uncovered(covered)?
        {
            return Ok(SandboxEnd::Uncovered(path));
        }
    }
}

fn first_uncovered(covered: &[PathBuf]) -> io::Result<Option<PathBuf>> {
    let table = fs::read("/proc/self/mountinfo")?;
    let mount_points: HashSet<_> = table
        .split(|&byte| byte == b'\n')
        .filter_map(|line| line.split(|&byte| byte == b' ').nth(4))
        .collect();
    let mut paths = covered.iter();
    Ok(paths
        .find(|path| !mount_points.contains(&*as_in_mountinfo(path)))
        .cloned())
}

fn as_in_mountinfo(path: &Path) -> Vec<u8> {
    let mut escaped = Vec::new();
    for &byte in path.as_os_str().as_bytes() {
        if b" \t\n\\".contains(&byte) {
            escaped.extend(format!("\\{byte:03o}").bytes());
        } else {
            escaped.push(byte);
        }
    }
    escaped
}

/// Repeats, because a process may start another before it dies.
fn kill_descendants() {
    let mut killed = HashSet::new();
    loop {
        let count = killed.len();
        for descendant in descendants() {
            let _ = process::kill_process(descendant, Signal::KILL);
            killed.insert(descendant);
        }
        if killed.len() == count {
            return;
        }
    }
}

/// The living processes below this one, each before its children.
fn descendants() -> Vec<Pid> {
    let mut children: HashMap<Pid, Vec<Pid>> = HashMap::new();
    for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
        if let Some(id) = entry.file_name().to_str().and_then(parse_pid)
            && let Some(parent) = parent_if_alive(&entry.path())
        {
            children.entry(parent).or_default().push(id);
        }
    }
    let mut found = Vec::new();
    let mut pending = vec![process::getpid()];
    while let Some(parent) = pending.pop() {
        let below = children.remove(&parent).unwrap_or_default();
        found.extend(&below);
        pending.extend(below);
    }
    found
}

fn parent_if_alive(process_folder: &Path) -> Option<Pid> {
    let stat = fs::read(process_folder.join("stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    // The state and the parent follow the program's name, which is in parentheses and may hold anything.
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    if fields.next()? == "Z" {
        return None;
    }
    parse_pid(fields.next()?)
}

fn parse_pid(text: &str) -> Option<Pid> {
    Pid::from_raw(text.parse().ok()?)
}
