//! Level codes for a column of text in Arrow's layout, which is how pandas holds strings.

use std::collections::HashMap;

use crate::{Error, Result, Runtime};

const CACHE_BITS: u32 = 11;
const HEAD: usize = 16;

/// Cell `i` is `bytes[offsets[i]..offsets[i + 1]]`.
#[derive(Clone, Copy, Debug)]
pub struct Text<'a> {
    /// One more than there are cells.
    pub offsets: &'a [i64],
    /// The cells, end to end.
    pub bytes: &'a [u8],
}

/// A code per cell of all the parts, and the distinct cells in order of appearance.
pub fn factorize<'a>(parts: &[Text<'a>], runtime: &Runtime) -> Result<(Vec<i32>, Vec<&'a [u8]>)> {
    let mut codes = Vec::with_capacity(parts.iter().map(|part| part.offsets.len()).sum());
    let (mut levels, mut known) = (Vec::<&[u8]>::new(), HashMap::new());
    // Most levels are short and frequent, so a cache by the first bytes spares the real hashing.
    let mut recent = vec![(0_u128, usize::MAX, 0_i32); 1 << CACHE_BITS];
    for part in parts {
        for ends in part.offsets.windows(2) {
            let (start, end) = (ends[0] as usize, ends[1] as usize);
            let outside = || Error::Invalid("a text's offsets lie outside its bytes".into());
            let cell = part.bytes.get(start..end).ok_or_else(outside)?;
            let head = head(&part.bytes[start..], cell.len());
            let mixed = (head as u64 ^ ((head >> 64) as u64).rotate_left(29))
                .wrapping_add(cell.len() as u64);
            let slot = &mut recent
                [(mixed.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - CACHE_BITS)) as usize];
            let is_cached = (slot.0, slot.1) == (head, cell.len())
                && (cell.len() <= HEAD || levels[slot.2 as usize] == cell);
            if !is_cached {
                let code = *known.entry(cell).or_insert_with(|| {
                    levels.push(cell);
                    levels.len() as i32 - 1
                });
                *slot = (head, cell.len(), code);
            }
            codes.push(slot.2);
            if codes.len() % (1 << 16) == 0 {
                runtime.check()?;
            }
        }
    }
    Ok((codes, levels))
}

/// The first `len` of `bytes`, up to [`HEAD`] of them, as one number.
#[inline(always)]
fn head(bytes: &[u8], len: usize) -> u128 {
    let window = bytes.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; HEAD];
        padded[..bytes.len()].copy_from_slice(bytes);
        padded
    });
    let beyond = u128::MAX.checked_shl(8 * len.min(HEAD) as u32).unwrap_or(0);
    u128::from_le_bytes(window) & !beyond
}
