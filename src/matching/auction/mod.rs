//! The optimal matching, by an auction with ε-scaling (Bertsekas 1988).
//!
//! # The plain algorithm
//!
//! ```text
//! for ever smaller steps ε:
//!     undo the pairs that are more than ε worse than the bidder's best choice
//!     while some row has no partner:
//!         it takes the row with the least distance + price from whoever holds that,
//!         and raises the price by its lead over the second choice, or by ε if that is more
//! ```
//!
//! In the end each pair is within ε of the best choice at the final prices, so no matching is
//! shorter by more than ε a pair. The last step is 2·10⁻¹³, which is rounding. Beyond that:
//!
//! 1. Both sides have prices, and a bidder's falls as its partner's rises (`party`). A row that is
//!    left free at a price bids in turn, with the same code, so the sides may differ in size.
//! 2. A group of identical rows, or a row that takes several partners, bids as one (`round`).
//! 3. A bidder keeps a list of its cheapest offers, and asks the tree when that runs out (`offers`).
//! 4. The auction opens with the least step, and raises it only while the bidding drags on. Rows
//!    that are not contested are thus done after one bid.

mod offers;
mod party;
mod round;

use offers::Offers;
use party::{Money, Party, Scale};
use round::Round;

use super::{Flow, Side};
use crate::{Result, Runtime, memory};

/// By how much the step changes at a time.
const FACTOR: Money = 8;
const LEAST_STEP: Money = 64;

/// So many pairs between a left and a right group.
#[derive(Clone, Copy)]
struct Link {
    groups: [u32; 2],
    pairs: u32,
    distance: i64,
}

pub fn flows(left: &Side, right: &Side, caliper: f64, runtime: &Runtime) -> Result<Vec<Flow>> {
    if left.places() == 0 || right.places() == 0 {
        return Ok(Vec::new());
    }
    let scale = Scale::new(left, right, caliper, runtime)?;
    let mut parties = [Party::new(left, scale, runtime)?, Party::new(right, scale, runtime)?];
    // The scarcer side bids first, as few of its rows must be priced out.
    let first = usize::from(left.places() > right.places());
    parties[first].open_at(scale.worth)?;
    if first == 1 {
        parties[0]
            .open_at(scale.tier * (right.places() * left.partners / left.places()) as Money)?;
    }
    parties[first].offers = Offers::first(&parties[first], &parties[1 - first], runtime)?;

    let (mut links, mut step, mut is_opening) = (Vec::new(), LEAST_STEP, true);
    loop {
        for side in [first, 1 - first] {
            Round::run(&mut parties, side, &mut links, (&mut step, is_opening), runtime)?;
        }
        let slack = |parties: &[Party; 2], link: &Link| {
            let prices = [0, 1].map(|side| parties[side].price(link.groups[side]));
            Money::from(link.distance) + prices[0] + prices[1] - scale.worth
        };
        let greatest = links.iter().map(|link| slack(&parties, link)).max().unwrap_or(0);
        if greatest <= LEAST_STEP {
            break;
        }
        (step, is_opening) = ((greatest / FACTOR).max(LEAST_STEP), false);
        runtime.expect(links.len());
        let undone = memory::collect(links.extract_if(.., |link| slack(&parties, link) > step))?;
        runtime.advance(links.len());
        for Link { groups, pairs, .. } in undone {
            parties[0].release(groups[0], pairs)?;
            parties[1].release(groups[1], pairs)?;
        }
    }
    let (metric, tables) = (left.dedup.metric(), [left.table(), right.table()]);
    let mut flows = memory::with_capacity(links.len())?;
    for Link { groups, pairs, .. } in links {
        let distance =
            metric.between(tables[0], groups[0] as usize, tables[1], groups[1] as usize)?;
        flows.push(Flow { groups, pairs: pairs as usize, distance });
    }
    Ok(flows)
}
