//! The partners that cost least, when each has a price on top of its distance.

use std::ops::{Add, Sub};

use crate::table::sort_key;
use crate::tree::{Collector, Hit, KBest, Ranked};

/// Compared by the pairs that are lost first. No large stand-in number eats the distances' digits.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Cost {
    pub lost_pairs: i32,
    pub distance: f64,
}

impl Cost {
    /// What it costs to go without a partner.
    pub const UNMATCHED: Self = Self { lost_pairs: 1, distance: 0.0 };

    pub fn of(distance: f64) -> Self {
        Self { lost_pairs: 0, distance }
    }

    /// Sorts as the cost does.
    pub fn key(self) -> (i32, i64) {
        (self.lost_pairs, sort_key(self.distance))
    }
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            lost_pairs: self.lost_pairs + other.lost_pairs,
            distance: self.distance + other.distance,
        }
    }
}

impl Sub for Cost {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self {
            lost_pairs: self.lost_pairs - other.lost_pairs,
            distance: self.distance - other.distance,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Offer {
    /// With the price that the partner had when it was found.
    pub cost: Cost,
    pub distance: f64,
    pub group: u32,
}

impl Ranked for Offer {
    type Key = ((i32, i64), u32);

    fn key(self) -> Self::Key {
        (self.cost.key(), self.group)
    }
}

/// Collects the cheapest partners that are better than none. No price is negative, so no
/// row beyond the last cost can be cheaper.
pub struct Cheapest<Price> {
    offers: KBest<Offer>,
    price: Price,
    worst: Offer,
    limit: Hit,
    /// Rows that were near enough, and too dear.
    pub passed_over: usize,
}

impl<Price: Fn(u32) -> Cost> Cheapest<Price> {
    pub fn new(offers: KBest<Offer>, caliper: f64, price: Price) -> Self {
        let worst = Offer { cost: Cost::UNMATCHED, distance: 0.0, group: 0 };
        Self { offers, price, worst, limit: Hit::limit(caliper), passed_over: 0 }
    }

    pub fn ascending(&mut self) -> &[Offer] {
        self.offers.sorted()
    }
}

impl<Price: Fn(u32) -> Cost> Collector for Cheapest<Price> {
    #[inline(always)]
    fn limit(&self) -> Hit {
        self.limit
    }

    fn expects(&self) -> Option<usize> {
        Some(self.offers.k)
    }

    #[inline(always)]
    fn offer(&mut self, hit: Hit) {
        if !hit.precedes(self.limit) {
            return;
        }
        let cost = Cost::of(hit.distance) + (self.price)(hit.row);
        if (cost, hit.row) >= (self.worst.cost, self.worst.group) {
            self.passed_over += 1;
            return;
        }
        if let Some(worst) =
            self.offers.insert(Offer { cost, distance: hit.distance, group: hit.row })
        {
            self.worst = worst;
            let limit = Hit { distance: worst.cost.distance, row: worst.group };
            if worst.cost.lost_pairs == 0 && limit.precedes(self.limit) {
                self.limit = limit;
            }
        }
    }
}
