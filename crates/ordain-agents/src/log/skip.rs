//! Finds the end of a JSON string, object or list, 64 bytes at a time.
//!
//! The bit arithmetic is that of Langdale and Lemire, "Parsing Gigabytes of JSON per Second".

use wide::u8x16;

/// The offset after the string whose opening quote is at `start`.
#[inline]
pub(super) fn string(bytes: &[u8], start: usize) -> Option<usize> {
    // Most strings are keys, which are short and have no escape.
    if let Some(&lane) = bytes[start + 1..].first_chunk() {
        let quote = places(lane, b'"').trailing_zeros();
        if quote < places(lane, b'\\').trailing_zeros() {
            return Some(start + quote as usize + 2);
        }
    }
    long_string(bytes, start)
}

#[inline(never)]
fn long_string(bytes: &[u8], start: usize) -> Option<usize> {
    find(bytes, start + 1, |_, quotes| (quotes != 0).then(|| quotes.trailing_zeros()))
}

/// The offset after the object or list whose opening bracket is at `start`.
#[inline(never)]
pub(super) fn container(bytes: &[u8], start: usize) -> Option<usize> {
    let (mut depth, mut in_string) = (0_usize, 0_u64);
    let end = find(bytes, start, |chunk, quotes| {
        // Each bit becomes the parity of the quotes up to it.
        let inside = [1, 2, 4, 8, 16, 32].iter().fold(quotes, |bits, by| bits ^ (bits << by)) ^ in_string;
        in_string = (inside >> 63).wrapping_neg();
        if inside == u64::MAX {
            return None;
        }
        let (opening, closing) =
            (bits(chunk, b'{') | bits(chunk, b'['), bits(chunk, b'}') | bits(chunk, b']'));
        let mut marks = (opening | closing | bits(chunk, b'\\')) & !inside;
        while marks != 0 {
            let at = marks.trailing_zeros();
            match chunk[at as usize] {
                b'{' | b'[' => depth += 1,
                b'}' | b']' if depth > 1 => depth -= 1,
                _ => return Some(at),
            }
            marks &= marks - 1;
        }
        None
    });
    // No escape may stand outside a string.
    end.filter(|&end| bytes[end - 1] != b'\\')
}

/// Shows `pick` each chunk from `at` on with its unescaped quotes, and returns the offset after the byte that it picks.
#[inline]
fn find(bytes: &[u8], mut at: usize, mut pick: impl FnMut(&[u8; 64], u64) -> Option<u32>) -> Option<usize> {
    let (mut starts_escaped, mut padded) = (false, [0; 64]);
    while at < bytes.len() {
        let chunk = bytes[at..].first_chunk().unwrap_or_else(|| {
            padded[..bytes.len() - at].copy_from_slice(&bytes[at..]);
            &padded
        });
        let quotes = bits(chunk, b'"') & !escaped(bits(chunk, b'\\'), &mut starts_escaped);
        if let Some(picked) = pick(chunk, quotes) {
            return Some(at + picked as usize + 1);
        }
        at += 64;
    }
    None
}

/// The bytes that follow an odd number of backslashes. `carry` says so of the first, and then of the next chunk's.
#[inline]
fn escaped(backslashes: u64, carry: &mut bool) -> u64 {
    const EVEN: u64 = u64::MAX / 3;
    let backslashes = backslashes & !u64::from(*carry);
    let following = backslashes << 1 | u64::from(*carry);
    // Adding its first bit to a run clears it, which leaves the runs that start at an even place.
    let even_runs;
    (even_runs, *carry) = backslashes.overflowing_add(backslashes & !following & !EVEN);
    (EVEN ^ (even_runs << 1)) & following
}

/// A bit for each place at which the chunk has this byte.
#[inline]
fn bits(chunk: &[u8; 64], byte: u8) -> u64 {
    chunk.as_chunks().0.iter().rfold(0, |bits, &lane| bits << 16 | u64::from(places(lane, byte)))
}

#[inline]
fn places(lane: [u8; 16], byte: u8) -> u32 {
    u8x16::from_array(lane).simd_eq(u8x16::splat(byte)).to_bitmask()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_brackets_may_fall_anywhere_in_a_chunk() {
        let pieces = ["a", r"\\", r"\\\\\\", r#"\""#, "]", "{", "some plain words"];
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..5000 {
            let text: String =
                (0..random.usize(..80)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let list = format!(r#"["{text}",{{"{text}":[]}}]"#);
            let source = format!(r#"{list},"\"]"#);
            assert_eq!(string(source.as_bytes(), 1), Some(text.len() + 3), "{source}");
            assert_eq!(container(source.as_bytes(), 0), Some(list.len()), "{source}");
            assert_eq!(container(&source.as_bytes()[..random.usize(1..list.len())], 0), None, "{source}");
        }
    }

    #[test]
    fn an_escape_outside_a_string_is_damage() {
        assert_eq!(container(br#"{"a":\"}"#, 0), None);
    }
}
