//! Closest pair first, by a chain of nearest neighbours.
//!
//! Two rows that are each other's nearest would be paired whatever happens elsewhere, and following
//! nearest rows from side to side soon ends at two such. That takes three searches a pair. Each
//! round gives every left row one more partner.

use super::{Flow, Side};
use crate::tree::{Hit, NO_ROW, Nearest, PricedTree};
use crate::{Result, Runtime, memory};

/// The groups of one side that can still take a partner. The others have an infinite price.
struct Free<'a> {
    side: &'a Side,
    places: Vec<usize>,
    tree: PricedTree<'a>,
}

impl<'a> Free<'a> {
    fn new(side: &'a Side, runtime: &Runtime) -> Result<Self> {
        let places = memory::collect(side.sizes().iter().map(|&size| size as usize))?;
        Ok(Self { side, places, tree: PricedTree::new(side.dedup.tree(runtime)?)? })
    }

    fn set_places(&mut self, group: u32, places: usize) {
        self.places[group as usize] = places;
        self.tree.set_price(group, if places > 0 { 0.0 } else { f64::INFINITY });
    }
}

pub fn flows(left: &Side, right: &Side, caliper: f64, runtime: &Runtime) -> Result<Vec<Flow>> {
    let mut free = [Free::new(left, runtime)?, Free::new(right, runtime)?];
    // In the tree's order, so that one search finds the last one's rows in the cache.
    let mut seekers = memory::collect(left.dedup.tree(runtime)?.order().iter().copied())?;
    let mut has_run_out = memory::zeroed::<bool>(seekers.len())?;
    // Left groups stand at its even places.
    let (mut chain, mut flows, mut nearest) = (Vec::new(), Vec::new(), Nearest::new(1));
    runtime.expect(left.places().min(right.places()));
    for _ in 0..left.partners {
        for &group in &seekers {
            free[0].set_places(group, left.sizes()[group as usize] as usize);
        }
        for &start in &seekers {
            while free[0].places[start as usize] > 0 {
                runtime.check()?;
                memory::reserve(&mut chain, 2)?;
                if chain.is_empty() {
                    chain.push(start);
                }
                let (side, last) = ((chain.len() - 1) % 2, chain[chain.len() - 1]);
                let cells = left.dedup.metric().gather(free[side].side.table(), &[last])?;
                nearest.restart(NO_ROW, f64::MAX);
                free[1 - side].tree.search(&cells, caliper, &mut nearest, runtime)?;
                match *nearest.sorted() {
                    [Hit { row, distance }] if chain.ends_with(&[row, last]) => {
                        let groups = if side == 0 { [last, row] } else { [row, last] };
                        let places = [0, 1].map(|side| free[side].places[groups[side] as usize]);
                        let pairs = places[0].min(places[1]);
                        for side in 0..2 {
                            free[side].set_places(groups[side], places[side] - pairs);
                        }
                        memory::push(&mut flows, Flow { groups, pairs, distance })?;
                        runtime.advance(pairs);
                        chain.truncate(chain.len() - 2);
                    }
                    [hit] => chain.push(hit.row),
                    // The group before it in the chain would be found, so this is `start`.
                    _ => {
                        free[0].set_places(start, 0);
                        has_run_out[start as usize] = true;
                        chain.clear();
                    }
                }
            }
        }
        seekers.retain(|&group| !has_run_out[group as usize]);
    }
    Ok(flows)
}
