//! Finds where the strings, objects and lists of a JSON text end, 64 bytes at a time.
//!
//! The bit arithmetic is that of Langdale and Lemire, "Parsing Gigabytes of JSON per Second".

#![expect(
    clippy::inline_always,
    reason = "only inlined code gets the vector instructions that `dispatch!` picks"
)]

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

const CHUNK: usize = 64;

/// The offsets of each closing quote, and of each bracket and backslash outside a string.
///
/// They are found a batch ahead, so that reading one field does not wait for the search of the last.
pub(super) struct Marks<'a> {
    bytes: &'a [u8],
    /// Where the next chunk starts.
    at: usize,
    starts_escaped: bool,
    starts_in_string: bool,
    /// A chunk is begun only while a whole one fits.
    batch: [usize; 2 * CHUNK],
    found: usize,
    given: usize,
}

impl Iterator for Marks<'_> {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        if self.given == self.found {
            self.refill();
        }
        let mark = *self.batch[..self.found].get(self.given)?;
        self.given += 1;
        Some(mark)
    }
}

impl<'a> Marks<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        let batch = [0; _];
        Self {
            bytes,
            at: 0,
            starts_escaped: false,
            starts_in_string: false,
            batch,
            found: 0,
            given: 0,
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
            mut at,
            mut starts_escaped,
            mut starts_in_string,
            ..
        } = *self;
        let (mut found, mut padded) = (0, [0; CHUNK]);
        while found <= CHUNK && at < bytes.len() {
            let rest = &bytes[at..];
            let chunk = rest.first_chunk().unwrap_or_else(|| {
                padded[..rest.len()].copy_from_slice(rest);
                &padded
            });
            let chunk = u8x64::load_array_ref(simd, chunk);
            let backslashes = chunk.simd_eq(b'\\').to_bitmask();
            let quotes =
                chunk.simd_eq(b'"').to_bitmask() & !escaped(backslashes, &mut starts_escaped);
            if quotes != 0 || !starts_in_string {
                // One bit tells square brackets from curly ones.
                let curled = chunk | 0x20;
                let brackets = (curled.simd_eq(b'{') | curled.simd_eq(b'}')).to_bitmask();
                let marks =
                    (quotes | brackets | backslashes) & !quoted(quotes, &mut starts_in_string);
                found += list(marks, at, &mut self.batch[found..]);
            }
            at += CHUNK;
        }
        (self.at, self.found, self.given) = (at, found, 0);
        (self.starts_escaped, self.starts_in_string) = (starts_escaped, starts_in_string);
    }
}

/// The bytes that follow an odd number of backslashes. `carry` says so of the first, and then of the next chunk's.
#[inline(always)]
fn escaped(backslashes: u64, carry: &mut bool) -> u64 {
    const EVEN: u64 = u64::MAX / 3;
    let first = u64::from(*carry);
    // Taken from the last run alone, so that the next chunk need not wait for the arithmetic below.
    if backslashes != u64::MAX {
        *carry = backslashes.leading_ones() % 2 == 1;
    }
    let backslashes = backslashes & !first;
    let following = backslashes << 1 | first;
    // Adding its first bit to a run clears it, which leaves the runs that start at an even place.
    let even_runs = backslashes.wrapping_add(backslashes & !following & !EVEN);
    (EVEN ^ (even_runs << 1)) & following
}

/// The bytes from each opening quote to just before its closing one. `carry` says whether a string is open.
#[inline(always)]
fn quoted(quotes: u64, carry: &mut bool) -> u64 {
    // Each bit becomes the parity of the quotes up to it.
    let parity = [1, 2, 4, 8, 16, 32]
        .iter()
        .fold(quotes, |bits, by| bits ^ (bits << by));
    let inside = if *carry { !parity } else { parity };
    *carry = inside >> 63 == 1;
    inside
}

/// Writes the offset of each set bit, and returns how many there are.
#[inline(always)]
fn list(mut bits: u64, start: usize, offsets: &mut [usize]) -> usize {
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
        let (mut marks, mut in_string, mut is_escaped) = (Vec::new(), false, false);
        for (at, &byte) in bytes.iter().enumerate() {
            let is_quote = byte == b'"' && !is_escaped;
            in_string ^= is_quote;
            is_escaped = byte == b'\\' && !is_escaped;
            marks.extend((!in_string && (is_quote || b"{}[]\\".contains(&byte))).then_some(at));
        }
        marks
    }

    #[test]
    fn escapes_and_brackets_may_fall_anywhere_in_a_chunk_or_a_batch() {
        let (crowd, run) = ("[".repeat(70), "\\".repeat(129));
        let pieces = [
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
            &crowd,
            &run,
        ];
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..3000 {
            let text: String = (0..random.usize(..80))
                .map(|_| pieces[random.usize(..pieces.len())])
                .collect();
            assert_eq!(
                Marks::new(text.as_bytes()).collect::<Vec<_>>(),
                byte_by_byte(text.as_bytes()),
                "{text}"
            );
        }
    }
}
