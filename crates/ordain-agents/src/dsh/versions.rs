//! What differs between dsh's releases.

use crate::{Releases, Version};

pub(super) static RELEASES: Releases = Releases {
    // The wheels of 0.1.2 and 0.1.5 lack a package that their own headless profile needs.
    tested: &[
        Version::new(0, 1, 0)..=Version::new(0, 1, 0),
        Version::new(0, 2, 1)..=Version::new(0, 2, 1),
    ],
    limitations: &[],
    cautious: None,
};

/// Whether a release behaves as dsh 0.2 does. An unknown version is taken to be the newest.
///
/// Compared with 0.1.5, dsh 0.2.1:
/// - speaks the Messages API in place of Chat Completions;
/// - runs every sub-agent in the background;
/// - also loads `~/.agents/AGENTS.md`, and has no `dshHome` setting;
/// - keeps the user's settings in the profile in place of `settings.yaml`.
pub(super) fn is_0_2_or_later(version: Option<Version>) -> bool {
    version.is_none_or(|version| version >= Version::new(0, 2, 0))
}
