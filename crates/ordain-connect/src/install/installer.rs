//! Plans and makes the changes to disk, in an order that a kill cannot spoil.
//!
//! Connecting writes the record first and the agent's own file last; disconnecting goes the other way. At every
//! moment each hook's program exists and the record covers all that was done, so running again finishes the job.

use std::fs::File;
use std::path::{Path, PathBuf};

use ordain_agents::install::{MARK, ManagedContent, ManagedFile, hook_binary, read_text};
use ordain_system::fs::{Disk, FileSystem, link_chain};
use ordain_system::{Env, store};

use super::original::OriginalFile;
use super::record::{CreatedFolder, InstallRecord};
use super::{Connection, FileContent, InstallError, PlannedChange, program};

/// Makes and undoes [`Connection`]s. Only one exists at a time for each user: a second waits for the first.
pub struct Installer {
    env: Env,
    /// The path that every hook calls.
    hook_path: PathBuf,
    record_path: PathBuf,
    record: InstallRecord,
    dry_run: bool,
    _lock: Option<File>,
}

impl Installer {
    /// With `dry_run`, changes are worked out and returned, but not made.
    pub fn open(env: &Env, dry_run: bool) -> Result<Self, InstallError> {
        let hook_path = hook_binary(env).ok_or(InstallError::NoHome)?;
        if hook_path.to_str().is_none() {
            return Err(InstallError::Unnameable(hook_path));
        }
        let lock = lock_home(env);
        let record_path = InstallRecord::path(env)?;
        let mut record = InstallRecord::read(&Disk, &record_path)?;
        add_connected_agents(&mut record, env, &hook_path);
        Ok(Self {
            env: env.clone(),
            hook_path,
            record_path,
            record,
            dry_run,
            _lock: lock,
        })
    }

    /// Whether any part of the connection was made, and is not yet undone.
    pub fn knows(&self, connection: &Connection) -> bool {
        self.record.has_user(&connection.name)
    }

    /// Puts every file in place, with hooks that run `program`. An error in one stops it before anything is written.
    pub fn connect(
        &mut self,
        connection: &Connection,
        program: &Path,
    ) -> Result<Vec<PlannedChange>, InstallError> {
        let mut record = self.record.clone();
        let content = program::link_or_copy(&self.env, program, &self.hook_path)?;
        record.copied_version = match content {
            FileContent::Link(_) => None,
            _ => Some(env!("CARGO_PKG_VERSION").to_owned()),
        };
        record
            .file(&self.hook_path)
            .users
            .insert(connection.name.clone());
        let mut changes = vec![PlannedChange::new(self.hook_path.clone(), Some(content))];
        for file in &connection.files {
            changes.push(plan_addition(file, &connection.name, &mut record)?);
        }
        let written = changes.iter().map(|change| &change.path);
        for path in written.chain([&self.record_path]).chain(&connection.caches) {
            for folder in path
                .ancestors()
                .skip(1)
                .take_while(|folder| !folder.exists())
            {
                record.folders.insert(CreatedFolder(folder.to_owned()));
            }
        }
        self.save(record)?;
        self.apply(changes)
    }

    /// Takes away every file that no other connection needs.
    pub fn disconnect(
        &mut self,
        connection: &Connection,
    ) -> Result<Vec<PlannedChange>, InstallError> {
        let mut record = self.record.clone();
        let mut changes = Vec::new();
        for file in connection.files.iter().rev() {
            if let Some(installed) = record.release(&file.path, &connection.name) {
                changes.push(plan_removal(file, installed.original.as_ref())?);
            }
        }
        if record.release(&self.hook_path, &connection.name).is_some() {
            changes.push(PlannedChange::new(self.hook_path.clone(), None));
        }
        let changes = self.apply(changes)?;
        if !self.dry_run {
            for cache in &connection.caches {
                PlannedChange::new(cache.clone(), None).apply()?;
            }
            record.remove_empty_folders();
        }
        self.save(record)?;
        Ok(changes)
    }

