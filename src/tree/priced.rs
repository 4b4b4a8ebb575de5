//! Search by cost: a row's distance plus a price that may change between searches.
//!
//! A child's bound is raised by the least price under it, and a row's key by what it costs more
//! than the cheapest row of its leaf.

use super::collect::{Collector, Hit, Nearest};
use super::gower::GowerTree;
use super::quantization::floor;
use super::query_view::{QueryView, with_views};
use super::topology::Child;
use super::walk::View;
use crate::kernel::lanes::{self, Key, LANES, Lanes};
use crate::kernel::screen::{GROUP, Plane};
use crate::kernel::{Aligned, Simd, dispatch};
use crate::{Result, Runtime, memory};

/// A tree over all rows of a table, with a price for each. No price is negative, and a row at an
/// infinite one is never found.
pub struct PricedTree<'a> {
    tree: &'a GowerTree,
    /// By row.
    positions: Vec<u32>,
    /// By position.
    prices: Vec<f64>,
    /// By node, then child: the least price under it.
    least: Vec<[f64; LANES]>,
    /// By leaf: each row's price above the least, in the keys of a query without gaps.
    surcharges: Vec<Plane>,
    keys_per_price: f64,
    /// By node: the node above it, and its lane there.
    parents: Vec<(usize, usize)>,
}

impl<'a> PricedTree<'a> {
    /// With every price 0.
    pub fn new(tree: &'a GowerTree) -> Result<Self> {
        let (topology, rows) = (&tree.data.topology, tree.order().len());
        let mut positions = memory::zeroed(rows)?;
        (0..).zip(tree.order()).for_each(|(position, &row)| positions[row as usize] = position);
        let mut least = memory::filled([f64::INFINITY; LANES], topology.nodes.len())?;
        let mut parents = memory::filled((0, 0), topology.nodes.len())?;
        for (number, node) in topology.nodes.iter().enumerate() {
            least[number][..node.children().len()].fill(0.0);
            for (lane, child) in node.children().iter().enumerate().filter(|c| !c.1.is_leaf()) {
                parents[child.number as usize] = (number, lane);
            }
        }
        Ok(Self {
            tree,
            positions,
            prices: memory::zeroed(rows)?,
            least,
            surcharges: memory::filled(Aligned([0; LANES]), topology.leaves.len())?,
            keys_per_price: tree.quantization.total_weight * tree.quantization.steps_per_cost,
            parents,
        })
    }

    pub fn order(&self) -> &[u32] {
        self.tree.order()
    }

    pub fn set_price(&mut self, row: u32, price: f64) {
        let lowest = |prices: &[f64]| prices.iter().copied().fold(f64::INFINITY, f64::min);
        let position = self.positions[row as usize] as usize;
        self.prices[position] = price;
        let (mut node, mut lane) = self.tree.place_of(position);
        let leaf = self.tree.data.topology.nodes[node].children()[lane];
        let prices = &self.prices[leaf.span()];
        let mut least = lowest(prices);
        for (surcharge, price) in self.surcharges[leaf.number as usize].0.iter_mut().zip(prices) {
            *surcharge = floor((price - least) * self.keys_per_price);
        }
        while std::mem::replace(&mut self.least[node][lane], least) != least && node > 0 {
            least = lowest(&self.least[node]);
            (node, lane) = self.parents[node];
        }
    }

    /// The distance, without the price, from a query's [cells](crate::Metric::cells) to a row.
    pub fn distance(&self, cells: &[f64], row: u32) -> f64 {
        let data = &self.tree.data;
        data.metric.distance(cells, data.row(self.positions[row as usize] as usize))
    }

    /// Collects the cheapest rows within `radius` of a query, with their costs as distances.
    pub fn search(
        &self,
        cells: &[f64],
        radius: f64,
        cheapest: &mut Nearest,
        runtime: &Runtime,
    ) -> Result<()> {
        with_views(self.tree, cells, runtime, |views, _| {
            let view = &views[0];
            let share = view.quantized.keys_per_distance / self.keys_per_price;
            let share = (share * 65_536.0) as u16;
            let mut search = Search { priced: self, view, radius, share, cheapest };
            dispatch!(runtime.level(), simd => search.descend(simd, 0));
            Ok(())
        })
    }
}

