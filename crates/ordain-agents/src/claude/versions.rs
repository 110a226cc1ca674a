//! What differs between its releases.

use crate::{Releases, Version};

pub(super) static RELEASES: Releases = Releases {
    tested: &[Version::new(2, 1, 358)..=Version::new(2, 1, 358)],
    limitations: &[],
    cautious: None,
};
