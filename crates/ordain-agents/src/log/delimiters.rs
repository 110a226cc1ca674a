//! Finds where the strings, objects and lists of a JSON text end, 64 bytes at a time.
//!
//! The bit arithmetic is that of Langdale and Lemire, "Parsing Gigabytes of JSON per Second"
//! (<https://arxiv.org/abs/1902.08318>).

#![expect(
    clippy::inline_always,
    reason = "only inlined code gets the vector instructions that `dispatch!` picks"
)]

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

const CHUNK_BYTES: usize = 64;

/// The offsets of each closing quote, and of each bracket and backslash outside a string.
///
/// They are found a batch ahead, so that reading one field does not wait for the search of the last.
pub(super) struct Delimiters<'a> {
    bytes: &'a [u8],
    /// Where the next chunk starts.
    position: usize,
    /// Whether the first byte of the next chunk follows a backslash that escapes it.
    starts_escaped: bool,
    starts_in_string: bool,
    /// A chunk is scanned only while there is space for an offset for each of its bytes.
    batch: [usize; 2 * CHUNK_BYTES],
    /// How many offsets `batch` holds.
    found: usize,
    /// How many of them the iterator has returned.
    consumed: usize,
}

impl Iterator for Delimiters<'_> {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        if self.consumed == self.found {
            self.refill();
        }
        let offset = *self.batch[..self.found].get(self.consumed)?;
        self.consumed += 1;
        Some(offset)
    }
}

impl<'a> Delimiters<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self {
            bytes,
            position: 0,
            starts_escaped: false,
            starts_in_string: false,
            batch: [0; _],
            found: 0,
            consumed: 0,
        }
    }

    #[inline(never)]
    fn refill(&mut self) {
        dispatch!(Level::new(), simd => self.refill_with(simd));
    }

    #[inline(always)]
    fn refill_with(&mut self, simd: impl Simd) {
        // Copies, which can stay in registers.
        let Self {
            bytes,
            mut position,
            mut starts_escaped,
            mut starts_in_string,
            ..
        } = *self;
        let mut found = 0;
        let mut padded = [0; CHUNK_BYTES];
        while found <= CHUNK_BYTES && position < bytes.len() {
            let rest = &bytes[position..];
            let chunk = rest.first_chunk().unwrap_or_else(|| {
                padded[..rest.len()].copy_from_slice(rest);
                &padded
            });
            let chunk = u8x64::load_array_ref(simd, chunk);
            let backslashes = chunk.simd_eq(b'\\').to_bitmask();
            let quotes =
                chunk.simd_eq(b'"').to_bitmask() & !escaped_mask(backslashes, &mut starts_escaped);
            if quotes != 0 || !starts_in_string {
                // Square and curly brackets differ only in this bit.
                let folded = chunk | 0x20;
                let brackets = (folded.simd_eq(b'{') | folded.simd_eq(b'}')).to_bitmask();
                let delimiters = (quotes | brackets | backslashes)
                    & !in_string_mask(quotes, &mut starts_in_string);
                found += write_offsets(delimiters, position, &mut self.batch[found..]);
            }
            position += CHUNK_BYTES;
        }
        self.position = position;
        self.starts_escaped = starts_escaped;
        self.starts_in_string = starts_in_string;
        self.found = found;
        self.consumed = 0;
    }
}

/// The bytes that follow an odd number of backslashes. `carry` says so of the first, and then of the next chunk's.
#[inline(always)]
fn escaped_mask(backslashes: u64, carry: &mut bool) -> u64 {
    const EVEN_BITS: u64 = 0x5555_5555_5555_5555;
    let first = u64::from(*carry);
    // Taken from the last run alone, so that the next chunk need not wait for the arithmetic below.
    if backslashes != u64::MAX {
        *carry = backslashes.leading_ones() % 2 == 1;
    }
    let backslashes = backslashes & !first;
    let following = backslashes << 1 | first;
    // Adding its first bit to a run clears it, which leaves the runs that start at an even position.
    let even_runs = backslashes.wrapping_add(backslashes & !following & !EVEN_BITS);
    (EVEN_BITS ^ (even_runs << 1)) & following
}

/// The bytes from each opening quote to just before its closing one. `carry` says whether a string is open.
#[inline(always)]
fn in_string_mask(quotes: u64, carry: &mut bool) -> u64 {
    // Each bit becomes the parity of the quotes up to it.
    let mut parity = quotes;
    for shift in [1, 2, 4, 8, 16, 32] {
        parity ^= parity << shift;
    }
    let inside = if *carry { !parity } else { parity };
    *carry = inside >> 63 == 1;
    inside
}

/// Writes the offset of each set bit, and returns how many there are.
#[inline(always)]
fn write_offsets(mut bits: u64, start: usize, offsets: &mut [usize]) -> usize {
    let count = bits.count_ones() as usize;
    // Eight at a time, needed or not: a loop that ends at the last bit is mispredicted in every chunk.
    for group in offsets.as_chunks_mut::<8>().0 {
        for offset in group {
            *offset = start + bits.trailing_zeros() as usize;
            bits &= bits.wrapping_sub(1);
        }
        if bits == 0 {
            break;
        }
    }
    count
}

#[cfg(test)]
mod tests {
    use super::*;

    fn byte_by_byte(bytes: &[u8]) -> Vec<usize> {
        let mut delimiters = Vec::new();
        let mut in_string = false;
        let mut is_escaped = false;
        for (at, &byte) in bytes.iter().enumerate() {
            let is_quote = byte == b'"' && !is_escaped;
            in_string ^= is_quote;
            is_escaped = byte == b'\\' && !is_escaped;
            if !in_string && (is_quote || b"{}[]\\".contains(&byte)) {
                delimiters.push(at);
            }
        }
        delimiters
    }

    #[test]
    fn escapes_and_brackets_may_fall_anywhere_in_a_chunk_or_a_batch() {
        let brackets = "[".repeat(70);
        let backslashes = "\\".repeat(129);
        let fragments = [
            "a",
            "\\",
            r"\\\\\\",
            "\"",
            r#"\""#,
            "]",
            "{",
            "}",
            "é;=",
            "some plain words",
            &brackets,
            &backslashes,
        ];
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..3000 {
            let text: String = (0..random.usize(..80))
                .map(|_| fragments[random.usize(..fragments.len())])
                .collect();
            assert_eq!(
                Delimiters::new(text.as_bytes()).collect::<Vec<_>>(),
                byte_by_byte(text.as_bytes()),
                "{text}"
            );
        }
    }
}
