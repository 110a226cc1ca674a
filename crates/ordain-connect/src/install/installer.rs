//! Plans and makes the changes to disk, in an order that a kill cannot spoil.
//!
//! Connecting writes the record first and the agent's own file last; disconnecting goes the other way. At every
//! moment each hook's program exists and the record covers all that was done, so running again finishes the job.

use std::fs::{
    File, {self},
};
use std::path::{Path, PathBuf};

use ordain_agents::install::{Content, MARK, ManagedFile, hook_binary, read_text};
use ordain_system::Env;
use ordain_system::fs::{Disk, write_atomically};

use super::record::{Folder, InstallRecord, Original};
use super::{Connection, FileContent, InstallError, binary};

/// One path's content before and after; `None` is no file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlannedChange {
    /// The path, with links resolved, so that a linked dotfile stays a link.
    pub path: PathBuf,
    /// What is there now.
    pub before: Option<FileContent>,
    /// What is to be there.
    pub after: Option<FileContent>,
}

/// Makes and undoes [`Connection`]s. Only one exists at a time for each user: a second waits for the first.
pub struct Installer {
    env: Env,
    binary: PathBuf,
    record: InstallRecord,
    dry_run: bool,
    _lock: Option<File>,
}

impl Installer {
    /// With `dry_run`, changes are worked out and returned, but not made.
    pub fn open(env: &Env, dry_run: bool) -> Result<Self, InstallError> {
        let binary = hook_binary(env).ok_or(InstallError::NoHome)?;
        if binary.to_str().is_none() {
            return Err(InstallError::Unnameable(binary));
        }
        // The home folder itself is locked, so no lock file is left behind. Where a file system cannot do that,
        // the check before each write still keeps one installer from undoing another's edit.
        let lock = env
            .home()
            .and_then(|home| File::open(home).ok())
            .filter(|home| home.lock().is_ok());
        let mut record = InstallRecord::read(&Disk, &InstallRecord::path(env)?)?;
        adopt_agents(&mut record, env, &binary);
        Ok(Self {
            env: env.clone(),
            binary,
            record,
            dry_run,
            _lock: lock,
        })
    }

    /// Whether any part of the connection was made, and is not yet undone.
    pub fn knows(&self, connection: &Connection) -> bool {
        self.record.has_user(&connection.name)
    }

    /// Puts every piece in place, with hooks that run `program`. A faulty file stops it before anything is written.
    pub fn connect(
        &mut self,
        connection: &Connection,
        program: &Path,
    ) -> Result<Vec<PlannedChange>, InstallError> {
        let mut record = self.record.clone();
        let node = binary::node(&self.env, program, &self.binary)?;
        record.copied_version =
            matches!(node, FileContent::Program(_)).then(|| env!("CARGO_PKG_VERSION").to_owned());
        record
            .entry(&self.binary)
            .users
            .insert(connection.name.clone());
        let mut changes = vec![PlannedChange::to(self.binary.clone(), Some(node))];
        for piece in &connection.pieces {
            changes.push(add(piece, &connection.name, &mut record)?);
        }
        for path in changes
            .iter()
            .map(|change| &change.path)
            .chain([&InstallRecord::path(&self.env)?])
        {
            let missing = path
                .ancestors()
                .skip(1)
                .take_while(|folder| !folder.exists());
            record
                .folders
                .extend(missing.map(|folder| Folder(folder.to_owned())));
        }
        self.save(record)?;
        self.make(changes)
    }

    /// Takes away every piece that no other connection needs.
    pub fn disconnect(
        &mut self,
        connection: &Connection,
    ) -> Result<Vec<PlannedChange>, InstallError> {
        let mut record = self.record.clone();
        let mut changes = Vec::new();
        for piece in connection.pieces.iter().rev() {
            if let Some(entry) = record.release(&piece.path, &connection.name) {
                changes.push(remove(piece, entry.original.as_ref())?);
            }
        }
        if record.release(&self.binary, &connection.name).is_some() {
            changes.push(PlannedChange::to(self.binary.clone(), None));
        }
        let changes = self.make(changes)?;
        if !self.dry_run {
            remove_empty_folders(&mut record);
        }
        self.save(record)?;
        Ok(changes)
    }

    fn make(&self, mut changes: Vec<PlannedChange>) -> Result<Vec<PlannedChange>, InstallError> {
        if !self.dry_run {
            changes.iter().try_for_each(PlannedChange::make)?;
        }
        changes.retain(|change| !change.is_void());
        Ok(changes)
    }

    fn save(&mut self, record: InstallRecord) -> Result<(), InstallError> {
        self.record = record;
        if self.dry_run {
            return Ok(());
        }
        let path = InstallRecord::path(&self.env)?;
        let json = self.record.to_json();
        if self.record.is_empty() {
            PlannedChange::to(path, None).make()?;
            remove_empty_folders(&mut self.record);
        } else if !fs::read_to_string(&path).is_ok_and(|saved| saved == json) {
            write_atomically(&path, json.as_bytes()).map_err(InstallError::io("write", &path))?;
        }
        Ok(())
    }
}

