//! A bidder's list of the sellers that cost it least.
//!
//! While one side bids, the other's prices only rise. A cost that was noted earlier is then still
//! a lower bound, and is looked up again only when it comes to the top.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::party::{Money, NEVER, Party};
use crate::neighbors::Queries;
use crate::tree::{NO_ROW, Nearest};
use crate::{Result, Runtime, memory};

const FIRST_LIST: usize = 8;
const LATER_LIST: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Offer {
    /// The distance plus the seller's price.
    pub cost: Money,
    pub seller: u32,
    pub distance: i64,
}

impl Offer {
    pub fn new(sellers: &Party, seller: u32, distance: i64) -> Self {
        Self { cost: sellers.price(seller) + Money::from(distance), seller, distance }
    }
}

#[derive(Default)]
pub struct Offers {
    pub heap: BinaryHeap<Reverse<Offer>>,
    /// No seller that is not listed costs less.
    rest: Money,
    /// [`Party::fallen`] of the sellers, when the costs were noted.
    fallen: Money,
}

/// A bidder's load is among its cheapest sellers, and is of no use to it.
fn size_for(load: u32) -> usize {
    LATER_LIST + 2 * load as usize
}

impl Offers {
    /// The lists of all bidders, while all sellers have one price.
    pub fn first(
        bidders: &Party,
        sellers: &Party,
        runtime: &Runtime,
    ) -> Result<Vec<Option<Box<Self>>>> {
        let start = |_| {
            let mut nearest = Nearest::new(FIRST_LIST);
            nearest.restart(NO_ROW, sellers.scale.caliper);
            nearest
        };
        let finish = |_, mut nearest: Nearest| {
            let found = nearest.sorted().iter().map(|hit| (hit.row, hit.distance));
            Self::of(found, FIRST_LIST, sellers).map(Some)
        };
        sellers.side.dedup.index().collect(
            Queries::new(bidders.side.table()),
            start,
            finish,
            runtime,
        )
    }

    /// A new list, by the prices in the sellers' tree.
    pub fn search(
        (bidders, bidder): (&Party, u32),
        sellers: &Party,
        runtime: &Runtime,
    ) -> Result<Box<Self>> {
        let size = size_for(bidders.loads[bidder as usize]);
        let mut cheapest = Nearest::with_room(size, sellers.loads.len())?;
        cheapest.restart(NO_ROW, f64::MAX);
        let cells = bidders.side.dedup.metric().gather(bidders.side.table(), &[bidder])?;
        sellers.tree.search(&cells, sellers.scale.caliper, &mut cheapest, runtime)?;
        let found = cheapest.sorted().iter().map(|hit| hit.row);
        Self::of(found.map(|seller| (seller, sellers.tree.distance(&cells, seller))), size, sellers)
    }

    fn of(
        found: impl Iterator<Item = (u32, f64)>,
        asked: usize,
        sellers: &Party,
    ) -> Result<Box<Self>> {
        let offer = |(seller, distance)| Offer::new(sellers, seller, sellers.scale.money(distance));
        let offers = memory::collect(found.map(offer).map(Reverse))?;
        let rest = offers.get(asked - 1).map_or(NEVER, |last| last.0.cost);
        Ok(Box::new(Self { heap: offers.into(), rest, fallen: sellers.fallen }))
    }

    /// Lists a seller again, which may thus stand twice. A list that this has bloated is dropped.
    pub fn relist(&mut self, offer: Offer, load: u32) -> Result<()> {
        if self.heap.len() > 4 * size_for(load) {
            *self = Self::default();
        }
        memory::push_on_heap(&mut self.heap, Reverse(offer))
    }

    /// The least that any seller can cost by its posted price, and whether that is the top offer.
    pub fn least_cost(&mut self, sellers: &Party) -> (Money, bool) {
        if self.fallen != sellers.fallen {
            self.rest -= sellers.fallen - std::mem::replace(&mut self.fallen, sellers.fallen);
            let mut offers = std::mem::take(&mut self.heap).into_vec();
            for Reverse(offer) in &mut offers {
                *offer = Offer::new(sellers, offer.seller, offer.distance);
            }
            self.heap = offers.into();
        }
        while let Some(mut top) = self.heap.peek_mut()
            && top.0.cost <= self.rest
        {
            let now = Offer::new(sellers, top.0.seller, top.0.distance);
            if now.cost <= top.0.cost {
                return (top.0.cost, true);
            }
            top.0 = now;
        }
        (self.rest, false)
    }
}
