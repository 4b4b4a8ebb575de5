//! One side bids until none of its groups is hungry.
//!
//! A bidder with several places bids more for all that it holds whenever its own price falls.
//! Those bids are looked up only when they are challenged, so that one bid costs the same whatever
//! the size of the group.

use std::cmp::Reverse;
use std::collections::binary_heap::PeekMut;
use std::collections::{BinaryHeap, VecDeque};

use super::offers::{Offer, Offers};
use super::party::{Money, NEVER, Party};
use super::{FACTOR, Link};
use crate::tree::NO_ROW;
use crate::{Result, Runtime, memory};

/// Bidders whose lists are renewed together, on all threads. More would crowd the same sellers.
const RENEWED_TOGETHER: usize = 64;
/// What a new list counts for, in bids.
const BIDS_PER_LIST: usize = 16;

/// What one bidder holds of a seller.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Holding {
    /// At least this much.
    bid: Money,
    bidder: u32,
    pairs: u32,
    distance: i64,
    /// Whether the bidder's list is sure to lead back to the seller if it is outbid.
    is_listed: bool,
}

/// A seller that is held.
struct Lot {
    seller: u32,
    /// The lowest bid on top.
    holdings: BinaryHeap<Reverse<Holding>>,
    first_price: Money,
}

pub struct Round<'a, 'b> {
    bidders: &'b mut Party<'a>,
    sellers: &'b mut Party<'a>,
    lots: Vec<Lot>,
    queue: VecDeque<u32>,
    step: &'b mut Money,
    /// The bids until the step rises.
    budget: usize,
    runtime: &'b Runtime<'b>,
}

impl<'a, 'b> Round<'a, 'b> {
    pub fn run(
        [left, right]: &'b mut [Party<'a>; 2],
        side: usize,
        links: &mut Vec<Link>,
        (step, may_rise): (&'b mut Money, bool),
        runtime: &'b Runtime<'b>,
    ) -> Result<()> {
        let (bidders, sellers) = if side == 0 { (left, right) } else { (right, left) };
        let mut queue = std::mem::take(&mut bidders.waiting);
        queue.retain(|&group| bidders.is_hungry(group));
        if queue.is_empty() {
            return Ok(());
        }
        let all = queue.iter().copied().chain(links.iter().map(|link| link.groups[side]));
        let before = memory::collect(all.map(|group| (group, bidders.price(group))))?;
        memory::reserve(&mut queue, before.len())?;
        let (lots, queue) = (Vec::new(), queue.into());
        let mut round = Self { bidders, sellers, lots, queue, step, budget: usize::MAX, runtime };
        if may_rise {
            round.renew_budget();
        }
        for Link { groups, pairs, distance } in links.drain(..) {
            let (bidder, seller) = (groups[side], groups[1 - side]);
            let bid = round.sellers.price(seller);
            round.hold(seller, Holding { bid, bidder, pairs, distance, is_listed: true })?;
        }
        round.serve_all()?;
        for lot in 0..round.lots.len() {
            let seller = round.lots[lot].seller;
            round.ask(seller, NO_ROW);
            round.sellers.lots[seller as usize] = 0;
            for Reverse(holding) in std::mem::take(&mut round.lots[lot].holdings) {
                round.relist(seller, holding)?;
                let Holding { bidder, pairs, distance, .. } = holding;
                let groups = if side == 0 { [bidder, seller] } else { [seller, bidder] };
                memory::push(links, Link { groups, pairs, distance })?;
            }
        }
        let falls = before.iter().map(|&(group, price)| price - round.bidders.price(group));
        round.bidders.fallen += falls.max().unwrap_or(0);
        Ok(())
    }

    fn serve_all(&mut self) -> Result<()> {
        let (mut without_offers, mut bids) = (Vec::new(), 0_usize);
        while let Some(bidder) = self.queue.pop_front() {
            while self.bidders.is_hungry(bidder) {
                bids += 1;
                if bids.is_multiple_of(1024) {
                    self.runtime.check()?;
                }
                let mut offers = self.bidders.offers[bidder as usize].take().unwrap_or_default();
                let had_offer = self.bid(bidder, &mut offers)?;
                self.bidders.offers[bidder as usize] = Some(offers);
                if !had_offer {
                    without_offers.push(bidder);
                    break;
                }
            }
            if without_offers.len() == RENEWED_TOGETHER || self.queue.is_empty() {
                self.renew_offers(&std::mem::take(&mut without_offers))?;
            }
        }
        Ok(())
    }

    fn renew_offers(&mut self, bidders: &[u32]) -> Result<()> {
        if bidders.is_empty() {
            return Ok(());
        }
        self.sellers.update_tree();
        let search =
            |&bidder: &u32| Offers::search((self.bidders, bidder), self.sellers, self.runtime);
        for (&bidder, offers) in bidders.iter().zip(self.runtime.map(bidders, search)?) {
            self.bidders.offers[bidder as usize] = Some(offers);
            self.queue.push_front(bidder);
        }
        self.budget = self.budget.saturating_sub(BIDS_PER_LIST * bidders.len());
        Ok(())
    }

