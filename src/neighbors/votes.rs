//! Predicting classes and numbers from the nearest rows.

use ndarray::Array2;

use super::consensus::{Ballot, consensus, count, mode};
use super::dedup::{DedupIndex, Query};
use super::learning::{Goal, Voice, best_sharpness, shuffled_rows};
use super::ties::{Tie, Tied, lines, tiers};
use super::{Queries, Ragged};
use crate::error::require;
use crate::metric::TIE_MARGIN;
use crate::table::Grouped;
use crate::tree::NO_ROW;
use crate::{Kind, Metric, Result, Runtime, Table, memory};

/// What each row says, in one column per output.
#[derive(Clone, Copy, Debug)]
pub enum Targets<'a> {
    /// Codes below the given number. Each output has codes of its own.
    Classes(Table<'a>, usize),
    /// Finite numbers.
    Numbers(Table<'a>),
}

/// How much a neighbour's vote counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Vote {
    /// All count alike.
    Uniform,
    /// By the inverse of its distance. Rows at distance 0, if there are any, decide alone.
    Distance,
    /// By exp(−distance / this bandwidth). See [`Voters::bandwidth`].
    Soft(f64),
}

impl Vote {
    /// Relative to the `nearest`, so that nothing overflows.
    fn weight(self, distance: f64, nearest: f64) -> f64 {
        match self {
            Vote::Distance if distance > nearest => nearest / distance,
            Vote::Soft(bandwidth) => ((nearest - distance) / bandwidth).exp(),
            Vote::Distance | Vote::Uniform => 1.0,
        }
    }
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
    /// By row: its distinct row, if it is eligible.
    groups: Vec<u32>,
    /// By output, then row.
    targets: Array2<f64>,
    /// By output: each distinct row's targets, ascending, and for numbers their sum.
    lists: Vec<Grouped<f64>>,
    sums: Vec<Vec<f64>>,
    classes: Option<usize>,
    /// Distances that differ by no more tie.
    margin: f64,
}

/// One query's neighbours, ascending.
struct Poll<'a> {
    voters: &'a Voters,
    ties: Vec<Tie>,
    weights: Vec<f64>,
    /// The fitted row that the query is, and that has no vote; else [`NO_ROW`].
    own: u32,
}

type Writer<'a> = dyn Fn(Poll, &mut [f64]) -> Result<()> + Sync + 'a;

impl Voters {
    /// All rows of `table`, or those marked in `eligible`.
    pub fn new(
        metric: &Metric,
        table: Table,
        eligible: Option<&[bool]>,
        targets: Targets,
        runtime: &Runtime,
    ) -> Result<Self> {
        let (values, classes) = match targets {
            Targets::Classes(values, count) => (values, Some(count)),
            Targets::Numbers(values) => (values, None),
        };
        require!(values.rows() == table.rows() && values.columns() > 0, "each row needs a target");
        let is_sound = |value: &f64| match classes {
            Some(count) => (0.0..count as f64).contains(value),
            None => value.is_finite(),
        };
        let outputs = || (0..values.columns()).map(|output| values.column(output));
        require!(outputs().flatten().all(is_sound), "a target is missing or out of range");

        let rows = table.marked_rows(eligible)?;
        let dedup = DedupIndex::new(metric, table, &rows, runtime)?;
        let mut groups = memory::filled(NO_ROW, table.rows())?;
        rows.iter().zip(&dedup.distinct.groups).for_each(|(&row, &own)| groups[row as usize] = own);
        let lists = outputs().map(|cells| {
            dedup.distinct.grouped(rows.iter().map(|&row| cells[row as usize]))?.sorted(runtime)
        });
        let lists = lists.collect::<Result<Vec<_>>>()?;
        let count = if classes.is_none() { dedup.distinct.sizes.len() as u32 } else { 0 };
        let sums =
            |lists: &Grouped<f64>| memory::collect((0..count).map(|g| lists.of(g).iter().sum()));
        let sums = lists.iter().map(sums).collect::<Result<_>>()?;
        let targets = values.take(&table.marked_rows(None)?)?;
        Ok(Self { dedup, groups, targets, lists, sums, classes, margin: TIE_MARGIN })
    }

