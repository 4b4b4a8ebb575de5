//! The exact silhouette and medoids, without the distance matrix.
//!
//! Rows with one pattern of gaps all give a query the same denominator, so the sum of their
//! distances splits by column: a sweep over the sorted values, or a count of levels. Each cluster
//! is taken as such groups; its rows with a rare pattern are scanned pair by pair.

use crate::kernel::strips::Tile;
use crate::kernel::{Aligned, dispatch, prefetch};
use crate::metric::Term;
use crate::runtime::chunks;
use crate::table::rows_by_label;
use crate::{Metric, Result, Runtime, Table, memory};

/// Groups swept together: one cache line of sums per row.
const BATCH: usize = 8;
/// A sweep costs about as much as scanning this many rows.
const WORTH_A_SWEEP: usize = 16;
const ROWS_PER_TASK: usize = 2048;

type Sums = Aligned<f64, BATCH>;

/// How well each row sits in its cluster. Pairs with no column in common are left out.
#[derive(Clone, Debug)]
pub struct Silhouette {
    /// Per row; 0 in a cluster of one, NaN without a label or anything to compare with.
    pub widths: Vec<f64>,
    /// Per cluster, the first row with the least mean distance to the others; −1 if it is empty.
    pub medoids: Vec<i64>,
}

/// Rows of one cluster with one pattern.
struct Group {
    cluster: usize,
    rows: Vec<u32>,
}

/// One row's running account, as the clusters pass in order.
#[derive(Clone, Copy)]
struct Account {
    sum: f64,
    pairs: f64,
    own: f64,
    nearest_other: f64,
}

/// The observed cells of a column with their rows, ascending.
type Observed = Vec<(f64, u32)>;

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
    metric.require_fit(table)?;
    let clusters = rows_by_label(labels, table.rows())?;
    let per_row = 16 * metric.differences() + 72 * runtime.threads() + 64;
    memory::ensure(table.rows() as f64 * per_row as f64, "the silhouette", "use a sample")?;
    let (patterns, examples) = patterns(metric, table);
    let (groups, rare) = group(&clusters, &patterns);
    let numeric = if groups.is_empty() { &[] } else { &metric.terms()[..metric.differences()] };
    let sorted = runtime.map(numeric, |term| Ok(sort(table.column(term.column))))?;
    let job = Job { metric, table, labels, sorted: &sorted, runtime };

    let blank = Account { sum: 0.0, pairs: 0.0, own: f64::NAN, nearest_other: f64::NAN };
    let mut accounts = vec![blank; table.rows()];
    let mut closed = 0;
    runtime.expect(
        groups.iter().map(|group| group.rows.len().min(WORTH_A_SWEEP)).sum::<usize>()
            + rare.iter().map(Vec::len).sum::<usize>(),
    );
    for wave in groups.chunks(BATCH * runtime.threads()) {
        let swept = runtime.map(
            wave.chunks(BATCH),
            |batch| dispatch!(runtime.level(), _simd => job.sweep(batch)),
        )?;
        // The denominator of each pattern against each group.
        let denominators = runtime.map(wave, |group| {
            let cells = metric.gather(table, &group.rows[..1]);
            Ok(examples
                .chunks(cells.len())
                .map(|example| metric.sums(example, &cells).1)
                .collect::<Vec<_>>())
        })?;
        let ends = wave[wave.len() - 1].cluster;
        job.each_task(&mut accounts, |rows, accounts| {
            let mut closed = closed;
            for (position, (group, denominators)) in wave.iter().zip(&denominators).enumerate() {
                job.close(closed..group.cluster, &rare, &rows, accounts)?;
                closed = group.cluster;
                let sums = &swept[position / BATCH][rows.clone()];
                for ((account, sums), &pattern) in
                    accounts.iter_mut().zip(sums).zip(&patterns[rows.clone()])
                {
                    if denominators[pattern as usize] > 0.0 {
                        account.sum += sums.0[position % BATCH] / denominators[pattern as usize];
                        account.pairs += group.rows.len() as f64;
                    }
                }
            }
            Ok(())
        })?;
        runtime.advance(
            wave.len() * WORTH_A_SWEEP + rare[closed..ends].iter().map(Vec::len).sum::<usize>(),
        );
        closed = ends;
    }
    job.each_task(&mut accounts, |rows, accounts| {
        job.close(closed..clusters.len(), &rare, &rows, accounts)
    })?;

    let width = |(account, &label): (&Account, &i64)| match (account.own, account.nearest_other) {
        _ if label < 0 => f64::NAN,
        _ if clusters[label as usize].len() == 1 => 0.0,
        (own, other) if own == other => 0.0,
        (own, other) => (other - own) / own.max(other),
    };
    // Means that are equal but for rounding count as tied.
    let mean = |row: &u32| (accounts[*row as usize].own.abs().to_bits() + (1 << 9)) >> 10;
    let medoid = |rows: &Vec<u32>| rows.iter().copied().min_by_key(mean).map_or(-1, i64::from);
    Ok(Silhouette {
        widths: accounts.iter().zip(labels).map(width).collect(),
        medoids: clusters.iter().map(medoid).collect(),
    })
}

