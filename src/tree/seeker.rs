//! The state of one query under Gower's distance, through the stages of its search.
//!
//! Each stage is slower than the one before, and copes with more. A query that a stage does not
//! suit leaves it early and starts afresh in a later one, with the limit that it has reached.

use std::ops::Range;

use super::gower::Sight;
use super::probe::BoxOps;
use super::walk::{View, confirm};
use super::{Collector, Hit, Part, Work};
use crate::kernel::lanes::{self, Key, LANES, Lanes};
use crate::kernel::screen::Plane;
use crate::kernel::{Aligned, Simd, prefetch};
use crate::{Error, memory};

/// The most nearest rows that are looked for by their keys alone.
const MOST_SHORTLISTED: usize = 512;
/// Rows that may be measured in vain where exact bounds would have ruled them out.
const TIES_AT_HOME: usize = 24;
/// The same later on, when starting afresh would throw more away.
const TIES_ON_THE_WAY: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The sieve, in which the least keys met so far stand in for the limit. The rows with those
    /// keys are measured at the end, which shows whether the guess was good.
    Guess,
    /// The sieve, measuring each row that passes it at once.
    Sift,
    /// Exact bounds, for ties and for rows that are too close to be told apart in 16 bits.
    Walk,
    /// Every distance, for a query that no bound helps.
    Scan,
    Done,
}

/// The rows with the least keys so far.
#[derive(Default)]
pub struct Shortlist<'a> {
    /// How many are looked for; 0 if the list is not in use.
    count: usize,
    /// The least keys, ascending.
    least: &'a mut [Plane],
    /// A key above a position in each.
    entries: &'a mut [u64],
    len: usize,
}

/// Room for the shortlists of a batch.
pub struct Shortlists {
    least: Vec<Plane>,
    entries: Vec<u64>,
    counts: Vec<usize>,
}

impl Shortlists {
    pub fn new(expected: impl Iterator<Item = Option<usize>>) -> Self {
        let counts: Vec<usize> =
            expected.map(|count| count.filter(|&c| c <= MOST_SHORTLISTED).unwrap_or(0)).collect();
        let planes = counts.iter().map(|count| count.div_ceil(LANES)).sum();
        let entries = counts.iter().map(|&count| Self::room(count)).sum();
        Self { least: vec![Aligned([u16::MAX; LANES]); planes], entries: vec![0; entries], counts }
    }

    fn room(count: usize) -> usize {
        if count == 0 { 0 } else { 3 * count + 3 * LANES }
    }

    pub fn each(&mut self) -> impl Iterator<Item = Shortlist<'_>> {
        let (mut least, mut entries) = (&mut self.least[..], &mut self.entries[..]);
        self.counts.iter().map(move |&count| Shortlist {
            count,
            least: least.split_off_mut(..count.div_ceil(LANES)).unwrap_or_default(),
            entries: entries.split_off_mut(..Self::room(count)).unwrap_or_default(),
            len: 0,
        })
    }
}

impl Shortlist<'_> {
    /// Adds some rows of a leaf, and returns the last of the `count` least keys.
    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, start: usize, keys: &[u16; LANES], mut live: Lanes) -> u16 {
        lanes::merge(simd, self.least, keys, live);
        let (added, mut len) = (&mut self.entries[self.len..][..LANES], 0);
        while live != 0 {
            let lane = lanes::pop(&mut live);
            added[len % LANES] = u64::from(keys[lane]) << 32 | (start + lane) as u64;
            len += 1;
        }
        self.len += len;
        self.least[(self.count - 1) / LANES].0[(self.count - 1) % LANES]
    }

    #[inline(always)]
    fn keep_within(&mut self, reach: u16) {
        let (entries, mut kept) = (&mut self.entries[..self.len], 0);
        for place in 0..entries.len() {
            entries[kept] = entries[place];
            kept += usize::from(entries[place] >> 32 <= reach.into());
        }
        self.len = kept;
    }

    #[inline(always)]
    fn is_crowded(&self) -> bool {
        self.len > 2 * self.count + LANES
    }

    #[inline(always)]
    fn has_room_for(&self, rows: usize) -> bool {
        self.len + rows <= self.entries.len()
    }
}

/// A caller's collector, which is offered no row twice although a search may start afresh.
pub struct Guarded<'a> {
    inner: &'a mut dyn Collector,
    limit: Hit,
    tightens: bool,
    /// The rows that were offered: first those of earlier stages, in order.
    offered: Vec<u32>,
    earlier: usize,
    /// The rows that were measured in vain in this stage, and how many may be.
    wasted: usize,
    patience: usize,
    pub failure: Option<Error>,
}

