//! What differs between its releases.

use crate::{Releases, Version};

pub(super) static RELEASES: Releases = Releases {
    tested: &[Version::new(0, 72, 0)..=Version::new(0, 72, 0)],
    limitations: &[],
    cautious: None,
};
