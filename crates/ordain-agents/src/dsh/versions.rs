//! What differs between its releases.

use crate::{Releases, Version};

pub(super) static RELEASES: Releases = Releases {
    tested: &[Version::new(0, 1, 0)..=Version::new(0, 1, 0)],
    limitations: &[],
    cautious: None,
};