impl Collector for Guarded<'_> {
    /// Out of patience it wants nothing, which ends any search.
    #[inline(always)]
    fn limit(&self) -> Hit {
        if self.wasted > self.patience { Hit::CLOSED } else { self.limit }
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
    fn skips(&self, part: &Part) -> bool {
        self.inner.skips(part)
    }

    #[inline(always)]
    fn wanted(&self, positions: Range<usize>) -> u128 {
        self.inner.wanted(positions)
    }
}

pub struct Seeker<'a> {
    pub sight: Sight<'a>,
    pub collector: Guarded<'a>,
    pub stage: Stage,
    /// No row with a greater key is wanted.
    pub reach: u16,
    /// The node whose leaves were screened before all others.
    pub home: Option<usize>,
    pub has_left_home: bool,
    shortlist: Shortlist<'a>,
    /// The reach that the shortlist gave, which may prove too short.
    guess: u16,
    ties: usize,
    /// Whether it has dropped out of the stage that is under way.
    waits: bool,
}

impl<'a> Seeker<'a> {
    pub fn new(
        sight: Sight<'a>,
        inner: &'a mut dyn Collector,
        shortlist: Shortlist<'a>,
        first: Stage,
    ) -> Self {
        let (limit, tightens) = (inner.limit(), inner.tightens());
        Self {
            sight,
            collector: Guarded {
                inner,
                limit,
                tightens,
                offered: Vec::new(),
                earlier: 0,
                wasted: 0,
                patience: 0,
                failure: None,
            },
            stage: if first == Stage::Guess && shortlist.count == 0 { Stage::Sift } else { first },
            reach: u16::MAX,
            home: None,
            has_left_home: false,
            shortlist,
            guess: u16::MAX,
            ties: 0,
            waits: true,
        }
    }

    /// Starts on `stage` if that is its next one, with so many rows to measure in vain.
    pub fn begin(&mut self, stage: Stage, patience: usize) -> bool {
        self.waits = self.stage != stage;
        if !self.waits {
            let collector = &mut self.collector;
            collector.offered.sort_unstable();
            (collector.earlier, collector.wasted) = (collector.offered.len(), 0);
            collector.patience = patience;
            self.reach = self.sight.threshold(collector.limit.distance);
            (self.home, self.has_left_home, self.guess, self.ties) = (None, false, u16::MAX, 0);
        }
        !self.waits
    }

    /// Has the rows that [`Self::end`] will measure fetched.
    #[inline(always)]
    pub fn prepare_end(&mut self) {
        self.shortlist.keep_within(self.reach);
        for &entry in &self.shortlist.entries[..self.shortlist.len] {
            prefetch(self.sight.tree.body.row(entry as u32 as usize));
        }
    }

    /// Ends the stage that is under way.
    #[inline(always)]
    pub fn end<S: Simd>(&mut self, simd: S, work: &mut Work) {
        if self.waits {
            return;
        }
        let listed = self.shortlist.count > 0 && self.stage == Stage::Guess;
        if listed {
            self.measure_shortlist(simd, work);
        }
        self.stage = if self.collector.wasted > self.collector.patience {
            Stage::Scan
        } else if self.sight.threshold(self.collector.limit.distance) > self.guess {
            if listed {
                self.record_shortlist();
            }
            Stage::Sift
        } else {
            Stage::Done
        };
    }

    pub fn leave_for(&mut self, stage: Stage) {
        (self.stage, self.waits) = (stage, true);
    }

    #[inline(always)]
    pub fn is_active(&self) -> bool {
        !self.waits
    }

    #[inline(always)]
    pub fn tightens(&self) -> bool {
        self.collector.tightens || self.stage == Stage::Guess
    }

    /// Whether the collector is asked about nodes and leaves.
    #[inline(always)]
    pub fn filters(&self) -> bool {
        self.stage != Stage::Guess
    }

    #[inline(always)]
    pub fn skips(&self, part: &Part) -> bool {
        self.filters() && self.collector.skips(part)
    }

    /// The most steps to a box that is wanted, where these do not depend on the limit.
    #[inline(always)]
    pub fn box_reach(&self) -> u16 {
        self.reach.saturating_add(self.sight.probe.slack)
    }

