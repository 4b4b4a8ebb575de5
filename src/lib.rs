//! Gower distances, exact neighbours, a Euclidean embedding and clustering for tables that mix
//! numbers and categories.
//!
//! Wrap the cells in a [`Table`], fit a [`Metric`], and pass both to [`pairwise`],
//! [`neighbors::Index`], [`embedding::Embedding`] or [`cluster`]. A [`Runtime`] says how many
//! threads a call may use.
//!
//! ```
//! use mixdist::{Kind, Metric, Missing, Runtime, Table, Weighting};
//!
//! let cells = ndarray::array![[0.0, 5.0, 10.0], [0.0, 0.0, 1.0]];
//! let table = Table::new(cells.view())?;
//! let kinds = [Kind::Numeric, Kind::Nominal];
//! let metric = Metric::fit(table, &kinds, &Weighting::Equal, Missing::Skip, &Runtime::default())?;
//! assert_eq!(metric.between(table, 0, table, 1)?, 0.25);
//! # Ok::<(), mixdist::Error>(())
//! ```

pub mod cluster;
pub mod embedding;
mod error;
pub mod hierarchy;
mod kernel;
pub mod matching;
pub mod memory;
mod metric;
pub mod neighbors;
mod pairwise;
#[cfg(feature = "python")]
mod python;
mod random;
mod runtime;
pub mod table;
mod tree;

pub use error::{Error, Result};
pub use kernel::{Level, Real, simd_levels};
pub use metric::{Column, Metric, Missing};
pub use pairwise::{condensed, condensed_into, pairwise, pairwise_into};
pub use runtime::{Runtime, Watcher};
pub use table::{Kind, Table, Weighting};
