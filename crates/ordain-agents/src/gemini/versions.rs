//! What differs between the releases of Gemini CLI.

use crate::{Releases, Version};

const NEWEST: Version = Version::new(0, 72, 0);

/// A skill's front matter may follow a byte-order mark. In 0.51.0 it may not. A release in between is taken to
/// skip such a skill; at worst, its model then gets the description twice.
pub(super) const SKILLS_WITH_BYTE_ORDER_MARK: Version = NEWEST;

/// How a line of the session's log shows a compaction. Inside a message's text, the quotes would be escaped.
pub(super) const COMPACTION_MARKERS: [&str; 2] = [
    // 0.72.0 lists the messages that it removes.
    r#""removeIds":"#,
    // 0.51.0 writes the whole history again, with this fixed reply after the summary. It also writes the
    // history on a resume, so resuming a compacted session repeats the instructions.
    r#"{"text":"Got it. Thanks for the additional context!"}"#,
];

pub(super) static RELEASES: Releases = Releases {
    tested: &[Version::new(0, 51, 0)..=NEWEST],
    limitations: &[],
    cautious: None,
};
