//! Closest pair first, by a chain of nearest neighbours.
//!
//! Two rows that are each other's nearest would be paired whatever happens elsewhere, and following
//! nearest rows from side to side soon ends at two such. That takes three searches a pair.

use super::cheapest::{Cheapest, Cost, Offer};
use super::{Flow, Side};
use crate::neighbors::Index;
use crate::tree::KBest;
use crate::{Result, Runtime, Table, memory};

/// The groups of one side that can still take a partner.
struct Free<'a> {
    places: Vec<usize>,
    index: Index<'a>,
    /// How many full groups the searches have met since the index was built.
    passed_over: usize,
}

impl<'a> Free<'a> {
    fn new(side: &'a Side) -> Result<Self> {
        Ok(Self { places: side.places_by_group()?, index: side.dedup.index(), passed_over: 0 })
    }

    fn nearest(
        &mut self,
        (table, row): (Table, u32),
        caliper: f64,
        runtime: &Runtime,
    ) -> Result<Option<Offer>> {
        if self.passed_over > 8 * self.places.len() {
            let free = memory::collect(self.places.iter().map(|&places| places > 0))?;
            self.index = Index::among(self.index.metric(), self.index.reference(), Some(&free))?;
            self.passed_over = 0;
        }
        let price = |group: u32| {
            if self.places[group as usize] > 0 { Cost::default() } else { Cost::UNMATCHED }
        };
        let mut collectors = [Cheapest::new(KBest::new(1), caliper, price)];
        self.index.search(table, &[row], &mut collectors, runtime)?;
        let [mut found] = collectors;
        self.passed_over += found.passed_over;
        Ok(found.ascending().first().copied())
    }
}

pub fn flows(left: &Side, right: &Side, caliper: f64, runtime: &Runtime) -> Result<Vec<Flow>> {
    let tables = [left.table(), right.table()];
    let mut free = [Free::new(left)?, Free::new(right)?];
    // Left groups stand at its even places.
    let (mut chain, mut flows) = (Vec::new(), Vec::new());
    runtime.expect(tables[0].rows());
    // In the tree's order, so that one search finds the last one's rows in the cache.
    for &start in left.dedup.index().tree(runtime)?.order() {
        while free[0].places[start as usize] > 0 {
            runtime.check()?;
            memory::reserve(&mut chain, 2)?;
            if chain.is_empty() {
                chain.push(start);
            }
            let (side, last) = ((chain.len() - 1) % 2, chain[chain.len() - 1]);
            match free[1 - side].nearest((tables[side], last), caliper, runtime)? {
                Some(Offer { group, distance, .. }) if chain.ends_with(&[group, last]) => {
                    let (from, to) = if side == 0 { (last, group) } else { (group, last) };
                    let pairs = free[0].places[from as usize].min(free[1].places[to as usize]);
                    free[0].places[from as usize] -= pairs;
                    free[1].places[to as usize] -= pairs;
                    memory::reserve(&mut flows, 1)?;
                    flows.push(Flow { from, to, pairs, distance });
                    chain.truncate(chain.len() - 2);
                }
                Some(offer) => chain.push(offer.group),
                None => {
                    free[side].places[last as usize] = 0;
                    chain.pop();
                }
            }
        }
        runtime.advance(1);
    }
    Ok(flows)
}
