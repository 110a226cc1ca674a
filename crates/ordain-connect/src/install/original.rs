//! The way back to a user's file, byte for byte, without keeping a copy of it.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use similar::{Algorithm, DiffTag};

/// Past this, a patch is longer than it need be, but still right.
const DIFF_TIMEOUT: Duration = Duration::from_secs(1);

/// How a file differed from its remainder, which is what is left when ordain's entries are taken out of it again.
/// The two differ only in spacing, so this holds none of the user's settings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct OriginalFile {
    /// Any other remainder means that the user has edited the file since.
    #[serde(rename = "remainder")]
    remainder_digest: String,
    /// What turns the remainder into the file; `None` if there was no file.
    patch: Option<Vec<Splice>>,
}

/// The start and end of a range of the remainder, and the bytes that were there.
type Splice = (usize, usize, Vec<u8>);

impl OriginalFile {
    pub fn new(original: Option<&str>, remainder: &str) -> Self {
        Self {
            remainder_digest: digest(remainder),
            patch: original.map(|original| diff(remainder, original)),
        }
    }

    /// The file as it was before ordain, or `remainder` itself if the user has edited it since.
    pub fn restore(&self, remainder: String) -> Option<String> {
        if digest(&remainder) != self.remainder_digest {
            return Some(remainder);
        }
        Some(apply(remainder.as_bytes(), self.patch.as_ref()?).unwrap_or(remainder))
    }
}

fn diff(from: &str, to: &str) -> Vec<Splice> {
    let deadline = Some(Instant::now() + DIFF_TIMEOUT);
    let mut splices = Vec::new();
    let mut start = 0;
    let mut rest = to.as_bytes();
    // Only the lengths of a step are used: `similar` can misplace its offsets when it merges steps.
    for step in
        similar::capture_diff_slices_deadline(Algorithm::Myers, from.as_bytes(), rest, deadline)
    {
        let end = start + step.old_range().len();
        let (bytes, after) = rest.split_at(step.new_range().len());
        if step.tag() != DiffTag::Equal {
            splices.push((start, end, bytes.to_vec()));
        }
        start = end;
        rest = after;
    }
    splices
}

fn apply(text: &[u8], patch: &[Splice]) -> Option<String> {
    let mut result = Vec::new();
    let mut copied = 0;
    for (start, end, bytes) in patch {
        result.extend(text.get(copied..*start)?);
        result.extend(bytes);
        copied = *end;
    }
    result.extend(text.get(copied..)?);
    String::from_utf8(result).ok()
}

fn digest(text: &str) -> String {
    format!("{:x}", Sha256::digest(text))
}
