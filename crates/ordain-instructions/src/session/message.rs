//! What a step returns.

use std::path::PathBuf;

use ordain_system::paths;
use serde::Serialize;

use crate::Notice;
use crate::skills::Skill;

/// The outcome of [`Session::step`](crate::Session::step).
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Step {
    /// What the model should be given before its next request.
    pub message: Option<Message>,
    /// What the user should be told. A lasting problem is reported once.
    pub notices: Vec<Notice>,
}

/// One message for the model.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Message {
    /// Up to three framed texts, each within `max_bytes`: a baseline, an update and the list of skills.
    pub text: String,
    /// Whether it holds a baseline.
    pub baseline: bool,
    /// The files that it sets, replaces or removes. A cut file is here; an omitted one is not.
    pub changes: Vec<Change>,
    /// The skills that it lists, if it holds that list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skills: Option<Vec<Skill>>,
}

/// What a [`Message`] does to one file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// What happens.
    pub action: Action,
    /// The name that the model is given.
    pub path: String,
    /// The file, with links not resolved.
    #[serde(serialize_with = "paths::lossy")]
    pub file: PathBuf,
    /// How much of its text the message holds.
    pub bytes: usize,
}

/// The kind of a [`Change`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// The model did not have the file.
    Set,
    /// The model has an older text of it.
    Replace,
    /// It no longer applies.
    Remove,
}
