//! The clusters in the order in which they could next merge.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::clusters::Clusters;
use crate::{Result, memory};

/// Clusters by their bounds. Among equals the smaller go first, which keeps tied merges even.
pub struct Queue {
    /// Bound, points, cluster and ticket. An entry with an outdated ticket is void.
    heap: BinaryHeap<Reverse<(u64, u32, u32, u32)>>,
    tickets: Vec<u32>,
}

impl Queue {
    pub fn new(clusters: usize) -> Result<Self> {
        Ok(Self { heap: BinaryHeap::new(), tickets: memory::zeroed(clusters)? })
    }

    /// Puts a cluster in line, in place of any earlier entry.
    pub fn wait(&mut self, cluster: u32, bound: f64, clusters: &Clusters) -> Result<()> {
        if self.heap.len() == self.heap.capacity() {
            let mut entries = std::mem::take(&mut self.heap).into_vec();
            memory::reserve(&mut entries, 1)?;
            self.heap = entries.into();
        }
        self.dismiss(cluster);
        let points = clusters.points(cluster).len() as u32;
        self.heap.push(Reverse((bound.to_bits(), points, cluster, self.tickets[cluster as usize])));
        Ok(())
    }

    pub fn dismiss(&mut self, cluster: u32) {
        self.tickets[cluster as usize] = self.tickets[cluster as usize].wrapping_add(1);
    }

    fn peek(&mut self) -> Option<(u32, f64)> {
        loop {
            let &Reverse((bound, _, cluster, ticket)) = self.heap.peek()?;
            if ticket == self.tickets[cluster as usize] {
                return Some((cluster, f64::from_bits(bound)));
            }
            self.heap.pop();
        }
    }

    pub fn least_bound(&mut self) -> f64 {
        self.peek().map_or(f64::INFINITY, |(_, bound)| bound)
    }

    pub fn pop(&mut self) -> Option<u32> {
        let (cluster, _) = self.peek()?;
        self.heap.pop();
        Some(cluster)
    }
}
