//! The most central row of each cluster.

use rand::seq::SliceRandom;

use super::groups::{Patterns, WORTH_A_SWEEP};
use super::{Account, Job, accounts, most_central, require_usable};
use crate::random::stream;
use crate::table::rows_by_label;
use crate::{Metric, Result, Runtime, Table, memory};

/// Exact sums cost a pass over a cluster for each of its patterns.
const MOST_EXACT_ROWS: usize = 4096;
const MOST_PATTERNS: usize = 16;
const FIRST_REFERENCES: usize = 64;

/// [`Silhouette::medoids`](super::Silhouette::medoids) alone, in a time that is about linear in the
/// rows. Exact, except in clusters of over 4,096 rows with many patterns of cells that drop out.
///
/// ```
/// use mixdist::{Kind, Metric, Missing, Runtime, Table, Weighting};
///
/// let cells = ndarray::array![[0.0, 1.0, 2.0, 9.0, 10.0]];
/// let (table, runtime) = (Table::new(cells.view())?, Runtime::default());
/// let metric = Metric::fit(table, &[Kind::Numeric], &Weighting::Equal, Missing::Skip, &runtime)?;
/// assert_eq!(mixdist::cluster::medoids_of(&metric, table, &[0, 0, 0, 1, 1], &runtime)?, [1, 3]);
/// # Ok::<(), mixdist::Error>(())
/// ```
pub fn medoids_of(
    metric: &Metric,
    table: Table,
    labels: &[i64],
    runtime: &Runtime,
) -> Result<Vec<i64>> {
    require_usable(metric, table)?;
    let clusters = rows_by_label(labels, table.rows())?;
    runtime.expect(table.rows() * WORTH_A_SWEEP);
    runtime.map(&clusters, |rows| {
        if rows.len() > MOST_EXACT_ROWS {
            let sample =
                memory::collect(rows.iter().copied().step_by(rows.len() / MOST_EXACT_ROWS))?;
            if Patterns::new(metric, Table::of(&table.take(&sample)?))?.firsts.len() > MOST_PATTERNS
            {
                return by_elimination(metric, table, rows, runtime);
            }
        }
        let cells = table.take(rows)?;
        let (labels, all) = (memory::zeroed(rows.len())?, memory::collect(0..rows.len() as u32)?);
        let accounts = accounts(metric, Table::of(&cells), &labels, &[all], drop, runtime)?;
        Ok(most_central(rows.iter().copied().zip(accounts)))
    })
}

/// Each round holds the best quarter of the candidates against four times as many rows, and the
/// last against all.
fn by_elimination(metric: &Metric, table: Table, rows: &[u32], runtime: &Runtime) -> Result<i64> {
    let mut shuffled = memory::collect(rows.iter().copied())?;
    shuffled.shuffle(&mut stream(0, 0));
    // Places in `shuffled`, whose first rows are the references.
    let (mut candidates, mut count) = (memory::collect(0..rows.len())?, FIRST_REFERENCES);
    loop {
        let cells = table.take(&memory::collect(candidates.iter().map(|&at| shuffled[at]))?)?;
        // A reference is labelled as their cluster, so that it is not held against itself.
        let labels = &memory::collect(candidates.iter().map(|&at| -i64::from(at >= count)))?;
        let rare_cells = vec![metric.gather(table, &shuffled[..count.min(rows.len())])?];
        let job = Job { metric, table: Table::of(&cells), labels, rare_cells, runtime };
        let mut accounts = memory::filled(Account::BLANK, candidates.len())?;
        job.each_task(&mut accounts, |rows, accounts| job.close(0..1, &rows, accounts))?;

        let means = accounts.iter().map(|each| each.own.min(each.nearest_other).abs().to_bits());
        let ranked = means.zip(candidates).map(|(mean, at)| (mean, shuffled[at], at));
        let mut ranked = memory::collect(ranked)?;
        ranked.sort_unstable();
        if count >= rows.len() {
            return Ok(ranked[0].1.into());
        }
        candidates = memory::collect(ranked[..ranked.len() / 4].iter().map(|each| each.2))?;
        count *= 4;
    }
}
