//! Checks of the arguments that clusterers with centres share.

use crate::Result;
use crate::error::require;

pub fn require_weights(weights: &[f64], rows: usize) -> Result<()> {
    require!(weights.len() == rows, "{} weights for {rows} rows", weights.len());
    let usable = |weight: &f64| weight.is_finite() && *weight >= 0.0;
    require!(weights.iter().all(usable), "weights must be finite and not negative");
    Ok(())
}

pub fn require_clusters(clusters: usize, usable_rows: usize) -> Result<()> {
    require!(
        (1..=usable_rows).contains(&clusters),
        "n_clusters={clusters} must be from 1 to the number of rows with a value and a weight, \
         n_samples={usable_rows}"
    );
    Ok(())
}
