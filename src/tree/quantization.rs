//! How the rows and the boxes of a tree are written in 16 bits.
//!
//! A number is the floor of its position in steps, clamped: clamping only shrinks a difference,
//! and flooring adds less than one step, which a query allows for. Other costs are rounded down
//! and weights up, and level codes that collide only hide a mismatch. So no row is ever thought
//! further away than it is, however far out a query lies.
//!
//! Each row carries its cost and its weight against a default query, which has the least number
//! and, where one level dominates, that level. A query pays only for where it differs from that.

use super::data::TreeData;
use crate::kernel::boxes::{Extent, Extents, level_bit};
use crate::kernel::lanes::LANES;
use crate::kernel::screen::{COST_PLANE, Plane, WEIGHT_PLANE};
use crate::metric::Term;
use crate::table::{evenly, hashed};

const SAMPLE: usize = 128;
/// The steps from the centre to all but the furthest rows. A row whose sum wraps can seem near,
/// and spoil an estimate. Among few columns the boxes keep it away, and finer steps matter more.
const NARROW_RADIUS: f64 = 28_000.0;
const WIDE_RADIUS: f64 = 13_000.0;
/// The most steps from the centre in one column.
const MOST_STEPS: f64 = 32_000.0;
/// The code of a gap among levels, and at a gate.
pub const GAP: u16 = u16::MAX;
/// A level that no row has.
pub const NO_LEVEL: u32 = 1 << 16;

/// A rising map from cells to steps.
#[derive(Clone, Copy, Debug)]
pub struct Quantizer {
    origin: f64,
    steps_per_unit: f64,
}

impl Quantizer {
    fn new(low: f64, centre: f64, steps_per_unit: f64) -> Self {
        let steps_per_unit = steps_per_unit.clamp(f64::MIN_POSITIVE, f64::MAX);
        Self { origin: low.max(centre - MOST_STEPS / steps_per_unit).min(centre), steps_per_unit }
    }

    #[inline(always)]
    pub fn position(&self, cell: f64) -> f64 {
        (cell - self.origin) * self.steps_per_unit
    }

    /// 0 for a gap.
    #[inline(always)]
    pub fn code(&self, cell: f64) -> u16 {
        floor(self.position(cell))
    }
}

/// The whole steps of a position, from 0 to just below [`GAP`]; 0 for NaN.
#[inline(always)]
pub fn floor(position: f64) -> u16 {
    // The low bits of a large float are an integer. Unlike a cast, this is done in vectors.
    const INTEGERS: f64 = (1_u64 << 52) as f64;
    let position = if position > 0.0 { position } else { 0.0 };
    let position = if position < 65_534.0 { position } else { 65_534.0 };
    (position.floor() + INTEGERS).to_bits() as u16
}

/// What all kinds of column have.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// Among the terms.
    pub slot: usize,
    /// Its first plane in a leaf.
    pub in_leaf: u32,
    /// Its first plane in a node.
    pub in_node: u32,
    /// Whether any indexed row lacks the cell.
    pub gappy: bool,
    pub gap: u16,
    pub two_gaps: u16,
    pub weight: u16,
    pub gap_weight: u16,
}

/// In a leaf: its codes, then marks of its gaps. In a node: an interval, then marks of gaps.
#[derive(Debug)]
pub struct Number {
    pub place: Place,
    pub quantizer: Quantizer,
}

/// In a leaf: its codes. In a node: if it is `rare`, an interval and marks of gaps; then one bit
/// per level.
#[derive(Debug)]
pub struct Levels {
    pub place: Place,
    pub mismatch: u16,
    /// Of the default query.
    pub default: u32,
    pub asymmetric: bool,
    /// Whether no row has a code but 0, 1 and [`GAP`].
    pub binary: bool,
    /// Whether bits alone do not tell what a node holds.
    pub rare: bool,
    pub bit_planes: u32,
    /// The default level, if the boxes too carry their cost against it.
    pub boxed_default: Option<f64>,
}

impl Levels {
    #[inline(always)]
    pub fn code(&self, cell: f64) -> u16 {
        const INTEGERS: f64 = (3_u64 << 51) as f64;
        let code = match self.asymmetric {
            true => u16::from(cell != 0.0),
            false => ((cell + INTEGERS).to_bits() as u16).min(GAP - 1),
        };
        if cell.is_nan() { GAP } else { code }
    }

