//! Soft votes and learnt weights.

use mixdist::neighbors::{Goal, Targets, Vote, Voters, learn_weights};
use ndarray::{Array2, Axis};
use proptest::prelude::*;
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::support::{cases, close, matrix, random, runtimes, seeded, table};

fn amounts(rows: usize, seed: u64) -> Array2<f64> {
    let mut random = random(seed);
    Array2::from_shape_simple_fn((1, rows), || random.random())
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn a_soft_vote_is_the_weighted_mean_of_the_nearest(case in cases(300, false), k in 1..40_usize) {
        let (cells, asked, runtime) = (case.fitted_rows(), case.new_rows(20), Default::default());
        let (metric, y) = (case.metric(&cells), amounts(case.rows, case.seed));
        let voters = Voters::new(&metric, table(&cells), None, Targets::Numbers(table(&y)), &runtime)?;
        let found = voters.with_exact_ties().poll(table(&asked), k, Vote::Soft(0.1), &runtime)?;
        for (distances, &found) in matrix(&metric, &asked, &cells).outer_iter().zip(&found) {
            let mut sorted: Vec<f64> = distances.iter().copied().filter(|d| d.is_finite()).collect();
            sorted.sort_by(f64::total_cmp);
            let Some(&last) = sorted.iter().take(k).next_back() else {
                prop_assert!(found.is_nan());
                continue;
            };
            let weights = distances.mapv(|d| if d <= last { ((sorted[0] - d) / 0.1).exp() } else { 0.0 });
            prop_assert!(close(found, (&weights * &y.row(0)).sum() / weights.sum(), 1e-9));
        }
    }

    #[test]
    fn learnt_weights_follow_neither_row_order_nor_runtime(case in cases(300, true)) {
        let (cells, y) = (case.fitted_rows(), amounts(case.rows, case.seed));
        let (metric, goals) = (case.metric(&cells), [Goal::Number]);
        let expected = learn_weights(&metric, table(&cells), table(&y), &goals, &Default::default())?;
        prop_assert!(expected.iter().all(|weight| (0.0..f64::INFINITY).contains(weight)));
        let mut order: Vec<usize> = (0..case.rows).collect();
        order.shuffle(&mut random(case.seed));
        let [cells, y] = [cells, y].map(|own| own.select(Axis(1), &order).as_standard_layout().into_owned());
        for runtime in runtimes() {
            prop_assert_eq!(&learn_weights(&metric, table(&cells), table(&y), &goals, &runtime)?, &expected);
        }
    }
}
