//! Turns queries into the tests that the 16-bit kernel runs.

use std::ops::Range;

use super::quantization::{GAP, Gate, Levels, NO_LEVEL, Number, Place, Quantization, floor};
use crate::kernel::boxes::level_bit;
use crate::kernel::screen::{BoxTest, Op, RowTest};
use crate::metric::Term;

/// Stands for any level that neither the query nor the default query has.
const OTHER_LEVEL: u32 = NO_LEVEL + 1;
/// A key by which to rank boxes while a query has no limit.
const USUAL_KEY: u16 = 4096;

/// The operations of the row tests of some queries, one query after another.
#[derive(Default)]
pub struct RowOps {
    points: Vec<Op>,
    ends: Vec<Op>,
    matches: Vec<Op>,
    gaps: Vec<Op>,
    weights: Vec<Op>,
    gates: Vec<Op>,
}

/// The same for their box tests.
#[derive(Default)]
pub struct BoxOps {
    refunds: Vec<Op>,
    spans: Vec<Op>,
    levels: Vec<Op>,
    gates: Vec<Op>,
    gappy_spans: Vec<Op>,
    absences: Vec<Op>,
    rare_levels: Vec<Op>,
}

impl RowOps {
    pub fn with_room(quantization: &Quantization, queries: usize) -> Self {
        Self {
            points: Vec::with_capacity(queries * quantization.numbers.len()),
            matches: Vec::with_capacity(queries * quantization.levels.len()),
            ..Self::default()
        }
    }

    #[inline(always)]
    fn lists(&self) -> [&[Op]; 6] {
        [&self.points, &self.ends, &self.matches, &self.gaps, &self.weights, &self.gates]
    }
}

impl BoxOps {
    pub fn with_room(quantization: &Quantization, queries: usize) -> Self {
        Self {
            spans: Vec::with_capacity(queries * quantization.numbers.len()),
            levels: Vec::with_capacity(queries * quantization.levels.len()),
            ..Self::default()
        }
    }

    #[inline(always)]
    fn fixed(&self) -> [&[Op]; 4] {
        [&self.refunds, &self.spans, &self.levels, &self.gates]
    }

    #[inline(always)]
    fn tuned(&self) -> [&[Op]; 3] {
        [&self.gappy_spans, &self.absences, &self.rare_levels]
    }
}

/// Where one query's operations stand in `N` lists.
struct Spans<const N: usize>([Range<usize>; N]);

impl<const N: usize> Spans<N> {
    #[inline(always)]
    fn starting(lists: [&[Op]; N]) -> Self {
        Self(std::array::from_fn(|list| lists[list].len()..lists[list].len()))
    }

    #[inline(always)]
    fn end(&mut self, lists: [&[Op]; N]) {
        self.0.iter_mut().zip(lists).for_each(|(span, list)| span.end = list.len());
    }

    #[inline(always)]
    fn of<'a>(&self, mut lists: [&'a [Op]; N]) -> [&'a [Op]; N] {
        for (list, span) in lists.iter_mut().zip(&self.0) {
            *list = &list[span.clone()];
        }
        lists
    }
}

/// A query in steps. Its keys count distance in a unit of its own.
pub struct QuantizedQuery {
    rows: Spans<6>,
    fixed: Spans<4>,
    tuned: Spans<3>,
    cost: u16,
    weight: u16,
    box_cost: u16,
    /// The most steps that rounding adds to a sum of costs.
    pub slack: u16,
    /// What the query puts in the denominator against a row that has no gap and nothing present.
    own_weight: f64,
    /// The denominator at which a key is a sum of costs.
    usual_weight: f64,
    pub keys_per_distance: f64,
    /// The key that the box test was made for.
    pub tuned_to: u16,
    /// The most steps that this test can give a box with a row within that key.
    pub allowance: u16,
}