/// Each row's pattern of gaps and absences, and the cells of one row per pattern.
fn patterns(metric: &Metric, table: Table) -> (Vec<u32>, Vec<f64>) {
    let mut patterns = vec![0_u32; table.rows()];
    let mut firsts = vec![0_u32; table.rows().min(1)];
    for term in metric.terms() {
        let cells = table.column(term.column);
        let absent = |cell: f64| term.is_absence(cell);
        let state = |cell: f64| usize::from(cell.is_nan()) + 2 * usize::from(absent(cell));
        if cells.iter().fold(0, |any, &cell| any | state(cell)) == 0 {
            continue;
        }
        let mut refined = vec![[None; 3]; firsts.len()];
        firsts.clear();
        for ((row, pattern), &cell) in (0..).zip(&mut patterns).zip(cells) {
            *pattern = *refined[*pattern as usize][state(cell)].get_or_insert_with(|| {
                firsts.push(row);
                firsts.len() as u32 - 1
            });
        }
    }
    (patterns, metric.gather(table, &firsts))
}

/// The groups worth a sweep, by cluster, and each cluster's other rows.
fn group(clusters: &[Vec<u32>], patterns: &[u32]) -> (Vec<Group>, Vec<Vec<u32>>) {
    let (mut groups, mut rare) = (Vec::new(), vec![Vec::new(); clusters.len()]);
    for (cluster, rows) in clusters.iter().enumerate() {
        let mut rows = rows.clone();
        rows.sort_by_key(|&row| patterns[row as usize]);
        for alike in rows.chunk_by(|&a, &b| patterns[a as usize] == patterns[b as usize]) {
            match alike.len() >= WORTH_A_SWEEP {
                true => groups.push(Group { cluster, rows: alike.to_vec() }),
                false => rare[cluster].extend(alike),
            }
        }
    }
    (groups, rare)
}

fn sort(cells: &[f64]) -> Observed {
    let mut observed: Observed =
        cells.iter().copied().zip(0..).filter(|(cell, _)| !cell.is_nan()).collect();
    observed.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    observed
}

struct Job<'a> {
    metric: &'a Metric,
    table: Table<'a>,
    labels: &'a [i64],
    sorted: &'a [Observed],
    runtime: &'a Runtime<'a>,
}

