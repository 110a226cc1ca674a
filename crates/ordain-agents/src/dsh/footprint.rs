//! What a repository keeps for DeepSeek Harness.

use super::Dsh;
use crate::footprint::{Footprint, Traces};

impl Footprint for Dsh {
    fn traces(&self) -> Traces {
        Traces {
            signs: &[".dsh"],
            ..Traces::default()
        }
    }
}
