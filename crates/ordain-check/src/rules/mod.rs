//! Compares a project's hard rules with its prose.
//!
//! [`list`] says where each rule is stated, which models see it and what enforces it. [`suggest`]
//! drafts rules for the sentences that no rule enforces.

mod intent;
mod listing;
mod matches;
mod phrases;
mod prose;
mod subjects;
mod suggest;

pub use self::listing::{RuleListing, RuleStatus, list};
pub use self::prose::{SourceLine, UnenforcedSentence};
pub use self::suggest::{RuleDraft, Suggestions, suggest};
