//! Linkage, HDBSCAN and groups against their definitions on the full matrix.

use mixdist::hierarchy::{Hdbscan, Method, cut, groups_within, linkage};
use mixdist::neighbors::Index;
use mixdist::{Error, Kind, Metric, Missing, Runtime, pairwise};
use ndarray::{Array2, Axis};
use proptest::prelude::*;
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::support::{cases, close, random, runtimes, seeded, table, uniform};

const METHODS: [Method; 4] = [Method::Ward, Method::Average, Method::Complete, Method::Single];

fn all_pairs(metric: &Metric, cells: &Array2<f64>) -> Array2<f64> {
    pairwise(metric, table(cells), table(cells), &Runtime::new(1)).unwrap()
}

/// With every fifth row a copy of an earlier one.
fn with_copies(mut cells: Array2<f64>) -> Array2<f64> {
    for row in (4..cells.ncols()).step_by(5) {
        let copy = cells.column(row % 7).to_owned();
        cells.column_mut(row).assign(&copy);
    }
    cells
}

/// Replays the merges on the matrix: each must be of a nearest pair, at its distance.
fn assert_merges_are_nearest(merges: &Array2<f64>, distances: &Array2<f64>, method: Method) {
    let rows = distances.nrows();
    let mut between: Vec<Vec<f64>> = (distances.outer_iter())
        .map(|line| line.iter().map(|&d| if d.is_nan() { 1.0 } else { d }).collect())
        .collect();
    let (mut slots, mut sizes): (Vec<usize>, _) = ((0..rows).collect(), vec![1.0; rows]);
    let mut last = 0.0;
    assert_eq!(merges.nrows(), rows - 1);
    for merge in merges.outer_iter() {
        let [a, b] = [0, 1].map(|side| std::mem::replace(&mut slots[merge[side] as usize], rows));
        let height = if method == Method::Ward { merge[2] * merge[2] } else { merge[2] };
        let apart = between[a][b];
        assert!(close(height, apart, 1e-11), "{method:?}: merged at {height}, not {apart}");
        assert!(merge[0] < merge[1] && merge[2] >= last && merge[3] == sizes[a] + sizes[b]);
        // As heights ascend, a nearer pair would show here when the first of its two merges.
        for other in (0..rows).filter(|&other| other != a && other != b && sizes[other] > 0.0) {
            let (x, y, third) = (between[a][other], between[b][other], sizes[other]);
            assert!(x.min(y) >= apart * (1.0 - 1e-9) - 1e-15, "{method:?}: a pair was nearer");
            between[a][other] = match method {
                Method::Ward => {
                    ((sizes[a] + third) * x + (sizes[b] + third) * y - third * apart)
                        / (merge[3] + third)
                }
                Method::Average => (sizes[a] * x + sizes[b] * y) / merge[3],
                Method::Complete => x.max(y),
                Method::Single => x.min(y),
            };
            between[other][a] = between[a][other];
        }
        (sizes[a], sizes[b], last) = (merge[3], 0.0, merge[2]);
        slots.push(a);
    }
}

/// The ascending weights of a minimum spanning tree. A missing edge weighs 1.
fn prim(weights: &Array2<f64>) -> Vec<f64> {
    let mut outside: Vec<_> = (1..weights.nrows()).map(|row| (row, 1.0_f64)).collect();
    let (mut joined, mut tree) = (0, Vec::new());
    while !outside.is_empty() {
        outside.iter_mut().for_each(|(row, least)| *least = least.min(weights[[joined, *row]]));
        let next = (0..outside.len()).min_by(|&a, &b| outside[a].1.total_cmp(&outside[b].1));
        let (row, weight) = outside.swap_remove(next.unwrap());
        joined = row;
        tree.push(weight);
    }
    tree.sort_by(f64::total_cmp);
    tree
}

/// The connected components of a graph, numbered by their first rows.
fn components(rows: usize, linked: impl Fn(usize, usize) -> bool) -> Vec<i64> {
    let (mut labels, mut count) = (vec![-1; rows], 0);
    for first in 0..rows {
        if labels[first] < 0 {
            labels[first] = count;
            let mut reached = vec![first];
            while let Some(a) = reached.pop() {
                for (b, label) in labels.iter_mut().enumerate() {
                    if *label < 0 && linked(a, b) {
                        *label = count;
                        reached.push(b);
                    }
                }
            }
            count += 1;
        }
    }
    labels
}

