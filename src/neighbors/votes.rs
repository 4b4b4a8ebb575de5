//! Predicting classes and numbers from the nearest rows.

use ndarray::Array2;

use super::consensus::runs;
use super::dedup::DedupIndex;
use super::ties::{Tie, rows_in, tiers};
use crate::error::require;
use crate::table::Grouped;
use crate::{Metric, Result, Runtime, Table, memory};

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
        Ok(Self { dedup, ballots })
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
        let what = format!("{width} values for each of {} rows", queries.rows());
        memory::ensure(
            8.0 * width as f64 * queries.rows() as f64,
            &what,
            "ask for fewer at a time",
        )?;
        let count = |ties: Vec<Tie>, line: &mut [f64]| {
            let (mut total, mut amounts) = (0.0, Vec::new());
            for tier in tiers(&ties) {
                // Relative to the nearest, so that no tiny distance overflows.
                let weight = match vote {
                    Vote::Distance if tier[0].distance > ties[0].distance => {
                        ties[0].distance / tier[0].distance
                    }
                    Vote::Distance | Vote::Uniform => 1.0,
                };
                total += weight * rows_in(tier) as f64;
                self.ballots.cast(tier, &mut amounts)?;
                for own in amounts.chunk_by(|a, b| a.0 == b.0) {
                    line[own[0].0] += weight * own.iter().map(|(_, amount)| amount).sum::<f64>();
                }
            }
            line.iter_mut().for_each(|sum| *sum /= total);
            Ok(())
        };
        self.dedup.summarize(
            (queries, width),
            k,
            |_| f64::MAX,
            |_, ties, line| count(ties, line),
            runtime,
        )
    }
}

impl Ballots {
    /// Sets `amounts` to the tier's (place in the line, amount), in an order of their own.
    fn cast(&self, tier: &[Tie], amounts: &mut Vec<(usize, f64)>) -> Result<()> {
        amounts.clear();
        let mut add =
            |place, amount| memory::reserve(amounts, 1).map(|()| amounts.push((place, amount)));
        for tie in tier {
            match self {
                Ballots::Classes(outputs, _) => {
                    (outputs.iter().flat_map(|lists| runs(lists.of(tie.row))))
                        .try_for_each(|(class, count)| add(class as usize, count as f64))?
                }
                Ballots::Sums(outputs) => (outputs.iter().enumerate())
                    .try_for_each(|(output, sums)| add(output, sums[tie.row as usize]))?,
            }
        }
        amounts.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        Ok(())
    }
}