impl Job<'_> {
    fn each_task(
        &self,
        accounts: &mut [Account],
        work: impl Fn(std::ops::Range<usize>, &mut [Account]) -> Result<()> + Sync,
    ) -> Result<()> {
        let tasks =
            chunks(self.table.rows(), ROWS_PER_TASK).zip(accounts.chunks_mut(ROWS_PER_TASK));
        self.runtime.for_each(tasks, |(rows, accounts)| work(rows, accounts))
    }

    /// Each row's summed costs against each group of the batch.
    #[inline(always)]
    fn sweep(&self, batch: &[Group]) -> Result<Vec<Sums>> {
        let mut lanes = vec![BATCH as u8; self.table.rows()];
        for (lane, group) in (0..).zip(batch) {
            group.rows.iter().for_each(|&row| lanes[row as usize] = lane);
        }
        let mut sums = vec![Aligned([0.0; BATCH]); self.table.rows()];
        for (slot, term) in self.metric.terms().iter().enumerate() {
            self.runtime.check()?;
            let cells = self.table.column(term.column);
            let per_group = |value: &dyn Fn(&Group) -> f64| {
                std::array::from_fn(|lane| batch.get(lane).map_or(0.0, value))
            };
            let sizes: [f64; BATCH] = per_group(&|group| group.rows.len() as f64);
            let observed = per_group(&|group| match cells[group.rows[0] as usize].is_nan() {
                true => 0.0,
                false => group.rows.len() as f64,
            });
            if let Some(sorted) = self.sorted.get(slot) {
                // Up and then down, so that only distances are added and nothing cancels.
                climb(sorted.iter(), term, &lanes, &mut sums);
                climb(sorted.iter().rev(), term, &lanes, &mut sums);
            } else {
                count_mismatches(cells, term, observed, &lanes, &mut sums);
            }
            if term.gap_cost > 0.0 {
                for (sums, cell) in sums.iter_mut().zip(cells) {
                    for lane in 0..BATCH {
                        sums.0[lane] += term.gap_cost
                            * (sizes[lane] - if cell.is_nan() { 0.0 } else { observed[lane] });
                    }
                }
            }
        }
        Ok(sums)
    }

    /// Adds the rare rows of each of `clusters`, and books its mean distance.
    fn close(
        &self,
        clusters: std::ops::Range<usize>,
        rare: &[Vec<u32>],
        rows: &std::ops::Range<usize>,
        accounts: &mut [Account],
    ) -> Result<()> {
        let mut tile = Tile::new(self.metric);
        let (mut distances, mut cells) = (vec![0.0_f64; Tile::rows(self.metric)], Vec::new());
        for cluster in clusters {
            let others = self.metric.gather(self.table, &rare[cluster]);
            let parts =
                chunks(rows.len(), distances.len()).zip(accounts.chunks_mut(distances.len()));
            for (part, accounts) in parts.filter(|_| !others.is_empty()) {
                self.runtime.check()?;
                dispatch!(self.runtime.level(), simd => {
                    tile.fill(self.table, rows.start + part.start..rows.start + part.end);
                    let (mut sums, mut pairs) = (vec![0.0; part.len()], vec![0.0; part.len()]);
                    for other in others.chunks_exact(self.metric.terms().len()) {
                        tile.distances(simd, other, &mut distances[..part.len()]);
                        let totals = sums.iter_mut().zip(&mut pairs);
                        for ((sum, pairs), &distance) in totals.zip(&distances) {
                            *sum += if distance.is_nan() { 0.0 } else { distance };
                            *pairs += if distance.is_nan() { 0.0 } else { 1.0 };
                        }
                    }
                    for ((account, sum), pairs) in accounts.iter_mut().zip(sums).zip(pairs) {
                        account.sum += sum;
                        account.pairs += pairs;
                    }
                });
            }
            for (row, account) in rows.clone().zip(&mut *accounts) {
                let (sum, pairs) =
                    (std::mem::take(&mut account.sum), std::mem::take(&mut account.pairs));
                if self.labels[row] != cluster as i64 {
                    account.nearest_other = account.nearest_other.min(sum / pairs);
                    continue;
                }
                cells.clear();
                cells.extend(self.metric.cells(self.table, row));
                // The row has met itself, which costs something where gaps are charged.
                account.own = match self.metric.distance(&cells, &cells) {
                    itself if itself.is_nan() => sum / pairs,
                    _ if pairs == 1.0 => f64::NAN,
                    itself => (sum - itself).max(0.0) / (pairs - 1.0),
                };
            }
        }
        Ok(())
    }
}

/// Adds each row's costs against the group members that come before it.
#[inline(always)]
fn climb<'a>(
    sorted: impl Iterator<Item = &'a (f64, u32)> + Clone,
    term: &Term,
    lanes: &[u8],
    sums: &mut [Sums],
) {
    let (mut passed, mut costs, mut previous) = ([0.0; BATCH], [0.0; BATCH], None);
    let mut ahead = sorted.clone().skip(24);
    for &(value, row) in sorted {
        if let Some(&(_, row)) = ahead.next() {
            prefetch(&sums[row as usize].0);
        }
        let step = (value - previous.replace(value).unwrap_or(value)).abs() * term.cost;
        let (sums, member) =
            (&mut sums[row as usize].0, &MEMBERSHIP[usize::from(lanes[row as usize])]);
        for lane in 0..BATCH {
            costs[lane] += passed[lane] * step;
            sums[lane] += costs[lane];
            passed[lane] += member[lane];
        }
    }
}

/// Row `lane` is 1 in that lane; the last row, for rows outside the batch, is all 0.
const MEMBERSHIP: [[f64; BATCH]; BATCH + 1] = {
    let mut rows = [[0.0; BATCH]; BATCH + 1];
    let mut lane = 0;
    while lane < BATCH {
        rows[lane][lane] = 1.0;
        lane += 1;
    }
    rows
};

#[inline(always)]
fn count_mismatches(
    cells: &[f64],
    term: &Term,
    observed: [f64; BATCH],
    lanes: &[u8],
    sums: &mut [Sums],
) {
    let levels = cells.iter().fold(0, |levels, &cell| levels.max(cell as u32 as usize + 1));
    // The last lane takes the rows outside the batch.
    let mut counts = vec![[0_u32; BATCH + 1]; levels];
    for (&cell, &lane) in cells.iter().zip(lanes).filter(|(cell, _)| !cell.is_nan()) {
        counts[cell as u32 as usize][usize::from(lane)] += 1;
    }
    for (&cell, sums) in cells.iter().zip(sums).filter(|(cell, _)| !cell.is_nan()) {
        let equal = &counts[cell as u32 as usize];
        for lane in 0..BATCH {
            sums.0[lane] += term.cost * (observed[lane] - f64::from(equal[lane]));
        }
    }
}
