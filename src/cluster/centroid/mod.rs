//! Clusterers that alternate between assigning rows and moving centres (Lloyd's iteration):
//! k-prototypes, weighted k-means and KAMILA, on one driver.

mod algorithm;
mod driver;
mod fit;
mod gamma;
mod kamila;
mod model;
mod overview;
mod points;
mod prototypes;
mod radial;
mod sample;
mod seeding;
mod tally;

pub use driver::Options;
pub use fit::{Clustering, Data, Method, cluster};
pub use gamma::Gamma;
pub use kamila::Mixture;
pub use model::{Centres, Model, Prediction};
pub use points::Axis;
pub use prototypes::CostFunction;
pub use radial::{Bandwidth, RadialDensity};
pub use seeding::Seeding;
