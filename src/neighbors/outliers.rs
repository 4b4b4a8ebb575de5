//! How far a row lies from its nearest rows, and in which columns.

use ndarray::Array2;

use super::dedup::{DedupIndex, Query};
use super::ties::{Tie, rows_in, tiers};
use crate::{Metric, Result, Runtime, Table};

/// Rows that others are held against.
///
/// A query that equals one of them is taken to be that row, and is not its own neighbour.
///
/// ```
/// use mixdist::neighbors::Inliers;
/// use mixdist::{Kind, Metric, Missing, Runtime, Table, Weighting};
///
/// let (cells, runtime) = (ndarray::array![[0.0, 1.0, 4.0]], Runtime::default());
/// let table = Table::new(cells.view())?;
/// let metric = Metric::fit(table, &[Kind::Numeric], &Weighting::Equal, Missing::Skip, &runtime)?;
/// let inliers = Inliers::new(&metric, table, None, &runtime)?;
/// assert_eq!(inliers.mean_distances(table, 1, &runtime)?, [0.25, 0.25, 0.75]);
/// # Ok::<(), mixdist::Error>(())
/// ```
#[derive(Debug)]
pub struct Inliers(DedupIndex);

impl Inliers {
    /// All rows of `table`, or those marked in `eligible`.
    pub fn new(
        metric: &Metric,
        table: Table,
        eligible: Option<&[bool]>,
        runtime: &Runtime,
    ) -> Result<Self> {
        DedupIndex::new(metric, table, &table.marked_rows(eligible)?, runtime).map(Self)
    }

    /// Each query's mean distance to its `k` nearest rows, or to as many as it has; NaN with none.
    pub fn mean_distances(&self, queries: Table, k: usize, runtime: &Runtime) -> Result<Vec<f64>> {
        let mean = |query: Query, ties, line: &mut [f64]| {
            let mut sum = 0.0;
            let places =
                self.places(query, ties, k, |tier, places| sum += tier[0].distance * places);
            line[0] = sum / places;
            Ok(())
        };
        let own = |query: Query| self.own_distance(query);
        let means =
            self.0.summarize((queries, 1), (k.saturating_add(1), 0.0), own, mean, runtime)?;
        Ok(means.into_raw_vec_and_offset().0)
    }

    /// Each column's part of [`Self::mean_distances`], in the shape (queries, columns). Rows that
    /// tie for the last places share them.
    pub fn parts(&self, queries: Table, k: usize, runtime: &Runtime) -> Result<Array2<f64>> {
        let (metric, known) = (self.0.metric(), self.0.distinct.table());
        let parts = |(table, row): Query, ties, line: &mut [f64]| {
            let cells: Vec<f64> = metric.cells(table, row).collect();
            let places = self.places((table, row), ties, k, |tier, places| {
                let share = places / rows_in(tier) as f64;
                for tie in tier {
                    let pairs = || {
                        metric.terms().iter().zip(&cells).zip(metric.cells(known, tie.row as usize))
                    };
                    let weights = pairs().map(|((term, &a), b)| term.compare(a, b).1).sum();
                    let factor = share * f64::from(tie.size) / metric.denominator(weights);
                    pairs().for_each(|((term, &a), b)| {
                        line[term.column] += factor * term.compare(a, b).0
                    });
                }
            });
            line.iter_mut().for_each(|sum| *sum /= places);
            Ok(())
        };
        let shape = (queries, queries.columns());
        self.0.summarize(shape, (k.saturating_add(1), 0.0), |_| f64::MAX, parts, runtime)
    }

    /// 0 for a row that has nothing to compare.
    fn own_distance(&self, (table, row): Query) -> f64 {
        self.0.metric().distance_to_itself(table, row).max(0.0)
    }

    /// Tells `take` each tier and how many of the `k` places it fills, and returns their sum.
    fn places(
        &self,
        query: Query,
        mut ties: Vec<Tie>,
        k: usize,
        mut take: impl FnMut(&[Tie], f64),
    ) -> f64 {
        let known = self.0.distinct.table();
        let is_the_query =
            |tie: &&mut Tie| self.0.metric().are_copies(query, (known, tie.row as _));
        let own = self.own_distance(query);
        if let Some(copies) =
            ties.iter_mut().take_while(|tie| tie.distance <= own).find(is_the_query)
        {
            copies.size -= 1;
        }
        let mut left = k;
        for tier in tiers(&ties) {
            if let places @ 1.. = rows_in(tier).min(left) {
                take(tier, places as f64);
                left -= places;
            }
        }
        (k - left) as f64
    }
}
