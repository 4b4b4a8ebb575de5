//! The state of one query under Gower's distance, through the stages of its search.

use std::ops::Range;

use super::collect::{Collector, Hit};
use super::quantized_query::BoxOps;
use super::query_view::QueryView;
use super::searcher::Work;
use super::shortlist::Shortlist;
use super::stage::{Outcome, Stage};
use super::topology::Child;
use super::walk::{View, confirm};
use crate::kernel::lanes::{self, Key, LANES, Lanes};
use crate::kernel::{Simd, prefetch};
use crate::{Error, memory};

/// Rows that may be measured in vain where exact bounds would have ruled them out.
const TIES_AT_START: usize = 24;
/// The same later on, when starting afresh would throw more away.
const TIES_ON_THE_WAY: usize = 128;

/// A caller's collector, which is offered no row twice although a search may start afresh.
pub struct OnceCollector<'a> {
    inner: &'a mut dyn Collector,
    limit: Hit,
    tightens: bool,
    /// The rows that were offered: first those of earlier stages, in order.
    offered: Vec<u32>,
    earlier: usize,
    /// The rows that were measured in vain in this stage, and how many may be.
    wasted: usize,
    budget: usize,
    pub failure: Option<Error>,
}

impl Collector for OnceCollector<'_> {
    /// Out of budget it wants nothing, which ends any search.
    #[inline(always)]
    fn limit(&self) -> Hit {
        if self.wasted > self.budget { Hit::CLOSED } else { self.limit }
    }

    #[inline(always)]
    fn offer(&mut self, hit: Hit) {
        if !hit.precedes(self.limit) {
            self.wasted += 1;
        } else if self.offered[..self.earlier].binary_search(&hit.row).is_err() {
            if let Err(error) = memory::reserve(&mut self.offered, 1) {
                (self.failure, self.limit) = (Some(error), Hit::CLOSED);
                return;
            }
            self.offered.push(hit.row);
            self.inner.offer(hit);
            self.limit = self.inner.limit();
        }
    }

    #[inline(always)]
    fn tightens(&self) -> bool {
        self.tightens
    }

    #[inline(always)]
    fn skips(&self, child: &Child) -> bool {
        self.inner.skips(child)
    }

    #[inline(always)]
    fn wanted(&self, positions: Range<usize>) -> Lanes {
        self.inner.wanted(positions)
    }
}

pub struct QueryState<'a> {
    pub view: QueryView<'a>,
    pub collector: OnceCollector<'a>,
    /// The one that it is in or waits for; `None` once it is answered.
    pub stage: Option<Stage>,
    /// No row with a greater key is wanted.
    pub threshold: u16,
    /// The node whose leaves were screened before all others.
    pub start: Option<usize>,
    pub has_left_start: bool,
    shortlist: Shortlist<'a>,
    /// The threshold that the shortlist gave, which may prove too short.
    estimate: u16,
    ties: usize,
    /// Whether it has dropped out of the stage that is under way.
    waits: bool,
}

impl<'a> QueryState<'a> {
    pub fn new(
        view: QueryView<'a>,
        inner: &'a mut dyn Collector,
        shortlist: Shortlist<'a>,
        first: Stage,
    ) -> Self {
        let (limit, tightens) = (inner.limit(), inner.tightens());
        let mut query = Self {
            view,
            collector: OnceCollector {
                inner,
                limit,
                tightens,
                offered: Vec::new(),
                earlier: 0,
                wasted: 0,
                budget: 0,
                failure: None,
            },
            stage: Some(first),
            threshold: u16::MAX,
            start: None,
            has_left_start: false,
            shortlist,
            estimate: u16::MAX,
            ties: 0,
            waits: true,
        };
        if first == Stage::Rerank && query.shortlist.count == 0 {
            query.leave(Outcome::NoEstimate);
        }
        query
    }

    /// Starts on `stage` if that is its next one.
    pub fn begin(&mut self, stage: Stage) -> bool {
        self.waits = self.stage != Some(stage);
        if !self.waits {
            let collector = &mut self.collector;
            collector.offered.sort_unstable();
            (collector.earlier, collector.wasted) = (collector.offered.len(), 0);
            collector.budget = stage.budget(self.view.tree.order().len());
            self.threshold = self.view.threshold(collector.limit.distance);
            (self.start, self.has_left_start) = (None, false);
            (self.estimate, self.ties) = (u16::MAX, 0);
        }
        !self.waits
    }

    /// Has the rows that [`Self::end`] will measure fetched.
    #[inline(always)]
    pub fn prepare_end(&mut self) {
        self.shortlist.keep_within(self.threshold);
        for &mut entry in self.shortlist.entries() {
            prefetch(self.view.tree.data.row(entry as u32 as usize));
        }
    }

    /// Ends the stage that is under way.
    #[inline(always)]
    pub fn end<S: Simd>(&mut self, simd: S, work: &mut Work) {
        if self.waits {
            return;
        }
        let listed = self.shortlist.count > 0 && self.stage == Some(Stage::Rerank);
        if listed {
            self.measure_shortlist(simd, work);
        }
        if self.collector.wasted > self.collector.budget {
            self.leave(Outcome::OverBudget);
        } else if self.view.threshold(self.collector.limit.distance) > self.estimate {
            if listed {
                self.record_shortlist();
            }
            self.leave(Outcome::NoEstimate);
        } else {
            self.leave(Outcome::Answered);
        }
    }