    /// Only rows at the very same distance then tie, and a tied vote goes to the first class.
    pub fn with_exact_ties(self) -> Self {
        Self { margin: 0.0, ..self }
    }

    /// Per query, each class's share of the vote or each output's mean, among the `k` nearest rows
    /// and all that tie with the last. NaN for a query that has no neighbour.
    pub fn poll<'a>(
        &self,
        queries: impl Into<Queries<'a>>,
        k: usize,
        vote: Vote,
        runtime: &Runtime,
    ) -> Result<Array2<f64>> {
        let width = self.classes.unwrap_or(self.lists.len());
        self.each((queries.into(), width), (k, vote), runtime, &|poll, line| {
            for output in 0..self.lists.len() {
                if self.classes.is_none() {
                    line[output] =
                        poll.weighted_sum(|tie| poll.sum_of(tie, output))? / poll.total()?;
                    continue;
                }
                // Over their own sum, so that rounding takes no share above 1.
                let counts = count(&poll.ballots(output)?)?;
                let total: f64 = counts.iter().map(|own| own.weight).sum();
                counts.iter().for_each(|own| line[own.level as usize] = own.weight / total);
            }
            if poll.ties.is_empty() {
                line.fill(f64::NAN);
            }
            Ok(())
        })
    }

    /// Per query and output, the class with the most votes. Of several, that of the nearest row
    /// wins, and then the first. NaN for a query that has no neighbour.
    pub fn elect<'a>(
        &self,
        queries: impl Into<Queries<'a>>,
        k: usize,
        vote: Vote,
        runtime: &Runtime,
    ) -> Result<Array2<f64>> {
        require!(self.classes.is_some(), "only classes can be elected");
        self.each((queries.into(), self.lists.len()), (k, vote), runtime, &|poll, line| {
            for (output, winner) in line.iter_mut().enumerate() {
                let mut counts = count(&poll.ballots(output)?)?;
                if self.margin == 0.0 {
                    counts.iter_mut().for_each(|count| count.nearest = 0.0);
                }
                *winner = mode(&counts, self.margin);
            }
            Ok(())
        })
    }

    /// Per query, the weighted median or mode of the first output, as a column of this `kind`.
    pub(super) fn typical(
        &self,
        queries: Table,
        kind: Kind,
        rule: (usize, Vote),
        runtime: &Runtime,
    ) -> Result<Array2<f64>> {
        self.each((queries.into(), 1), rule, runtime, &|poll, line| {
            line[0] = consensus(&poll.ballots(0)?, kind, self.margin)?;
            Ok(())
        })
    }

    /// The rows that vote on each query, and their shares of its vote.
    pub fn explain(
        &self,
        queries: Queries,
        k: usize,
        vote: Vote,
        runtime: &Runtime,
    ) -> Result<(Ragged, Vec<f64>)> {
        let members: Grouped<u32> = self.dedup.distinct.grouped(self.eligible_rows())?;
        let own = self.own_rows(queries)?;
        let polls =
            self.polls(queries.table, own.as_deref(), (k, vote), runtime, &|poll| Ok(poll))?;
        let count = polls.iter().flat_map(|poll| &poll.ties).map(|tie| tie.size as usize).sum();
        memory::ensure(96.0 * count as f64, &format!("{count} neighbours"), "explain fewer rows")?;
        let mut found = Ragged::with_room(polls.len() + 1, count)?;
        let mut shares = memory::with_capacity(count)?;
        found.offsets.push(0);
        for poll in polls {
            let total = poll.total()?;
            let voters = poll.ties.iter().zip(&poll.weights).flat_map(|(tie, weight)| {
                let rows = members.of(tie.row).iter().filter(|&&row| row != poll.own);
                rows.map(move |&row| (tie.distance, row, weight / total))
            });
            let mut voters = memory::collect(voters)?;
            voters.sort_unstable_by_key(|voter| (voter.0.to_bits(), voter.1));
            found.distances.extend(voters.iter().map(|voter| voter.0));
            found.indices.extend(voters.iter().map(|voter| i64::from(voter.1)));
            shares.extend(voters.iter().map(|voter| voter.2));
            found.offsets.push(shares.len() as i64);
        }
        Ok((found, shares))
    }

    /// The bandwidth at which a soft vote among `k` neighbours best predicts a sample of the rows of
    /// `table`, which is the voters' own, each without itself.
    pub fn bandwidth(&self, table: Table, k: usize, runtime: &Runtime) -> Result<f64> {
        require!(table.rows() == self.groups.len(), "the table must be the voters' own");
        self.dedup.metric().require_fit(table)?;
        let rows = memory::collect(self.eligible_rows())?;
        let targets = (Table::of(&self.targets), &self.goals()[..]);
        let count = ((1 << 18) / k.max(1)).clamp(16, 1000);
        let rows = shuffled_rows(self.dedup.metric(), table, targets, &rows, count)?;
        self.bandwidth_for(table, &rows, k, runtime)
    }

    /// The same for some given rows.
    pub(super) fn bandwidth_for(
        &self,
        table: Table,
        rows: &[u32],
        k: usize,
        runtime: &Runtime,
    ) -> Result<f64> {
        let unit = self.dedup.metric().expected_distance().max(1e-100);
        let voices = |poll: Poll| {
            (0..self.lists.len())
                .map(|output| poll.voices(output, unit))
                .collect::<Result<Vec<_>>>()
        };
        let cells = table.take(rows)?;
        let by_row =
            self.polls(Table::of(&cells), Some(rows), (k, Vote::Uniform), runtime, &voices)?;
        let mut votes = vec![Vec::new(); self.lists.len()];
        for voices in by_row {
            votes.iter_mut().zip(voices).for_each(|(votes, own)| votes.push(own));
        }
        Ok(unit / best_sharpness(&votes, &self.goals())?)
    }

    fn eligible_rows(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.groups).filter(|each| *each.1 != NO_ROW).map(|each| each.0)
    }

    fn goals(&self) -> Vec<Goal> {
        vec![if self.classes.is_some() { Goal::Class } else { Goal::Number }; self.lists.len()]
    }

    fn own_rows(&self, queries: Queries) -> Result<Option<Vec<u32>>> {
        let fits = !queries.own || queries.table.rows() == self.groups.len();
        require!(fits, "own queries must be the voters' rows");
        queries.own.then(|| queries.table.marked_rows(None)).transpose()
    }

    /// A line of `width` numbers for each query, which `write` makes of its neighbours.
    fn each(
        &self,
        (queries, width): (Queries, usize),
        (k, vote): (usize, Vote),
        runtime: &Runtime,
        write: &Writer,
    ) -> Result<Array2<f64>> {
        let (table, rows) = (queries.table, queries.table.rows());
        let what = format!("{width} values for each of {rows} rows");
        memory::ensure(8.0 * (width * rows) as f64, &what, "ask for fewer at a time")?;
        require_rule(k, vote)?;
        if self.own_rows(queries)?.is_some() {
            let finish = |row, tied: Tied<_>, line: &mut [f64]| {
                write(self.weighed(tied.found()?, vote, row)?, line)
            };
            let start = |row| self.collector(k, row);
            return lines(&self.dedup.index(), (table, width), start, finish, runtime);
        }
        let write =
            |_: Query, ties, line: &mut [f64]| write(self.weighed(ties, vote, NO_ROW)?, line);
        self.dedup.summarize((table, width), (k, self.margin), |_| f64::MAX, write, runtime)
    }

    /// What `conclude` makes of each query's neighbours. `own` says which fitted rows they are.
    fn polls<'a, T: Send>(
        &'a self,
        queries: Table,
        own: Option<&[u32]>,
        (k, vote): (usize, Vote),
        runtime: &Runtime,
        conclude: &(dyn Fn(Poll<'a>) -> Result<T> + Sync),
    ) -> Result<Vec<T>> {
        require_rule(k, vote)?;
        let own = |query: u32| own.map_or(NO_ROW, |rows| rows[query as usize]);
        let start = |query| self.collector(k, own(query));
        let finish =
            |query, tied: Tied<_>| conclude(self.weighed(tied.found()?, vote, own(query))?);
        self.dedup.index().collect(Queries::new(queries), start, finish, runtime)
    }

    fn collector(&self, k: usize, own: u32) -> Tied<impl Fn(u32) -> u32> {
        let (own, sizes) = (self.group_of(own), &self.dedup.distinct.sizes);
        Tied::new(k, move |group| sizes[group as usize] - u32::from(group == own))
            .with_margin(self.margin)
    }

    fn group_of(&self, row: u32) -> u32 {
        self.groups.get(row as usize).copied().unwrap_or(NO_ROW)
    }

    fn weighed(&self, ties: Vec<Tie>, vote: Vote, own: u32) -> Result<Poll<'_>> {
        let weights =
            memory::collect(ties.iter().map(|tie| vote.weight(tie.distance, ties[0].distance)))?;
        Ok(Poll { voters: self, ties, weights, own })
    }
}

