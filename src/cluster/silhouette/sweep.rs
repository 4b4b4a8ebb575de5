//! Every row's summed costs against a few groups, column by column, in time linear in the rows.

use super::groups::Group;
use crate::kernel::{Aligned, dispatch, prefetch};
use crate::metric::Term;
use crate::{Metric, Result, Runtime, Table, memory};

/// Groups swept together: one cache line of sums per row.
pub const BATCH: usize = 8;

pub type Sums = Aligned<f64, BATCH>;

/// A value per group of the batch. The last lane takes the rows outside it.
type PerLane<T> = [T; BATCH + 1];

pub struct Sweeper<'a> {
    metric: &'a Metric,
    table: Table<'a>,
    /// Per ordered column, its observed cells with their rows, ascending.
    sorted: Vec<Vec<(f64, u32)>>,
}

impl<'a> Sweeper<'a> {
    pub fn new(metric: &'a Metric, table: Table<'a>, runtime: &Runtime) -> Result<Self> {
        let sorted = runtime.map(&metric.terms()[..metric.differences()], |term| {
            let cells = table.column(term.column).iter().copied().zip(0..u32::MAX);
            let mut observed = memory::collect(cells.filter(|(cell, _)| !cell.is_nan()))?;
            observed.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            Ok(observed)
        })?;
        Ok(Self { metric, table, sorted })
    }

    /// Each row's summed costs against each group of the batch.
    pub fn sweep(&self, batch: &[Group], runtime: &Runtime) -> Result<Vec<Sums>> {
        let mut lanes = memory::filled(BATCH as u8, self.table.rows())?;
        for (lane, group) in (0..).zip(batch) {
            group.rows.iter().for_each(|&row| lanes[row as usize] = lane);
        }
        let mut sums = memory::filled(Aligned([0.0; BATCH]), self.table.rows())?;
        for (slot, term) in self.metric.terms().iter().enumerate() {
            runtime.check()?;
            let cells = self.table.column(term.column);
            dispatch!(runtime.level(), _simd => {
                if term.gap_cost > 0.0 || !term.stand_in.is_nan() {
                    charge_gaps(cells, term, &lanes, &mut sums);
                }
                let Some(sorted) = self.sorted.get(slot) else {
                    return count_mismatches(cells, term, &lanes, &mut sums);
                };
                // Up and then down, so that only distances are added and nothing cancels.
                climb(sorted.iter(), term, &lanes, &mut sums);
                climb(sorted.iter().rev(), term, &lanes, &mut sums);
                Ok(())
            })?;
        }
        Ok(sums)
    }
}

/// Adds the costs of the pairs in which a cell is missing.
#[inline(always)]
fn charge_gaps(cells: &[f64], term: &Term, lanes: &[u8], sums: &mut [Sums]) {
    if !cells.iter().fold(false, |any, cell| any | cell.is_nan()) {
        return;
    }
    let (mut gaps, mut against_a_gap): (PerLane<f64>, PerLane<f64>) = Default::default();
    for (&cell, &lane) in cells.iter().zip(lanes) {
        gaps[usize::from(lane)] += f64::from(cell.is_nan());
        against_a_gap[usize::from(lane)] += term.compare(f64::NAN, cell).0;
    }
    for (&cell, sums) in cells.iter().zip(sums) {
        let (factor, amounts) =
            if cell.is_nan() { (1.0, &against_a_gap) } else { (term.lone_gap_cost(cell), &gaps) };
        for (sum, amount) in sums.0.iter_mut().zip(amounts) {
            *sum += factor * amount;
        }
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

/// Adds the costs of the pairs of observed levels.
#[inline(always)]
fn count_mismatches(cells: &[f64], term: &Term, lanes: &[u8], sums: &mut [Sums]) -> Result<()> {
    let levels = cells.iter().fold(0, |levels, &cell| levels.max(cell as u32 as usize + 1));
    let mut counts: Vec<PerLane<u32>> = memory::zeroed(levels)?;
    for (&cell, &lane) in cells.iter().zip(lanes).filter(|(cell, _)| !cell.is_nan()) {
        counts[cell as u32 as usize][usize::from(lane)] += 1;
    }
    let observed: [u32; BATCH] =
        std::array::from_fn(|lane| counts.iter().map(|level| level[lane]).sum());
    for (&cell, sums) in cells.iter().zip(sums).filter(|(cell, _)| !cell.is_nan()) {
        let equal = &counts[cell as u32 as usize];
        for lane in 0..BATCH {
            sums.0[lane] += term.cost * f64::from(observed[lane] - equal[lane]);
        }
    }
    Ok(())
}
