//! Running totals per cluster, from which means and modes come.

use super::points::{Axis, Points};
use crate::kernel::Simd;
use crate::kernel::centres::changed;
use crate::kernel::strips::STRIP;
use crate::{Result, memory};

/// The label of a row that is in no cluster yet.
pub const UNASSIGNED: u32 = u32::MAX;

/// Updated by the rows that move, which after the first passes are few.
pub struct Tally {
    axes: Vec<Axis>,
    /// Where each column's totals start within a cluster's.
    starts: Vec<usize>,
    /// By cluster: a numeric column's weighted sum, or the weight of each level.
    totals: Vec<f64>,
    /// By cluster, then column: the rows that miss the column, and their weight.
    gaps: Vec<(i64, f64)>,
    /// By cluster: its rows, and their weight.
    members: Vec<(i64, f64)>,
}

impl Tally {
    pub fn new(axes: &[Axis], clusters: usize) -> Result<Self> {
        let mut starts = vec![0];
        for axis in axes {
            starts.push(starts[starts.len() - 1] + axis.levels.max(1));
        }
        Ok(Self {
            axes: axes.to_vec(),
            totals: memory::zeroed(clusters * starts[axes.len()])?,
            starts,
            gaps: memory::filled((0, 0.0), clusters * axes.len())?,
            members: memory::filled((0, 0.0), clusters)?,
        })
    }

    /// The number of values that a tally holds.
    pub fn size(&self) -> usize {
        self.totals.len() + 2 * self.gaps.len()
    }

    /// Adds the moves that another tally has recorded.
    pub fn absorb(&mut self, moves: &Tally) {
        self.totals.iter_mut().zip(&moves.totals).for_each(|(total, change)| *total += change);
        let counts = self.gaps.iter_mut().chain(&mut self.members);
        for (count, change) in counts.zip(moves.gaps.iter().chain(&moves.members)) {
            *count = (count.0 + change.0, count.1 + change.1);
        }
    }

    /// Shifts the rows, from `first` on, whose label changes, and returns how many they are.
    #[inline(always)]
    pub fn record<S: Simd>(
        &mut self,
        simd: S,
        points: &Points,
        first: usize,
        old: &[u32],
        new: &[u32],
    ) -> usize {
        let mut moved = 0;
        for ((old, new), first) in
            old.chunks(STRIP).zip(new.chunks(STRIP)).zip((first..).step_by(STRIP))
        {
            let mut lanes = changed(simd, old, new);
            moved += lanes.count_ones() as usize;
            while lanes != 0 {
                let lane = lanes.trailing_zeros() as usize;
                lanes &= lanes - 1;
                self.shift(points, first + lane, old[lane], new[lane]);
            }
        }
        moved
    }

    #[inline]
    pub fn shift(&mut self, points: &Points, row: usize, from: u32, to: u32) {
        if from != UNASSIGNED {
            self.add(points, row, from as usize, -1);
        }
        self.add(points, row, to as usize, 1);
    }

    #[inline(always)]
    fn add(&mut self, points: &Points, row: usize, cluster: usize, sign: i64) {
        let (weight, width) = (sign as f64 * points.weight(row), self.axes.len());
        let count = |total: &mut (i64, f64)| *total = (total.0 + sign, total.1 + weight);
        count(&mut self.members[cluster]);
        let totals = &mut self.totals[cluster * self.starts[width]..];
        let columns = points.row(row).zip(&self.axes).zip(&self.starts);
        for (column, ((cell, axis), &start)) in columns.enumerate() {
            if axis.is_numeric() && !cell.is_nan() {
                totals[start] += weight * cell;
            } else if cell < axis.levels as f64 {
                totals[start + cell as u32 as usize] += weight;
            } else {
                // Missing, or a code past the column's levels.
                count(&mut self.gaps[cluster * width + column]);
            }
        }
    }

    pub fn clusters(&self) -> usize {
        self.members.len()
    }

    pub fn first_empty(&self) -> Option<usize> {
        self.members.iter().position(|members| members.0 == 0)
    }

    pub fn weight(&self, cluster: usize) -> f64 {
        if self.members[cluster].0 > 0 { self.members[cluster].1 } else { 0.0 }
    }

    /// A numeric column's weighted sum, or the weight of each level.
    pub fn totals(&self, cluster: usize, column: usize) -> &[f64] {
        let totals = &self.totals[cluster * self.starts[self.axes.len()]..];
        &totals[self.starts[column]..self.starts[column + 1]]
    }

    /// The mean or the mode, if the cluster has any value in the column. Among tied levels the
    /// `current` one stays, or else the lowest wins.
    pub fn centre(&self, cluster: usize, column: usize, current: f64) -> Option<f64> {
        let (members, gaps) =
            (self.members[cluster], self.gaps[cluster * self.axes.len() + column]);
        let (totals, weight) = (self.totals(cluster, column), members.1 - gaps.1);
        if members.0 == gaps.0 || weight <= 0.0 {
            return None;
        }
        if self.axes[column].is_numeric() {
            return Some(totals[0] / weight);
        }
        let commoner =
            |mode: usize, level: usize| if totals[level] > totals[mode] { level } else { mode };
        Some((0..totals.len()).fold((current as usize).min(totals.len() - 1), commoner) as f64)
    }
}
