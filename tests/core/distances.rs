use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use mixdist::{
    Error, Kind, Metric, Missing, Runtime, condensed, condensed_into, pairwise, pairwise_into,
};
use ndarray::{Array2, ArrayView1};
use proptest::prelude::*;

use crate::support::*;

/// Gower's formula as it is printed.
fn textbook(metric: &Metric, case: &Case, a: ArrayView1<f64>, b: ArrayView1<f64>) -> f64 {
    let varying = || metric.columns().iter().filter(|column| column.expected > 0.0);
    let mean_expected = varying().map(|column| column.weight * column.expected).sum::<f64>()
        / varying().map(|column| column.weight).sum::<f64>();
    let (mut sum, mut weights) = (0.0, 0.0);
    for ((column, &a), &b) in metric.columns().iter().zip(a).zip(b).filter(|c| c.0.0.weight > 0.0) {
        let dissimilarity = match (column.kind, case.missing) {
            (_, Missing::Skip) if (a + b).is_nan() => continue,
            (_, Missing::Expected) if (a + b).is_nan() => {
                column.expected.max((a.max(b) - column.median).abs() / column.range)
            }
            (_, Missing::Match) if (a + b).is_nan() => f64::from(a.is_nan() != b.is_nan()),
            (Kind::Numeric | Kind::Ordinal, _) => (a - b).abs() / column.range,
            (Kind::Asymmetric, _) if a + b == 0.0 => continue,
            (Kind::Nominal | Kind::Asymmetric, _) => f64::from(a != b),
        };
        let shared = case.by_share && column.expected > 0.0;
        sum += column.weight * dissimilarity;
        weights += column.weight * if shared { column.expected / mean_expected } else { 1.0 };
    }
    sum / weights
}

fn bits(distance: &f64) -> u64 {
    if distance.is_nan() { u64::MAX } else { distance.to_bits() }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn the_definition_is_gowers_formula_and_the_sum_of_its_parts(case in cases(40, true)) {
        let (cells, queries) = (case.fitted_rows(), case.new_rows(case.rows));
        let metric = case.metric(&cells);
        let parts = metric.parts(table(&queries), table(&cells)).unwrap();
        for ((i, j), &distance) in matrix(&metric, &queries, &cells).indexed_iter() {
            prop_assert!(close(
                distance,
                textbook(&metric, &case, queries.column(i), cells.column(j)),
                2e-14
            ));
            prop_assert!(i != j || close(distance, parts.column(i).sum(), 1e-14));
        }
    }

    #[test]
    fn shares_change_no_bit_where_no_column_drops_out(mut case in cases(30, true)) {
        let asymmetric = case.sources.iter_mut().filter(|source| source.kind == Kind::Asymmetric);
        asymmetric.for_each(|source| source.kind = Kind::Nominal);
        let cells = case.fitted_rows();
        let [plain, shared] = [false, true]
            .map(|by_share| matrix(&Case { by_share, ..case.clone() }.metric(&cells), &cells, &cells));
        let whole = |row| case.missing != Missing::Skip || !cells.column(row).sum().is_nan();
        for ((i, j), distance) in plain.indexed_iter().filter(|((i, j), _)| whole(*i) && whole(*j)) {
            prop_assert_eq!(distance.to_bits(), shared[[i, j]].to_bits());
        }
    }

    #[test]
    fn fitted_rows_are_at_most_1_apart_and_expected_values_are_means(case in cases(40, false)) {
        let cells = case.fitted_rows();
        let metric = Case { by_share: false, ..case.clone() }.metric(&cells);
        prop_assert!(!matrix(&metric, &cells, &cells).iter().any(|&distance| distance > 1.0));
        for (column, cells) in metric.columns().iter().zip(cells.outer_iter()) {
            let pairs = cells.iter().flat_map(|a| cells.iter().map(move |b| (a - b).abs()));
            let sum: f64 = pairs
                .map(|gap| if column.kind.is_ordered() { gap / column.range } else { gap.min(1.0) })
                .sum();
            prop_assert!(close(column.expected, sum / (case.rows * case.rows) as f64, 1e-12));
        }
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn every_level_and_thread_count_gives_the_bits_of_the_definition(case in cases(700, true)) {
        let (cells, queries) = (case.fitted_rows(), case.new_rows(300));
        let metric = case.metric(&cells);
        let (expected, square) =
            (matrix(&metric, &queries, &cells), matrix(&metric, &cells, &cells));
        let upper: Vec<u64> =
            square.indexed_iter().filter(|((i, j), _)| i < j).map(|(_, d)| bits(d)).collect();
        for runtime in runtimes() {
            let found = pairwise(&metric, table(&queries), table(&cells), &runtime).unwrap();
            prop_assert!(found.map(bits) == expected.map(bits));
            let flat = condensed(&metric, table(&cells), &runtime).unwrap();
            prop_assert!(flat.iter().map(bits).eq(upper.iter().copied()));
        }
    }
}

#[test]
fn a_watcher_can_cancel() {
    let (cells, metric) = uniform(600, 3, &[]);
    let calls = AtomicUsize::new(0);
    let watcher = |_| calls.fetch_add(1, Relaxed) > 0;
    let runtime = Runtime::new(2).with_watcher(&watcher);
    std::thread::sleep(std::time::Duration::from_millis(30));
    let mut out = Array2::<f32>::zeros((600, 600));
    let result = pairwise_into(&metric, table(&cells), table(&cells), out.view_mut(), &runtime);
    assert!(matches!(result, Err(Error::Cancelled)));
}

#[test]
fn shapes_that_do_not_fit_are_errors() {
    let ((cells, metric), (other, _)) = (uniform(5, 2, &[]), uniform(5, 3, &[]));
    let mut out = Array2::<f64>::zeros((5, 5));
    let runtime = Runtime::new(1);
    assert!(
        pairwise_into(&metric, table(&other), table(&cells), out.view_mut(), &runtime).is_err()
    );
    assert!(condensed_into(&metric, table(&cells), &mut [0.0; 3], &runtime).is_err());
    assert!(metric.between(table(&cells), 4, table(&cells), 0).is_ok());
    assert!(metric.between(table(&cells), 5, table(&cells), 0).is_err());
    assert!(metric.between(table(&cells), 0, table(&other), 0).is_err());
    assert!(mixdist::Table::new(cells.t()).is_err());
}

#[test]
fn a_gap_is_far_from_a_far_number_unless_it_seeks_a_donor() {
    let cells = ndarray::array![[0.0, 1.0, 2.0, 3.0, 100.0, f64::NAN]];
    let (rows, weights) = (table(&cells), mixdist::Weighting::Equal);
    let metric =
        Metric::fit(rows, &[Kind::Numeric], &weights, Missing::Expected, &Runtime::new(1)).unwrap();
    let (expected, donors) = (metric.columns()[0].expected, metric.for_donors());
    let all = pairwise(&metric, rows, rows, &Runtime::new(1)).unwrap();
    assert_eq!([all[[5, 2]], all[[5, 4]], all[[4, 5]]], [expected, 0.98, 0.98]);
    let all = pairwise(&donors, rows, rows, &Runtime::new(1)).unwrap();
    assert_eq!([all[[5, 2]], all[[5, 4]], all[[4, 5]]], [expected, expected, 0.98]);
    assert_eq!(all, matrix(&donors, &cells, &cells));
}