/// Enters the agents that are connected, so that a lost record cannot cost them the files that they share.
fn adopt_agents(record: &mut InstallRecord, env: &Env, binary: &Path) {
    for connection in ordain_agents::ALL
        .iter()
        .filter_map(|agent| Connection::to(*agent, env).ok())
    {
        if connection
            .pieces
            .last()
            .is_some_and(|piece| piece.is_in_place(&Disk).unwrap_or(false))
        {
            for path in connection
                .pieces
                .iter()
                .map(|piece| piece.path.as_path())
                .chain([binary])
            {
                record.entry(path).users.insert(connection.name.clone());
            }
        }
    }
}

fn add(
    piece: &ManagedFile,
    user: &str,
    record: &mut InstallRecord,
) -> Result<PlannedChange, InstallError> {
    let mut change = PlannedChange::to(resolved(&piece.path), None);
    let found = read_text(&Disk, &piece.path)?;
    let after = added_to(piece, found.as_deref())?;
    let entry = record.entry(&piece.path);
    entry.users.insert(user.to_owned());
    if let (Content::Part(edit), Some(text)) = (&piece.content, after.text()) {
        let original = without(piece, found, entry.original.as_ref())?;
        entry.original = Some(Original::new(
            original.as_deref(),
            &edit.remove(&piece.path, text)?,
        ));
    }
    change.after = Some(after);
    Ok(change)
}

fn remove(piece: &ManagedFile, original: Option<&Original>) -> Result<PlannedChange, InstallError> {
    let mut change = PlannedChange::to(resolved(&piece.path), None);
    change.after = without(piece, read_text(&Disk, &piece.path)?, original)?.map(FileContent::Text);
    Ok(change)
}

/// The file as it would be had the piece never been added.
fn without(
    piece: &ManagedFile,
    found: Option<String>,
    original: Option<&Original>,
) -> Result<Option<String>, InstallError> {
    let Some(found) = found else { return Ok(None) };
    Ok(match (piece.removed_from(&found)?, original) {
        (Some(remainder), Some(original)) if remainder != found => original.restore(remainder),
        (remainder, _) => remainder,
    })
}

/// The file that a write to `path` would reach, whether or not it exists yet.
fn resolved(path: &Path) -> PathBuf {
    const MAX_LINKS: usize = 40;
    let next = |link: &PathBuf| Some(link.with_file_name(fs::read_link(link).ok()?));
    let end = std::iter::successors(Some(path.to_owned()), next)
        .take(MAX_LINKS)
        .last()
        .unwrap_or_default();
    if end == path {
        end
    } else {
        fs::canonicalize(&end).unwrap_or(end)
    }
}

fn remove_empty_folders(record: &mut InstallRecord) {
    // Deepest first. One that will not go holds something else by now.
    for Folder(folder) in record.folders.iter().rev() {
        let _ = fs::remove_dir(folder);
    }
    record.folders.retain(|Folder(folder)| folder.exists());
}

impl PlannedChange {
    fn to(path: PathBuf, after: Option<FileContent>) -> Self {
        Self {
            before: FileContent::at(&path),
            path,
            after,
        }
    }

    fn is_void(&self) -> bool {
        match (&self.before, &self.after) {
            // Writing text keeps a file's permissions, whatever they are.
            (Some(before), Some(FileContent::Text(after))) => before.text() == Some(after),
            (before, after) => before == after,
        }
    }

    fn make(&self) -> Result<(), InstallError> {
        super::content::sweep_drafts(&self.path);
        match &self.after {
            _ if self.is_void() => Ok(()),
            _ if FileContent::at(&self.path) != self.before => {
                Err(InstallError::Raced(self.path.clone()))
            }
            Some(node) => node
                .write(&self.path)
                .map_err(InstallError::io("write", &self.path)),
            None => fs::remove_file(&self.path).map_err(InstallError::io("remove", &self.path)),
        }
    }
}

fn added_to(file: &ManagedFile, found: Option<&str>) -> Result<FileContent, InstallError> {
    match &file.content {
        Content::Whole { .. } if found.is_some_and(|found| !found.contains(MARK)) => {
            Err(InstallError::Foreign(file.path.clone()))
        }
        Content::Whole {
            text,
            executable: true,
        } => Ok(FileContent::Program(text.clone().into())),
        Content::Whole { text, .. } => Ok(FileContent::Text(text.clone())),
        Content::Part(edit) => Ok(FileContent::Text(
            edit.add(&file.path, found.unwrap_or_default())?,
        )),
    }
}
