//! Predicting classes and numbers from the nearest rows.

use ndarray::Array2;

use super::consensus::{Ballot, count, mode};
use super::dedup::{DedupIndex, Query};
use super::ties::{Tie, tiers};
use crate::error::require;
use crate::metric::TIE_MARGIN;
use crate::table::Grouped;
use crate::{Error, Metric, Result, Runtime, Table, memory};

/// What each row says, in one column per output.
#[derive(Clone, Copy, Debug)]
pub enum Targets<'a> {
    /// Codes below the given number. Each output has codes of its own.
    Classes(Table<'a>, usize),
    /// Finite numbers.
    Numbers(Table<'a>),
}

/// How much a neighbour's vote counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vote {
    /// All count alike.
    Uniform,
    /// By the inverse of its distance. Rows at distance 0, if there are any, decide alone.
    Distance,
}

/// By output, what each distinct row stands for.
#[derive(Debug)]
enum Ballots {
    Classes(Vec<Grouped<f64>>, usize),
    Sums(Vec<Vec<f64>>),
}

/// Rows with known targets. No result depends on their order, to the bit.
///
/// ```
/// use mixdist::neighbors::{Targets, Vote, Voters};
/// use mixdist::{Kind, Metric, Missing, Runtime, Table, Weighting};
/// use ndarray::array;
///
/// let (cells, prices, asked) = (array![[0.0, 2.0, 9.0]], array![[10.0, 20.0, 90.0]], array![[1.0]]);
/// let (table, runtime) = (Table::new(cells.view())?, Runtime::default());
/// let metric = Metric::fit(table, &[Kind::Numeric], &Weighting::Equal, Missing::Skip, &runtime)?;
/// let targets = Targets::Numbers(Table::new(prices.view())?);
/// let voters = Voters::new(&metric, table, None, targets, &runtime)?;
/// assert_eq!(voters.poll(Table::new(asked.view())?, 1, Vote::Uniform, &runtime)?, array![[15.0]]);
/// # Ok::<(), mixdist::Error>(())
/// ```
#[derive(Debug)]
pub struct Voters {
    dedup: DedupIndex,
    ballots: Ballots,
    /// Distances that differ by no more tie.
    margin: f64,
}

impl Voters {
    /// All rows of `table`, or those marked in `eligible`.
    pub fn new(
        metric: &Metric,
        table: Table,
        eligible: Option<&[bool]>,
        targets: Targets,
        runtime: &Runtime,
    ) -> Result<Self> {
        let (Targets::Classes(values, _) | Targets::Numbers(values)) = targets;
        require!(values.rows() == table.rows() && values.columns() > 0, "each row needs a target");
        let is_sound = |value: &f64| match targets {
            Targets::Classes(_, count) => (0.0..count as f64).contains(value),
            Targets::Numbers(_) => value.is_finite(),
        };
        let outputs = || (0..values.columns()).map(|output| values.column(output));
        require!(outputs().flatten().all(is_sound), "a target is missing or out of range");

        let rows = table.marked_rows(eligible)?;
        let dedup = DedupIndex::new(metric, table, &rows, runtime)?;
        let lists = outputs().map(|cells| {
            dedup.distinct.grouped(rows.iter().map(|&row| cells[row as usize]))?.sorted(runtime)
        });
        let groups = dedup.distinct.sizes.len() as u32;
        let sums =
            |lists: Grouped<f64>| memory::collect((0..groups).map(|g| lists.of(g).iter().sum()));
        let ballots = match targets {
            Targets::Classes(_, count) => Ballots::Classes(lists.collect::<Result<_>>()?, count),
            Targets::Numbers(_) => {
                Ballots::Sums(lists.map(|lists| sums(lists?)).collect::<Result<_>>()?)
            }
        };
        Ok(Self { dedup, ballots, margin: TIE_MARGIN })
    }