#[inline(always)]
fn push_unless_idle(ops: &mut Vec<Op>, plane: u32, code: u32, with: u16) {
    if with != 0 {
        ops.push(Op { plane, code: code as u16, with });
    }
}

impl QuantizedQuery {
    #[inline(always)]
    pub fn new(
        quantization: &Quantization,
        terms: &[Term],
        cells: &[f64],
        rows: &mut RowOps,
        boxes: &mut BoxOps,
    ) -> Self {
        let mut quantized = Self {
            rows: Spans::starting(rows.lists()),
            fixed: Spans::starting(boxes.fixed()),
            tuned: Spans::starting(boxes.tuned()),
            cost: 0,
            weight: 0,
            box_cost: 0,
            slack: 0,
            own_weight: 0.0,
            usual_weight: 0.0,
            keys_per_distance: 0.0,
            tuned_to: 0,
            allowance: 0,
        };
        for number in &quantization.numbers {
            let (term, cell) = (&terms[number.place.slot], cells[number.place.slot]);
            if cell.is_nan() {
                quantized.add_missing_number(number, term, quantization, rows);
                quantized.add_gap(&number.place, term, boxes);
            } else {
                quantized.add_number(number, term, cell, quantization, rows, boxes);
            }
        }
        for levels in &quantization.levels {
            let (term, cell) = (&terms[levels.place.slot], cells[levels.place.slot]);
            if levels.boxed_default == Some(cell) {
                quantized.own_weight += term.weight;
                continue;
            } else if let Some(default) = levels.boxed_default {
                boxes.refunds.push(bit_test(levels, default, levels.mismatch));
            }
            quantized.add_level(levels, levels.code(cell).into(), rows);
            if cell.is_nan() {
                quantized.add_gap(&levels.place, term, boxes);
            } else if !term.is_absence(cell) {
                quantized.own_weight += term.weight;
                if !levels.rare {
                    boxes.levels.push(bit_test(levels, cell, levels.mismatch));
                }
            }
        }
        for gate in &quantization.gates {
            let cell = cells[gate.place.slot];
            let (mut code, mut with) = admitted(gate, &terms[gate.place.slot], cell);
            boxes.gates.push(Op { plane: gate.place.in_node, code, with });
            if gate.is_exact && !cell.is_nan() {
                (code, with) = (gate.row_code(cell), gate.row_code(cell));
            }
            rows.gates.push(Op { plane: gate.place.in_leaf, code, with });
        }
        quantized.rows.end(rows.lists());
        quantized.fixed.end(boxes.fixed());
        // Without weights to divide by, a key stands for the greatest denominator.
        quantized.usual_weight = match quantized.own_weight + quantization.usual_presence {
            0.0 => quantization.total_weight,
            _ if quantization.steps_per_weight == 0.0 && quantization.asymmetric => {
                quantization.total_weight
            }
            weight => weight,
        };
        quantized.keys_per_distance = quantized.usual_weight * quantization.steps_per_cost;
        quantized.tune(quantization, terms, cells, u16::MAX, boxes);
        quantized
    }

    #[inline(always)]
    fn add_number(
        &mut self,
        Number { place, quantizer }: &Number,
        term: &Term,
        cell: f64,
        quantization: &Quantization,
        rows: &mut RowOps,
        boxes: &mut BoxOps,
    ) {
        let position = quantizer.position(cell);
        let code = floor(position);
        self.own_weight += term.weight;
        if position > 0.0 {
            rows.points.push(Op { plane: place.in_leaf, code, with: code });
            self.cost = self.cost.wrapping_add(code);
            self.slack = self.slack.saturating_add(1);
        }
        if place.gappy {
            let gap = floor(term.lone_gap_cost(cell) * quantization.steps_per_cost);
            push_unless_idle(&mut rows.gaps, place.in_leaf + 1, 1, gap.wrapping_sub(code));
        } else {
            boxes.spans.push(Op { plane: place.in_node, code, with: 0 });
        }
    }

