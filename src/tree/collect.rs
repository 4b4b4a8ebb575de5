//! What a search keeps of the rows that it meets.

use std::ops::Range;

use super::k_best::KBest;
use super::topology::Child;
use crate::kernel::lanes::Lanes;
use crate::{Error, Result, memory};

/// Stands for "no row", and sorts after every real one.
pub const NO_ROW: u32 = u32::MAX;

/// A row and its distance, ordered by distance and then by row.
#[derive(Clone, Copy, Debug)]
pub struct Hit {
    pub distance: f64,
    pub row: u32,
}

impl Hit {
    /// Distances are not negative, so their bits sort as they do. NaN sorts after all.
    #[inline(always)]
    pub fn key(self) -> u128 {
        u128::from(self.distance.to_bits()) << 64 | u128::from(self.row)
    }

    /// The limit of a collector that wants nothing more.
    pub const CLOSED: Self = Self { distance: 0.0, row: 0 };

    #[inline(always)]
    pub fn precedes(self, other: Hit) -> bool {
        self.key() < other.key()
    }

    /// The greatest distance at which `first_row` or a later row precedes this hit.
    #[inline(always)]
    pub fn greatest_from(self, first_row: u32) -> f64 {
        if first_row < self.row { self.distance } else { self.distance.next_down() }
    }

    /// The limit that admits every finite distance up to `distance`, inclusive.
    pub fn limit(distance: f64) -> Self {
        Self { distance: distance.abs().min(f64::MAX), row: NO_ROW }
    }
}

/// Gathers one query's answer.
///
/// [`Self::skips`] and [`Self::wanted`] only save work: a searcher need not ask them, so
/// [`Self::offer`] must turn the same rows away.
pub trait Collector {
    /// Only hits that precede this one are wanted. It may fall during a search, but not rise.
    fn limit(&self) -> Hit;

    /// Takes the hit if it is wanted. Each row is offered at most once, in no fixed order.
    fn offer(&mut self, hit: Hit);

    /// Whether meeting the nearest rows first saves work.
    #[inline(always)]
    fn tightens(&self) -> bool {
        true
    }

    /// About how many of the nearest rows will settle the limit, if that is known.
    ///
    /// A search can then put off exact distances until it has found those rows. If they do not
    /// settle the limit after all, it takes about twice as long.
    #[inline(always)]
    fn expects(&self) -> Option<usize> {
        None
    }

    /// Whether no row of a node or leaf is wanted.
    #[inline(always)]
    fn skips(&self, _child: &Child) -> bool {
        false
    }

    /// One bit for each position of a leaf, set if its row is wanted.
    #[inline(always)]
    fn wanted(&self, _positions: Range<usize>) -> Lanes {
        Lanes::MAX
    }
}

/// The k nearest rows.
pub struct Nearest {
    hits: KBest,
    limit: Hit,
    excluded: u32,
}

impl Nearest {
    pub fn new(k: usize) -> Self {
        Self { hits: KBest::new(k), limit: Hit::limit(f64::MAX), excluded: NO_ROW }
    }

    /// With all the room that a search among `rows` rows can need.
    pub fn with_room(k: usize, rows: usize) -> Result<Self> {
        Ok(Self { hits: KBest::with_room(k, rows)?, ..Self::new(0) })
    }

    /// Starts on a query that wants neither the row `excluded` nor anything beyond `ceiling`.
    pub fn restart(&mut self, excluded: u32, ceiling: f64) {
        self.hits.clear();
        self.limit = Hit::limit(ceiling);
        self.excluded = excluded;
    }

    /// The answer, nearest first.
    pub fn sorted(&mut self) -> &[Hit] {
        self.hits.sorted()
    }
}

impl Collector for Nearest {
    #[inline(always)]
    fn tightens(&self) -> bool {
        self.hits.keeps_order()
    }

    #[inline(always)]
    fn expects(&self) -> Option<usize> {
        Some(self.hits.k + usize::from(self.excluded != NO_ROW))
    }

    #[inline(always)]
    fn limit(&self) -> Hit {
        self.limit
    }

    #[inline(always)]
    fn offer(&mut self, hit: Hit) {
        if hit.precedes(self.limit)
            && hit.row != self.excluded
            && let Some(last) = self.hits.insert(hit)
        {
            self.limit = last;
        }
    }
}

/// All rows within a radius, inclusive.
pub struct Within {
    hits: Vec<Hit>,
    limit: Hit,
    excluded: u32,
    failure: Option<Error>,
}

impl Within {
    pub fn new(excluded: u32, radius: f64) -> Self {
        Self { hits: Vec::new(), limit: Hit::limit(radius), excluded, failure: None }
    }

    /// Fails if the hits did not fit in memory.
    pub fn check(&mut self) -> Result<()> {
        self.failure.take().map_or(Ok(()), Err)
    }

    pub fn len(&self) -> usize {
        self.hits.len()
    }

    /// The answer, nearest first.
    pub fn sorted(&mut self) -> &[Hit] {
        self.hits.sort_unstable_by_key(|hit| hit.key());
        &self.hits
    }
}

impl Collector for Within {
    #[inline(always)]
    fn tightens(&self) -> bool {
        false
    }

    #[inline(always)]
    fn limit(&self) -> Hit {
        self.limit
    }

    #[inline(always)]
    fn offer(&mut self, hit: Hit) {
        if hit.precedes(self.limit) && hit.row != self.excluded {
            match memory::reserve(&mut self.hits, 1) {
                Ok(()) => self.hits.push(hit),
                Err(error) => (self.failure, self.limit) = (Some(error), Hit::CLOSED),
            }
        }
    }
}
