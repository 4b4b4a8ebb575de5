//! What fitting learns about a column.

use ndarray::Array2;

use super::{Distribution, Kind};
use crate::error::require;
use crate::{Result, Runtime, memory};

/// Which tails to winsorise, at an inner quantile and its mirror.
#[derive(Clone, Copy, Debug)]
pub enum Clip {
    /// Both.
    Always(f64),
    /// One whose extreme lies beyond the quantile by more than half the inner range.
    FarTails(f64),
}

impl Clip {
    /// The ends to clip to, unless the column stays as it is.
    fn ends(self, distribution: &Distribution) -> Option<(f64, f64)> {
        let (Clip::Always(tail) | Clip::FarTails(tail)) = self;
        let (least, most) = (distribution.lower_quantile(0.0), distribution.lower_quantile(1.0));
        let (low, high) = (distribution.quantile(tail), distribution.quantile(1.0 - tail));
        let is_far = |beyond: f64| beyond > (high - low) / 2.0;
        match (self, is_far(low - least), is_far(most - high)) {
            (Clip::Always(_), ..) if low == high => (least < most).then_some((least, most)),
            (Clip::Always(_), ..) => (low < high).then_some((low, high)),
            (Clip::FarTails(_), below, above) => (low < high && (below || above))
                .then_some((if below { low } else { least }, if above { high } else { most })),
        }
    }
}

/// One column to summarise.
#[derive(Clone, Copy, Debug)]
pub struct Observations<'a> {
    /// Its cells.
    pub cells: &'a [f64],
    /// How many rows each cell stands for, if not one.
    pub counts: Option<&'a [f64]>,
    /// How cells are compared.
    pub kind: Kind,
    /// How to winsorise a numeric column, if at all.
    pub clip: Option<Clip>,
    /// The ends of the range, if they are not to be those of the cells.
    pub span: Option<(f64, f64)>,
    /// The range of a constant column.
    pub unit: f64,
}

impl<'a> Observations<'a> {
    /// Cells that stand for one row each, and are taken as they are.
    pub fn new(cells: &'a [f64], kind: Kind) -> Self {
        Self { cells, counts: None, kind, clip: None, span: None, unit: 1.0 }
    }
}

/// Statistics of a column's observed cells, in its own units, after any winsorising.
#[derive(Clone, Debug)]
pub struct Summary {
    /// The lower end of the range; 0 in an empty column.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
    /// The difference that counts as 1.
    pub range: f64,
    /// Whether cells are to be clipped to the range.
    pub winsorised: bool,
    /// The mean dissimilarity of two cells: Gini's mean difference over the range, or 1 − Σp².
    pub expected: f64,
    /// The chance that two cells differ.
    pub diversity: f64,
    /// The median or the mode.
    pub typical: f64,
    /// Of a numeric column: its distinct values if they are few, else quantiles.
    pub knots: Vec<f64>,
    /// Values that stand for the cells, above their counts: the levels, or the knots and the ends.
    pub sketch: Array2<f64>,
}

/// Summarises each column, keeping knots for an embedding of the resolution `bins`.
pub fn summarize(columns: &[Observations], bins: usize, runtime: &Runtime) -> Result<Vec<Summary>> {
    let per_task = (1 << 14) / columns.first().map_or(1, |column| column.cells.len().max(1));
    let summaries = runtime.map(columns.chunks(per_task.max(1)), |columns| {
        columns.iter().map(|column| summarize_one(column, bins)).collect::<Result<Vec<_>>>()
    })?;
    memory::collect(summaries.into_iter().flatten())
}

fn summarize_one(column: &Observations, bins: usize) -> Result<Summary> {
    let Observations { cells, counts, kind, clip, span, unit } = *column;
    let mut distribution = match counts {
        Some(counts) => {
            require!(counts.len() == cells.len(), "one count per cell is needed");
            Distribution::of_counted(cells, counts)?
        }
        None => Distribution::of(cells, kind)?,
    };
    let clipped = match kind {
        Kind::Numeric => clip.filter(|_| span.is_none()).and_then(|clip| clip.ends(&distribution)),
        Kind::Ordinal | Kind::Nominal | Kind::Asymmetric => None,
    };
    if let Some((low, high)) = clipped {
        distribution = distribution.winsorised(low, high)?;
    }
    let values = distribution.values();
    let ends = values.first().copied().zip(values.last().copied());
    let (low, high) = span.or(ends).unwrap_or_default();
    let range = if kind.is_ordered() && high > low { high - low } else { unit };
    let (knots, points) = match (kind, ends) {
        (Kind::Numeric, Some((least, most))) => {
            let knots = knots(&distribution, bins)?;
            let mut points = memory::with_capacity(knots.len() + 2)?;
            points.push(low.min(least));
            points.extend(knots.iter().chain(&[high.max(most)]));
            points.dedup();
            (knots, points)
        }
        (Kind::Numeric | Kind::Ordinal | Kind::Nominal | Kind::Asymmetric, _) => {
            (Vec::new(), memory::collect(values.iter().copied())?)
        }
    };
    let counts = distribution.counts_at(&points)?;
    let mut sketch = memory::with_capacity(2 * points.len())?;
    sketch.extend(points.iter().chain(&counts));
    let sketch = Array2::from_shape_vec((2, points.len()), sketch).expect("a count per point");
    Ok(Summary {
        low,
        high,
        range,
        winsorised: clipped.is_some(),
        expected: distribution.spread(kind) / range,
        diversity: distribution.diversity(),
        typical: distribution.typical(kind),
        knots,
        sketch,
    })
}

fn knots(distribution: &Distribution, bins: usize) -> Result<Vec<f64>> {
    if distribution.values().len() <= bins {
        return memory::collect(distribution.values().iter().copied());
    }
    let quantiles = |count: usize| {
        let mut knots = Vec::new();
        for step in 1..count {
            let knot = distribution.lower_quantile(step as f64 / count as f64);
            if knots.last() != Some(&knot) {
                memory::reserve(&mut knots, 1)?;
                knots.push(knot);
            }
        }
        Ok(knots)
    };
    // A value that fills most rows takes most quantiles, so the rest get finer ones.
    let wanted = bins / 2;
    let counts = (0..=20).map(|step| (wanted as f64 * 1.25_f64.powi(step)) as usize);
    let mut knots = Vec::new();
    for finer in counts.map(quantiles) {
        match finer? {
            finer if finer.len() > wanted + wanted / 4 => break,
            finer => knots = finer,
        }
        if knots.len() + 1 >= wanted {
            break;
        }
    }
    Ok(knots)
}
