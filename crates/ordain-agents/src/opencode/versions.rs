//! What differs between OpenCode's releases.

use crate::{Releases, Version};

pub(super) const NEWEST: Version = Version::new(2, 2, 5);

pub(super) static RELEASES: Releases = Releases {
    tested: &[
        Version::new(1, 17, 11)..=Version::new(1, 19, 5),
        Version::new(2, 1, 2)..=NEWEST,
    ],
    limitations: &[],
    // Named although it is the newest, because predictions take an unknown version for version 1.
    cautious: Some(NEWEST),
};

/// OpenCode 2 is a rewrite, with its own loader, tools, plugin interface and tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Generation {
    V1,
    V2,
}

impl Generation {
    pub fn of(version: Version) -> Self {
        if version < Version::new(2, 0, 0) {
            Self::V1
        } else {
            Self::V2
        }
    }
}
