//! The distinct rows of a table, in an order that does not depend on the table's.
//!
//! A *point* is a distinct row, and stands for all its copies. An *observation* is the place of
//! one row when all are listed point after point.

use std::ops::Range;

use ndarray::Array2;

use crate::{Metric, Result, Runtime, Table, memory};

pub struct DistinctRows {
    /// The table's row at each observation.
    pub rows: Vec<u32>,
    /// Each point's first observation, and then the number of observations.
    starts: Vec<u32>,
    /// The points' cells, column after column.
    cells: Array2<f64>,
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
        let given = table.marked_rows(eligible)?;
        let groups = metric.distinct(table, &given, None, runtime)?;
        let (copies, unsorted) = (groups.grouped(given.iter().copied())?, groups.table());
        let prints = metric.fingerprints(unsorted, |_, code| code)?;
        let keys = prints.iter().zip(&groups.hashes).zip(0..);
        let mut order = memory::collect(keys.map(|((&print, &hash), group): (_, u128)| {
            u128::from(print) << 64 | u128::from(hash >> 32) << 32 | group
        }))?;
        order.sort_unstable();
        runtime.check()?;

        let mut rows = memory::with_capacity(given.len())?;
        let mut starts = memory::with_capacity(given.len() + 1)?;
        let mut sources = memory::with_capacity(given.len())?;
        for group in order.into_iter().map(|key| key as u32) {
            let copies = copies.of(group);
            let folds =
                copies.len() == 1 || foldable(metric.distance_to_itself(unsorted, group as usize));
            for observation in (rows.len()..).take(if folds { 1 } else { copies.len() }) {
                starts.push(observation as u32);
                sources.push(group);
            }
            rows.extend(copies);
        }
        starts.push(rows.len() as u32);
        Ok(Self { rows, starts, cells: unsorted.take(&sources)? })
    }

    /// The number of points.
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// One row per point.
    pub fn table(&self) -> Table<'_> {
        Table::of(&self.cells)
    }

    pub fn observations(&self, point: u32) -> Range<u32> {
        self.starts[point as usize]..self.starts[point as usize + 1]
    }

    /// How far the copies of a point are from each other; 0 if it has none.
    pub fn distance_of_copies(&self, metric: &Metric, point: u32) -> f64 {
        match self.observations(point).len() {
            1 => 0.0,
            _ => metric.distance_to_itself(self.table(), point as usize),
        }
    }
}