fn require_rule(k: usize, vote: Vote) -> Result<()> {
    require!(k > 0, "at least one neighbour must be asked for");
    let is_sound = if let Vote::Soft(bandwidth) = vote { bandwidth > 0.0 } else { true };
    require!(is_sound, "the bandwidth must be above 0");
    Ok(())
}

impl Poll<'_> {
    /// The query's own target, if it is among those of the tie.
    fn withheld(&self, tie: &Tie, output: usize) -> Option<f64> {
        let Voters { targets, .. } = self.voters;
        (tie.row == self.voters.group_of(self.own)).then(|| targets[[output, self.own as usize]])
    }

    fn sum_of(&self, tie: &Tie, output: usize) -> f64 {
        self.voters.sums[output][tie.row as usize] - self.withheld(tie, output).unwrap_or(0.0)
    }

    fn ballots(&self, output: usize) -> Result<Vec<Ballot<'_>>> {
        memory::collect(self.ties.iter().zip(&self.weights).map(|(tie, &weight)| Ballot {
            values: self.voters.lists[output].of(tie.row),
            withheld: self.withheld(tie, output).unwrap_or(f64::NAN),
            distance: tie.distance,
            weight,
        }))
    }

    fn total(&self) -> Result<f64> {
        self.weighted_sum(|tie| tie.size.into())
    }

    /// A tier's amounts are added in sorted order, so that no bit follows the order of the rows.
    fn weighted_sum(&self, amount: impl Fn(&Tie) -> f64) -> Result<f64> {
        let (mut amounts, mut start) = (memory::collect(self.ties.iter().map(amount))?, 0);
        let sums = tiers(&self.ties).map(|tier| {
            let (own, weight) = (&mut amounts[start..start + tier.len()], self.weights[start]);
            own.sort_unstable_by(f64::total_cmp);
            start += tier.len();
            weight * own.iter().sum::<f64>()
        });
        Ok(sums.fold(0.0, |a, b| a + b))
    }

    /// How the neighbours agree with the query's own target, with distances in this `unit`.
    fn voices(&self, output: usize, unit: f64) -> Result<Vec<Voice>> {
        let own = self.voters.targets[[output, self.own as usize]];
        memory::collect(self.ties.iter().map(|tie| {
            let (rows, values) = (f64::from(tie.size), self.voters.lists[output].of(tie.row));
            let agreement = if self.voters.classes.is_some() {
                let alike =
                    values.partition_point(|&v| v <= own) - values.partition_point(|&v| v < own);
                (alike - usize::from(self.withheld(tie, output).is_some())) as f64
            } else {
                self.sum_of(tie, output) - rows * own
            };
            Voice { distance: (tie.distance - self.ties[0].distance) / unit, rows, agreement }
        }))
    }
}
