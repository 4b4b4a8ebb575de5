//! The k best of some items that arrive one by one.

use crate::{Result, memory};

/// Up to this many items are kept in order; more are piled up and cut back now and then.
pub const KEPT_IN_ORDER: usize = 48;

/// The lower an item's key, the better it is.
pub trait Ranked: Copy {
    type Key: Ord;

    fn key(self) -> Self::Key;
}

pub struct KBest<T> {
    items: Vec<T>,
    pub k: usize,
}

impl<T: Ranked> KBest<T> {
    pub fn new(k: usize) -> Self {
        Self { items: Vec::with_capacity(k.min(KEPT_IN_ORDER)), k }
    }

    /// With all the room that choosing among `most` items can need.
    pub fn with_room(k: usize, most: usize) -> Result<Self> {
        Ok(Self { items: memory::with_capacity((k + k / 2).min(most))?, k })
    }

    pub fn clear(&mut self) {
        self.items.clear();
    }

    /// Whether the k-th best is known after every insertion.
    #[inline(always)]
    pub fn keeps_order(&self) -> bool {
        self.k <= KEPT_IN_ORDER
    }

    /// Takes an item that is better than the last one returned. Returns the k-th best, if known.
    #[inline(always)]
    pub fn insert(&mut self, item: T) -> Option<T> {
        if !self.keeps_order() {
            self.items.push(item);
            let is_due = self.items.len() == self.k || self.items.len() == self.k + self.k / 2;
            return is_due.then(|| self.cut_back());
        }
        if self.items.len() < self.k {
            self.items.push(item);
        }
        let items = &mut self.items[..];
        let mut place = items.len() - 1;
        while place > 0 && item.key() < items[place - 1].key() {
            items[place] = items[place - 1];
            place -= 1;
        }
        items[place] = item;
        items.get(self.k - 1).copied()
    }

    #[inline(never)]
    fn cut_back(&mut self) -> T {
        let last = *self.items.select_nth_unstable_by_key(self.k - 1, |item| item.key()).1;
        self.items.truncate(self.k);
        last
    }

    /// Best first.
    pub fn sorted(&mut self) -> &[T] {
        if !self.keeps_order() {
            self.items.sort_unstable_by_key(|item| item.key());
            self.items.truncate(self.k);
        }
        &self.items
    }
}
