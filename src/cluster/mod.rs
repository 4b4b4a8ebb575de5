//! Clustering, and the silhouette that judges it.

mod centroid;
mod checks;
mod draws;
mod medoids;
mod silhouette;

pub use centroid::{
    Axis, Bandwidth, Centres, Clustering, CostFunction, Data, Gamma, Method, Mixture, Model,
    Options, Prediction, RadialDensity, Seeding, cluster,
};
pub use medoids::{
    EXHAUSTIVE_ROWS, MedoidClustering, MedoidOptions, MedoidSeeding, Medoids, k_medoids,
};
pub use silhouette::{Silhouette, medoids_of, silhouette};
