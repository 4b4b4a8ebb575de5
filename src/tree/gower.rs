//! The tree under Gower's distance.

use super::body::{Body, LEAVES_PER_TASK};
use super::traversal::{Geometry, Query, Traversal};
use super::{Collector, Finder, Part, Work};
use crate::error::require;
use crate::kernel::boxes::{FAN_OUT, any_bounds, plain_bounds};
use crate::kernel::lanes::{Key, Lanes};
use crate::kernel::screen::{Codes, LEAF, Probe, Screen};
use crate::kernel::{Aligned, Simd, dispatch};
use crate::table::{Distribution, Kind, evenly};
use crate::{Metric, Result, Runtime, Table};

/// An exact index over the rows of a table.
#[derive(Debug)]
pub struct GowerTree {
    body: Body,
    screen: Screen,
    /// By leaf, then term.
    codes: Vec<Codes>,
    plain_leaves: Vec<bool>,
    plain_nodes: Vec<bool>,
}

impl GowerTree {
    /// Indexes the rows of `table`, or those marked in `eligible`.
    pub fn new(
        metric: &Metric,
        table: Table,
        eligible: Option<&[bool]>,
        runtime: &Runtime,
    ) -> Result<Self> {
        require!(eligible.is_none_or(|e| e.len() == table.rows()), "one mark per row is needed");
        let mut rows: Vec<u32> = (0..table.rows() as u32).collect();
        if let Some(eligible) = eligible {
            rows.retain(|&row| eligible[row as usize]);
        }
        let body = Body::new(metric, table, rows, runtime)?;
        let screen = fit_screen(metric, table, &body.shape.order);
        let (leaves, width) = (&body.shape.leaves, body.width());
        let mut codes = vec![Aligned([0; LEAF]); leaves.len() * width];
        let tasks = leaves.chunks(LEAVES_PER_TASK).zip(codes.chunks_mut(LEAVES_PER_TASK * width));
        let plain_leaves = runtime.map(tasks, |(leaves, codes)| {
            let leaves = leaves.iter().zip(codes.chunks_mut(width)).map(|(leaf, codes)| {
                let cells = body.cells_of(leaf);
                dispatch!(runtime.level(), _simd => {
                    for (slot, codes) in codes.iter_mut().enumerate() {
                        for (code, row) in codes.0.iter_mut().zip(cells.chunks_exact(width)) {
                            *code = screen.code(slot, row[slot]);
                        }
                    }
                    metric.is_plain(cells)
                })
            });
            Ok(leaves.collect::<Vec<_>>())
        })?;
        let plain_leaves = plain_leaves.concat();
        let mut plain_nodes = vec![true; body.shape.nodes.len()];
        for (number, node) in body.shape.nodes.iter().enumerate().rev() {
            plain_nodes[number] = node.children().iter().all(|child| match child.is_leaf() {
                true => plain_leaves[child.number as usize],
                false => plain_nodes[child.number as usize],
            });
        }
        Ok(Self { body, screen, codes, plain_leaves, plain_nodes })
    }

    /// The indexed rows, leaf after leaf. Rows that stand close in it are alike.
    #[allow(dead_code)]
    pub fn order(&self) -> &[u32] {
        &self.body.shape.order
    }

    /// Every node but the root, and every leaf, in the order of their ids.
    #[allow(dead_code)]
    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        self.body.shape.nodes.iter().flat_map(|node| node.children())
    }

    /// Fills one collector for each of some rows of `queries`, on the calling thread. Batches of
    /// up to [`BATCH`](super::BATCH) rows that are alike go fastest.
    #[allow(dead_code)]
    pub fn search(
        &self,
        queries: Table,
        rows: &[u32],
        collectors: &mut [impl Collector],
        runtime: &Runtime,
    ) -> Result<Work> {
        Traversal { tree: self, sweep: false }.find(queries, rows, collectors, runtime)
    }
}

/// Centres the screen on the bulk of the rows, so that outliers cost it no resolution.
fn fit_screen(metric: &Metric, table: Table, rows: &[u32]) -> Screen {
    let sample: Vec<u32> = evenly(rows, 128).collect();
    let width = metric.terms().len();
    let cells = metric.gather(table, &sample);
    let centres: Vec<f64> = (0..width)
        .map(|slot| {
            let column: Vec<f64> = cells.iter().skip(slot).step_by(width).copied().collect();
            let median =
                Distribution::of(&column, Kind::Numeric).unwrap_or_default().lower_quantile(0.5);
            if median.is_nan() { metric.columns()[metric.terms()[slot].column].low } else { median }
        })
        .collect();
    let rows = || cells.chunks_exact(width);
    let costs: Vec<f64> = (rows().zip(rows().rev()))
        .map(|(a, b)| {
            let costs = metric.terms().iter().zip(a).zip(b).map(|((t, &a), &b)| t.compare(a, b).0);
            costs.filter(|cost| cost.is_finite()).sum()
        })
        .filter(|&cost| cost > 0.0)
        .collect();
    let typical = Distribution::of(&costs, Kind::Numeric).unwrap_or_default().lower_quantile(0.9);
    Screen::new(metric, &centres, if typical.is_nan() { metric.total_weight() } else { typical })
}

/// A query in steps, and whether it is [plain](Metric::is_plain).
#[derive(Default)]
pub struct GowerProbe {
    steps: Probe,
    plain: bool,
}

impl Geometry for GowerTree {
    type Probe = GowerProbe;
    type Key = u16;

    #[inline(always)]
    fn body(&self) -> &Body {
        &self.body
    }

    #[inline(always)]
    fn prepare(&self, query: &[f64], probe: &mut GowerProbe) {
        self.screen.prepare(&self.body.metric, query, &mut probe.steps);
        probe.plain = self.body.metric.is_plain(query);
    }

    #[inline(always)]
    fn bounds<S: Simd>(&self, simd: S, query: &Query<GowerProbe>, node: usize) -> [f64; FAN_OUT] {
        let (metric, extents) = (&self.body.metric, self.body.extents_of(node));
        match query.probe.plain && self.plain_nodes[node] {
            true => plain_bounds(simd, metric, query.cells, extents),
            false => any_bounds(simd, metric, query.cells, extents),
        }
    }

    #[inline(always)]
    fn screen<S: Simd>(
        &self,
        simd: S,
        query: &Query<GowerProbe>,
        leaf: usize,
        rows: usize,
        limit: f64,
    ) -> ([u16; LEAF], Lanes) {
        let codes = &self.codes[leaf * self.body.width()..][..self.body.width()];
        if !(query.probe.plain && self.plain_leaves[leaf]) {
            return self.screen.any_steps(simd, &query.probe.steps, codes, limit);
        }
        let steps = self.screen.plain_steps(simd, &query.probe.steps, codes, rows);
        (steps, u16::at_most(simd, &steps, self.threshold(query.probe, limit)))
    }

    #[inline(always)]
    fn threshold(&self, probe: &GowerProbe, limit: f64) -> u16 {
        self.screen.threshold(&probe.steps, limit)
    }

    #[inline(always)]
    fn distance(&self, query: &Query<GowerProbe>, leaf: usize, _: u16, row: &[f64]) -> f64 {
        match query.probe.plain && self.plain_leaves[leaf] {
            true => self.body.metric.plain_distance(query.cells, row),
            false => self.body.metric.distance(query.cells, row),
        }
    }
}
