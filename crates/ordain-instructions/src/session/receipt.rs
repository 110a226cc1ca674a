//! A session rebuilt from the conversation itself, for a harness whose log is the only truth.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::state::{
    Catalog, DeliveredState, Digest, Key, Record, Version, {self},
};
use super::{Message, Session};
use crate::{FileRole, FileScope, Project};

/// What one message gave the model: versioned, with paths and digests but no instruction text.
///
/// Keep it with its message. The receipts of the messages that the model still has [recover](Session::recover)
/// the session, whatever has been summarised, forked or rolled back since.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    version: Version,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    baseline: Option<Digest>,
    /// Each file with what the model now has of it; nothing after a removal.
    files: Vec<(Key, Option<Record>)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    crowded_out: Vec<(Key, Digest)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    catalog: Option<Catalog>,
}

/// A file in a message that another loader wrote.
#[derive(Clone, Debug)]
pub struct InheritedFile {
    /// The file.
    pub file: PathBuf,
    /// The name that the model knows it by.
    pub path: String,
    /// What the message did with it.
    pub held: InheritedContent,
}

/// What a model has of an [`InheritedFile`] file.
#[derive(Clone, Debug)]
pub enum InheritedContent {
    /// This [decoded](ordain_system::text::decode) text.
    Text(String),
    /// Some text that the file no longer holds.
    Outdated,
    /// Word that it no longer applies.
    Removed,
}

impl Receipt {
    /// Stands for a message of another loader, so that a session can go on from there.
    pub fn inherited(project: &Project, is_baseline: bool, files: Vec<InheritedFile>) -> Self {
        let entry = |InheritedFile { file, path, held }| {
            let digest = match held {
                InheritedContent::Text(text) => Digest(xxh3_64(text.as_bytes())),
                InheritedContent::Outdated => Digest(0),
                InheritedContent::Removed => return (Key(file), None),
            };
            let (role, scope) = match file
                .parent()
                .filter(|folder| folder.starts_with(project.root()))
            {
                Some(folder) => (FileRole::Shared, FileScope::Folder(folder.to_owned())),
                None => (FileRole::Global, FileScope::Global),
            };
            (
                Key(file),
                Some(Record {
                    path,
                    digest,
                    role,
                    scope,
                    from_host: None,
                }),
            )
        };
        Self {
            version: Version,
            baseline: is_baseline.then(|| state::identity(project)),
            files: files.into_iter().map(entry).collect(),
            crowded_out: Vec::new(),
            catalog: None,
        }
    }
}

impl Session {
    /// The receipt for the message of the last step. It is asked for in place of a [commit](Self::commit).
    pub fn receipt(&self, message: &Message) -> Receipt {
        let after = self
            .draft
            .as_ref()
            .map_or(&self.ledger, |draft| &draft.ledger);
        let entry = |file: &Path| (Key(file.to_owned()), after.files.get(file).cloned());
        Receipt {
            version: Version,
            baseline: after.baseline.filter(|_| message.baseline),
            files: message
                .changes
                .iter()
                .map(|change| entry(&change.file))
                .collect(),
            crowded_out: after.crowded_out.clone().into_iter().collect(),
            catalog: message.skills.is_some().then(|| after.catalog.clone()),
        }
    }

    /// The session of a model that has the messages with these receipts, oldest first, and no others.
    pub fn recover(project: Project, receipts: impl IntoIterator<Item = Receipt>) -> Self {
        let mut ledger = DeliveredState::default();
        let mut folders = HashSet::new();
        for receipt in receipts {
            ledger.baseline = receipt.baseline.or(ledger.baseline);
            ledger.catalog = receipt.catalog.unwrap_or(ledger.catalog);
            ledger.crowded_out = receipt.crowded_out.into_iter().collect();
            for (key, record) in receipt.files {
                let Some(record) = record else {
                    ledger.files.remove(&key);
                    continue;
                };
                match &record.scope {
                    FileScope::Folder(folder) if folders.insert(folder.clone()) => {
                        ledger.folders.push(Key(folder.clone()));
                    }
                    FileScope::Paths if record.role == FileRole::Rule => {
                        ledger.rules.push(key.clone())
                    }
                    _ => {}
                }
                ledger.files.insert(key, record);
            }
        }
        Self {
            ledger,
            ..Self::new(project)
        }
    }
}
