//! Seeded property tests that hold each fast path against a naive oracle.

mod clustering;
mod distances;
mod embedding;
mod hierarchy;
mod learning;
mod medoids;
mod neighbors;
mod support;
