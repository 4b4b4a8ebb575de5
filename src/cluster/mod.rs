//! Clustering: k-prototypes, weighted k-means and KAMILA on one driver, and the silhouette.

mod density;
mod driver;
mod fit;
mod gamma;
mod kamila;
mod model;
mod overview;
mod points;
mod prototypes;
mod seeding;
mod silhouette;
mod tally;

pub use density::{Bandwidth, RadialDensity};
pub use driver::Options;
pub use fit::{Clustering, Data, Method, cluster};
pub use gamma::Gamma;
pub use kamila::Mixture;
pub use model::Model;
pub use points::Axis;
pub use prototypes::CostFunction;
pub use seeding::Seeding;
pub use silhouette::{Silhouette, silhouette};