    /// Drops out of the stage that is under way.
    pub fn leave(&mut self, outcome: Outcome) {
        (self.stage, self.waits) = (outcome.next_stage(), true);
    }

    #[inline(always)]
    pub fn is_active(&self) -> bool {
        !self.waits
    }

    #[inline(always)]
    pub fn tightens(&self) -> bool {
        self.collector.tightens || self.stage == Some(Stage::Rerank)
    }

    /// Whether the collector is asked about nodes and leaves.
    #[inline(always)]
    pub fn filters(&self) -> bool {
        self.stage != Some(Stage::Rerank)
    }

    #[inline(always)]
    pub fn skips(&self, child: &Child) -> bool {
        self.filters() && self.collector.skips(child)
    }

    /// The most steps to a box that is wanted, where these do not depend on the limit.
    #[inline(always)]
    pub fn box_threshold(&self) -> u16 {
        self.threshold.saturating_add(self.view.quantized.slack)
    }

    #[inline(always)]
    pub fn needs_tuning(&self) -> bool {
        let tuned_to = self.view.quantized.tuned_to;
        self.threshold < tuned_to - tuned_to / 16 || self.threshold > tuned_to
    }

    /// The same where they do.
    #[inline(always)]
    pub fn tuned_allowance(&mut self, boxes: &mut BoxOps) -> u16 {
        if self.needs_tuning() {
            let QueryView { tree, cells, quantized, .. } = &mut self.view;
            quantized.tune(
                &tree.quantization,
                tree.data.metric.terms(),
                cells,
                self.threshold,
                boxes,
            );
        }
        self.view.quantized.allowance
    }

    /// Takes the `near` rows of a leaf that is `bound` steps away.
    #[inline(always)]
    pub fn meet<S: Simd>(
        &mut self,
        simd: S,
        leaf: &Child,
        bound: u16,
        (keys, near): (&[u16; LANES], Lanes),
        work: &mut Work,
    ) {
        let mut near = near & u16::at_most(simd, keys, self.threshold);
        if self.stage == Some(Stage::Rerank) && self.shortlist.count > 0 {
            if near.count_ones() as usize > self.shortlist.count + 6 {
                let last = lanes::nth_least(simd, keys, near, self.shortlist.count);
                near &= u16::at_most(simd, keys, last.saturating_add(self.view.error_bound(last)));
            }
            let last = self.shortlist.add(simd, leaf.span().start, keys, near);
            self.estimate = last.saturating_add(self.view.error_bound(last));
            self.threshold = self.threshold.min(self.estimate);
            // A limit that is all rounding error will not fall any further.
            if !self.has_left_start
                && last <= self.view.error_bound(last) / 2
                && self.shortlist.is_crowded()
            {
                self.leave(Outcome::Ties);
            } else if !self.shortlist.has_room_for(LANES) {
                self.make_room(simd, bound, work);
            }
            return;
        }
        let wasted = self.collector.wasted;
        confirm(simd, &self.view, leaf, (keys, near), 0.0, &mut self.collector, work);
        self.threshold = self.threshold.min(self.view.threshold(self.collector.limit.distance));
        if self.is_at_the_limit(bound) {
            self.ties += self.collector.wasted - wasted;
        }
        if self.ties > if self.has_left_start { TIES_ON_THE_WAY } else { TIES_AT_START } {
            self.leave(Outcome::Ties);
        } else if self.collector.wasted > self.collector.budget {
            self.leave(Outcome::OverBudget);
        }
    }

    /// Whether an exact bound might rule out a leaf that is so many steps away.
    #[inline(always)]
    fn is_at_the_limit(&self, bound: u16) -> bool {
        bound.saturating_add(self.view.error_bound(self.threshold).saturating_mul(2))
            >= self.threshold
    }

    #[cold]
    fn make_room<S: Simd>(&mut self, simd: S, bound: u16, work: &mut Work) {
        self.shortlist.keep_within(self.threshold);
        if self.shortlist.has_room_for(self.shortlist.count + 2 * LANES) {
            return;
        }
        // Too many keys are alike, so the rest of the stage measures rows at once.
        if !self.has_left_start && self.is_at_the_limit(bound) {
            return self.leave(Outcome::Ties);
        }
        self.measure_shortlist(simd, work);
        self.record_shortlist();
        self.threshold = self.threshold.min(self.view.threshold(self.collector.limit.distance));
    }

    #[inline(always)]
    fn measure_shortlist<S: Simd>(&mut self, simd: S, work: &mut Work) {
        let entries = self.shortlist.entries();
        lanes::sort_by_key(simd, entries);
        work.distances += entries.len();
        let order = &self.view.tree.data.topology.order;
        for entries in entries.chunks(LANES) {
            // All are measured before any is offered, so that no branch holds up the sums.
            let mut distances = [0.0; LANES];
            self.view.measure(entries, &mut distances);
            for (&distance, &entry) in distances.iter().zip(entries) {
                debug_assert!(self.view.is_key_of((entry >> 32) as u16, distance));
                self.collector.inner.offer(Hit { distance, row: order[entry as u32 as usize] });
            }
        }
        self.collector.limit = self.collector.inner.limit();
    }

    /// Notes that the listed rows were offered, and retires the list.
    fn record_shortlist(&mut self) {
        let mut list = std::mem::take(&mut self.shortlist);
        let order = &self.view.tree.data.topology.order;
        let rows = list.entries().iter().map(|&entry| order[entry as u32 as usize]);
        self.collector.offered.extend(rows);
    }
}