    /// The cost and the weight of a pair of codes.
    #[inline(always)]
    pub fn compare(&self, a: u32, b: u32) -> (u16, u16) {
        let Place { gap, two_gaps, weight, gap_weight, .. } = self.place;
        match (a == u32::from(GAP), b == u32::from(GAP)) {
            (true, true) => (two_gaps, gap_weight),
            (true, false) | (false, true) => (gap, gap_weight),
            (false, false) if a != b => (self.mismatch, weight),
            (false, false) => (0, if self.asymmetric && a == 0 { 0 } else { weight }),
        }
    }

    #[inline(always)]
    pub fn first_bit_plane(&self) -> u32 {
        self.place.in_node + if self.rare { 3 } else { 0 }
    }
}

/// A column that must match. In a leaf: its codes. In a node: an interval.
#[derive(Debug)]
pub struct Gate {
    pub place: Place,
    pub quantizer: Quantizer,
    /// Whether cells must be equal. A leaf then has hashes, which tell apart more values than
    /// steps could.
    pub is_exact: bool,
}

impl Gate {
    #[inline(always)]
    pub fn row_code(&self, cell: f64) -> u16 {
        match (cell.is_nan(), self.is_exact) {
            (true, _) => GAP,
            (false, true) => (hashed(0, cell) as u16).min(GAP - 1),
            (false, false) => self.quantizer.code(cell),
        }
    }
}

/// The 16-bit form of a metric, fitted to the rows of one tree.
#[derive(Debug, Default)]
pub struct Quantization {
    pub numbers: Vec<Number>,
    pub levels: Vec<Levels>,
    pub gates: Vec<Gate>,
    /// The numbers and the levels whose tests of boxes can depend on the limit.
    pub odd_numbers: Vec<usize>,
    pub odd_levels: Vec<usize>,
    /// Whether any column is asymmetric.
    pub asymmetric: bool,
    /// Whether any gap of a row takes weight out of the denominator.
    pub drops_gaps: bool,
    pub total_weight: f64,
    /// The steps that rounding is likely to take from a key at most, and a further share of it,
    /// of 2¹⁶.
    pub rounding: u16,
    pub rounding_share: u16,
    pub steps_per_cost: f64,
    /// 0 if every pair is taken to have the greatest denominator that its query allows.
    pub steps_per_weight: f64,
    /// What the asymmetric columns of a row weigh on average.
    pub usual_presence: f64,
    pub leaf_planes: usize,
    pub node_planes: usize,
}

impl Quantization {
    /// Scales by the bulk of the rows, so that outliers cost them no resolution.
    pub fn fit(data: &TreeData, blanked: &[usize]) -> Self {
        let terms = data.metric.terms();
        let step = data.topology.order.len().div_ceil(SAMPLE).max(1);
        let sample: Vec<&[f64]> = data.cells().chunks_exact(terms.len()).step_by(step).collect();
        let centres: Vec<_> = (0..terms.len()).map(|slot| centre(&sample, slot)).collect();
        let extents: Vec<Extent> = data.whole_extents().collect();
        let drops = |(term, extent): (&Term, &Extent)| extent.gaps && term.gap_weight < term.weight;
        let drops_gaps = terms.iter().zip(&extents).any(drops);
        let asymmetric = terms.iter().any(|term| !term.rule.always_counts());
        // Each weight is rounded up, and their sum must not wrap.
        let weight_steps = 65_000.0 - terms.len() as f64;
        let weighed = weight_steps > 0.0 && (drops_gaps || asymmetric);
        let steps = if terms.len() < 12 { NARROW_RADIUS } else { WIDE_RADIUS };
        // Every row is charged for the blanked columns, so a key must have room for that.
        let charges = terms.iter().filter(|term| blanked.contains(&term.column));
        let radius = radius(data, &sample, &centres).max(charges.map(|term| term.cost).sum());
        let mut quantization = Self {
            steps_per_cost: steps / radius.clamp(1e-100, 1e100),
            steps_per_weight: match weighed {
                true => weight_steps / data.metric.total_weight().max(1e-100),
                false => 0.0,
            },
            asymmetric,
            drops_gaps,
            total_weight: data.metric.total_weight(),
            rounding: 4 + (terms.len() / 2).min(24) as u16,
            rounding_share: if weighed { (128 + 2 * terms.len()).min(8192) as u16 } else { 0 },
            leaf_planes: 1 + usize::from(weighed),
            node_planes: 1,
            ..Self::default()
        };
        for (slot, ((term, extent), centre)) in terms.iter().zip(extents).zip(centres).enumerate() {
            quantization.add(slot, term, extent, centre);
            if !term.rule.always_counts() {
                let present = sample.iter().filter(|row| row[slot] > 0.0).count();
                quantization.usual_presence +=
                    term.weight * present as f64 / sample.len().max(1) as f64;
            }
        }
        quantization
    }

