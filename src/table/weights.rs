//! The weighting schemes.

use super::Kind;
use crate::Result;
use crate::error::require;

/// How much each column counts.
#[derive(Clone, Debug)]
pub enum Weighting {
    /// The same for all (Gower 1971).
    Equal,
    /// Half for the numeric and ordinal columns together, half for the rest.
    TypeBalanced,
    /// The same expected share of the distance for all.
    Balanced {
        /// A column fades out when two rows differ in it less often than this.
        min_diversity: f64,
        /// A further factor per column, such as its [`association`](super::association).
        emphasis: Option<Vec<f64>>,
    },
    /// One weight per column.
    Given(Vec<f64>),
}

/// Weights that sum to the number of columns, from each column's kind, expected dissimilarity
/// and diversity.
pub fn weigh(weighting: &Weighting, columns: &[(Kind, f64, f64)]) -> Result<Vec<f64>> {
    let count = columns.len();
    let raw: Vec<f64> = match weighting {
        Weighting::Equal => vec![1.0; count],
        Weighting::TypeBalanced => {
            let ordered = columns.iter().filter(|c| c.0.is_ordered()).count();
            let peers = |kind: Kind| if kind.is_ordered() { ordered } else { count - ordered };
            columns.iter().map(|c| 1.0 / peers(c.0) as f64).collect()
        }
        Weighting::Balanced { min_diversity, emphasis } => {
            let mut weights: Vec<f64> = (columns.iter())
                .map(|&(_, expected, diversity)| match expected > 0.0 {
                    true => (diversity / min_diversity).min(1.0) / expected.max(1e-300),
                    false => 0.0,
                })
                .collect();
            for (weight, factor) in weights.iter_mut().zip(emphasis.iter().flatten()) {
                *weight *= factor;
            }
            // Where no column varies, there is nothing to balance.
            if weights.iter().all(|&weight| weight == 0.0) {
                weights.fill(1.0);
            }
            weights
        }
        Weighting::Given(weights) => weights.clone(),
    };
    require!(raw.len() == count, "{} weights for {count} columns", raw.len());
    let usable = |weight: &f64| weight.is_finite() && *weight >= 0.0;
    require!(raw.iter().all(usable), "weights must be finite and not negative");
    let largest = raw.iter().copied().fold(0.0, f64::max);
    require!(largest > 0.0, "weights are 0 for every column in use");
    // Sorted, so that not even the last bit follows the order of the columns.
    let mut sorted = raw.clone();
    sorted.sort_unstable_by(f64::total_cmp);
    let total: f64 = sorted.iter().map(|weight| weight / largest).sum();
    let scale = count as f64 / total;
    Ok(raw.iter().map(|weight| weight / largest * scale).collect())
}
