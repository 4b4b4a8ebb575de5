//! The exact silhouette and medoids, without the distance matrix.
//!
//! Rows with one pattern of columns that can drop out all give another row the same denominator,
//! so the sum of their distances splits by column: a sweep over the sorted values, or a count of
//! levels. Each cluster is taken as such groups; its rows with a rare pattern are scanned pair by
//! pair. Where gaps are charged and no column is asymmetric, a whole cluster is one group.

mod groups;
mod medoids;
mod sweep;

use std::ops::Range;

use groups::{Group, Patterns, WORTH_A_SWEEP};
pub use medoids::medoids_of;
use sweep::{BATCH, Sweeper};

use crate::error::require;
use crate::kernel::dispatch;
use crate::kernel::strips::Tile;
use crate::runtime::chunks;
use crate::table::rows_by_label;
use crate::{Metric, Result, Runtime, Table, memory};

const ROWS_PER_TASK: usize = 512;
/// The rare rows that pass a tile between two looks at the watcher.
const RARE_ROWS_PER_CHECK: usize = 4096;

/// How well each row sits in its cluster. Pairs with no column in common are left out.
#[derive(Clone, Debug)]
pub struct Silhouette {
    /// Per row; 0 in a cluster of one, NaN without a label or anything to compare with.
    pub widths: Vec<f64>,
    /// Per cluster, the first row with the least mean distance to the others; −1 if it is empty.
    pub medoids: Vec<i64>,
}

/// One row's running account, as the clusters pass in order.
#[derive(Clone, Copy)]
struct Account {
    sum: f64,
    pairs: f64,
    own: f64,
    nearest_other: f64,
}

/// Labels count from 0; a row with a negative one is left out.
///
/// ```
/// use mixdist::{Kind, Metric, Missing, Runtime, Table, Weighting};
///
/// let cells = ndarray::array![[0.0, 1.0, 2.0, 9.0, 10.0]];
/// let (table, runtime) = (Table::new(cells.view())?, Runtime::default());
/// let metric = Metric::fit(table, &[Kind::Numeric], &Weighting::Equal, Missing::Skip, &runtime)?;
/// let found = mixdist::cluster::silhouette(&metric, table, &[0, 0, 0, 1, 1], &runtime)?;
/// assert!(found.widths.iter().all(|&width| width > 0.75));
/// assert_eq!(found.medoids, [1, 3]);
/// # Ok::<(), mixdist::Error>(())
/// ```
pub fn silhouette(
    metric: &Metric,
    table: Table,
    labels: &[i64],
    runtime: &Runtime,
) -> Result<Silhouette> {
    require_usable(metric, table)?;
    let clusters = rows_by_label(labels, table.rows())?;
    let accounts =
        accounts(metric, table, labels, &clusters, |steps| runtime.expect(steps), runtime)?;
    let width = |(account, &label): (&Account, &i64)| match (account.own, account.nearest_other) {
        _ if label < 0 => f64::NAN,
        _ if clusters[label as usize].len() == 1 => 0.0,
        (own, other) if own == other => 0.0,
        (own, other) => (other - own) / own.max(other),
    };
    let medoid =
        |rows: &Vec<u32>| most_central(rows.iter().map(|&row| (row, accounts[row as usize])));
    Ok(Silhouette {
        widths: memory::collect(accounts.iter().zip(labels).map(width))?,
        medoids: memory::collect(clusters.iter().map(medoid))?,
    })
}

fn require_usable(metric: &Metric, table: Table) -> Result<()> {
    let matches = metric.terms().iter().any(|term| term.cost.is_infinite());
    require!(!matches, "a metric that matches on columns gives no mean distances");
    metric.require_fit(table)
}

fn most_central(rows: impl Iterator<Item = (u32, Account)>) -> i64 {
    // Means that are equal but for rounding count as tied.
    let mean = |(_, account): &(u32, Account)| (account.own.abs().to_bits() + (1 << 9)) >> 10;
    rows.min_by_key(mean).map_or(-1, |(row, _)| row.into())
}

/// Each row's closed account. `announce` is told the number of steps ahead.
fn accounts(
    metric: &Metric,
    table: Table,
    labels: &[i64],
    clusters: &[Vec<u32>],
    announce: impl FnOnce(usize),
    runtime: &Runtime,
) -> Result<Vec<Account>> {
    let per_row = 16 * metric.differences() + 72 * runtime.threads() + 64;
    memory::ensure(table.rows() as f64 * per_row as f64, "the sums of distances", "use a sample")?;
    let patterns = Patterns::new(metric, table)?;
    let (groups, rare) = groups::part(clusters, &patterns)?;
    let scanned: usize = rare.iter().map(Vec::len).sum();
    announce(table.rows() * (groups.len() * WORTH_A_SWEEP + scanned));
    let rare_cells = rare.iter().map(|rows| metric.gather(table, rows)).collect::<Result<_>>()?;
    let job = Job { metric, table, labels, rare_cells, runtime };
    let mut accounts = memory::filled(Account::BLANK, table.rows())?;
    let open = job.add_groups(&groups, &patterns, &mut accounts)?;
    job.each_task(&mut accounts, |rows, accounts| {
        job.close(open..clusters.len(), &rows, accounts)
    })?;
    Ok(accounts)
}