    /// A gap costs a fixed sum, plus how far a known number lies outside an interval.
    #[inline(always)]
    fn add_missing_number(
        &mut self,
        Number { place, quantizer }: &Number,
        term: &Term,
        quantization: &Quantization,
        rows: &mut RowOps,
    ) {
        let middle = quantizer.position(term.query_stand_in);
        let (mut low, mut high) = (0, GAP);
        if !middle.is_nan() {
            let half = term.gap_cost * quantization.steps_per_cost;
            (low, high) = (floor(middle - half), floor(middle + half));
            rows.ends.push(Op { plane: place.in_leaf, code: low, with: low });
            self.slack = self.slack.saturating_add(1);
        }
        rows.ends.push(Op { plane: place.in_leaf, code: high, with: high });
        let cost = place.gap.wrapping_add(low);
        self.cost = self.cost.wrapping_add(cost);
        let lost = place.weight - place.gap_weight;
        self.weight = self.weight.wrapping_sub(lost);
        if place.gappy {
            let marks = place.in_leaf + 1;
            push_unless_idle(&mut rows.gaps, marks, 1, place.two_gaps.wrapping_sub(cost));
            push_unless_idle(&mut rows.weights, marks, 1, lost);
        }
    }

    /// What a gap in the query adds to the test of boxes.
    #[inline(always)]
    fn add_gap(&mut self, place: &Place, term: &Term, boxes: &mut BoxOps) {
        self.own_weight += term.gap_weight;
        let least = if place.gappy { place.two_gaps } else { place.gap };
        self.box_cost = self.box_cost.saturating_add(least);
        push_unless_idle(&mut boxes.levels, place.in_node + 2, 1, place.gap - least);
    }

    /// Adds what the query's `code` changes against each code that a row can have.
    #[inline(always)]
    fn add_level(&mut self, levels: &Levels, code: u32, rows: &mut RowOps) {
        let (plane, gap) = (levels.place.in_leaf, u32::from(GAP));
        if code == levels.default {
            return;
        }
        if levels.default == NO_LEVEL && code != gap {
            let with = levels.mismatch.wrapping_neg();
            return rows.matches.push(Op { plane, code: code as u16, with });
        }
        let change = |cell: u32| {
            let (own, default) = (levels.compare(code, cell), levels.compare(levels.default, cell));
            (own.0.wrapping_sub(default.0), own.1.wrapping_sub(default.1))
        };
        let most = change(if levels.binary { 0 } else { OTHER_LEVEL });
        self.cost = self.cost.wrapping_add(most.0);
        self.weight = self.weight.wrapping_add(most.1);
        let exceptions = if levels.binary { [1, NO_LEVEL] } else { [code, levels.default] };
        let mut except = |cell: u32, costs: &mut Vec<Op>| {
            let (cost, weight) = change(cell);
            push_unless_idle(costs, plane, cell, cost.wrapping_sub(most.0));
            push_unless_idle(&mut rows.weights, plane, cell, weight.wrapping_sub(most.1));
        };
        for cell in exceptions.into_iter().filter(|&cell| cell < gap) {
            except(cell, &mut rows.matches);
        }
        if levels.place.gappy {
            except(gap, &mut rows.gaps);
        }
    }