    fn add(&mut self, slot: usize, term: &Term, extent: Extent, centre: Centre) {
        let steps = |cost: f64| floor((cost * self.steps_per_cost).min(MOST_STEPS));
        let weight = |weight: f64| (weight * self.steps_per_weight).ceil() as u16;
        let place = Place {
            slot,
            in_leaf: self.leaf_planes as u32,
            in_node: self.node_planes as u32,
            gappy: extent.gaps,
            gap: steps(term.gap_cost),
            two_gaps: steps(term.two_gaps_cost),
            weight: weight(term.weight),
            gap_weight: weight(term.gap_weight),
        };
        let middle = if centre.cell.is_nan() { extent.low.min(f64::MAX) } else { centre.cell };
        let (in_leaf, in_node) = if term.is_gate() {
            // Whole numbers stay apart, and a caliper spans several steps.
            let finest = if term.caliper > 0.0 { 256.0 / term.caliper } else { 1.0 };
            let across =
                (MOST_STEPS / (extent.high - extent.low)).max(finest.min(centre.resolution()));
            let quantizer = Quantizer::new(extent.low, middle, across);
            self.gates.push(Gate { place, quantizer, is_exact: term.caliper == 0.0 });
            (1, 2)
        } else if term.rule.is_ordered() {
            let quantizer = Quantizer::new(extent.low, middle, term.cost * self.steps_per_cost);
            self.odd_numbers.extend(extent.gaps.then_some(self.numbers.len()));
            self.numbers.push(Number { place, quantizer });
            (1 + usize::from(extent.gaps), 2 + usize::from(extent.gaps))
        } else {
            let asymmetric = !term.rule.always_counts();
            let aliased = extent.low < 0.0 || extent.high >= 64.0;
            let mut levels = Levels {
                place,
                mismatch: steps(term.cost),
                default: NO_LEVEL,
                asymmetric,
                binary: asymmetric || (extent.low >= 0.0 && extent.high <= 1.0),
                rare: aliased || extent.gaps,
                bit_planes: if aliased { 4 } else { extent.high as u32 / 16 + 1 },
                boxed_default: None,
            };
            if asymmetric {
                levels.default = 0;
            } else if centre.dominates {
                levels.default = levels.code(middle).into();
                levels.boxed_default = (!levels.rare).then_some(middle);
            }
            let in_node = levels.first_bit_plane() + levels.bit_planes - place.in_node;
            self.odd_levels.extend((levels.rare || asymmetric).then_some(self.levels.len()));
            self.levels.push(levels);
            (1, in_node as usize)
        };
        self.leaf_planes += in_leaf;
        self.node_planes += in_node;
    }

    /// Writes a leaf, given the cells of its rows one row after another. `planes` must be zero.
    #[inline(always)]
    pub fn write_leaf(&self, cells: &[f64], width: usize, planes: &mut [Plane]) {
        let (mut costs, mut weights) = ([0_u16; LANES], [0_u16; LANES]);
        let mut column = [0.0; LANES];
        for Number { place, quantizer } in &self.numbers {
            read_column(cells, width, place.slot, &mut column);
            let planes = &mut planes[place.in_leaf as usize..];
            for (lane, &cell) in column.iter().enumerate() {
                planes[0].0[lane] = quantizer.code(cell);
                costs[lane] = costs[lane].wrapping_add(planes[0].0[lane]);
                let weight = if cell.is_nan() { place.gap_weight } else { place.weight };
                weights[lane] = weights[lane].wrapping_add(weight);
            }
            if place.gappy {
                for (mark, cell) in planes[1].0.iter_mut().zip(&column) {
                    *mark = u16::from(cell.is_nan());
                }
            }
        }
        for levels in &self.levels {
            read_column(cells, width, levels.place.slot, &mut column);
            let codes = &mut planes[levels.place.in_leaf as usize].0;
            for (lane, &cell) in column.iter().enumerate() {
                codes[lane] = levels.code(cell);
                let (cost, weight) = levels.compare(levels.default, codes[lane].into());
                costs[lane] = costs[lane].wrapping_add(cost);
                weights[lane] = weights[lane].wrapping_add(weight);
            }
        }
        for gate in &self.gates {
            read_column(cells, width, gate.place.slot, &mut column);
            for (code, &cell) in planes[gate.place.in_leaf as usize].0.iter_mut().zip(&column) {
                *code = gate.row_code(cell);
            }
        }
        planes[COST_PLANE].0 = costs;
        if self.steps_per_weight > 0.0 {
            planes[WEIGHT_PLANE].0 = weights;
        }
    }