struct Search<'a> {
    priced: &'a PricedTree<'a>,
    view: &'a QueryView<'a>,
    radius: f64,
    /// Of 2¹⁶: what a key of a surcharge is in the query's own keys.
    share: u16,
    cheapest: &'a mut Nearest,
}

impl Search<'_> {
    fn descend<S: Simd>(&mut self, simd: S, node: usize) {
        simd.vectorize(
            #[inline(always)]
            || self.open(simd, node),
        );
    }

    #[inline(always)]
    fn open<S: Simd>(&mut self, simd: S, node: usize) {
        let parts = &self.view.tree.data.topology.nodes[node];
        let mut bounds = self.view.bounds(simd, node);
        let mut live = f64::at_most(simd, &bounds, self.radius);
        bounds.iter_mut().zip(&self.priced.least[node]).for_each(|(bound, price)| *bound += price);
        let mut is_first = true;
        loop {
            let limit = self.cheapest.limit();
            live &= f64::at_most(simd, &bounds, limit.distance);
            if live == 0 {
                return;
            }
            // Ranking the leaves would take as long as screening them.
            let mut chosen = live;
            if std::mem::take(&mut is_first) || live & parts.leaves() == 0 {
                let lane = f64::least(simd, &bounds, live);
                let child = &parts.children()[lane];
                // Children of one bound come in the order of their first rows.
                if !(Hit { distance: bounds[lane], row: child.first_row }).precedes(limit) {
                    return;
                }
                chosen = 1 << lane;
                if !child.is_leaf() {
                    self.descend(simd, child.number as usize);
                }
            }
            let mut leaves = chosen & parts.leaves();
            live &= !(if leaves == 0 { chosen } else { leaves });
            self.screen(simd, node, &bounds, &mut leaves);
            live |= leaves;
        }
    }

    /// Takes leaves out of `live` until one has a row that may be cheap enough.
    #[inline(always)]
    fn screen<S: Simd>(&mut self, simd: S, node: usize, bounds: &[f64; LANES], live: &mut Lanes) {
        let (view, mut is_met) = (self.view, false);
        let (leaves, least) = (view.tree.leaves_under(node), &self.priced.least[node]);
        let children = view.tree.data.topology.nodes[node].children();
        while *live != 0 && !is_met {
            let count = GROUP.min(live.count_ones() as usize);
            let mut chosen = [live.trailing_zeros() as usize; GROUP];
            chosen[..count].fill_with(|| lanes::pop(live));
            let planes = std::array::from_fn::<_, GROUP, _>(|at| leaves.get(chosen[at]));
            let mut keys = view.rows.keys(simd, &planes, leaves.plain);
            for at in 0..count {
                let (lane, keys) = (chosen[at], &mut keys[at].0);
                let surcharges = &self.priced.surcharges[children[lane].number as usize].0;
                lanes::add_share(keys, surcharges, self.share);
                let near = u16::at_most(simd, keys, self.threshold(least[lane]));
                if near != 0 {
                    let near = near & view.rows.admitted(simd, planes[at]);
                    self.confirm(simd, &children[lane], (bounds[lane], least[lane]), keys, near);
                    is_met = true;
                }
            }
        }
    }

    /// The greatest key of a wanted row in a leaf with this least price.
    #[inline(always)]
    fn threshold(&self, least: f64) -> u16 {
        let limit = self.cheapest.limit().distance;
        self.view.threshold(limit - least + limit * f64::EPSILON)
    }

    #[inline(always)]
    fn confirm<S: Simd>(
        &mut self,
        simd: S,
        leaf: &Child,
        (bound, least): (f64, f64),
        keys: &[u16; LANES],
        near: Lanes,
    ) {
        let mut near = near & lanes::first(leaf.span().len());
        while near != 0 {
            let lane = u16::least(simd, keys, near);
            let position = leaf.span().start + lane;
            let row = self.view.tree.order()[position];
            if (Hit { distance: bound, row }).precedes(self.cheapest.limit()) {
                let distance = self.view.distance(position, 0);
                if distance <= self.radius {
                    let distance = distance + self.priced.prices[position];
                    self.cheapest.offer(Hit { distance, row });
                }
            }
            near &= !(1 << lane) & u16::at_most(simd, keys, self.threshold(least));
        }
    }
}
