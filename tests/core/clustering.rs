use mixdist::cluster::{
    Bandwidth, Clustering, Data, Gamma, Method, Model, Options, Seeding, cluster, medoids_of,
    silhouette,
};
use mixdist::{Metric, Runtime};
use ndarray::{Array2, Axis};
use proptest::prelude::*;
use rand::RngExt;

use crate::support::*;

fn options(clusters: usize, max_iterations: usize, seeding: Seeding) -> Options {
    Options { clusters, restarts: 1, max_iterations, tolerance: 0.0, seeding, seed: 3 }
}

fn methods(metric: &Metric) -> [Method<'_>; 4] {
    let kamila = Method::Kamila { metric, smoothing: 1.0, bandwidth: Bandwidth::Silverman };
    [
        Method::Prototypes(metric, Gamma::Huang),
        Method::Means(None),
        kamila,
        Method::Prototypes(metric, Gamma::ModhaSpangler),
    ]
}

fn fit(
    cells: &Array2<f64>,
    weights: Option<&[f64]>,
    method: Method,
    options: &Options,
) -> Clustering {
    cluster(Data { cells: cells.view(), weights }, method, options, &Runtime::new(1)).unwrap()
}

fn gamma(result: &Clustering) -> f64 {
    match result.model {
        Model::Prototypes(_, gamma) => gamma,
        Model::Means(_) | Model::Kamila(..) => 0.0,
    }
}