    /// Makes the test of boxes as sharp as it can be for rows within `key`.
    ///
    /// A pair is within a limit t if its costs are at most t times its weights. So a weight w
    /// that a row takes out of the denominator counts as a further cost of t · w, and one that it
    /// brings in as so much less.
    #[inline(always)]
    pub fn tune(
        &mut self,
        quantization: &Quantization,
        terms: &[Term],
        cells: &[f64],
        key: u16,
        boxes: &mut BoxOps,
    ) {
        let per_weight =
            f64::from(if key == u16::MAX { USUAL_KEY } else { key }) / self.usual_weight;
        let mut allowance = per_weight * self.own_weight + f64::from(self.slack) + 1.0;
        let gap_steps = |term: &Term, cell: f64| {
            let lost = term.weight - term.gap_weight;
            floor(term.lone_gap_cost(cell) * quantization.steps_per_cost + per_weight * lost)
        };
        self.tuned = Spans::starting(boxes.tuned());
        for &number in &quantization.odd_numbers {
            let Number { place, quantizer } = &quantization.numbers[number];
            let cell = cells[place.slot];
            if !cell.is_nan() {
                let (code, with) = (quantizer.code(cell), gap_steps(&terms[place.slot], cell));
                boxes.gappy_spans.push(Op { plane: place.in_node, code, with });
            }
        }
        for &levels in &quantization.odd_levels {
            let levels = &quantization.levels[levels];
            let (place, term, cell) =
                (&levels.place, &terms[levels.place.slot], cells[levels.place.slot]);
            if term.is_absence(cell) {
                let mut least = f64::from(levels.mismatch) - per_weight * term.weight;
                if place.gappy {
                    least = least.min(f64::from(place.gap) - per_weight * term.gap_weight);
                }
                allowance += (-least).max(0.0);
                boxes.absences.push(bit_test(levels, cell, floor(least)));
            } else if levels.rare && !cell.is_nan() {
                let interval =
                    Op { plane: place.in_node, code: floor(cell), with: levels.mismatch };
                boxes.rare_levels.extend([interval, bit_test(levels, cell, gap_steps(term, cell))]);
            }
        }
        self.tuned.end(boxes.tuned());
        self.tuned_to = key;
        self.allowance = if key == u16::MAX { u16::MAX } else { allowance as u16 };
    }

    /// The greatest key that a row within `limit` can have.
    #[inline(always)]
    pub fn threshold(&self, limit: f64) -> u16 {
        // Two steps cover all rounding in floats.
        (limit * self.keys_per_distance + 2.0) as u16
    }

    #[inline(always)]
    pub fn row_test<'a>(&self, quantization: &Quantization, ops: &'a RowOps) -> RowTest<'a> {
        let [points, ends, matches, gaps, weights, gates] = self.rows.of(ops.lists());
        let (cost, weight, slack) = (self.cost, self.weight, self.slack);
        let usual_weight = (quantization.steps_per_weight > 0.0)
            .then_some((self.usual_weight * quantization.steps_per_weight) as f32);
        RowTest {
            cost,
            points,
            ends,
            matches,
            gaps,
            weight,
            weights,
            gates,
            slack,
            usual_weight,
            can_weigh_more: quantization.asymmetric,
        }
    }

    #[inline(always)]
    pub fn box_test<'a>(&self, ops: &'a BoxOps) -> BoxTest<'a> {
        let [refunds, spans, levels, gates] = self.fixed.of(ops.fixed());
        let [gappy_spans, absences, rare_levels] = self.tuned.of(ops.tuned());
        let (levels, rare_levels) = ([levels, absences], rare_levels.as_chunks().0);
        BoxTest { cost: self.box_cost, refunds, spans, gappy_spans, levels, rare_levels, gates }
    }
}

/// Charges `with` where a node lacks the level `cell`.
#[inline(always)]
fn bit_test(levels: &Levels, cell: f64, with: u16) -> Op {
    let bit = level_bit(cell).trailing_zeros();
    let (part, code) =
        if bit / 16 < levels.bit_planes { (bit / 16, 1 << (bit % 16)) } else { (0, 0) };
    Op { plane: levels.first_bit_plane() + part, code, with }
}

/// The first and the last code that a gate may let through.
#[inline(always)]
fn admitted(Gate { quantizer, .. }: &Gate, term: &Term, cell: f64) -> (u16, u16) {
    if cell.is_nan() {
        return (GAP, 0);
    }
    let caliper = term.widest_caliper(cell);
    (quantizer.code(cell - caliper), quantizer.code(cell + caliper))
}
