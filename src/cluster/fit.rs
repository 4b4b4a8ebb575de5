//! Fitting a clusterer: from a table to numbered clusters.

use ndarray::{Array2, ArrayView2};

use super::density::Bandwidth;
use super::driver::{Options, Run};
use super::gamma::{self, Gamma};
use super::kamila::{Kamila, Mixture};
use super::model::Model;
use super::overview::Overview;
use super::points::{Axis, Points, observed_rows};
use super::prototypes::{CostFunction, Prototypes};
use super::seeding::Seeding;
use crate::error::require;
use crate::table::MAX_ROWS;
use crate::{Metric, Result, Runtime, memory};

/// The rows to cluster.
#[derive(Clone, Copy, Debug)]
pub struct Data<'a> {
    /// Of shape (columns, rows), with any strides; NaN for a missing cell.
    pub cells: ArrayView2<'a, f64>,
    /// One per row. A row of weight 0 is only labelled.
    pub weights: Option<&'a [f64]>,
}

/// Which clusterer to fit.
#[derive(Clone, Copy)]
pub enum Method<'a> {
    /// K-prototypes, with the metric's ranges and weights.
    Prototypes(&'a Metric, Gamma),
    /// K-means on the numbers as they are, by squared distance or by the given cost.
    Means(Option<CostFunction<'a>>),
    /// KAMILA, with the metric's weights.
    Kamila {
        /// Gives kinds and weights.
        metric: &'a Metric,
        /// Added to every level count.
        smoothing: f64,
        /// Of the radial density.
        bandwidth: Bandwidth,
    },
}

/// A fitted model with its result on the fitted rows.
#[derive(Clone, Debug)]
pub struct Clustering {
    /// Labels new rows.
    pub model: Model,
    /// −1 for a row with nothing observed.
    pub labels: Vec<i64>,
    /// Of shape (columns, clusters), in the table's units; NaN where a cluster has no value.
    pub centres: Array2<f64>,
    /// Each cluster's share of the weight.
    pub populations: Vec<f64>,
    /// The weighted sum of costs, or minus the log-likelihood.
    pub cost: f64,
    /// Of the best start.
    pub iterations: usize,
}

/// Fits a clusterer.
pub fn cluster(
    data: Data,
    method: Method,
    options: &Options,
    runtime: &Runtime,
) -> Result<Clustering> {
    let mut axes = match method {
        Method::Means(_) => vec![Axis::PLAIN; data.cells.nrows()],
        Method::Prototypes(metric, _) | Method::Kamila { metric, .. } => axes_of(metric),
    };
    let usable = usable_rows(data, &axes)?;
    let weights: Option<Vec<f64>> = data.weights.map(|weights| match &usable {
        Some(rows) => rows.iter().map(|&row| weights[row]).collect(),
        None => weights.to_vec(),
    });
    let pack = |axes: &[Axis]| {
        Points::new(data.cells, usable.as_deref(), weights.as_deref(), axes, runtime)
    };
    let mut points = pack(&axes)?;
    check(&points, options)?;
    let mut overview = Overview::of(&points, runtime)?;
    if let Method::Kamila { .. } = method {
        axes = overview.standardising(&axes);
        points = pack(&axes)?;
        overview = Overview::of(&points, runtime)?;
    }
    let given = matches!(options.seeding, Seeding::Given(_));
    let options =
        &Options { restarts: if given { 1 } else { options.restarts }, ..options.clone() };
    let starts = 0..options.restarts;
    runtime.expect(options.restarts);
    let mut result = match method {
        Method::Kamila { smoothing, bandwidth, .. } => {
            let algorithm = Kamila::new(&points, options.clusters, smoothing, bandwidth);
            let driver = overview.driver(&algorithm, options);
            let mut run = driver.best_of(starts, None, runtime)?;
            let mixture = run.outcome.learnt.take().map(|learnt| learnt.mixture);
            report(run, &axes, 0.0, mixture, given)
        }
        Method::Means(custom) => {
            let algorithm = Prototypes::new(&points, 0.0, custom);
            let driver = overview.driver(&algorithm, options);
            report(driver.best_of(starts, None, runtime)?, &axes, 0.0, None, given)
        }
        Method::Prototypes(_, rule) => {
            let gamma = if let Gamma::Given(gamma) = rule { gamma } else { overview.huang(&axes) };
            require!(gamma.is_finite() && gamma >= 0.0, "gamma must be 0 or more, got {gamma}");
            let algorithm = Prototypes::new(&points, gamma, None);
            let mixed = !algorithm.terms.numeric.is_empty() && !algorithm.terms.nominal.is_empty();
            let searches = mixed && matches!(rule, Gamma::ModhaSpangler);
            if searches {
                runtime.expect(gamma::starts_of_search(options.restarts));
            }
            let driver = overview.driver(&algorithm, options);
            let best = driver.best_of(starts, None, runtime)?;
            let (gamma, run) = match searches {
                true => gamma::search(&driver, gamma, best, runtime)?,
                false => (gamma, best),
            };
            report(run, &axes, gamma, None, given)
        }
    };
    if usable.is_some() {
        let custom = if let Method::Means(custom) = method { custom } else { None };
        result.labels = result.model.predict(data.cells, custom, runtime)?.0;
    }
    Ok(result)
}

fn axes_of(metric: &Metric) -> Vec<Axis> {
    let axes = metric.columns().iter().map(|column| match column.kind.is_ordered() {
        true => Axis::numeric(column.weight, column.low, column.range),
        false => Axis { weight: column.weight, levels: column.levels.max(1), ..Axis::PLAIN },
    });
    axes.collect()
}

/// The rows that have a weight and a cell, unless that is all of them.
fn usable_rows(data: Data, axes: &[Axis]) -> Result<Option<Vec<usize>>> {
    let mut usable = observed_rows(data.cells, axes);
    if let Some(weights) = data.weights {
        require!(
            weights.len() == usable.len(),
            "{} weights for {} rows",
            weights.len(),
            usable.len()
        );
        require!(
            weights.iter().all(|w| w.is_finite() && *w >= 0.0),
            "weights must be finite and not negative"
        );
        usable.iter_mut().zip(weights).for_each(|(usable, &weight)| *usable &= weight > 0.0);
    }
    Ok(usable.contains(&false).then(|| (0..usable.len()).filter(|&row| usable[row]).collect()))
}

fn check(points: &Points, options: &Options) -> Result<()> {
    let (rows, clusters) = (points.rows(), options.clusters);
    require!(rows <= MAX_ROWS, "{rows} rows; the limit is {MAX_ROWS}");
    require!(
        (1..=rows).contains(&clusters),
        "n_clusters={clusters} must be from 1 to the number of rows with a value and a weight, \
         n_samples={rows}"
    );
    require!(options.max_iterations > 0, "max_iter must be at least 1");
    if let Seeding::Given(centres) = &options.seeding {
        let shape = (clusters, points.width());
        require!(centres.len() == shape.0 * shape.1, "init must have the shape {shape:?}");
    }
    let totals: usize = points.axes.iter().map(|axis| axis.levels + 4).sum();
    let bytes = 8.0
        * clusters as f64
        * (8.0 * totals as f64 + options.restarts as f64 * points.width() as f64);
    memory::ensure(
        bytes,
        "the clusters' totals",
        "use fewer clusters or starts, or leave out columns with many levels",
    )
}

/// Numbers the clusters by falling population, unless their centres were `given`.
fn report<L>(
    run: Run<L>,
    axes: &[Axis],
    gamma: f64,
    mixture: Option<Mixture>,
    given: bool,
) -> Clustering {
    let Run { outcome, labels, tally } = run;
    let mut by_label: Vec<usize> = (0..tally.clusters()).collect();
    if !given {
        by_label.sort_by(|&a, &b| tally.weight(b).total_cmp(&tally.weight(a)));
    }
    let mut numbering = vec![0; by_label.len()];
    by_label.iter().enumerate().for_each(|(label, &cluster)| numbering[cluster] = label);
    let total: f64 = by_label.iter().map(|&cluster| tally.weight(cluster)).sum();
    let centre = |(column, label): (usize, usize)| {
        let cluster = by_label[label];
        let value = outcome.centres[cluster * axes.len() + column];
        tally.centre(cluster, column, value).map_or(f64::NAN, |_| axes[column].unscaled(value))
    };
    Clustering {
        labels: labels.iter().map(|&cluster| numbering[cluster as usize] as i64).collect(),
        centres: Array2::from_shape_fn((axes.len(), by_label.len()), centre),
        populations: by_label.iter().map(|&cluster| tally.weight(cluster) / total).collect(),
        cost: outcome.cost,
        iterations: outcome.iterations,
        model: Model { axes: axes.to_vec(), centres: outcome.centres, numbering, gamma, mixture },
    }
}
