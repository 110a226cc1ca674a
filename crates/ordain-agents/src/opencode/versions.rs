//! What differs between its releases.

use crate::{Releases, Version};

pub(super) static RELEASES: Releases = Releases {
    tested: &[Version::new(1, 19, 5)..=Version::new(1, 19, 5)],
    limitations: &[],
    cautious: None,
};
