//! The distinct rows of a table, in an order that does not depend on the table's.
//!
//! A *point* is a distinct row, and stands for all its copies. An *observation* is the place of
//! one row when all are listed point after point.

use std::ops::Range;

use ndarray::ArrayView2;

use crate::table::Distinct;
use crate::{Metric, Result, Runtime, Table, memory};

const CELLS_PER_TASK: usize = 1 << 16;

pub struct DistinctRows {
    /// The table's row at each observation.
    pub rows: Vec<u32>,
    /// Each point's first observation, and then the number of observations.
    starts: Vec<u32>,
    /// The points' cells, column after column.
    cells: Vec<f64>,
    columns: usize,
}

impl DistinctRows {
    /// Of the `eligible` rows, or all. Copies of a row stay separate points unless `foldable`
    /// holds for their distance from each other, which gaps can make positive or NaN.
    pub fn new(
        metric: &Metric,
        table: Table,
        eligible: Option<&[bool]>,
        foldable: impl Fn(f64) -> bool,
        runtime: &Runtime,
    ) -> Result<Self> {
        metric.require_fit(table)?;
        let is_eligible = |row: &u32| eligible.is_none_or(|marks| marks[*row as usize]);
        let given = memory::collect((0..table.rows() as u32).filter(is_eligible))?;
        let mut counts = vec![false; table.columns()];
        metric.terms().iter().for_each(|term| counts[term.column] = true);
        let key = |column: usize, cell| if counts[column] { cell } else { 0.0 };
        let groups = Distinct::of(table, &given, key, runtime)?;
        let (copies, unsorted) = (groups.grouped(given.iter().copied())?, groups.table());
        let sort_key = |(&hash, group): (&u64, u128)| u128::from(hash) << 64 | group;
        let mut order = memory::collect(groups.hashes.iter().zip(0..).map(sort_key))?;
        order.sort_unstable();
        runtime.check()?;

        let mut rows = memory::with_capacity(given.len())?;
        let mut starts = memory::with_capacity(given.len() + 1)?;
        let mut sources = memory::with_capacity(given.len())?;
        for group in order.into_iter().map(|key| key as u32) {
            let copies = copies.of(group);
            let folds = copies.len() == 1 || foldable(distance_to_itself(metric, unsorted, group));
            for observation in (rows.len()..).take(if folds { 1 } else { copies.len() }) {
                starts.push(observation as u32);
                sources.push(group as usize);
            }
            rows.extend(copies);
        }
        starts.push(rows.len() as u32);

        let mut cells = memory::zeroed(sources.len() * table.columns())?;
        let mut columns: Vec<_> = cells.chunks_mut(sources.len().max(1)).enumerate().collect();
        let per_task = CELLS_PER_TASK.div_ceil(sources.len().max(1));
        runtime.for_each(columns.chunks_mut(per_task), |columns| {
            for (column, cells) in columns {
                let from = unsorted.column(*column);
                cells.iter_mut().zip(&sources).for_each(|(cell, &group)| *cell = from[group]);
            }
            Ok(())
        })?;
        Ok(Self { rows, starts, cells, columns: table.columns() })
    }

    /// The number of points.
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// One row per point.
    pub fn table(&self) -> Table<'_> {
        let cells = ArrayView2::from_shape((self.columns, self.len()), &self.cells);
        cells.ok().and_then(|cells| Table::new(cells).ok()).expect("one cell per column and point")
    }

    pub fn observations(&self, point: u32) -> Range<u32> {
        self.starts[point as usize]..self.starts[point as usize + 1]
    }

    /// How far the copies of a point are from each other; 0 if it has none.
    pub fn distance_of_copies(&self, metric: &Metric, point: u32) -> f64 {
        match self.observations(point).len() {
            1 => 0.0,
            _ => distance_to_itself(metric, self.table(), point),
        }
    }
}

fn distance_to_itself(metric: &Metric, table: Table, row: u32) -> f64 {
    let cells: Vec<f64> = metric.cells(table, row as usize).collect();
    metric.distance(&cells, &cells)
}
