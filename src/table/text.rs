//! Bulk work on a column of text that lies in one buffer, as pandas and Arrow hold strings.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashMapExt};

use crate::{Error, Result, Runtime, memory};

const CACHE_BITS: u32 = 11;
const HEAD: usize = 16;

/// Cell `i` is `bytes[starts[i]..ends[i]]`.
///
/// ```
/// use mixdist::Runtime;
/// use mixdist::table::{Text, decimals, factorize};
///
/// let text = Text { starts: &[0, 7, 10], ends: &[7, 10, 13], bytes: b"1.250,50,50,5" };
/// let runtime = Runtime::default();
/// assert_eq!(decimals(text, b',', &runtime)?, [1250.5, 0.5, 0.5]);
/// assert_eq!(factorize(&[text], &runtime)?.0, [0, 1, 1]);
/// # Ok::<(), mixdist::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Text<'a> {
    /// Where each cell starts.
    pub starts: &'a [i64],
    /// Where each cell ends.
    pub ends: &'a [i64],
    /// The cells, and anything between them.
    pub bytes: &'a [u8],
}

impl<'a> Text<'a> {
    /// Calls `visit` with each cell, and with the bytes from its start on.
    #[inline(always)]
    fn each(
        self,
        runtime: &Runtime,
        mut visit: impl FnMut(&'a [u8], &'a [u8]) -> Result<()>,
    ) -> Result<()> {
        let outside = || Error::Invalid("a text's offsets lie outside its bytes".into());
        for (row, (&start, &end)) in self.starts.iter().zip(self.ends).enumerate() {
            let cell = self.bytes.get(start as usize..end as usize).ok_or_else(outside)?;
            visit(cell, &self.bytes[start as usize..])?;
            if row % (1 << 16) == 0 {
                runtime.check()?;
            }
        }
        Ok(())
    }

    fn map<T>(self, runtime: &Runtime, mut value: impl FnMut(&[u8]) -> T) -> Result<Vec<T>> {
        let mut values = memory::with_capacity(self.starts.len())?;
        self.each(runtime, |cell, _| {
            values.push(value(cell));
            Ok(())
        })?;
        Ok(values)
    }
}

/// A code per cell of all the parts, and the distinct cells in order of appearance.
pub fn factorize<'a>(parts: &[Text<'a>], runtime: &Runtime) -> Result<(Vec<i32>, Vec<&'a [u8]>)> {
    let mut codes = memory::with_capacity(parts.iter().map(|part| part.starts.len()).sum())?;
    let (mut levels, mut known) = (Vec::<&[u8]>::new(), HashMap::new());
    // Most levels are short and frequent, so a cache by the first bytes spares the real hashing.
    let mut recent = vec![(0_u128, usize::MAX, 0_i32); 1 << CACHE_BITS];
    for part in parts {
        part.each(runtime, |cell, onwards| {
            let head = head(onwards, cell.len());
            let mixed = (head as u64 ^ ((head >> 64) as u64).rotate_left(29))
                .wrapping_add(cell.len() as u64);
            let slot = &mut recent
                [(mixed.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - CACHE_BITS)) as usize];
            let is_cached = (slot.0, slot.1) == (head, cell.len())
                && (cell.len() <= HEAD || levels[slot.2 as usize] == cell);
            if !is_cached {
                memory::reserve(&mut levels, 1)?;
                known.try_reserve(1).map_err(|_| too_many(levels.len()))?;
                let code = *known.entry(cell).or_insert_with(|| {
                    levels.push(cell);
                    levels.len() as i32 - 1
                });
                *slot = (head, cell.len(), code);
            }
            codes.push(slot.2);
            Ok(())
        })?;
    }
    Ok((codes, levels))
}

fn too_many(levels: usize) -> Error {
    Error::TooLarge {
        what: "a table of a column's distinct texts".into(),
        bytes: (2 * levels * size_of::<(&[u8], i32)>()) as f64,
        remedy: "work on fewer rows at a time".into(),
    }
}

/// A hash of each cell, by which distinct cells can be counted without being kept.
pub fn hashes(text: Text, runtime: &Runtime) -> Result<Vec<u64>> {
    let hasher = FixedState::default();
    text.map(runtime, |cell| hasher.hash_one(cell))
}

/// Each cell as a number with the decimal `mark`, or NaN. Bytes that only group digits are skipped.
pub fn decimals(text: Text, mark: u8, runtime: &Runtime) -> Result<Vec<f64>> {
    let mut plain = String::new();
    text.map(runtime, |cell| {
        if let Some(number) = short_decimal(cell, mark) {
            return number;
        }
        plain.clear();
        for &byte in cell {
            match byte {
                b'0'..=b'9' | b'e' | b'E' | b'+' | b'-' => plain.push(char::from(byte)),
                _ if byte == mark => plain.push('.'),
                _ => {}
            }
        }
        plain.parse().unwrap_or(f64::NAN)
    })
}

/// Up to 15 digits and their power of ten are exact as floats, so one division rounds rightly.
#[inline(always)]
fn short_decimal(cell: &[u8], mark: u8) -> Option<f64> {
    if cell.is_empty() || cell.len() > 15 {
        return None;
    }
    let (mut digits, mut scale, mut step) = (0_i64, 1_i64, 1);
    for &byte in cell {
        match byte {
            b'0'..=b'9' => (digits, scale) = (digits * 10 + i64::from(byte - b'0'), scale * step),
            b'e' | b'E' | b'+' | b'-' => return None,
            _ if byte == mark => step = 10,
            _ => {}
        }
    }
    Some(digits as f64 / scale as f64)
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
