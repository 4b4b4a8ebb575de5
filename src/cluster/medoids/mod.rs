//! K-medoids on Gower's distance.

mod candidates;
mod labels;
mod rows;
mod seeding;
mod stages;
mod swaps;

pub use labels::Medoids;
use rows::Rows;
pub use stages::EXHAUSTIVE_ROWS;
use swaps::Search;

use super::checks::{require_clusters, require_weights};
use crate::error::require;
use crate::{Metric, Result, Runtime, Table, memory};

/// The working memory per row, with room to spare.
const BYTES_PER_ROW: f64 = 120.0;

/// How the first medoids of a start are chosen.
#[derive(Clone, Debug)]
pub enum MedoidSeeding {
    /// Each is drawn by its weight times its distance from those before it.
    KMeansPlusPlus,
    /// All are drawn by their weights.
    Random,
    /// These rows, which make one start and keep their order.
    Given(Vec<u32>),
}

/// The settings of [`k_medoids`].
#[derive(Clone, Debug)]
pub struct MedoidOptions {
    /// The number of clusters.
    pub clusters: usize,
    /// The number of starts, each on a sample. The best one is improved on the whole table.
    pub restarts: usize,
    /// The most passes over the candidates on the whole table.
    pub max_iterations: usize,
    /// How starts are made.
    pub seeding: MedoidSeeding,
    /// Decides the result, on any number of threads.
    pub seed: u64,
}

impl MedoidOptions {
    /// Ten starts from k-means++, of up to 100 passes each, with the seed 0.
    pub fn new(clusters: usize) -> Self {
        let seeding = MedoidSeeding::KMeansPlusPlus;
        Self { clusters, restarts: 10, max_iterations: 100, seeding, seed: 0 }
    }
}

/// What [`k_medoids`] found. Clusters are numbered by falling population, unless medoids were given.
#[derive(Clone, Debug)]
pub struct MedoidClustering {
    /// Each cluster's row.
    pub medoids: Vec<u32>,
    /// As [`Medoids::predict`] gives them; −1 for a row with nothing observed.
    pub labels: Vec<i64>,
    /// Each cluster's share of the weight.
    pub populations: Vec<f64>,
    /// The weighted sum of the rows' distances to their medoids.
    pub cost: f64,
    /// The passes on the whole table.
    pub iterations: usize,
}

/// Finds the rows that make the weighted sum of distances to the nearest of them small.
///
/// Up to [`EXHAUSTIVE_ROWS`], no swap of one medoid with one row lowers that sum. A row is at the
/// distance 0 from itself, and at 1 from a row with which it has no column in common.
///
/// ```
/// use mixdist::cluster::{MedoidOptions, k_medoids};
/// use mixdist::{Kind, Metric, Missing, Runtime, Table, Weighting};
///
/// let cells = ndarray::array![[0.0, 1.0, 2.0, 10.0]];
/// let (table, runtime) = (Table::new(cells.view())?, Runtime::default());
/// let metric = Metric::fit(table, &[Kind::Numeric], &Weighting::Equal, Missing::Skip, &runtime)?;
/// let found = k_medoids(&metric, table, None, &MedoidOptions::new(2), &runtime)?;
/// assert_eq!((found.medoids, found.labels), (vec![1, 3], vec![0, 0, 0, 1]));
/// # Ok::<(), mixdist::Error>(())
/// ```
pub fn k_medoids(
    metric: &Metric,
    table: Table,
    weights: Option<&[f64]>,
    options: &MedoidOptions,
    runtime: &Runtime,
) -> Result<MedoidClustering> {
    metric.require_fit(table)?;
    let weights = &usable_weights(metric, table, weights)?;
    let rows = Rows { metric, table, weights, runtime };
    check(rows, options)?;
    runtime.expect(stages::STEPS);
    let (search, iterations) = stages::search(rows, options)?;
    require!(search.cost.is_finite(), "the values or weights are too large: their sums overflow");
    report(search, iterations, !matches!(options.seeding, MedoidSeeding::Given(_)))
}

/// A row with nothing observed weighs nothing.
fn usable_weights(metric: &Metric, table: Table, given: Option<&[f64]>) -> Result<Vec<f64>> {
    given.map_or(Ok(()), |given| require_weights(given, table.rows()))?;
    let observed = labels::observed(metric, table)?;
    let weight =
        |row: usize| if observed[row] { given.map_or(1.0, |given| given[row]) } else { 0.0 };
    memory::collect((0..table.rows()).map(weight))
}

fn check(rows: Rows, options: &MedoidOptions) -> Result<()> {
    let MedoidOptions { clusters, restarts, max_iterations, .. } = *options;
    require_clusters(clusters, rows.counted().count())?;
    require!(restarts > 0 && max_iterations > 0, "n_init and max_iter must be at least 1");
    if let MedoidSeeding::Given(medoids) = &options.seeding {
        let usable =
            |row: &u32| rows.weights.get(*row as usize).is_some_and(|&weight| weight > 0.0);
        let distinct: std::collections::HashSet<u32> =
            medoids.iter().copied().filter(usable).collect();
        require!(
            medoids.len() == clusters && distinct.len() == clusters,
            "init must name {clusters} different rows that have a value and a weight"
        );
    }
    let bytes = BYTES_PER_ROW * rows.len() as f64 + 32.0 * restarts as f64 * clusters as f64;
    memory::ensure(bytes, "the search for medoids", "use a sample, or fewer starts")
}

fn report(search: Search, iterations: usize, by_population: bool) -> Result<MedoidClustering> {
    let Search { rows, mut medoids, nearest, cost, .. } = search;
    let mut sizes =
        weigh(nearest.into_iter().map(|nearest| nearest.slots[0].into()), rows, medoids.len())?;
    // Tied rows go to the first medoid, so a new order can change the sizes. Each time, the first
    // size that changes grows, which cannot go on for ever.
    let labels = loop {
        if by_population {
            let mut ranked = memory::collect(sizes.iter().copied().zip(medoids))?;
            ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
            medoids = memory::collect(ranked.into_iter().map(|(_, medoid)| medoid))?;
        }
        let centres = rows.table.take(&medoids)?;
        let model = Medoids::new(rows.metric, Table::new(centres.view())?)?;
        let labels = model.label(rows.table, rows.runtime)?.labels;
        sizes = weigh(labels.iter().copied(), rows, medoids.len())?;
        if !by_population || sizes.is_sorted_by(|a, b| a >= b) {
            break labels;
        }
    };
    let total: f64 = sizes.iter().sum();
    sizes.iter_mut().for_each(|size| *size /= total);
    Ok(MedoidClustering { medoids, labels, populations: sizes, cost, iterations })
}

/// The weight of each cluster.
fn weigh(labels: impl Iterator<Item = i64>, rows: Rows, clusters: usize) -> Result<Vec<f64>> {
    let mut sizes = memory::zeroed::<f64>(clusters)?;
    for (label, weight) in labels.zip(rows.weights).filter(|(label, _)| *label >= 0) {
        sizes[label as usize] += weight;
    }
    Ok(sizes)
}