    /// Writes a node, given its extents by term. `planes` must be zero.
    #[inline(always)]
    pub fn write_node(&self, extents: &[Extents], planes: &mut [Plane]) {
        const WHOLE_NUMBERS: Quantizer = Quantizer { origin: 0.0, steps_per_unit: 1.0 };
        for Number { place, quantizer } in &self.numbers {
            let planes = &mut planes[place.in_node as usize..];
            write_interval(&extents[place.slot], quantizer, place.gappy, planes);
        }
        for levels in &self.levels {
            let extents = &extents[levels.place.slot];
            if levels.rare {
                let planes = &mut planes[levels.place.in_node as usize..];
                write_interval(extents, &WHOLE_NUMBERS, true, planes);
            }
            if let Some(default) = levels.boxed_default {
                for (cost, all) in planes[COST_PLANE].0.iter_mut().zip(&extents.levels) {
                    let lacks = all & level_bit(default) == 0;
                    *cost = cost.saturating_add(if lacks { levels.mismatch } else { 0 });
                }
            }
            let planes = &mut planes[levels.first_bit_plane() as usize..];
            for (part, plane) in planes[..levels.bit_planes as usize].iter_mut().enumerate() {
                for (bits, all) in plane.0.iter_mut().zip(&extents.levels) {
                    *bits = (all >> (16 * part)) as u16;
                }
            }
        }
        for Gate { place, quantizer, .. } in &self.gates {
            let planes = &mut planes[place.in_node as usize..];
            write_interval(&extents[place.slot], quantizer, false, planes);
        }
    }
}

#[inline(always)]
fn read_column(cells: &[f64], width: usize, slot: usize, column: &mut [f64; LANES]) {
    // Spare lanes repeat a row, so that they are near only if it is.
    *column = [cells[slot]; LANES];
    for (cell, row) in column.iter_mut().zip(cells.chunks_exact(width)) {
        *cell = row[slot];
    }
}

/// A child that has only gaps gets an interval that every code lies far outside of.
#[inline(always)]
fn write_interval(extents: &Extents, quantizer: &Quantizer, with_gaps: bool, planes: &mut [Plane]) {
    let [low, high, rest @ ..] = planes else { return };
    for lane in 0..LANES {
        low.0[lane] = quantizer.code(extents.low[lane]);
        high.0[lane] = quantizer.code(extents.high[lane]);
    }
    if with_gaps {
        for (lane, mark) in rest[0].0.iter_mut().enumerate() {
            *mark = if extents.gaps >> lane & 1 == 1 { u16::MAX } else { 0 };
        }
    }
}

/// The middle of a sampled column.
#[derive(Clone, Copy)]
struct Centre {
    /// The median; NaN if there are only gaps.
    cell: f64,
    /// Whether most cells are this one.
    dominates: bool,
    /// The width of the middle half.
    spread: f64,
}

impl Centre {
    /// The most steps per unit at which the bulk of the column still fits in 16 bits.
    fn resolution(&self) -> f64 {
        MOST_STEPS / (4.0 * self.spread)
    }
}

fn centre(sample: &[&[f64]], slot: usize) -> Centre {
    let cells = evenly(sample, SAMPLE / 2).map(|row| row[slot]);
    let mut cells: Vec<f64> = cells.filter(|cell| !cell.is_nan()).collect();
    cells.sort_unstable_by(f64::total_cmp);
    let quartile = |part: usize| cells.get(part * cells.len() / 4).copied().unwrap_or(f64::NAN);
    let cell = quartile(2);
    let copies = cells.iter().filter(|&&other| other == cell).count();
    Centre { cell, dominates: 2 * copies > cells.len(), spread: quartile(3) - quartile(1) }
}

/// The cost from the centre within which nearly all sampled rows lie.
fn radius(data: &TreeData, sample: &[&[f64]], centres: &[Centre]) -> f64 {
    let cost = |row: &&[f64]| {
        let cells = data.metric.terms().iter().zip(centres).zip(*row);
        let costs = cells.map(|((term, centre), &cell)| term.compare(centre.cell, cell).0);
        costs.filter(|cost| cost.is_finite()).sum()
    };
    let mut costs: Vec<f64> = sample.iter().map(cost).filter(|&cost| cost > 0.0).collect();
    costs.sort_unstable_by(f64::total_cmp);
    let rank = costs.len().saturating_sub(1) * 49 / 50;
    costs.get(rank).copied().unwrap_or(data.metric.total_weight())
}
