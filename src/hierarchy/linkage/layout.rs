//! How clusters are written as the centroids and the blocks of `kernel::centroids`.
//!
//! They are single floats, rounded so that no cluster seems further away than it is.

use std::iter::repeat_n;

use super::criterion::Criterion;
use super::members::Members;
use super::totals::Points;
use crate::kernel::Aligned;
use crate::kernel::centroids::{Centroid, Gaps, Part, Plane, ROWS, SPREAD, VALUES};
use crate::kernel::lanes::{self, LANES, Lanes};
use crate::metric::{Rule, Term};
use crate::{Result, memory};

/// The planes for the levels of all columns together. Beyond that, levels count as the same.
const LEVEL_PLANES: usize = 256;
/// Covers the rounding of a sum over all shares.
const ROUNDING: f64 = 4e-6;
const GREATEST: f64 = 1e18;

struct Column {
    /// With costs in units of the distance.
    term: Term,
    plane: usize,
    /// 0 for numbers.
    levels: usize,
    gap_plane: Option<usize>,
    /// Means are counted from here, where most cells are, so that they keep their digits.
    origin: f64,
    floor: f32,
}

pub struct Layout<'a> {
    points: &'a Points<'a>,
    pub is_ward: bool,
    columns: Vec<Column>,
    /// By plane: the figure of a lane that holds nothing.
    pub empty: Vec<f32>,
}

/// A cluster as the tree needs it.
#[derive(Default)]
pub struct Description {
    pub centroid: Centroid,
    /// What it lowers a lane's planes to.
    figures: Vec<(usize, f32)>,
    /// By term: the mean or a common level, by which the tree is cut.
    pub cells: Vec<f64>,
}

impl Description {
    /// Widens a lane so that it takes in the cluster.
    pub fn include_in(&self, block: &mut [Plane], lane: usize) {
        for &(plane, figure) in &self.figures {
            let least = &mut block[plane].0[lane % LANES];
            *least = lanes::lesser(*least, figure);
        }
    }
}

impl<'a> Layout<'a> {
    pub fn new(points: &'a Points, criterion: Criterion) -> Result<Self> {
        let (metric, mut empty) = (points.metric, vec![f32::INFINITY]);
        let nominal = metric.terms().len() - metric.differences();
        let most_levels = (LEVEL_PLANES / nominal.max(1)).clamp(4, LANES);
        let scaled = |cost: f64| cost / metric.total_weight();
        let columns = metric.terms().iter().zip(&points.extents).map(|(term, extent)| {
            let (fitted, plane) = (metric.columns()[term.column], empty.len());
            let is_number = term.rule == Rule::Difference;
            let levels =
                if is_number { 0 } else { (extent.high as usize).clamp(1, most_levels - 1) + 1 };
            empty.push(f32::INFINITY);
            empty.extend(if is_number {
                repeat_n(GREATEST as f32, 2)
            } else {
                repeat_n(0.0, levels)
            });
            let gap_plane = extent.gaps.then_some(empty.len());
            empty.extend(repeat_n(f32::INFINITY, 2 * usize::from(extent.gaps)));
            // A gap that is too near to all cells fits in no Euclidean space. One with a stand-in does.
            let widest = term.compare(extent.low, extent.high).0;
            let deficit = (widest - 2.0 * term.gap_cost + term.two_gaps_cost).max(0.0);
            let floor =
                if term.stand_in.is_nan() { -scaled(deficit).min(GREATEST) / 2.0 } else { 0.0 };
            let [cost, gap_cost, two_gaps_cost] =
                [term.cost, term.gap_cost, term.two_gaps_cost].map(scaled);
            Column {
                term: Term { cost, gap_cost, two_gaps_cost, ..*term },
                plane,
                levels,
                gap_plane,
                origin: if fitted.median.is_nan() { fitted.low } else { fitted.median },
                floor: (floor * (1.0 + ROUNDING)) as f32,
            }
        });
        let columns = memory::collect(columns)?;
        Ok(Self { points, is_ward: matches!(criterion, Criterion::Ward), columns, empty })
    }

    /// Blocks that hold nothing.
    pub fn blocks(&self, count: usize) -> Result<Vec<Plane>> {
        let planes = self.empty.iter().map(|&figure| Aligned([figure; LANES]));
        memory::collect(planes.cycle().take(count * self.empty.len()))
    }

