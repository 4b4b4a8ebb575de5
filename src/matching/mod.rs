//! Pairing the rows of one table with those of another.
//!
//! Identical rows are matched as one group with a supply, so ties cost nothing. The rows are
//! shuffled first, and that breaks every tie at random.

mod auction;
mod balance;
mod greedy;
mod propensity;
mod replacing;

pub use balance::{Balance, Feature, Line, balance};
pub use propensity::{Scored, with_propensity};
use rand::SeedableRng;
use rand::seq::SliceRandom;

use crate::error::require;
use crate::neighbors::dedup::DedupIndex;
use crate::random::Random;
use crate::table::Grouped;
use crate::{Metric, Result, Runtime, Table, memory};

/// How partners are shared out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// The most first partners, then the most second ones and so on, and among such matchings
    /// the least total distance.
    Optimal,
    /// The closest pair of free rows, again and again: all first partners, then the second ones.
    Greedy,
    /// Every left row gets its nearest rows, however often they are taken.
    WithReplacement,
}

/// What to match by.
#[derive(Clone, Copy, Debug)]
pub struct Rules {
    /// How partners are shared out.
    pub method: Method,
    /// The most partners of a left row.
    pub ratio: usize,
    /// The greatest distance of a pair.
    pub caliper: f64,
    /// Breaks ties.
    pub seed: u64,
}

/// Two rows and their distance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pair {
    /// A row of the first table.
    pub left: u32,
    /// A row of the second.
    pub right: u32,
    /// Their distance.
    pub distance: f64,
}

/// A table, and which of its rows may be matched: all if `None`.
pub type Candidates<'a> = (Table<'a>, Option<&'a [bool]>);

/// The pairs, by left row and then by distance. For strata, see [`Metric::matching`].
///
/// ```
/// use mixdist::matching::{Method, Rules, pair_up};
/// use mixdist::{Kind, Metric, Missing, Runtime, Table, Weighting};
///
/// let (cases, controls) = (ndarray::array![[2.0, 4.0]], ndarray::array![[0.0, 3.0, 8.0]]);
/// let (cases, controls) = (Table::new(cases.view())?, Table::new(controls.view())?);
/// let runtime = Runtime::default();
/// let metric = Metric::fit(controls, &[Kind::Numeric], &Weighting::Equal, Missing::Skip, &runtime)?;
///
/// let rules = Rules { method: Method::Optimal, ratio: 1, caliper: f64::INFINITY, seed: 0 };
/// let pairs = pair_up(&metric, (cases, None), (controls, None), rules, &runtime)?;
/// assert_eq!(pairs.iter().map(|pair| pair.right).collect::<Vec<_>>(), [0, 1]);
/// # Ok::<(), mixdist::Error>(())
/// ```
pub fn pair_up(
    metric: &Metric,
    left: Candidates,
    right: Candidates,
    rules: Rules,
    runtime: &Runtime,
) -> Result<Vec<Pair>> {
    require!(rules.ratio > 0, "the ratio must be 1 or more");
    require!(rules.caliper >= 0.0, "the caliper must be 0 or more, got {}", rules.caliper);
    let ratio = rules.ratio.min(right.0.rows().max(1));
    let mut random = Random::seed_from_u64(rules.seed);
    let left = Side::new(metric, left, ratio, &mut random, runtime)?;
    let right = Side::new(metric, right, 1, &mut random, runtime)?;
    let mut pairs = match rules.method {
        Method::WithReplacement => replacing::pairs(&left, &right, rules, runtime)?,
        Method::Greedy => {
            dealt(greedy::flows(&left, &right, rules.caliper, runtime)?, &left, &right)?
        }
        Method::Optimal => {
            dealt(auction::flows(&left, &right, rules.caliper, runtime)?, &left, &right)?
        }
    };
    pairs.sort_unstable_by_key(|pair| (pair.left, pair.distance.to_bits(), pair.right));
    Ok(pairs)
}

/// The distinct rows of one table.
struct Side {
    dedup: DedupIndex,
    members: Grouped<u32>,
    /// How many partners each row may have.
    partners: usize,
}

impl Side {
    fn new(
        metric: &Metric,
        (table, eligible): Candidates,
        partners: usize,
        random: &mut Random,
        runtime: &Runtime,
    ) -> Result<Self> {
        let mut rows = table.marked_rows(eligible)?;
        rows.shuffle(random);
        let dedup = DedupIndex::new(metric, table, &rows, runtime)?;
        Ok(Self { members: dedup.distinct.grouped(rows.into_iter())?, dedup, partners })
    }

    fn table(&self) -> Table<'_> {
        self.dedup.distinct.table()
    }

    fn places(&self) -> usize {
        self.dedup.distinct.groups.len() * self.partners
    }

    /// The rows in each group.
    fn sizes(&self) -> &[u32] {
        &self.dedup.distinct.sizes
    }
}

/// So many pairs between two groups.
#[derive(Clone, Copy, Debug)]
struct Flow {
    /// The left one, then the right.
    groups: [u32; 2],
    pairs: usize,
    distance: f64,
}

/// Deals each group's partners round its rows, nearest first, so that none is left out while
/// another has two.
fn dealt(mut flows: Vec<Flow>, left: &Side, right: &Side) -> Result<Vec<Pair>> {
    flows.sort_unstable_by_key(|flow| (flow.distance.to_bits(), flow.groups));
    let dealer = |side: &Side| memory::zeroed::<usize>(side.table().rows());
    let (mut dealt_left, mut dealt_right) = (dealer(left)?, dealer(right)?);
    let next = |side: &Side, dealt: &mut [usize], group: u32| {
        let rows = side.members.of(group);
        dealt[group as usize] += 1;
        rows[(dealt[group as usize] - 1) % rows.len()]
    };
    let mut pairs = memory::with_capacity(flows.iter().map(|flow| flow.pairs).sum())?;
    for Flow { groups: [from, to], pairs: count, distance } in flows {
        pairs.extend((0..count).map(|_| Pair {
            left: next(left, &mut dealt_left, from),
            right: next(right, &mut dealt_right, to),
            distance,
        }));
    }
    Ok(pairs)
}
