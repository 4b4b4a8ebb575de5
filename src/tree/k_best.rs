//! The k nearest of some hits that arrive one by one.

use super::collect::Hit;
use crate::{Result, memory};

/// Up to this many hits are kept in order; more are piled up and cut back now and then.
pub const KEPT_IN_ORDER: usize = 48;

pub struct KBest {
    hits: Vec<Hit>,
    pub k: usize,
}

impl KBest {
    pub fn new(k: usize) -> Self {
        Self { hits: Vec::with_capacity(k.min(KEPT_IN_ORDER)), k }
    }

    /// With all the room that choosing among `most` hits can need.
    pub fn with_room(k: usize, most: usize) -> Result<Self> {
        Ok(Self { hits: memory::with_capacity((k + k / 2).min(most))?, k })
    }

    pub fn clear(&mut self) {
        self.hits.clear();
    }

    /// Whether the k-th best is known after every insertion.
    #[inline(always)]
    pub fn keeps_order(&self) -> bool {
        self.k <= KEPT_IN_ORDER
    }

    /// Takes a hit that is better than the last one returned. Returns the k-th best, if known.
    #[inline(always)]
    pub fn insert(&mut self, hit: Hit) -> Option<Hit> {
        if !self.keeps_order() {
            self.hits.push(hit);
            let is_due = self.hits.len() == self.k || self.hits.len() == self.k + self.k / 2;
            return is_due.then(|| self.cut_back());
        }
        if self.hits.len() < self.k {
            self.hits.push(hit);
        }
        let hits = &mut self.hits[..];
        let mut place = hits.len() - 1;
        while place > 0 && hit.key() < hits[place - 1].key() {
            hits[place] = hits[place - 1];
            place -= 1;
        }
        hits[place] = hit;
        hits.get(self.k - 1).copied()
    }

    #[inline(never)]
    fn cut_back(&mut self) -> Hit {
        let last = *self.hits.select_nth_unstable_by_key(self.k - 1, |hit| hit.key()).1;
        self.hits.truncate(self.k);
        last
    }

    /// Best first.
    pub fn sorted(&mut self) -> &[Hit] {
        if !self.keeps_order() {
            self.hits.sort_unstable_by_key(|hit| hit.key());
            self.hits.truncate(self.k);
        }
        &self.hits
    }
}
