//! The partners that cost least, when each has a price on top of its distance.

use std::ops::{Add, Sub};

use crate::tree::{Collector, Hit};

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
        let bits = (self.distance + 0.0).to_bits() as i64;
        (self.lost_pairs, bits ^ ((bits >> 63) & i64::MAX))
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

impl Offer {
    fn key(&self) -> ((i32, i64), u32) {
        (self.cost.key(), self.group)
    }
}

/// Collects the `size` cheapest partners that are better than none. No price is negative, so no
/// row beyond the last cost can be cheaper.
pub struct Cheapest<Price> {
    offers: Vec<Offer>,
    size: usize,
    price: Price,
    worst: Offer,
    limit: Hit,
    /// Rows that were near enough, and too dear.
    pub passed_over: usize,
}

impl<Price: Fn(u32) -> Cost> Cheapest<Price> {
    /// `offers` is an empty buffer with room for `2 * size`.
    pub fn new(offers: Vec<Offer>, size: usize, caliper: f64, price: Price) -> Self {
        let worst = Offer { cost: Cost::UNMATCHED, distance: 0.0, group: 0 };
        Self { offers, size, price, worst, limit: Hit::limit(caliper), passed_over: 0 }
    }

    pub fn ascending(mut self) -> Vec<Offer> {
        self.offers.sort_unstable_by_key(Offer::key);
        self.offers.truncate(self.size);
        self.offers
    }

    fn cut_back(&mut self) {
        self.worst = *self.offers.select_nth_unstable_by_key(self.size - 1, Offer::key).1;
        self.offers.truncate(self.size);
        let limit = Hit { distance: self.worst.cost.distance, row: self.worst.group };
        if self.worst.cost.lost_pairs == 0 && limit.precedes(self.limit) {
            self.limit = limit;
        }
    }
}

impl<Price: Fn(u32) -> Cost> Collector for Cheapest<Price> {
    #[inline(always)]
    fn limit(&self) -> Hit {
        self.limit
    }

    fn expects(&self) -> Option<usize> {
        Some(self.size)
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
        self.offers.push(Offer { cost, distance: hit.distance, group: hit.row });
        if self.offers.len() == self.size || self.offers.len() > self.size + self.size / 2 {
            self.cut_back();
        }
    }
}
