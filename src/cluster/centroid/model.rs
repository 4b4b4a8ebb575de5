//! A fitted clusterer, used on new rows.

use ndarray::{Array2, ArrayView2};

use super::algorithm::{Algorithm, each_chunk};
use super::kamila::{Kamila, Learnt, Mixture};
use super::points::{Axis, CHUNK, Points, observed_rows};
use super::prototypes::{CostFunction, Prototypes};
use super::radial::Bandwidth;
use crate::error::require;
use crate::memory::zeros;
use crate::{Result, Runtime, memory};

/// Where the clusters lie.
#[derive(Clone, Debug)]
pub struct Centres {
    /// One per column.
    pub axes: Vec<Axis>,
    /// One centre after another, on the scale of the axes and in the order that breaks ties.
    pub values: Vec<f64>,
    /// The label of each of those centres.
    pub numbering: Vec<usize>,
}

/// What is needed to label new rows.
///
/// ```
/// use mixdist::Runtime;
/// use mixdist::cluster::{Axis, Centres, Model};
///
/// let centres = Centres { axes: vec![Axis::PLAIN], values: vec![0.0, 10.0], numbering: vec![0, 1] };
/// let (model, rows) = (Model::Means(centres), ndarray::array![[1.0, 8.0]]);
/// let runtime = Runtime::default();
/// assert_eq!(model.predict(rows.view(), None, &runtime)?.labels, [0, 1]);
/// assert_eq!(model.transform(rows.view(), None, &runtime)?, ndarray::array![[1., 81.], [64., 4.]]);
/// # Ok::<(), mixdist::Error>(())
/// ```
#[derive(Clone, Debug)]
pub enum Model {
    /// K-means.
    Means(Centres),
    /// K-prototypes, with the cost of a mismatch.
    Prototypes(Centres, f64),
    /// KAMILA.
    Kamila(Centres, Mixture),
}

/// Where new rows belong.
#[derive(Clone, Debug)]
pub struct Prediction {
    /// −1 for a row with nothing observed.
    pub labels: Vec<i64>,
    /// Each row's cost in its cluster; 0 without one.
    pub costs: Vec<f64>,
}

impl Model {
    /// The part that all models have.
    pub fn centres(&self) -> &Centres {
        match self {
            Self::Means(centres) | Self::Prototypes(centres, _) | Self::Kamila(centres, _) => {
                centres
            }
        }
    }

    /// Labels rows of the shape (columns, rows). Only k-means uses a `custom` cost.
    pub fn predict(
        &self,
        cells: ArrayView2<f64>,
        custom: Option<CostFunction>,
        runtime: &Runtime,
    ) -> Result<Prediction> {
        let (points, centres) = (self.points(cells, runtime)?, self.centres());
        let mut found = match self.scorer(&points, custom)? {
            Scorer::Costs(algorithm) => centres.assign(&algorithm, None, runtime)?,
            Scorer::Likelihoods(algorithm, learnt) => {
                centres.assign(&*algorithm, Some(&learnt), runtime)?
            }
        };
        let observed = observed_rows(cells, &centres.axes)?;
        for row in (0..observed.len()).filter(|&row| !observed[row]) {
            (found.labels[row], found.costs[row]) = (-1, 0.0);
        }
        Ok(found)
    }

    /// In the shape (rows, clusters), each row's cost against each centre, or for KAMILA its
    /// probability of each cluster.
    pub fn transform(
        &self,
        cells: ArrayView2<f64>,
        custom: Option<CostFunction>,
        runtime: &Runtime,
    ) -> Result<Array2<f64>> {
        let mut out = zeros((cells.ncols(), self.centres().numbering.len()))?;
        self.transform_into(cells, custom, out.as_slice_mut().unwrap_or_default(), runtime)?;
        Ok(out)
    }

    /// Writes the values of [`Self::transform`], row after row.
    pub fn transform_into(
        &self,
        cells: ArrayView2<f64>,
        custom: Option<CostFunction>,
        out: &mut [f64],
        runtime: &Runtime,
    ) -> Result<()> {
        let (points, Centres { values, numbering, .. }) =
            (self.points(cells, runtime)?, self.centres());
        let clusters = numbering.len();
        require!(
            out.len() == points.rows() * clusters,
            "the output must have a column per cluster"
        );
        let (scorer, parts) = (self.scorer(&points, custom)?, out.chunks_mut(CHUNK * clusters));
        each_chunk(&points, values, parts, runtime, |chunk, out, scratch| match &scorer {
            Scorer::Costs(algorithm) => {
                for (centre, &label) in values.chunks(points.width()).zip(numbering) {
                    algorithm.assign(centre, None, &chunk, scratch, runtime)?;
                    let rows = out.chunks_mut(clusters).zip(&scratch.costs);
                    rows.for_each(|(row, &cost)| row[label] = cost);
                }
                Ok(())
            }
            Scorer::Likelihoods(algorithm, learnt) => {
                algorithm.scores(values, learnt, &chunk, out, runtime)?;
                to_probabilities(out, numbering)
            }
        })
        .map(drop)
    }

