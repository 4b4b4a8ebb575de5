//! Disjoint sets of numbers, and labels for them.

use crate::{Result, memory};

/// A partition of `0..len`, in which each set is known by one of its members, its root.
pub struct UnionFind {
    parents: Vec<u32>,
    sizes: Vec<u32>,
}

impl UnionFind {
    /// Each number in a set of its own.
    pub fn new(len: usize) -> Result<Self> {
        Ok(Self { parents: memory::collect(0..len as u32)?, sizes: memory::filled(1, len)? })
    }

    pub fn root(&mut self, mut member: u32) -> u32 {
        while self.parents[member as usize] != member {
            let grandparent = self.parents[self.parents[member as usize] as usize];
            self.parents[member as usize] = grandparent;
            member = grandparent;
        }
        member
    }

    pub fn size(&self, root: u32) -> u32 {
        self.sizes[root as usize]
    }

    /// Unites the sets of two roots under that of the larger, and returns it.
    pub fn unite(&mut self, a: u32, b: u32) -> u32 {
        let (kept, absorbed) = if self.size(a) >= self.size(b) { (a, b) } else { (b, a) };
        self.parents[absorbed as usize] = kept;
        self.sizes[kept as usize] += self.sizes[absorbed as usize];
        kept
    }

    /// Unites the sets of two members, and says whether they were two.
    pub fn join(&mut self, a: u32, b: u32) -> bool {
        let (a, b) = (self.root(a), self.root(b));
        if a != b {
            self.unite(a, b);
        }
        a != b
    }
}

/// Renames labels below `count` to 0, 1, … by first appearance, and returns the old name of each.
/// Negative labels stay.
pub fn number_by_first_row(labels: &mut [i64], count: usize) -> Result<Vec<u32>> {
    let mut new_names = memory::filled(-1, count)?;
    let mut old_names = memory::with_capacity(count.min(labels.len()))?;
    for label in labels.iter_mut().filter(|label| **label >= 0) {
        let name = &mut new_names[*label as usize];
        if *name < 0 {
            *name = old_names.len() as i64;
            old_names.push(*label as u32);
        }
        *label = *name;
    }
    Ok(old_names)
}
