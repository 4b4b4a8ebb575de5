//! The balance of numbers and categories in k-prototypes.

use super::driver::{Driver, Run};
use super::points::Points;
use super::prototypes::Prototypes;
use crate::{Result, Runtime};

/// The grid of the search, in multiples of Huang's value, walked outwards from it.
const GRID: [[f64; 4]; 2] = [[0.5, 0.25, 0.125, 0.0625], [2.0, 4.0, 8.0, 16.0]];

/// What a nominal mismatch costs, relative to a squared scaled difference.
#[derive(Clone, Copy, Debug)]
pub enum Gamma {
    /// This value.
    Given(f64),
    /// The mean standard deviation of the scaled numeric columns (Huang 1997).
    Huang,
    /// The value on a grid around Huang's with the smallest product of numeric and categorical
    /// distortion (Modha and Spangler 2003).
    ModhaSpangler,
}

/// The fresh starts that each further grid value gets, beside one from its neighbour's centres.
fn starts_per_value(restarts: usize) -> usize {
    restarts.div_ceil(4)
}

/// The number of starts of a whole search.
pub fn starts_of_search(restarts: usize) -> usize {
    restarts + GRID.as_flattened().len() * (starts_per_value(restarts) + 1)
}

/// Searches the grid around `gamma`, with which `driver` has reached `run`.
pub fn search(
    driver: &Driver<Prototypes>,
    gamma: f64,
    run: Run<()>,
    runtime: &Runtime,
) -> Result<(f64, Run<()>)> {
    let points = driver.algorithm.points;
    let origin = run.outcome.centres.clone();
    let mut best = (criterion(points, &run), gamma, run);
    let (mut used, fresh) = (driver.options.restarts, starts_per_value(driver.options.restarts));
    for direction in GRID {
        let mut warm = origin.clone();
        for candidate in direction.map(|factor| factor * gamma) {
            let algorithm = Prototypes::new(points, candidate, None);
            let on_sample =
                driver.on_sample.map(|own| Prototypes::new(own.points, candidate, None));
            let driver = Driver { algorithm: &algorithm, on_sample: on_sample.as_ref(), ..*driver };
            let run = driver.best_of(used..used + fresh, Some(&warm), runtime)?;
            used += fresh;
            warm.clone_from(&run.outcome.centres);
            let criterion = criterion(points, &run);
            if criterion < best.0 {
                best = (criterion, candidate, run);
            }
        }
    }
    Ok((best.1, best.2))
}

/// Smaller is better. A distortion of zero would win whatever the other one is, so it ranks last.
fn criterion(points: &Points, run: &Run<()>) -> (bool, f64) {
    let (mut numeric, mut categorical) = (0.0, 0.0);
    for (row, &label) in run.labels.iter().enumerate() {
        let centre = &run.outcome.centres[label as usize * points.width()..];
        let (mut squares, mut mismatches) = (0.0, 0.0);
        for ((cell, value), axis) in points.row(row).zip(centre).zip(&points.axes) {
            let difference = (cell - value).abs();
            if axis.is_numeric() {
                // A mean of equal values is off by rounding.
                squares += if axis.weight > 0.0 && difference > 1e-10 {
                    difference * difference
                } else {
                    0.0
                };
            } else {
                mismatches += std::hint::select_unpredictable(difference > 0.0, axis.weight, 0.0);
            }
        }
        numeric += points.weight(row) * squares;
        categorical += points.weight(row) * mismatches;
    }
    let product = numeric * categorical;
    (product == 0.0, product)
}