    #[inline(always)]
    pub fn needs_tuning(&self) -> bool {
        let tuned_to = self.sight.probe.tuned_to;
        self.reach < tuned_to - tuned_to / 16 || self.reach > tuned_to
    }

    /// The same where they do.
    #[inline(always)]
    pub fn tuned_allowance(&mut self, boxes: &mut BoxOps) -> u16 {
        if self.needs_tuning() {
            let Sight { tree, cells, probe, .. } = &mut self.sight;
            probe.tune(&tree.coding, tree.body.metric.terms(), cells, self.reach, boxes);
        }
        self.sight.probe.allowance
    }

    /// Takes the `near` rows of a leaf that is `bound` steps away.
    #[inline(always)]
    pub fn meet<S: Simd>(
        &mut self,
        simd: S,
        leaf: &Part,
        bound: u16,
        (keys, near): (&[u16; LANES], Lanes),
        work: &mut Work,
    ) {
        let mut near = near & u16::at_most(simd, keys, self.reach);
        if self.stage == Stage::Guess && self.shortlist.count > 0 {
            if near.count_ones() as usize > self.shortlist.count + 6 {
                let last = lanes::nth_least(simd, keys, near, self.shortlist.count);
                near &= u16::at_most(simd, keys, last.saturating_add(self.sight.doubt(last)));
            }
            let last = self.shortlist.add(simd, leaf.span().start, keys, near);
            self.guess = last.saturating_add(self.sight.doubt(last));
            self.reach = self.reach.min(self.guess);
            // A limit that is all doubt will not fall any further.
            if !self.has_left_home
                && last <= self.sight.doubt(last) / 2
                && self.shortlist.is_crowded()
            {
                self.leave_for(Stage::Walk);
            } else if !self.shortlist.has_room_for(LANES) {
                self.make_room(simd, bound, work);
            }
            return;
        }
        let wasted = self.collector.wasted;
        confirm(simd, &self.sight, leaf, (keys, near), 0.0, &mut self.collector, work);
        self.reach = self.reach.min(self.sight.threshold(self.collector.limit.distance));
        if self.is_at_the_limit(bound) {
            self.ties += self.collector.wasted - wasted;
        }
        if self.ties > if self.has_left_home { TIES_ON_THE_WAY } else { TIES_AT_HOME } {
            self.leave_for(Stage::Walk);
        } else if self.collector.wasted > self.collector.patience {
            self.leave_for(Stage::Scan);
        }
    }

    /// Whether an exact bound might rule out a leaf that is so many steps away.
    #[inline(always)]
    fn is_at_the_limit(&self, bound: u16) -> bool {
        bound.saturating_add(self.sight.doubt(self.reach).saturating_mul(2)) >= self.reach
    }

    #[cold]
    fn make_room<S: Simd>(&mut self, simd: S, bound: u16, work: &mut Work) {
        self.shortlist.keep_within(self.reach);
        if self.shortlist.has_room_for(self.shortlist.count + 2 * LANES) {
            return;
        }
        // Too many keys are alike, so the rest of the stage measures rows at once.
        if !self.has_left_home && self.is_at_the_limit(bound) {
            return self.leave_for(Stage::Walk);
        }
        self.measure_shortlist(simd, work);
        self.record_shortlist();
        self.reach = self.reach.min(self.sight.threshold(self.collector.limit.distance));
    }

    #[inline(always)]
    fn measure_shortlist<S: Simd>(&mut self, simd: S, work: &mut Work) {
        let entries = &mut self.shortlist.entries[..self.shortlist.len];
        lanes::sort(simd, entries);
        work.distances += entries.len();
        let order = &self.sight.tree.body.shape.order;
        for entries in entries.chunks(LANES) {
            // All are measured before any is offered, so that no branch holds up the sums.
            let mut distances = [0.0; LANES];
            self.sight.measure(entries, &mut distances);
            for (&distance, &entry) in distances.iter().zip(entries) {
                self.collector.inner.offer(Hit { distance, row: order[entry as u32 as usize] });
            }
        }
        self.collector.limit = self.collector.inner.limit();
    }

    /// Notes that the listed rows were offered, and retires the list.
    fn record_shortlist(&mut self) {
        let Shortlist { entries, len, .. } = std::mem::take(&mut self.shortlist);
        let order = &self.sight.tree.body.shape.order;
        let rows = entries[..len].iter().map(|&entry| order[entry as u32 as usize]);
        self.collector.offered.extend(rows);
    }
}
