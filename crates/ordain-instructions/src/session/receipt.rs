//! A session rebuilt from the conversation itself, for a harness that stores nothing but its log.

use std::collections::HashSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::state::{
    self, DeliveredFile, DeliveredState, Digest, Extent, FormatVersion, PathKey, SkillCatalog,
};
use super::{Message, Session};
use crate::{FileRole, FileScope, Project};

/// What one message gave the model: versioned, with paths and digests but no instruction text.
///
/// Keep it with its message. The receipts of the messages that the model still has [recover](Session::recover)
/// the session, whatever has been summarised, forked or rolled back since.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    version: FormatVersion,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    baseline: Option<Digest>,
    /// Each file with what the model now has of it; nothing after a removal.
    files: Vec<(PathKey, Option<DeliveredFile>)>,
    #[serde(rename = "crowded_out", default, skip_serializing_if = "Vec::is_empty")]
    over_budget: Vec<(PathKey, Digest)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    catalog: Option<SkillCatalog>,
    /// The roots of the other repositories whose instructions apply.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    repositories: Vec<PathKey>,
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

/// What a model has of an [`InheritedFile`].
#[derive(Clone, Debug)]
pub enum InheritedContent {
    /// This [decoded](ordain_system::text::decode) text.
    Text(String),
    /// Some text that the file no longer holds.
    Outdated,
    /// A statement that it no longer applies.
    Removed,
}

impl InheritedFile {
    fn into_entry(self, project: &Project) -> (PathKey, Option<DeliveredFile>) {
        let digest = match self.held {
            InheritedContent::Text(text) => Digest(xxh3_64(text.as_bytes())),
            InheritedContent::Outdated => Digest(0),
            InheritedContent::Removed => return (PathKey(self.file), None),
        };
        let (role, scope) = match self.file.parent() {
            Some(folder) if folder.starts_with(project.root()) => {
                (FileRole::Shared, FileScope::Folder(folder.to_owned()))
            }
            _ => (FileRole::Global, FileScope::Global),
        };
        let delivered = DeliveredFile {
            path: self.path,
            digest,
            role,
            scope,
            native_bytes: None,
            extent: Extent::Whole,
            left_out: Vec::new(),
        };
        (PathKey(self.file), Some(delivered))
    }
}

impl Receipt {
    /// The receipt for a message of another loader, so that a session can go on from there.
    #[doc(hidden)]
    pub fn inherited(project: &Project, is_baseline: bool, files: Vec<InheritedFile>) -> Self {
        Self {
            version: FormatVersion,
            baseline: is_baseline.then(|| state::baseline_id(project)),
            files: files
                .into_iter()
                .map(|file| file.into_entry(project))
                .collect(),
            over_budget: Vec::new(),
            catalog: None,
            repositories: Vec::new(),
        }
    }
}

impl Session {
    /// The receipt for the message of the last step. It is asked for in place of a [commit](Self::commit).
    pub fn receipt(&self, message: &Message) -> Receipt {
        let after = match &self.uncommitted {
            Some(step) => &step.delivered,
            None => &self.delivered,
        };
        let mut files = Vec::new();
        for change in &message.changes {
            let file = after.files.get(&*change.file).cloned();
            files.push((PathKey(change.file.clone()), file));
        }
        Receipt {
            version: FormatVersion,
            baseline: if message.baseline {
                after.baseline
            } else {
                None
            },
            files,
            over_budget: after.over_budget.clone().into_iter().collect(),
            catalog: message.skills.is_some().then(|| after.catalog.clone()),
            repositories: after.repositories.clone(),
        }
    }

    /// The session of a model that has the messages with these receipts, oldest first, and no others.
    pub fn recover(project: Project, receipts: impl IntoIterator<Item = Receipt>) -> Self {
        let mut delivered = DeliveredState::default();
        let mut folders = HashSet::new();
        for receipt in receipts {
            delivered.baseline = receipt.baseline.or(delivered.baseline);
            delivered.catalog = receipt.catalog.unwrap_or(delivered.catalog);
            delivered.over_budget = receipt.over_budget.into_iter().collect();
            delivered.repositories = receipt.repositories;
            for (key, file) in receipt.files {
                let Some(file) = file else {
                    delivered.files.remove(&key);
                    continue;
                };
                if let Some(folder) = file.scope.folder()
                    && folders.insert(folder.to_owned())
                {
                    delivered.folders.push(PathKey(folder.to_owned()));
                }
                if file.scope == FileScope::Paths && file.role == FileRole::Rule {
                    delivered.rules.push(key.clone());
                }
                delivered.files.insert(key, file);
            }
        }
        Self {
            delivered,
            ..Self::new(project)
        }
    }
}