    /// Makes the changes, and returns those that make a difference.
    fn apply(&self, mut changes: Vec<PlannedChange>) -> Result<Vec<PlannedChange>, InstallError> {
        if !self.dry_run {
            for change in &changes {
                change.apply()?;
            }
        }
        changes.retain(|change| !change.changes_nothing());
        Ok(changes)
    }

    fn save(&mut self, record: InstallRecord) -> Result<(), InstallError> {
        self.record = record;
        if self.dry_run {
            return Ok(());
        }
        let path = &self.record_path;
        if self.record.is_empty() {
            PlannedChange::new(path.clone(), None).apply()?;
            self.record.remove_empty_folders();
        } else if InstallRecord::read(&Disk, path)? != self.record {
            self.record
                .write(path)
                .map_err(InstallError::io("write", path))?;
        }
        Ok(())
    }
}

/// The home folder itself is locked, so no lock file is left behind. Where a file system cannot do that, the check
/// before each write still keeps one installer from undoing another's edit.
fn lock_home(env: &Env) -> Option<File> {
    store::lock_folder(env.home()?).ok()
}

/// Enters the agents that are connected, so that a lost record cannot cost them the files that they share.
fn add_connected_agents(record: &mut InstallRecord, env: &Env, hook_path: &Path) {
    for &agent in ordain_agents::ALL {
        let Ok(Connection { name, files, .. }) = Connection::to(agent, env) else {
            continue;
        };
        if files
            .last()
            .is_some_and(|file| file.is_in_place(&Disk).unwrap_or(false))
        {
            for path in files
                .iter()
                .map(|file| file.path.as_path())
                .chain([hook_path])
            {
                record.file(path).users.insert(name.clone());
            }
        }
    }
}

fn plan_addition(
    file: &ManagedFile,
    user: &str,
    record: &mut InstallRecord,
) -> Result<PlannedChange, InstallError> {
    // The content is noted before it is read for the edit, so that a write in between is noticed.
    let change = PlannedChange::new(write_target(&file.path), None);
    let found = read_text(&Disk, &file.path)?;
    let installed = record.file(&file.path);
    installed.users.insert(user.to_owned());
    let after = match &file.content {
        ManagedContent::Whole { .. }
            if found.as_ref().is_some_and(|found| !found.contains(MARK)) =>
        {
            return Err(InstallError::Foreign(file.path.clone()));
        }
        ManagedContent::Whole {
            text,
            executable: true,
        } => FileContent::Program(text.clone().into()),
        ManagedContent::Whole { text, .. } => FileContent::Text(text.clone()),
        ManagedContent::Part(edit) => {
            let text = edit.add(&file.path, found.as_deref().unwrap_or_default())?;
            let original = without_ordain(file, found, installed.original.as_ref())?;
            installed.original = Some(OriginalFile::new(
                original.as_deref(),
                &edit.remove(&file.path, &text)?,
            ));
            FileContent::Text(text)
        }
    };
    Ok(PlannedChange {
        after: Some(after),
        ..change
    })
}

fn plan_removal(
    file: &ManagedFile,
    original: Option<&OriginalFile>,
) -> Result<PlannedChange, InstallError> {
    let change = PlannedChange::new(write_target(&file.path), None);
    let after = without_ordain(file, read_text(&Disk, &file.path)?, original)?;
    Ok(PlannedChange {
        after: after.map(FileContent::Text),
        ..change
    })
}

/// The file as it would be had ordain never written to it.
fn without_ordain(
    file: &ManagedFile,
    found: Option<String>,
    original: Option<&OriginalFile>,
) -> Result<Option<String>, InstallError> {
    let Some(found) = found else { return Ok(None) };
    Ok(match (file.removed_from(&found)?, original) {
        (Some(remainder), Some(original)) if remainder != found => original.restore(remainder),
        (remainder, _) => remainder,
    })
}

/// The file that a write to `path` would reach, whether or not it exists yet.
fn write_target(path: &Path) -> PathBuf {
    match link_chain(path).skip(1).last() {
        Some(target) => Disk.resolve(&target).unwrap_or(target),
        None => path.to_owned(),
    }
}