struct Job<'a> {
    metric: &'a Metric,
    table: Table<'a>,
    labels: &'a [i64],
    /// Per cluster, the cells of its rows that are in no group.
    rare_cells: Vec<Vec<f64>>,
    runtime: &'a Runtime<'a>,
}

impl Job<'_> {
    fn each_task(
        &self,
        accounts: &mut [Account],
        work: impl Fn(Range<usize>, &mut [Account]) -> Result<()> + Sync,
    ) -> Result<()> {
        let tasks =
            chunks(self.table.rows(), ROWS_PER_TASK).zip(accounts.chunks_mut(ROWS_PER_TASK));
        self.runtime.for_each(tasks, |(rows, accounts)| work(rows, accounts))
    }

    /// Adds the groups to the accounts, closing the clusters on the way. Returns the open one.
    fn add_groups(
        &self,
        groups: &[Group],
        patterns: &Patterns,
        accounts: &mut [Account],
    ) -> Result<usize> {
        let (&Self { metric, table, runtime, .. }, mut open) = (self, 0);
        if groups.is_empty() {
            return Ok(open);
        }
        let sweeper = Sweeper::new(metric, table, runtime)?;
        for wave in groups.chunks(BATCH * runtime.threads()) {
            let swept = runtime.map(wave.chunks(BATCH), |batch| sweeper.sweep(batch, runtime))?;
            let denominators = runtime
                .map(wave, |group| patterns.denominators(metric, table, group.rows[0] as usize))?;
            self.each_task(accounts, |rows, accounts| {
                let mut open = open;
                for (position, (group, denominators)) in wave.iter().zip(&denominators).enumerate()
                {
                    self.close(open..group.cluster, &rows, accounts)?;
                    open = group.cluster;
                    let sums = &swept[position / BATCH][rows.clone()];
                    let known = sums.iter().zip(&patterns.of_rows[rows.clone()]);
                    for (account, (sums, &pattern)) in accounts.iter_mut().zip(known) {
                        let denominator = denominators[pattern as usize];
                        if denominator > 0.0 {
                            account.sum += sums.0[position % BATCH] / denominator;
                            account.pairs += group.rows.len() as f64;
                        }
                    }
                }
                runtime.advance(rows.len() * wave.len() * WORTH_A_SWEEP);
                Ok(())
            })?;
            open = wave[wave.len() - 1].cluster;
        }
        Ok(open)
    }

    /// Adds the rare rows of each of `clusters`, and books its mean distance.
    fn close(
        &self,
        clusters: Range<usize>,
        rows: &Range<usize>,
        accounts: &mut [Account],
    ) -> Result<()> {
        let (mut tile, size) = (Tile::new(self.metric)?, Tile::rows(self.metric));
        let scans = self.rare_cells[clusters.clone()].iter().any(|cells| !cells.is_empty());
        for (first, accounts) in rows.clone().step_by(size).zip(accounts.chunks_mut(size)) {
            if scans {
                tile.fill(self.table, first..first + accounts.len());
            }
            for cluster in clusters.clone() {
                self.scan(&tile, &self.rare_cells[cluster], accounts)?;
                for (row, account) in (first..).zip(&mut *accounts) {
                    if self.labels[row] == cluster as i64 {
                        account.close_own(self.metric.distance_to_itself(self.table, row));
                    } else {
                        account.close_other();
                    }
                }
            }
        }
        Ok(())
    }

    /// Adds the distances from the tile's rows to the rows with the cells `others`.
    fn scan(&self, tile: &Tile, others: &[f64], accounts: &mut [Account]) -> Result<()> {
        let (terms, rows) = (self.metric.terms().len(), accounts.len());
        for others in others.chunks(RARE_ROWS_PER_CHECK * terms) {
            self.runtime.check()?;
            let [mut distances, mut sums, mut pairs] = [(); 3].map(|()| vec![0.0_f64; rows]);
            dispatch!(self.runtime.level(), simd => for other in others.chunks_exact(terms) {
                tile.distances(simd, other, &mut distances);
                for ((sum, pairs), &distance) in sums.iter_mut().zip(&mut pairs).zip(&distances) {
                    *sum += if distance.is_nan() { 0.0 } else { distance };
                    *pairs += if distance.is_nan() { 0.0 } else { 1.0 };
                }
            });
            for ((account, sum), pairs) in accounts.iter_mut().zip(sums).zip(pairs) {
                account.sum += sum;
                account.pairs += pairs;
            }
            self.runtime.advance(rows * others.len() / terms);
        }
        Ok(())
    }
}

impl Account {
    const BLANK: Self = Self { sum: 0.0, pairs: 0.0, own: f64::NAN, nearest_other: f64::NAN };

    fn close_other(&mut self) {
        self.nearest_other = self.nearest_other.min(self.sum / self.pairs);
        (self.sum, self.pairs) = (0.0, 0.0);
    }

    /// The row has met itself, which costs something where gaps are charged.
    fn close_own(&mut self, to_itself: f64) {
        self.own = match to_itself {
            _ if to_itself.is_nan() => self.sum / self.pairs,
            _ if self.pairs == 1.0 => f64::NAN,
            _ => (self.sum - to_itself).max(0.0) / (self.pairs - 1.0),
        };
        (self.sum, self.pairs) = (0.0, 0.0);
    }
}