    /// Fails unless the parts of the model fit together, as they may not after loading.
    pub fn validate(&self) -> Result<()> {
        let Centres { axes, values, numbering } = self.centres();
        let clusters = numbering.len();
        let mut labels = memory::collect(numbering.iter().copied())?;
        labels.sort_unstable();
        let levels = axes.iter().fold(0.0, |sum, axis| sum + axis.levels as f64);
        let rest_fits = match self {
            Self::Means(_) => true,
            Self::Prototypes(_, gamma) => gamma.is_finite() && *gamma >= 0.0,
            Self::Kamila(_, mixture) => {
                mixture.log_probabilities.len() as f64 == levels * clusters as f64
                    && !mixture.density.pieces.is_empty()
                    && mixture.density.step > 0.0
            }
        };
        let centres_fit = clusters > 0 && values.len() == clusters * axes.len();
        require!(
            centres_fit && rest_fits && labels.into_iter().eq(0..clusters),
            "the model's parts do not fit together"
        );
        Ok(())
    }

    fn points(&self, cells: ArrayView2<f64>, runtime: &Runtime) -> Result<Points<'static>> {
        self.validate()?;
        Points::new(cells, None, None, &self.centres().axes, runtime)
    }

    fn scorer<'a>(
        &self,
        points: &'a Points,
        custom: Option<CostFunction<'a>>,
    ) -> Result<Scorer<'a>> {
        Ok(match self {
            Self::Means(_) => Scorer::Costs(Prototypes::new(points, 0.0, custom)),
            Self::Prototypes(_, gamma) => Scorer::Costs(Prototypes::new(points, *gamma, None)),
            Self::Kamila(centres, Mixture { log_probabilities, density }) => {
                // Smoothing and bandwidth matter only while learning.
                let algorithm =
                    Kamila::new(points, centres.numbering.len(), 0.0, Bandwidth::Silverman)?;
                let log_probabilities = memory::collect(log_probabilities.iter().copied())?;
                let learnt =
                    algorithm.lay_out(Mixture { log_probabilities, density: density.clone() })?;
                Scorer::Likelihoods(Box::new(algorithm), learnt)
            }
        })
    }
}

/// A model, made ready for some rows.
enum Scorer<'a> {
    Costs(Prototypes<'a>),
    Likelihoods(Box<Kamila<'a>>, Learnt),
}

/// Turns each row's log-likelihoods into probabilities, in the order of the labels.
fn to_probabilities(scores: &mut [f64], numbering: &[usize]) -> Result<()> {
    let mut odds: Vec<f64> = memory::zeroed(numbering.len())?;
    for row in scores.chunks_mut(numbering.len()) {
        let highest = row.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        odds.iter_mut().zip(&*row).for_each(|(odds, score)| *odds = (score - highest).exp());
        let total: f64 = odds.iter().sum();
        odds.iter().zip(numbering).for_each(|(odds, &label)| row[label] = odds / total);
    }
    Ok(())
}

impl Centres {
    fn assign<A: Algorithm>(
        &self,
        algorithm: &A,
        learnt: Option<&A::Learnt>,
        runtime: &Runtime,
    ) -> Result<Prediction> {
        let points = algorithm.points();
        let (mut labels, mut costs) =
            (memory::zeroed(points.rows())?, memory::zeroed(points.rows())?);
        let parts = labels.chunks_mut(CHUNK).zip(costs.chunks_mut(CHUNK));
        each_chunk(points, &self.values, parts, runtime, |chunk, (labels, costs), out| {
            algorithm.assign(&self.values, learnt, &chunk, out, runtime)?;
            costs.copy_from_slice(&out.costs[..chunk.len()]);
            for (label, &cluster) in labels.iter_mut().zip(&out.labels) {
                *label = self.numbering[cluster as usize] as i64;
            }
            Ok(())
        })?;
        Ok(Prediction { labels, costs })
    }
}
