//! The sample of a large table on which several starts are tried.
//!
//! Half of its rows are drawn by weight, and half by their squared distance from the mean, so a
//! small group far from the others is not missed (Bachem, Lucic and Krause 2018).

use super::algorithm::{Algorithm, each_chunk};
use super::driver::Options;
use super::points::{CHUNK, Points};
use super::prototypes::Prototypes;
use crate::cluster::draws::Draws;
use crate::random::stream;
use crate::{Result, Runtime, memory};

const FEWEST_ROWS: usize = 4 * CHUNK;
const ROWS_PER_CLUSTER: usize = 512;
/// A table is sampled if it has so many times the rows of its sample.
const LEAST_SAVING: usize = 4;

/// Rows, ascending, and the weight that each stands for. `None` if a sample would save little.
pub fn draw(
    points: &Points,
    mean: &[f64],
    options: &Options,
    runtime: &Runtime,
) -> Result<Option<(Vec<usize>, Vec<f64>)>> {
    let count = FEWEST_ROWS.max(ROWS_PER_CLUSTER * options.clusters);
    if options.restarts < 2 || points.rows() < LEAST_SAVING * count {
        return Ok(None);
    }
    let (numbers, mut costs) = (Prototypes::new(points, 0.0, None), memory::zeroed(points.rows())?);
    let sums = each_chunk(points, mean, costs.chunks_mut(CHUNK), runtime, |chunk, costs, out| {
        numbers.assign(mean, None, &chunk, out, runtime)?;
        costs.copy_from_slice(&out.costs[..costs.len()]);
        Ok(points.weighted_sum(&chunk, costs))
    })?;
    let weight: f64 = (0..points.rows()).map(|row| points.weight(row)).sum();
    let usual = (sums.iter().sum::<f64>() / weight).max(f64::MIN_POSITIVE);
    let boost = |row: usize| 1.0 + costs[row] / usual;
    let sizes = (0..points.rows()).map(|row| (row as u32, points.weight(row) * boost(row)));
    // The starts have the streams from 0 up.
    let draws = Draws::new(sizes, count, &mut stream(options.seed, usize::MAX))?;
    let mut drawn = memory::collect(draws.sample(count))?;
    drawn.sort_unstable_by_key(|&(row, _)| row);
    Ok(Some(drawn.iter().map(|&(row, size)| (row as usize, size / boost(row as usize))).unzip()))
}
