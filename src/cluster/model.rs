//! A fitted clusterer, used on new rows.

use ndarray::{ArrayView2, ArrayViewMut2};

use super::density::Bandwidth;
use super::driver::{Algorithm, each_chunk};
use super::kamila::{Kamila, Mixture};
use super::points::{Axis, CHUNK, Points, observed_rows};
use super::prototypes::{CostFunction, Prototypes};
use crate::error::require;
use crate::{Error, Result, Runtime};

/// What is needed to label new rows.
#[derive(Clone, Debug)]
pub struct Model {
    /// One per column.
    pub axes: Vec<Axis>,
    /// One after another, on the scale of the axes and in the order that breaks ties.
    pub centres: Vec<f64>,
    /// The label of each of those centres.
    pub numbering: Vec<usize>,
    /// The cost of a mismatch in k-prototypes.
    pub gamma: f64,
    /// Present for KAMILA alone.
    pub mixture: Option<Mixture>,
}

impl Model {
    /// Each row's label and its cost there; −1 and 0 for a row with nothing observed.
    pub fn predict(
        &self,
        cells: ArrayView2<f64>,
        custom: Option<CostFunction>,
        runtime: &Runtime,
    ) -> Result<(Vec<i64>, Vec<f64>)> {
        let points = self.points(cells, runtime)?;
        let (mut labels, mut costs) = match &self.mixture {
            None => self.assign(&Prototypes::new(&points, self.gamma, custom), None, runtime)?,
            Some(mixture) => {
                let algorithm = self.kamila(&points);
                self.assign(&algorithm, Some(&algorithm.lay_out(mixture.clone())), runtime)?
            }
        };
        for (row, _) in
            observed_rows(cells, &self.axes).iter().enumerate().filter(|(_, seen)| !**seen)
        {
            (labels[row], costs[row]) = (-1, 0.0);
        }
        Ok((labels, costs))
    }

    /// Writes, in the shape (rows, clusters), each row's cost against each centre, or for KAMILA
    /// its probability of each cluster.
    pub fn transform(
        &self,
        cells: ArrayView2<f64>,
        custom: Option<CostFunction>,
        out: ArrayViewMut2<f64>,
        runtime: &Runtime,
    ) -> Result<()> {
        let (points, clusters) = (self.points(cells, runtime)?, self.numbering.len());
        require!(
            out.dim() == (points.rows(), clusters),
            "the output must have a column per cluster"
        );
        let out = out
            .into_slice()
            .ok_or_else(|| Error::Invalid("the output must be contiguous".into()))?;
        let prototypes = Prototypes::new(&points, self.gamma, custom);
        let kamila = self.mixture.as_ref().map(|mixture| {
            let algorithm = self.kamila(&points);
            (algorithm.lay_out(mixture.clone()), algorithm)
        });
        each_chunk(
            &points,
            &self.centres,
            out.chunks_mut(CHUNK * clusters),
            runtime,
            |chunk, out, scratch| {
                let Some((learnt, algorithm)) = &kamila else {
                    for (centre, &label) in self.centres.chunks(points.width()).zip(&self.numbering)
                    {
                        prototypes.assign(centre, None, &chunk, scratch, runtime)?;
                        out.chunks_mut(clusters)
                            .zip(&scratch.costs)
                            .for_each(|(row, &cost)| row[label] = cost);
                    }
                    return Ok(());
                };
                algorithm.scores(&self.centres, learnt, &chunk, out, runtime);
                let mut odds = vec![0.0; clusters];
                for row in out.chunks_mut(clusters) {
                    let highest = row.iter().copied().fold(f64::NEG_INFINITY, f64::max);
                    odds.iter_mut()
                        .zip(&*row)
                        .for_each(|(odds, score)| *odds = (score - highest).exp());
                    let total: f64 = odds.iter().sum();
                    odds.iter()
                        .zip(&self.numbering)
                        .for_each(|(odds, &label)| row[label] = odds / total);
                }
                Ok(())
            },
        )
        .map(drop)
    }

    /// Fails unless the parts of the model fit together, as they may not after loading.
    pub fn validate(&self) -> Result<()> {
        let clusters = self.numbering.len();
        let mut labels = self.numbering.clone();
        labels.sort_unstable();
        let levels = self.axes.iter().fold(0.0, |sum, axis| sum + axis.levels as f64);
        let mixture_fits = self.mixture.as_ref().is_none_or(|mixture| {
            mixture.log_probabilities.len() as f64 == levels * clusters as f64
                && !mixture.density.pieces.is_empty()
        });
        let centres_fit = clusters > 0 && self.centres.len() == clusters * self.axes.len();
        require!(
            centres_fit && mixture_fits && labels.into_iter().eq(0..clusters),
            "the model's parts do not fit together"
        );
        Ok(())
    }

    fn points(&self, cells: ArrayView2<f64>, runtime: &Runtime) -> Result<Points<'static>> {
        self.validate()?;
        Points::new(cells, None, None, &self.axes, runtime)
    }

    /// Smoothing and bandwidth matter only while learning.
    fn kamila<'a>(&self, points: &'a Points) -> Kamila<'a> {
        Kamila::new(points, self.numbering.len(), 0.0, Bandwidth::Silverman)
    }

    fn assign<A: Algorithm>(
        &self,
        algorithm: &A,
        learnt: Option<&A::Learnt>,
        runtime: &Runtime,
    ) -> Result<(Vec<i64>, Vec<f64>)> {
        let points = algorithm.points();
        let (mut labels, mut costs) = (vec![0; points.rows()], vec![0.0; points.rows()]);
        let parts = labels.chunks_mut(CHUNK).zip(costs.chunks_mut(CHUNK));
        each_chunk(points, &self.centres, parts, runtime, |chunk, (labels, costs), out| {
            algorithm.assign(&self.centres, learnt, &chunk, out, runtime)?;
            costs.copy_from_slice(&out.costs[..chunk.len()]);
            for (label, &cluster) in labels.iter_mut().zip(&out.labels) {
                *label = self.numbering[cluster as usize] as i64;
            }
            Ok(())
        })?;
        Ok((labels, costs))
    }
}
