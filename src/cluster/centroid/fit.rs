//! Fitting a clusterer: from a table to numbered clusters.

use ndarray::{Array2, ArrayView2};

use super::driver::{Options, Run};
use super::gamma::{self, Gamma};
use super::kamila::Kamila;
use super::model::{Centres, Model};
use super::overview::Overview;
use super::points::{Axis, Points, observed_rows};
use super::prototypes::{CostFunction, Prototypes};
use super::radial::Bandwidth;
use super::sample;
use super::seeding::Seeding;
use crate::cluster::checks::{require_clusters, require_weights};
use crate::error::require;
use crate::memory::zeros;
use crate::table::MAX_ROWS;
use crate::{Error, Kind, Metric, Result, Runtime, memory};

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
    /// KAMILA, with the metric's weights, scaled so that the positive ones average 1.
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
///
/// ```
/// use mixdist::cluster::{Data, Gamma, Method, Options, cluster};
/// use mixdist::{Kind, Metric, Missing, Runtime, Table, Weighting};
///
/// let cells = ndarray::array![[0.0, 1.0, 2.0, 9.0, 10.0], [0.0, 0.0, 0.0, 1.0, 1.0]];
/// let (table, runtime) = (Table::new(cells.view())?, Runtime::default());
/// let kinds = [Kind::Numeric, Kind::Nominal];
/// let metric = Metric::fit(table, &kinds, &Weighting::Equal, Missing::Skip, &runtime)?;
/// let data = Data { cells: cells.view(), weights: None };
/// let found = cluster(data, Method::Prototypes(&metric, Gamma::Huang), &Options::new(2), &runtime)?;
/// assert_eq!(found.labels, [0, 0, 0, 1, 1]);
/// # Ok::<(), mixdist::Error>(())
/// ```
pub fn cluster(
    data: Data,
    method: Method,
    options: &Options,
    runtime: &Runtime,
) -> Result<Clustering> {
    let mut axes = match method {
        Method::Means(_) => vec![Axis::PLAIN; data.cells.nrows()],
        Method::Prototypes(metric, _) => axes_of(metric, 1.0),
        // Weights temper the log-probabilities but not the density, so their scale matters.
        Method::Kamila { metric, .. } => {
            axes_of(metric, metric.terms().len() as f64 / metric.total_weight())
        }
    };
    let usable = usable_rows(data, &axes)?;
    let kept = match (data.weights, &usable) {
        (Some(weights), Some(rows)) => Some(memory::collect(rows.iter().map(|&row| weights[row]))?),
        _ => None,
    };
    let weights = kept.as_deref().or(data.weights);
    let pack = |axes: &[Axis]| Points::new(data.cells, usable.as_deref(), weights, axes, runtime);
    let mut points = pack(&axes)?;
    check(&points, options, runtime)?;
    let mut overview = Overview::of(&points, runtime)?;
    if let Method::Kamila { .. } = method {
        axes = overview.standardising(&axes);
        drop(points);
        points = pack(&axes)?;
        overview = Overview::of(&points, runtime)?;
    }
    let given = matches!(options.seeding, Seeding::Given(_));
    let options =
        &Options { restarts: if given { 1 } else { options.restarts }, ..options.clone() };
    let drawn = sample::draw(&points, &overview.centre, options, runtime)?;
    let sample = drawn.as_ref().map(|(rows, weights)| {
        let rows = rows.iter().map(|&row| usable.as_ref().map_or(row, |usable| usable[row]));
        Points::new(data.cells, Some(&memory::collect(rows)?), Some(weights), &axes, runtime)
    });
    let sample = sample.transpose()?;
    let prototypes = |gamma, custom| {
        let on = |points| Prototypes::new(points, gamma, custom);
        (on(&points), sample.as_ref().map(on))
    };
    let starts = 0..options.restarts;
    runtime.expect(options.restarts);
    let mut result = match method {
        Method::Kamila { smoothing, bandwidth, .. } => {
            let on = |points| Kamila::new(points, options.clusters, smoothing, bandwidth);
            let algorithms = (on(&points)?, sample.as_ref().map(on).transpose()?);
            let driver = overview.driver(&algorithms, options);
            let mut run = driver.best_of(starts, None, runtime)?;
            let unlearnt = || Error::Invalid("max_iter must be at least 1".into());
            let mixture = run.outcome.learnt.take().ok_or_else(unlearnt)?.mixture;
            report(run, &axes, given, |centres| Model::Kamila(centres, mixture))?
        }
        Method::Means(custom) => {
            let algorithms = prototypes(0.0, custom);
            let driver = overview.driver(&algorithms, options);
            report(driver.best_of(starts, None, runtime)?, &axes, given, Model::Means)?
        }
        Method::Prototypes(_, rule) => {
            let gamma = match rule {
                Gamma::Given(gamma) => gamma,
                Gamma::Huang | Gamma::ModhaSpangler => overview.huang(&axes),
            };
            require!(gamma.is_finite() && gamma >= 0.0, "gamma must be 0 or more, got {gamma}");
            let algorithms = prototypes(gamma, None);
            let terms = &algorithms.0.terms;
            let mixed = !terms.numeric.is_empty() && !terms.nominal.is_empty();
            let searches = mixed && matches!(rule, Gamma::ModhaSpangler);
            if searches {
                runtime.expect(gamma::starts_of_search(options.restarts));
            }
            let driver = overview.driver(&algorithms, options);
            let best = driver.best_of(starts, None, runtime)?;
            let (gamma, run) = match searches {
                true => gamma::search(&driver, gamma, best, runtime)?,
                false => (gamma, best),
            };
            report(run, &axes, given, |centres| Model::Prototypes(centres, gamma))?
        }
    };
    if usable.is_some() {
        let custom = if let Method::Means(custom) = method { custom } else { None };
        result.labels = result.model.predict(data.cells, custom, runtime)?.labels;
    }
    Ok(result)
}