    /// Fills some places of a hungry bidder, or gives them up. False if it needs new offers first.
    fn bid(&mut self, bidder: u32, offers: &mut Offers) -> Result<bool> {
        let (worth, reserve) = (self.bidders.scale.worth, self.bidders.next_reserve(bidder));
        let (cost, is_listed) = offers.least_cost(self.sellers);
        if worth - cost <= reserve {
            self.bidders.set_price(bidder, reserve);
            return Ok(true);
        }
        let Some(mut top) = offers.heap.peek_mut().filter(|_| is_listed) else { return Ok(false) };
        let Offer { seller, distance, .. } = top.0;
        let (ask, own) = self.ask(seller, bidder);
        let own = own.map(|own| Holding { is_listed: false, ..own });
        if ask + Money::from(distance) > cost {
            top.0.cost = ask + Money::from(distance);
            if ask == NEVER {
                PeekMut::pop(top);
            }
            return own.map_or(Ok(()), |own| self.hold(seller, own)).map(|()| true);
        }

        let price = self.bidders.price(bidder).min(worth - cost);
        self.bidders.set_price(bidder, price);
        self.sellers.set_price(seller, ask);
        let (pairs, bid) = self.take(seller, self.bidders.places_up_to(bidder, price - 1))?;
        self.bidders.loads[bidder as usize] += pairs;
        // With all its places at one seller, its second choice is another.
        let is_listed = (pairs as usize) < self.bidders.places(bidder);
        if is_listed {
            drop(top);
        } else {
            PeekMut::pop(top);
        }
        if let Some(own) = own {
            self.hold(seller, own)?;
        }
        self.hold(seller, Holding { bid, bidder, pairs, distance, is_listed })?;
        if !self.bidders.is_hungry(bidder) {
            let last = self.bidders.reserve(bidder, self.bidders.loads[bidder as usize] - 1);
            let second = offers.least_cost(self.sellers).0;
            self.bidders.set_price(bidder, price.min(worth - second).max(last));
            self.ask(seller, NO_ROW);
        }
        Ok(true)
    }

    /// Brings a seller's price up to date, and returns its price for one more place for `bidder`.
    /// What that bidder itself holds at less is taken out and returned too.
    fn ask(&mut self, seller: u32, bidder: u32) -> (Money, Option<Holding>) {
        let (price, mut ask) = (self.sellers.price(seller), self.sellers.next_reserve(seller));
        if ask <= price {
            return (price, None);
        }
        let (worth, mut own) = (self.bidders.scale.worth, None::<Holding>);
        let lot = &mut self.lots[self.sellers.lots[seller as usize] as usize - 1];
        while let Some(mut top) = lot.holdings.peek_mut() {
            let Reverse(holding) = *top;
            let bid = worth - self.bidders.price(holding.bidder) - Money::from(holding.distance);
            if bid > holding.bid {
                top.0.bid = bid;
            } else if holding.bidder == bidder {
                PeekMut::pop(top);
                own.get_or_insert(Holding { pairs: 0, ..holding }).pairs += holding.pairs;
            } else {
                ask = ask.min(holding.bid);
                break;
            }
        }
        self.sellers.set_price(seller, own.map_or(ask, |own| own.bid.min(ask)));
        (ask, own)
    }

    /// Frees up to `wanted` places of a seller at its price. Returns how many, and the least bid.
    fn take(&mut self, seller: u32, wanted: u32) -> Result<(u32, Money)> {
        let price = self.sellers.price(seller);
        if self.sellers.next_reserve(seller) <= price {
            let pairs = wanted.min(self.sellers.places_up_to(seller, price));
            self.sellers.loads[seller as usize] += pairs;
            return Ok((pairs, price));
        }
        let lot = &mut self.lots[self.sellers.lots[seller as usize] as usize - 1];
        let Reverse(outbid) = lot.holdings.pop().expect("a seller without room is held");
        let (pairs, climb) = (wanted.min(outbid.pairs), price - lot.first_price);
        if pairs < outbid.pairs {
            self.hold(seller, Holding { pairs: outbid.pairs - pairs, is_listed: true, ..outbid })?;
        }
        if !self.bidders.is_hungry(outbid.bidder) {
            self.queue.push_back(outbid.bidder);
        }
        self.bidders.loads[outbid.bidder as usize] -= pairs;
        self.relist(seller, outbid)?;
        self.budget = self.budget.saturating_sub(1);
        if self.budget == 0 {
            self.raise_step(climb);
        }
        Ok((pairs, price + *self.step))
    }

    /// A step that blurs the distances must be undone at great cost, so it is taken only where
    /// prices `climb` beyond them, to price some bidders out.
    fn raise_step(&mut self, climb: Money) {
        let usual = self.bidders.side.dedup.metric().expected_distance();
        let usual = Money::from(self.bidders.scale.money(usual));
        // Sellers that a great step leaves free must bid in turn. Equal sides leave none.
        let is_even = self.bidders.side.places() == self.sellers.side.places();
        let most = (usual / if is_even { 6 } else { 16 }).max(climb / 16);
        let raised = (*self.step * FACTOR).max(usual / 2048).min(most);
        *self.step = raised.max(*self.step);
        self.renew_budget();
    }

    fn renew_budget(&mut self) {
        let groups = self.bidders.loads.len().min(self.sellers.loads.len());
        self.budget = 3 * self.queue.len() + groups / 8 + 64;
    }

    fn hold(&mut self, seller: u32, holding: Holding) -> Result<()> {
        if self.sellers.lots[seller as usize] == 0 {
            let (holdings, first_price) =
                (BinaryHeap::with_capacity(1), self.sellers.price(seller));
            memory::probe(size_of::<Holding>())?;
            memory::push(&mut self.lots, Lot { seller, holdings, first_price })?;
            self.sellers.lots[seller as usize] = self.lots.len() as u32;
        }
        let lot = &mut self.lots[self.sellers.lots[seller as usize] as usize - 1];
        memory::push_on_heap(&mut lot.holdings, Reverse(holding))
    }

    fn relist(&mut self, seller: u32, holding: Holding) -> Result<()> {
        let bidder = holding.bidder as usize;
        match &mut self.bidders.offers[bidder] {
            Some(offers) if !holding.is_listed => {
                let offer = Offer::new(self.sellers, seller, holding.distance);
                offers.relist(offer, self.bidders.loads[bidder])
            }
            _ => Ok(()),
        }
    }
}
