use mixdist::embedding::{Embedding, Projection};
use mixdist::table::{Observations, summarize};
use mixdist::{Kind, Metric, Runtime};
use ndarray::{Array2, Axis};
use proptest::prelude::*;
use rand::RngExt;

use crate::support::*;

fn embed(metric: &Metric, cells: &Array2<f64>, bins: usize) -> Embedding {
    let observe = |(position, column): (usize, &mixdist::Column)| {
        Observations::new(table(cells).column(position), column.kind)
    };
    let observations: Vec<_> = metric.columns().iter().enumerate().map(observe).collect();
    let summaries = summarize(&observations, bins, &Runtime::new(1)).unwrap();
    let (knots, fills): (Vec<_>, Vec<_>) =
        summaries.into_iter().map(|s| (s.knots, s.typical)).unzip();
    Embedding::new(metric, &knots, &fills, bins).unwrap()
}

fn features(embedding: &Embedding, cells: &Array2<f64>) -> Array2<f64> {
    embedding.features(table(cells), &Runtime::new(2)).unwrap()
}

fn all_close(a: &Array2<f64>, b: &Array2<f64>) -> bool {
    let scale = b.fold(1.0, |most: f64, value| most.max(value.abs()));
    a.dim() == b.dim() && (a - b).iter().all(|difference| difference.abs() <= 1e-11 * scale)
}

fn without_asymmetric() -> impl Strategy<Value = Case> {
    cases(60, false).prop_map(|mut case| {
        let asymmetric = case.sources.iter_mut().filter(|source| source.kind == Kind::Asymmetric);
        asymmetric.for_each(|source| source.kind = Kind::Nominal);
        case
    })
}

proptest! {
    #![proptest_config(seeded(80))]

    #[test]
    fn squared_distances_to_fitted_rows_are_within_the_bound(
        case in without_asymmetric(),
        bins in 1..40_usize,
    ) {
        let cells = case.fitted_rows();
        let metric = case.metric(&cells);
        let embedding = embed(&metric, &cells, bins);
        // Without numeric columns this is 0: the map is exact.
        let numeric = metric.columns().iter().filter(|column| column.kind == Kind::Numeric);
        let bound =
            numeric.map(|column| column.weight).sum::<f64>() / (case.sources.len() * bins) as f64;
        let fitted = features(&embedding, &cells);
        for queries in [cells.clone(), case.new_rows(20)] {
            let vectors = features(&embedding, &queries);
            for ((i, j), distance) in matrix(&metric, &queries, &cells).indexed_iter() {
                let square = (&vectors.row(i) - &fitted.row(j)).pow2().sum();
                prop_assert!(
                    (square - distance).abs() <= bound + 1e-12 * distance.max(1.0),
                    "{square} for {distance}"
                );
            }
        }
        for (column, thresholds) in embedding.layout() {
            prop_assert!(
                case.sources[column].kind != Kind::Numeric || thresholds.len() <= 2 * bins + 1
            );
        }
    }

    #[test]
    fn look_up_tables_and_histograms_equal_the_matrix_products(
        case in without_asymmetric(),
        components in 1..80_usize,
    ) {
        let (cells, queries) = (case.fitted_rows(), case.new_rows(20));
        let embedding = embed(&case.metric(&cells), &cells, 8);
        let mut random = random(case.seed);
        let axes = Array2::from_shape_fn((embedding.width(), components), |_| {
            random.random_range(-1.0..1.0)
        });
        let projection = Projection::<f64>::onto(&embedding, axes.view()).unwrap();
        let expected = features(&embedding, &queries).dot(&axes);
        for runtime in runtimes() {
            prop_assert!(all_close(
                &projection.apply(table(&queries), &runtime).unwrap(),
                &expected
            ));
        }
        let wide = features(&embedding, &cells);
        let centred = &wide - &wide.mean_axis(Axis(0)).unwrap();
        let covariance = centred.t().dot(&centred) / case.rows as f64;
        let runtime = Runtime::new(2);
        prop_assert!(all_close(
            &embedding.covariance(table(&cells), &runtime).unwrap(),
            &covariance
        ));
        prop_assert!(all_close(
            &embedding.covariance_times(table(&cells), axes.view(), &runtime).unwrap(),
            &covariance.dot(&axes)
        ));
    }
}