fn core_distances(distances: &Array2<f64>, min_samples: usize) -> Vec<f64> {
    let core = |row: usize| {
        let mut sorted = distances.row(row).mapv(|d| d.min(f64::INFINITY)).to_vec();
        sorted[row] = 0.0;
        sorted.sort_by(f64::total_cmp);
        sorted[min_samples - 1]
    };
    (0..distances.nrows()).map(core).collect()
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn every_merge_is_of_a_nearest_pair(case in cases(700, true)) {
        let cells = with_copies(case.fitted_rows());
        let metric = case.metric(&cells);
        let distances = all_pairs(&metric, &cells);
        for method in METHODS {
            let merges = linkage(&metric, table(&cells), method, &Runtime::new(2)).unwrap();
            assert_merges_are_nearest(&merges, &distances, method);
            if method == Method::Single {
                prop_assert_eq!(merges.column(2).to_vec(), prim(&distances));
            }
        }
    }

    /// On tables that are large and narrow enough for the tree of centroids.
    #[test]
    fn centroids_lead_to_nearest_pairs_with_gaps_and_outside_the_range(mut case in cases(400, true)) {
        case.sources.truncate(4);
        for source in case.sources.iter_mut().filter(|source| source.kind == Kind::Asymmetric) {
            source.kind = Kind::Numeric;
        }
        case.missing = if case.seed % 3 == 0 { Missing::Match } else { Missing::Expected };
        case.rows = case.rows % 40 + 5;
        let metric = case.metric(&case.fitted_rows());
        case.rows += 1200;
        let cells = with_copies(case.fitted_rows());
        let distances = all_pairs(&metric, &cells);
        for method in [Method::Ward, Method::Average] {
            let merges = linkage(&metric, table(&cells), method, &Runtime::new(2)).unwrap();
            assert_merges_are_nearest(&merges, &distances, method);
        }
    }

    #[test]
    fn groups_are_the_components_of_close_pairs(case in cases(700, true), share in 0.0..1.0) {
        let cells = with_copies(case.fitted_rows());
        let last = cells.nrows() - 1;
        let caliper = if case.kinds()[last] == Kind::Numeric { 0.25 } else { 0.0 };
        let gates = if case.seed % 3 == 0 { vec![(last, caliper)] } else { vec![] };
        let metric = case.metric(&cells).matching(&gates).unwrap();
        let distances = all_pairs(&metric, &cells);
        let eligible: Vec<bool> = (0..case.rows).map(|row| case.seed % 2 == 0 || row % 9 > 0).collect();
        let index = Index::among(&metric, table(&cells), Some(&eligible)).unwrap();
        let weights = prim(&distances);
        let critical = weights.get((share * weights.len() as f64) as usize).unwrap_or(&0.5);
        for radius in [0.0, *critical, f64::INFINITY] {
            let is_close = |a, b| distances[[a, b]] <= radius.min(f64::MAX);
            let expected = components(case.rows, |a, b| eligible[a] && eligible[b] && is_close(a, b));
            prop_assert_eq!(groups_within(&index, radius, &Runtime::new(2)).unwrap(), expected);
        }
    }

    /// With leaves for clusters and no split followed below `epsilon`, HDBSCAN's clusters hold
    /// the large components of mutual reachability at that level, one each (Malzer and Baum 2020).
    #[test]
    fn density_clusters_follow_mutual_reachability(
        case in cases(700, true),
        min_samples in prop::sample::select(vec![1, 2, 5, 12, 60]),
    ) {
        let cells = with_copies(case.fitted_rows());
        let (metric, min_samples) = (case.metric(&cells), case.rows.min(min_samples));
        let distances = all_pairs(&metric, &cells);
        let cores = core_distances(&distances, min_samples);
        let reach = Array2::from_shape_fn(distances.dim(), |(a, b)| {
            distances[[a, b]].min(f64::INFINITY).max(cores[a]).max(cores[b])
        });
        let weights = prim(&reach);
        for share in [50, 90, 98] {
            let level = weights.get(weights.len() * share / 100).unwrap_or(&0.0).min(0.99);
            let model = Hdbscan {
                min_samples,
                selection: mixdist::hierarchy::Selection::Leaf,
                epsilon: level * (1.0 + 1e-15) + 1e-300,
                ..Hdbscan::new(4)
            };
            let found = model.fit(&metric, table(&cells), None, &Runtime::new(2)).unwrap();
            prop_assert_eq!(&found.core_distances, &cores);
            let parts = components(case.rows, |a, b| reach[[a, b]] < model.epsilon);
            let mut sizes = vec![0; case.rows];
            parts.iter().for_each(|&part| sizes[part as usize] += 1);
            let large = parts.iter().zip(&found.labels).filter(|(part, _)| sizes[**part as usize] >= 4);
            let pairs: std::collections::BTreeSet<_> = large.collect();
            let count = sizes.iter().filter(|&&size| size >= 4).count();
            if count > 1 {
                let labels: std::collections::BTreeSet<_> = pairs.iter().map(|pair| *pair.1).collect();
                prop_assert_eq!((pairs.len(), labels.len()), (count, count));
                prop_assert!(!labels.contains(&-1));
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(5))]

    #[test]
    fn neither_threads_nor_simd_level_change_a_result(case in cases(900, true)) {
        let cells = with_copies(case.fitted_rows());
        let (metric, rows) = (case.metric(&cells), table(&cells));
        let model = Hdbscan { min_samples: case.rows.min(4), ..Hdbscan::new(4) };
        let results = |runtime: &Runtime| {
            let trees = METHODS.map(|method| linkage(&metric, rows, method, runtime).unwrap());
            (trees, model.fit(&metric, rows, None, runtime).unwrap())
        };
        let expected = results(&Runtime::new(1));
        for runtime in runtimes() {
            prop_assert_eq!(&results(&runtime), &expected);
        }
    }

    #[test]
    fn ties_do_not_follow_the_order_of_the_rows(case in cases(900, true)) {
        let cells = case.fitted_rows();
        let (metric, runtime) = (case.metric(&cells), Runtime::new(1));
        let mut order: Vec<usize> = (0..case.rows).collect();
        order.shuffle(&mut random(case.seed));
        let shuffled = cells.select(Axis(1), &order).as_standard_layout().into_owned();
        for method in METHODS {
            let [a, b] = [&cells, &shuffled]
                .map(|cells| linkage(&metric, table(cells), method, &runtime).unwrap());
            prop_assert_eq!((a.column(2), a.column(3)), (b.column(2), b.column(3)));
        }
        let model = Hdbscan { min_samples: case.rows.min(4), ..Hdbscan::new(4) };
        let [a, b] =
            [&cells, &shuffled].map(|cells| model.fit(&metric, table(cells), None, &runtime).unwrap());
        let moved: Vec<f64> = order.iter().map(|&row| a.probabilities[row]).collect();
        prop_assert_eq!(moved, b.probabilities);
    }
}

/// Shapes in which one cluster swallows the rest, or every distance ties.
#[test]
fn hubs_chains_and_ties_merge_by_the_definition() {
    let rows = 1200;
    let mut draws = random(3);
    let scales: Vec<f64> = (0..rows).map(|_| draws.random::<f64>().powi(3)).collect();
    let (mut hub, hub_metric) = uniform(rows, 12, &[]);
    hub.indexed_iter_mut().for_each(|((_, row), cell)| *cell = cell.powi(4) * scales[row]);
    let line = |place: fn(f64) -> f64| {
        let cells = Array2::from_shape_fn((1, rows), |(_, row)| place(row as f64));
        (cells, uniform(rows, 1, &[]).1)
    };
    let shapes = [
        (hub, hub_metric),
        line(|row| row / 2048.0),
        line(|row| 0.99_f64.powf(row)),
        uniform(rows, 0, &[100_000]),
        uniform(rows, 0, &[2; 14]),
        uniform(rows, 20, &[3, 5]),
    ];
    for (cells, metric) in shapes {
        let distances = all_pairs(&metric, &cells);
        for method in METHODS {
            let merges = linkage(&metric, table(&cells), method, &Runtime::new(2)).unwrap();
            assert_merges_are_nearest(&merges, &distances, method);
        }
    }
}

#[test]
fn bad_arguments_are_refused() {
    let ((cells, metric), runtime) = (uniform(5, 2, &[]), Runtime::new(1));
    let refused = |model: Hdbscan, eligible| {
        matches!(model.fit(&metric, table(&cells), eligible, &runtime), Err(Error::Invalid(_)))
    };
    assert!(!refused(Hdbscan::new(5), Some(&[false; 5])));
    assert!(refused(Hdbscan::new(6), None) && refused(Hdbscan::new(1), None));
    assert!(refused(Hdbscan::new(2), Some(&[true; 4])));
    assert!(refused(Hdbscan { epsilon: f64::NAN, ..Hdbscan::new(2) }, None));
    assert!(linkage(&metric, table(&Array2::zeros((2, 0))), Method::Ward, &runtime).is_err());
    assert!(linkage(&metric, table(&Array2::zeros((3, 4))), Method::Ward, &runtime).is_err());
    assert!(groups_within(&Index::new(&metric, table(&cells)).unwrap(), -1.0, &runtime).is_err());

    let cut_with = |child: f64, clusters| {
        cut(ndarray::array![[0.0, 1.0, 0.1, 2.0], [child, 3.0, 0.2, 3.0]].view(), clusters).ok()
    };
    assert_eq!(cut_with(2.0, 1), Some(vec![0; 3]));
    assert_eq!((cut_with(2.0, 0), cut_with(2.0, 4)), (None, None));
    for child in [1.0, 3.0, 4.0, 2.5, -1.0, f64::NAN] {
        assert_eq!(cut_with(child, 1), None, "{child}");
    }
}