fn axes_of(metric: &Metric, factor: f64) -> Vec<Axis> {
    let axes = metric.columns().iter().map(|column| {
        let weight = factor * column.weight;
        match column.kind {
            Kind::Numeric | Kind::Ordinal => Axis::numeric(weight, column.low, column.range),
            Kind::Nominal | Kind::Asymmetric => {
                Axis { weight, levels: column.levels.max(1), ..Axis::PLAIN }
            }
        }
    });
    axes.collect()
}

/// The rows that have a weight and a cell, unless that is all of them.
fn usable_rows(data: Data, axes: &[Axis]) -> Result<Option<Vec<usize>>> {
    let mut usable = observed_rows(data.cells, axes)?;
    if let Some(weights) = data.weights {
        require_weights(weights, usable.len())?;
        usable.iter_mut().zip(weights).for_each(|(usable, &weight)| *usable &= weight > 0.0);
    }
    let rows = || memory::collect((0..usable.len()).filter(|&row| usable[row]));
    usable.contains(&false).then(rows).transpose()
}

fn check(points: &Points, options: &Options, runtime: &Runtime) -> Result<()> {
    let (rows, clusters) = (points.rows(), options.clusters);
    require!(rows <= MAX_ROWS, "{rows} rows; the limit is {MAX_ROWS}");
    require_clusters(clusters, rows)?;
    require!(options.max_iterations > 0, "max_iter must be at least 1");
    if let Seeding::Given(centres) = &options.seeding {
        let shape = (clusters, points.width());
        require!(centres.len() == shape.0 * shape.1, "init must have the shape {shape:?}");
    }
    let totals: usize = points.axes.iter().map(|axis| axis.levels + 4).sum();
    // A start holds up to four arrays of this size, and the best one so far holds two.
    let arrays = 2 + 4 * options.restarts.clamp(1, runtime.threads());
    let bytes = 8.0 * clusters as f64 * totals as f64 * arrays as f64;
    memory::ensure(
        bytes,
        "the clusters' totals",
        "use fewer clusters or threads, or leave out columns with many levels",
    )
}

/// Numbers the clusters by falling population, unless their centres were `given`.
fn report<L>(
    run: Run<L>,
    axes: &[Axis],
    given: bool,
    model: impl FnOnce(Centres) -> Model,
) -> Result<Clustering> {
    let Run { outcome, labels, tally } = run;
    let mut by_label: Vec<usize> = memory::collect(0..tally.clusters())?;
    if !given {
        by_label.sort_by(|&a, &b| tally.weight(b).total_cmp(&tally.weight(a)));
    }
    let mut numbering = memory::zeroed::<usize>(by_label.len())?;
    by_label.iter().enumerate().for_each(|(label, &cluster)| numbering[cluster] = label);
    let total: f64 = by_label.iter().map(|&cluster| tally.weight(cluster)).sum();
    let centre = |(column, label): (usize, usize)| {
        let cluster = by_label[label];
        let value = outcome.centres[cluster * axes.len() + column];
        tally.centre(cluster, column, value).map_or(f64::NAN, |_| axes[column].unscaled(value))
    };
    let mut centres = zeros((axes.len(), by_label.len()))?;
    centres.indexed_iter_mut().for_each(|(position, value)| *value = centre(position));
    Ok(Clustering {
        labels: memory::collect(labels.iter().map(|&cluster| numbering[cluster as usize] as i64))?,
        centres,
        populations: memory::collect(
            by_label.iter().map(|&cluster| tally.weight(cluster) / total),
        )?,
        cost: outcome.cost,
        iterations: outcome.iterations,
        model: model(Centres { axes: axes.to_vec(), values: outcome.centres, numbering }),
    })
}
