//! One side of the auction: its groups' prices, and the places that they have filled.
//!
//! A pair is worth [`Scale::worth`] less its distance, and its two prices share that. Each place of
//! a group has a reserve price, below which it stays empty. That of a row's first partner is 0, and
//! each further one's is a [tier](Scale::tier) higher, so no row gets two while another could
//! have one.

use super::offers::Offers;
use crate::matching::Side;
use crate::tree::PricedTree;
use crate::{Result, Runtime, memory};

/// Whole units, so that a great price takes no digit from a small step.
pub type Money = i128;
/// The price of what cannot be had.
pub const NEVER: Money = Money::MAX / 4;

#[derive(Clone, Copy)]
pub struct Scale {
    per_distance: f64,
    /// More than any exchange of partners can add to the total distance.
    pub tier: Money,
    pub worth: Money,
    pub caliper: f64,
}

impl Scale {
    pub fn new(left: &Side, right: &Side, caliper: f64, runtime: &Runtime) -> Result<Self> {
        let greatest = left.dedup.tree(runtime)?.greatest_distance_to(right.dedup.tree(runtime)?);
        let greatest = greatest.min(caliper).clamp(1e-9, f64::MAX);
        let per_distance = 2_f64.powi(48).min(2_f64.powi(62) / greatest);
        // Where some pairs are barred, one pair more may take a chain of exchanges through all.
        let exchanges = match caliper == f64::INFINITY && left.dedup.metric().bars_only_strata() {
            true => 1,
            false => left.sizes().len().min(right.sizes().len()),
        };
        let tier = (greatest * per_distance) as Money * 2 * (exchanges as Money + 1);
        Ok(Self { per_distance, tier, worth: tier * left.partners as Money, caliper })
    }

    pub fn money(self, distance: f64) -> i64 {
        (distance * self.per_distance) as i64
    }
}

pub struct Party<'a> {
    pub side: &'a Side,
    pub scale: Scale,
    prices: Vec<Money>,
    /// By group: its filled places.
    pub loads: Vec<u32>,
    /// By group, once it has bid.
    pub offers: Vec<Option<Box<Offers>>>,
    /// By group: its number, from 1, among those that are held in the round under way.
    pub lots: Vec<u32>,
    /// Groups that may be [hungry](Self::is_hungry).
    pub waiting: Vec<u32>,
    /// The sum over all rounds of the most by which a price fell.
    pub fallen: Money,
    pub tree: PricedTree<'a>,
    /// The groups whose prices the tree has not been told.
    changed: Vec<u32>,
    is_changed: Vec<bool>,
}

impl<'a> Party<'a> {
    /// With every price 0.
    pub fn new(side: &'a Side, scale: Scale, runtime: &Runtime) -> Result<Self> {
        let groups = side.sizes().len();
        Ok(Self {
            side,
            scale,
            prices: memory::zeroed(groups)?,
            loads: memory::zeroed(groups)?,
            offers: memory::zeroed(groups)?,
            lots: memory::zeroed(groups)?,
            waiting: Vec::new(),
            fallen: 0,
            tree: PricedTree::new(side.dedup.tree(runtime)?)?,
            changed: memory::with_capacity(groups)?,
            is_changed: memory::zeroed(groups)?,
        })
    }

    /// Gives every group one price.
    pub fn open_at(&mut self, price: Money) -> Result<()> {
        self.waiting = memory::collect(self.tree.order().iter().copied())?;
        (0..self.prices.len() as u32).for_each(|group| self.set_price(group, price));
        Ok(())
    }

    pub fn price(&self, group: u32) -> Money {
        self.prices[group as usize]
    }

    pub fn set_price(&mut self, group: u32, price: Money) {
        if std::mem::replace(&mut self.prices[group as usize], price) != price
            && !std::mem::replace(&mut self.is_changed[group as usize], true)
        {
            self.changed.push(group);
        }
    }

    pub fn update_tree(&mut self) {
        for group in self.changed.drain(..) {
            self.is_changed[group as usize] = false;
            self.tree
                .set_price(group, self.prices[group as usize] as f64 / self.scale.per_distance);
        }
    }

    pub fn places(&self, group: u32) -> usize {
        self.side.sizes()[group as usize] as usize * self.side.partners
    }

    pub fn reserve(&self, group: u32, place: u32) -> Money {
        let rank = (place / self.side.sizes()[group as usize]) as usize;
        if rank < self.side.partners { rank as Money * self.scale.tier } else { NEVER }
    }

    /// That of the group's first empty place.
    pub fn next_reserve(&self, group: u32) -> Money {
        self.reserve(group, self.loads[group as usize])
    }

    /// Whether the group must fill a place or lower its price.
    pub fn is_hungry(&self, group: u32) -> bool {
        self.price(group) > self.next_reserve(group)
    }

    /// The group's empty places whose reserve is at most `price`. There must be one.
    pub fn places_up_to(&self, group: u32, price: Money) -> u32 {
        let ranks = self.side.partners.min((price / self.scale.tier) as usize + 1);
        let places = ranks * self.side.sizes()[group as usize] as usize;
        places.min(u32::MAX as usize) as u32 - self.loads[group as usize]
    }

    pub fn release(&mut self, group: u32, places: u32) -> Result<()> {
        self.loads[group as usize] -= places;
        memory::push(&mut self.waiting, group)
    }
}
