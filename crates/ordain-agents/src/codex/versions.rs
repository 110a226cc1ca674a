//! What differs between its releases.

use crate::{Releases, Version};

pub(super) static RELEASES: Releases = Releases {
    tested: &[Version::new(0, 177, 4)..=Version::new(0, 177, 4)],
    limitations: &[],
    cautious: None,
};