    /// Per query, each class's share of the vote or each output's mean, among the `k` nearest rows
    /// and all that tie with the last. NaN for a query that has no neighbour.
    pub fn poll(
        &self,
        queries: Table,
        k: usize,
        vote: Vote,
        runtime: &Runtime,
    ) -> Result<Array2<f64>> {
        let width = match &self.ballots {
            Ballots::Classes(_, count) => *count,
            Ballots::Sums(outputs) => outputs.len(),
        };
        self.each((queries, width), k, runtime, &|ties, line| {
            let weights = memory::collect(ties.iter().map(|tie| vote.weight(tie, &ties[0])))?;
            match &self.ballots {
                Ballots::Classes(outputs, _) => {
                    for lists in outputs {
                        for own in count(&ballots(ties, &weights, lists)?)? {
                            line[own.level as usize] = own.weight;
                        }
                    }
                }
                Ballots::Sums(outputs) => {
                    for (sum, sums) in line.iter_mut().zip(outputs) {
                        *sum = weighted_sum(ties, &weights, |tie| sums[tie.row as usize])?;
                    }
                }
            }
            let total = weighted_sum(ties, &weights, |tie| tie.size.into())?;
            line.iter_mut().for_each(|sum| *sum /= total);
            Ok(())
        })
    }

    /// Per query and output, the class with the most votes. Of several, that of the nearest row
    /// wins, and then the first. NaN for a query that has no neighbour.
    pub fn elect(
        &self,
        queries: Table,
        k: usize,
        vote: Vote,
        runtime: &Runtime,
    ) -> Result<Array2<f64>> {
        let Ballots::Classes(outputs, _) = &self.ballots else {
            return Err(Error::Invalid("only classes can be elected".into()));
        };
        self.each((queries, outputs.len()), k, runtime, &|ties, line| {
            let weights = memory::collect(ties.iter().map(|tie| vote.weight(tie, &ties[0])))?;
            for (winner, lists) in line.iter_mut().zip(outputs) {
                let mut counts = count(&ballots(ties, &weights, lists)?)?;
                if self.margin == 0.0 {
                    counts.iter_mut().for_each(|count| count.nearest = 0.0);
                }
                *winner = mode(&counts, self.margin);
            }
            Ok(())
        })
    }

    /// Only rows at the very same distance then tie, and a tied vote goes to the first class.
    pub fn with_exact_ties(self) -> Self {
        Self { margin: 0.0, ..self }
    }

    /// A line of `width` numbers for each query, which `write` makes of its neighbours.
    fn each(
        &self,
        (queries, width): (Table, usize),
        k: usize,
        runtime: &Runtime,
        write: &Writer,
    ) -> Result<Array2<f64>> {
        let what = format!("{width} values for each of {} rows", queries.rows());
        memory::ensure(8.0 * (width * queries.rows()) as f64, &what, "ask for fewer at a time")?;
        let write = |_: Query, ties: Vec<Tie>, line: &mut [f64]| write(&ties, line);
        self.dedup.summarize((queries, width), (k, self.margin), |_| f64::MAX, write, runtime)
    }
}

type Writer<'a> = dyn Fn(&[Tie], &mut [f64]) -> Result<()> + Sync + 'a;

impl Vote {
    /// Relative to the `nearest`, so that nothing overflows.
    fn weight(self, tie: &Tie, nearest: &Tie) -> f64 {
        match self {
            Vote::Distance if tie.distance > nearest.distance => nearest.distance / tie.distance,
            Vote::Distance | Vote::Uniform => 1.0,
        }
    }
}

fn ballots<'a>(ties: &[Tie], weights: &[f64], lists: &'a Grouped<f64>) -> Result<Vec<Ballot<'a>>> {
    let ballot =
        |(tie, &weight): (&Tie, _)| Ballot { weight, ..Ballot::uniform(tie, lists.of(tie.row)) };
    memory::collect(ties.iter().zip(weights).map(ballot))
}

/// A tier's amounts are added in sorted order, so that no bit follows the order of the rows.
fn weighted_sum(ties: &[Tie], weights: &[f64], amount: impl Fn(&Tie) -> f64) -> Result<f64> {
    let (mut amounts, mut start, mut sum) = (memory::collect(ties.iter().map(amount))?, 0, 0.0);
    for tier in tiers(ties) {
        let own = &mut amounts[start..start + tier.len()];
        own.sort_unstable_by(f64::total_cmp);
        sum += weights[start] * own.iter().sum::<f64>();
        start += tier.len();
    }
    Ok(sum)
}