fn prototype_cost(
    metric: &Metric,
    result: &Clustering,
    cells: &Array2<f64>,
    row: usize,
    label: usize,
) -> f64 {
    let costs = metric.columns().iter().enumerate().map(|(position, column)| {
        let difference = cells[[position, row]] - result.centres[[position, label]];
        column.weight
            * match column.kind.is_ordered() {
                true => (difference / column.range).powi(2),
                false => {
                    gamma(result) * difference.abs().min(1.0) * f64::from(!difference.is_nan())
                }
            }
    });
    costs.filter(|cost| !cost.is_nan()).sum()
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn the_cost_never_rises_and_is_the_sum_over_rows(
        case in cases(400, true).prop_filter("rows", |case| case.rows > 60),
        clusters in 1..9_usize,
    ) {
        let cells = case.fitted_rows();
        let metric = case.metric(&cells);
        for (number, method) in methods(&metric).into_iter().take(2).enumerate() {
            let mut before = f64::INFINITY;
            for passes in 1..8 {
                let result =
                    fit(&cells, None, method, &options(clusters, passes, Seeding::Uniform));
                prop_assert!(
                    result.cost <= before * (1.0 + 1e-9) + 1e-20,
                    "{} after {before}",
                    result.cost
                );
                before = result.cost;
                let labelled = result.labels.iter().enumerate().filter(|(_, label)| **label >= 0);
                let naive: f64 = labelled
                    .map(|(row, &label)| {
                        prototype_cost(&metric, &result, &cells, row, label as usize)
                    })
                    .sum();
                prop_assert!(number == 1 || close(result.cost, naive, 1e-9));
            }
        }
    }

    #[test]
    fn labels_are_predictions_and_no_cluster_is_empty(
        case in cases(300, true).prop_filter("rows", |case| case.rows > 80),
        passes in 1..4_usize,
    ) {
        let cells = case.fitted_rows();
        let metric = case.metric(&cells);
        let distinct =
            |a: &usize, b: &usize| metric.between(table(&cells), *a, table(&cells), *b).unwrap() > 0.0;
        let mut apart = Vec::new();
        for row in (0..case.rows).filter(|&row| !cells.column(row).sum().is_nan()) {
            if apart.iter().all(|other| distinct(&row, other)) {
                apart.push(row);
            }
        }
        for method in methods(&metric) {
            let result = fit(&cells, None, method, &options(12, passes, Seeding::KMeansPlusPlus));
            prop_assert_eq!(
                &result.model.predict(cells.view(), None, &Runtime::new(2)).unwrap().labels,
                &result.labels
            );
            prop_assert!(result.populations.is_sorted_by(|a, b| a >= b));
            prop_assert!(
                apart.len() < 12 || result.populations[11] > 0.0,
                "{:?}",
                result.populations
            );
        }
    }

    #[test]
    fn whole_weights_equal_repeated_rows(rows in 40..300_usize, seed: u64) {
        let (cells, metric) = uniform(rows, 2, &[3, 4]);
        let mut random = random(seed);
        let weights: Vec<f64> = (0..rows).map(|_| f64::from(random.random_range(0..4))).collect();
        let repeats: Vec<usize> =
            (0..rows).flat_map(|row| vec![row; weights[row] as usize]).collect();
        let repeated = cells.select(Axis(1), &repeats);
        let options = options(3, 50, Seeding::Given(cells.t().iter().take(12).copied().collect()));
        for method in methods(&metric) {
            let (weighted, plain) = (
                fit(&cells, Some(&weights), method, &options),
                fit(&repeated, None, method, &options),
            );
            prop_assert!(
                repeats.iter().map(|&row| weighted.labels[row]).eq(plain.labels.iter().copied())
            );
            prop_assert!(
                close(weighted.cost, plain.cost, 1e-3)
                    && close(gamma(&weighted), gamma(&plain), 1e-12)
            );
        }
    }

    #[test]
    fn the_silhouette_is_that_of_the_matrix(case in cases(700, true), clusters in 2..12_i64) {
        let cells = case.fitted_rows();
        let metric = case.metric(&cells);
        let mut random = random(case.seed);
        let labels: Vec<i64> = (0..case.rows)
            .map(|_| random.random_range(-1..clusters.min(case.rows as i64)))
            .collect();
        let all = matrix(&metric, &cells, &cells);
        let mean = |row: usize, label: i64| {
            let others = (0..case.rows).filter(|&other| other != row && labels[other] == label);
            let distances: Vec<f64> =
                others.map(|other| all[[row, other]]).filter(|d| !d.is_nan()).collect();
            distances.iter().sum::<f64>() / distances.len() as f64
        };
        let found = silhouette(&metric, table(&cells), &labels, &Runtime::new(3)).unwrap();
        let medoids = medoids_of(&metric, table(&cells), &labels, &Runtime::new(3)).unwrap();
        for (row, &label) in labels.iter().enumerate().filter(|(_, label)| **label >= 0) {
            let own = mean(row, label);
            let other = (0..clusters)
                .filter(|&other| other != label)
                .map(|other| mean(row, other))
                .fold(f64::NAN, f64::min);
            let alone = labels.iter().filter(|&&other| other == label).count() == 1;
            let expected = if alone || own == other { 0.0 } else { (other - own) / own.max(other) };
            prop_assert!(
                close(found.widths[row], expected, 1e-9),
                "{} for {expected}",
                found.widths[row]
            );
            for medoid in [found.medoids[label as usize], medoids[label as usize]] {
                prop_assert_eq!(labels[medoid as usize], label);
                prop_assert!(own.is_nan() || mean(medoid as usize, label) <= own + 1e-12);
            }
        }
    }
}

#[test]
fn one_seed_gives_one_result_on_any_thread_count() {
    let (cells, metric) = uniform(50_000, 4, &[3, 6]);
    let options = Options { restarts: 2, ..options(9, 4, Seeding::KMeansPlusPlus) };
    for method in methods(&metric).into_iter().take(3) {
        let results = [1, 2, 3].map(|threads| {
            let result = cluster(
                Data { cells: cells.view(), weights: None },
                method,
                &options,
                &Runtime::new(threads),
            )
            .unwrap();
            (result.labels, result.centres, result.cost)
        });
        assert!(results[0] == results[1] && results[0] == results[2]);
    }
}
