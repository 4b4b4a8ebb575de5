//! Criterion benchmarks of the core, without Python.

use criterion::{Criterion, criterion_group, criterion_main};
use mixdist::cluster::{Bandwidth, Data, Gamma, Method, Options, Seeding, cluster, silhouette};
use mixdist::embedding::{Embedding, Projection};
use mixdist::neighbors::{BallTree, Index, Queries, Stage};
use mixdist::{Kind, Metric, Missing, Runtime, Table, Weighting, pairwise_into};
use ndarray::Array2;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const KINDS: [Kind; 6] =
    [Kind::Numeric, Kind::Numeric, Kind::Numeric, Kind::Nominal, Kind::Nominal, Kind::Nominal];
const CLUSTERS: usize = 8;

/// Row i belongs to cluster i mod 8. The last column is noise.
fn blobs(rows: usize, gaps: f64) -> Array2<f64> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    Array2::from_shape_fn((KINDS.len(), rows), |(column, row)| match column {
        _ if random.random_bool(gaps) => f64::NAN,
        0..3 => (row >> column & 1) as f64 + random.random::<f64>() + random.random::<f64>(),
        3..5 if random.random_bool(0.85) => (row % CLUSTERS) as f64,
        _ => f64::from(random.random_range(0..CLUSTERS as u32)),
    })
}

fn fit(cells: &Array2<f64>) -> (Table<'_>, Metric) {
    let table = Table::new(cells.view()).unwrap();
    let balanced = Weighting::Balanced { min_diversity: 0.05, emphasis: None };
    (table, Metric::fit(table, &KINDS, &balanced, Missing::Skip, &Runtime::default()).unwrap())
}

fn distances(criterion: &mut Criterion) {
    let runtime = Runtime::default();
    for (name, gaps) in [("complete", 0.0), ("gaps", 0.05)] {
        let cells = blobs(4_000, gaps);
        let (table, metric) = fit(&cells);
        let mut out = Array2::<f64>::zeros((4_000, 4_000));
        criterion.bench_function(&format!("pairwise/4k/{name}"), |bencher| {
            bencher
                .iter(|| pairwise_into(&metric, table, table, out.view_mut(), &runtime).unwrap());
        });
    }
    let cells = blobs(100_000, 0.0);
    criterion.bench_function("fit/100k", |bencher| bencher.iter(|| fit(&cells).1));
}

fn neighbors(criterion: &mut Criterion) {
    let (cells, runtime) = (blobs(20_000, 0.0), Runtime::default());
    let (table, metric) = fit(&cells);
    for stage in [Stage::BruteForce, Stage::Rerank] {
        let index = || Index::new(&metric, table).unwrap().starting_at(stage);
        criterion.bench_function(&format!("nearest/20k/{stage:?}"), |bencher| {
            bencher.iter(|| index().nearest(Queries::own(table), 10, &runtime).unwrap());
        });
    }
    criterion.bench_function("ball_tree/20k", |bencher| {
        bencher
            .iter(|| BallTree::new(table, &runtime).unwrap().nearest(table, 10, &runtime).unwrap());
    });
}

fn embedding(criterion: &mut Criterion) {
    let (cells, runtime) = (blobs(50_000, 0.0), Runtime::default());
    let (table, metric) = fit(&cells);
    let embedding =
        Embedding::new(&metric, &vec![Vec::new(); KINDS.len()], &[0.0; KINDS.len()], 128).unwrap();
    let mut wide = Array2::<f32>::zeros((50_000, embedding.width()));
    criterion.bench_function("embedding/50k/full", |bencher| {
        bencher.iter(|| embedding.features_into(table, wide.view_mut(), &runtime).unwrap());
    });
    let (projection, mut narrow) =
        (Projection::random(&embedding, 128, 0).unwrap(), Array2::<f32>::zeros((50_000, 128)));
    criterion.bench_function("embedding/50k/128", |bencher| {
        bencher.iter(|| projection.apply_into(table, narrow.view_mut(), &runtime).unwrap());
    });
}

fn clustering(criterion: &mut Criterion) {
    let (cells, runtime) = (blobs(50_000, 0.0), Runtime::default());
    let (table, metric) = fit(&cells);
    let options = Options {
        clusters: CLUSTERS,
        restarts: 4,
        max_iterations: 50,
        tolerance: 0.0,
        seeding: Seeding::KMeansPlusPlus,
        seed: 0,
    };
    let kamila =
        Method::Kamila { metric: &metric, smoothing: 1.0, bandwidth: Bandwidth::Silverman };
    for (name, method) in [
        ("prototypes", Method::Prototypes(&metric, Gamma::Huang)),
        ("means", Method::Means(None)),
        ("kamila", kamila),
    ] {
        criterion.bench_function(&format!("cluster/50k/{name}"), |bencher| {
            bencher.iter(|| {
                cluster(Data { cells: cells.view(), weights: None }, method, &options, &runtime)
                    .unwrap()
            });
        });
    }
    let labels: Vec<i64> = (0..50_000).map(|row| row % CLUSTERS as i64).collect();
    criterion.bench_function("silhouette/50k", |bencher| {
        bencher.iter(|| silhouette(&metric, table, &labels, &runtime).unwrap())
    });
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10);
    targets = distances, neighbors, embedding, clustering
}
criterion_main!(benches);
