//! Clustering, and the silhouette that judges it.

mod centroid;
mod silhouette;

pub use centroid::{
    Axis, Bandwidth, Centres, Clustering, CostFunction, Data, Gamma, Method, Mixture, Model,
    Options, Prediction, RadialDensity, Seeding, cluster,
};
pub use silhouette::{Silhouette, silhouette};
