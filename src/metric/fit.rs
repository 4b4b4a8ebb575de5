//! Fitting a metric to a table.

use super::{Column, Metric, Missing};
use crate::table::{Kind, Observations, Table, Weighting, summarize, weigh};
use crate::{Result, Runtime};

impl Metric {
    /// Takes ranges and weights from `table`. A constant column gets the range 1. Balanced
    /// weights drop out [by share](Self::by_share).
    pub fn fit(
        table: Table,
        kinds: &[Kind],
        weighting: &Weighting,
        missing: Missing,
        runtime: &Runtime,
    ) -> Result<Self> {
        table.require_columns(kinds.len())?;
        let observe = |(position, &kind)| Observations::new(table.column(position), kind);
        let observations: Vec<_> = kinds.iter().enumerate().map(observe).collect();
        let summaries = summarize(&observations, 1, runtime)?;
        let fitted = || summaries.iter().zip(kinds);
        let statistics: Vec<_> =
            fitted().map(|(s, &kind)| (kind, s.expected, s.diversity)).collect();
        let weights = weigh(weighting, &statistics)?;
        let columns = fitted().zip(weights).map(|((summary, &kind), weight)| Column {
            kind,
            weight,
            low: summary.low,
            range: summary.range,
            levels: if kind.is_ordered() { 0 } else { summary.high as u32 as usize + 1 },
            expected: summary.expected,
            median: if kind.is_ordered() { summary.typical } else { f64::NAN },
        });
        let metric = Self::new(columns.collect(), missing)?;
        Ok(match weighting {
            Weighting::Balanced { .. } => metric.by_share(),
            Weighting::Equal | Weighting::TypeBalanced | Weighting::Given(_) => metric,
        })
    }
}
