//! The candidates of a query that ranks rows by their 16-bit keys before it measures any.

use crate::kernel::lanes::{self, LANES, Lanes};
use crate::kernel::screen::Plane;
use crate::kernel::{Aligned, Simd};

/// The most nearest rows that are looked for by their keys alone.
const MOST_SHORTLISTED: usize = 512;

/// The rows with the least keys so far.
#[derive(Default)]
pub struct Shortlist<'a> {
    /// How many are looked for; 0 if the list is not in use.
    pub count: usize,
    /// The least keys, ascending.
    least: &'a mut [Plane],
    /// A key above a position in each.
    entries: &'a mut [u64],
    len: usize,
}

/// Room for the shortlists of a batch.
pub struct Shortlists {
    least: Vec<Plane>,
    entries: Vec<u64>,
    counts: Vec<usize>,
}

impl Shortlists {
    pub fn new(expected: impl Iterator<Item = Option<usize>>) -> Self {
        let counts: Vec<usize> =
            expected.map(|count| count.filter(|&c| c <= MOST_SHORTLISTED).unwrap_or(0)).collect();
        let planes = counts.iter().map(|count| count.div_ceil(LANES)).sum();
        let entries = counts.iter().map(|&count| Self::room(count)).sum();
        Self { least: vec![Aligned([u16::MAX; LANES]); planes], entries: vec![0; entries], counts }
    }

    fn room(count: usize) -> usize {
        if count == 0 { 0 } else { 3 * count + 3 * LANES }
    }

    pub fn each(&mut self) -> impl Iterator<Item = Shortlist<'_>> {
        let (mut least, mut entries) = (&mut self.least[..], &mut self.entries[..]);
        self.counts.iter().map(move |&count| Shortlist {
            count,
            least: least.split_off_mut(..count.div_ceil(LANES)).unwrap_or_default(),
            entries: entries.split_off_mut(..Self::room(count)).unwrap_or_default(),
            len: 0,
        })
    }
}

impl Shortlist<'_> {
    #[inline(always)]
    pub fn entries(&mut self) -> &mut [u64] {
        &mut self.entries[..self.len]
    }

    /// Adds some rows of a leaf, and returns the last of the `count` least keys.
    #[inline(always)]
    pub fn add<S: Simd>(
        &mut self,
        simd: S,
        start: usize,
        keys: &[u16; LANES],
        mut live: Lanes,
    ) -> u16 {
        lanes::merge(simd, self.least, keys, live);
        let (added, mut len) = (&mut self.entries[self.len..][..LANES], 0);
        while live != 0 {
            let lane = lanes::pop(&mut live);
            added[len % LANES] = u64::from(keys[lane]) << 32 | (start + lane) as u64;
            len += 1;
        }
        self.len += len;
        self.least[(self.count - 1) / LANES].0[(self.count - 1) % LANES]
    }

    #[inline(always)]
    pub fn keep_within(&mut self, threshold: u16) {
        let (entries, mut kept) = (self.entries(), 0);
        for place in 0..entries.len() {
            entries[kept] = entries[place];
            kept += usize::from(entries[place] >> 32 <= threshold.into());
        }
        self.len = kept;
    }

    #[inline(always)]
    pub fn is_crowded(&self) -> bool {
        self.len > 2 * self.count + LANES
    }

    #[inline(always)]
    pub fn has_room_for(&self, rows: usize) -> bool {
        self.len + rows <= self.entries.len()
    }
}