    /// Writes the description of a cluster of so many `rows`.
    pub fn describe(&self, members: Members, rows: f64, description: &mut Description) {
        let Description { centroid, figures, cells } = description;
        centroid.numbers.clear();
        centroid.levels.clear();
        centroid.shares.clear();
        centroid.gappy.clear();
        figures.clear();
        figures.reserve(self.empty.len());
        cells.clear();
        cells.reserve(self.columns.len());
        centroid.rows = rows as f32;
        figures.push((ROWS, centroid.rows));
        let (per_row, per_weight) = (rows.recip(), self.points.metric.total_weight().recip());
        let rounding = if self.is_ward { 1.0 + ROUNDING } else { 1.0 - ROUNDING };
        let mut tally = Tally::default();
        for (slot, column) in self.columns.iter().enumerate() {
            let Column { term, plane, .. } = column;
            tally.count(members, (slot, column), self.points);
            let spread = members.within(slot, self.points) * per_weight * per_row * per_row;
            let spread = (spread * rounding).min(GREATEST * GREATEST) as f32;
            figures.push((plane + SPREAD, if self.is_ward { -spread } else { spread }));
            let mut part = Part { plane: *plane as u32, spread, ..Part::default() };
            let (per_known, mut cell) = (tally.known.max(1.0).recip(), f64::NAN);
            if column.levels == 0 {
                let mean = (tally.sum * per_known * term.cost).clamp(-GREATEST, GREATEST);
                let half = if self.is_ward && column.gap_plane.is_none() {
                    f64::from(spread)
                } else {
                    0.0
                };
                part.values =
                    [-1.0, 1.0].map(|side| (mean + side * (half + 2e-7 * mean.abs())) as f32);
                if tally.known > 0.0 {
                    figures.extend([
                        (plane + VALUES, part.values[0]),
                        (plane + VALUES + 1, -part.values[1]),
                    ]);
                }
                cell = column.origin + tally.sum * per_known;
            } else {
                let (mut most, start) = (0.0, centroid.shares.len() as u32);
                while tally.present != 0 {
                    let level = lanes::pop(&mut tally.present);
                    let (copies, example) = std::mem::take(&mut tally.levels[level]);
                    let share = copies * per_known * (1.0 + ROUNDING);
                    figures.push((plane + VALUES + level, -share as f32));
                    centroid
                        .shares
                        .push(((plane + VALUES + level) as u32, (share * term.cost) as f32));
                    (most, cell) = if share > most { (share, example) } else { (most, cell) };
                }
                part.values =
                    [term.cost, term.cost * (1.0 - most).max(0.0)].map(|cost| cost as f32);
                part.shares = [start, centroid.shares.len() as u32];
            }
            match column.gap_plane {
                None if column.levels == 0 => centroid.numbers.push(part),
                None => centroid.levels.push(part),
                Some(plane) => {
                    let gaps = tally.gaps(column, plane, rows);
                    figures.extend([(plane, gaps.known), (plane + 1, -gaps.known)]);
                    centroid.gappy.push((part, gaps));
                }
            }
            cells.push(if 2.0 * tally.known < rows { f64::NAN } else { cell });
        }
    }
}

/// Sums over a cluster's known cells in one column.
#[derive(Default)]
struct Tally {
    known: f64,
    sum: f64,
    lone_cost: f64,
    /// By plane: the rows, and one of their levels.
    levels: [(f64, f64); LANES],
    present: Lanes,
}

impl Tally {
    fn gaps(&self, Column { term, levels, floor, .. }: &Column, plane: usize, rows: f64) -> Gaps {
        let missing = (rows - self.known) / rows;
        Gaps {
            plane: plane as u32,
            is_number: *levels == 0,
            known: (self.known / rows) as f32,
            missing: missing as f32,
            to_gap: (self.lone_cost / rows + missing * term.two_gaps_cost).min(GREATEST) as f32,
            cost: term.gap_cost as f32,
            grows: !term.stand_in.is_nan(),
            floor: *floor,
        }
    }

    #[inline(always)]
    fn count(&mut self, members: Members, (slot, column): (usize, &Column), points: &Points) {
        (self.known, self.sum, self.lone_cost) = (0.0, 0.0, 0.0);
        for &point in members.loose {
            let (cell, copies) = (points.cells(point)[slot], points.copies(point));
            if !cell.is_nan() {
                self.add(column, cell, copies);
                self.lone_cost += copies * column.term.lone_gap_cost(cell);
            }
        }
        for sorted in members.runs.iter().map(|run| run.column(slot)) {
            self.lone_cost += sorted.lone_cost / points.metric.total_weight();
            if column.levels == 0 {
                let (copies, sum) = sorted.known(column.origin);
                (self.known, self.sum) = (self.known + copies, self.sum + sum);
            } else {
                sorted.counted().for_each(|(level, copies)| self.add(column, level, copies));
            }
        }
    }

    #[inline(always)]
    fn add(&mut self, column: &Column, cell: f64, copies: f64) {
        self.known += copies;
        self.sum += copies * (cell - column.origin);
        if let Some(level) = (cell as u32).checked_rem(column.levels as u32) {
            self.levels[level as usize] = (self.levels[level as usize].0 + copies, cell);
            self.present |= 1 << level;
        }
    }
}
