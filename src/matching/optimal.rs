//! The assignment problem by shortest augmenting paths (Jonker and Volgenant 1987), on shortlists.
//!
//! A contested partner gets a price, which only ever rises. So the last cost on a seeker's
//! shortlist stays a lower bound on every partner that is not on it, and the tree is asked again
//! only when a path search reaches that bound. The answer is optimal over all pairs.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::cheapest::{Cheapest, Cost, Offer};
use super::{Flow, Side};
use crate::neighbors::{Index, Queries};
use crate::tree::KBest;
use crate::{Result, Runtime, Table, memory};

const FIRST_LIST: usize = 16;
/// Longer lists are used once and not kept, so that memory grows with the rows alone.
const LONGEST_LIST: usize = 256;

pub fn flows(
    seekers: &Side,
    partners: &Side,
    caliper: f64,
    runtime: &Runtime,
) -> Result<Vec<Flow>> {
    let index = partners.dedup.index();
    index.build(runtime)?;
    let lists = index.collect(
        Queries::new(seekers.table()),
        |_| Cheapest::new(KBest::new(FIRST_LIST), caliper, |_| Cost::default()),
        |_, mut found| OfferList::of(found.ascending(), FIRST_LIST),
        runtime,
    )?;
    let (groups, others) = (seekers.table().rows(), partners.table().rows());
    let mut market = Market {
        index,
        seekers: seekers.table(),
        caliper,
        lists,
        prices: memory::filled(Cost::default(), others)?,
        places: partners.places_by_group()?,
        held: memory::filled(Vec::new(), others)?,
    };
    let mut search = Search {
        round: 0,
        seekers: memory::filled(Visit::default(), groups)?,
        partners: memory::filled(Visit::default(), others)?,
        settled: Vec::new(),
        queue: BinaryHeap::new(),
        end: End::default(),
    };
    runtime.expect(seekers.places());
    for (root, mut wanted) in (0..).zip(seekers.places_by_group()?) {
        while wanted > 0 {
            search.run(&mut market, root, runtime)?;
            let served = search.augment(&mut market, root, wanted)?;
            wanted -= served;
            runtime.advance(served);
        }
    }
    memory::collect(market.held.into_iter().flatten())
}

struct OfferList {
    offers: Vec<Offer>,
    /// No partner that is not among the offers costs less.
    rest: Cost,
}

impl OfferList {
    fn of(found: &[Offer], asked: usize) -> Result<Self> {
        let offers = memory::collect(found.iter().copied().take(LONGEST_LIST))?;
        Ok(Self { rest: beyond(&offers, asked.min(LONGEST_LIST)), offers })
    }
}

fn beyond(offers: &[Offer], asked: usize) -> Cost {
    offers.get(asked - 1).map_or(Cost::UNMATCHED, |last| last.cost)
}

struct Market<'a> {
    index: Index<'a>,
    seekers: Table<'a>,
    caliper: f64,
    lists: Vec<OfferList>,
    /// By partner. One that has places left has no price.
    prices: Vec<Cost>,
    places: Vec<usize>,
    held: Vec<Vec<Flow>>,
}

impl Market<'_> {
    fn cheapest(&self, seeker: u32, size: usize, runtime: &Runtime) -> Result<Vec<Offer>> {
        let price = |group: u32| self.prices[group as usize];
        let mut collectors =
            [Cheapest::new(KBest::with_room(size, self.prices.len())?, self.caliper, price)];
        self.index.search(self.seekers, &[seeker], &mut collectors, runtime)?;
        memory::collect(collectors[0].ascending().iter().copied())
    }
}

/// How a path search got to a group: at what cost, and from which group of the other side.
#[derive(Clone, Copy, Default)]
struct Visit {
    round: u64,
    cost: Cost,
    from: u32,
    distance: f64,
    is_settled: bool,
}

/// The cheapest way found so far to end the path: a seeker takes a free partner, or gives one up.
#[derive(Clone, Copy, Default)]
struct End {
    cost: Cost,
    seeker: u32,
    partner: Option<(u32, f64)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    Partner(u32),
    /// A seeker has used up this many offers.
    MoreOffers(u32, u32),
}

/// Dijkstra's search. Its state is kept from round to round, so that a short path costs little.
struct Search {
    round: u64,
    seekers: Vec<Visit>,
    partners: Vec<Visit>,
    settled: Vec<u32>,
    queue: BinaryHeap<Reverse<((i32, i64), Step)>>,
    end: End,
}

impl Search {
    fn run(&mut self, market: &mut Market, root: u32, runtime: &Runtime) -> Result<()> {
        self.round += 1;
        self.settled.clear();
        self.queue.clear();
        self.end = End { cost: Cost::UNMATCHED, seeker: root, partner: None };
        self.reach(market, root, Visit { round: self.round, ..Visit::default() })?;
        runtime.check()?;
        while let Some(Reverse((cost, step))) = self.queue.pop()
            && cost < self.end.cost.key()
        {
            match step {
                Step::Partner(partner) => self.settle(market, partner)?,
                Step::MoreOffers(seeker, used) => {
                    runtime.check()?;
                    let size = 2 * used as usize;
                    let offers = market.cheapest(seeker, size, runtime)?;
                    self.follow(market, seeker, &offers, beyond(&offers, size))?;
                    market.lists[seeker as usize] = OfferList::of(&offers, size)?;
                }
            }
        }
        Ok(())
    }

    /// No cheaper way leads to this full partner, so those that hold it may look elsewhere.
    fn settle(&mut self, market: &Market, partner: u32) -> Result<()> {
        let visit = &mut self.partners[partner as usize];
        if std::mem::replace(&mut visit.is_settled, true) {
            return Ok(());
        }
        let unpriced = visit.cost - market.prices[partner as usize];
        memory::reserve(&mut self.settled, 1)?;
        self.settled.push(partner);
        for flow in &market.held[partner as usize] {
            if self.seekers[flow.from as usize].round != self.round {
                let cost = unpriced - Cost::of(flow.distance);
                self.reach(
                    market,
                    flow.from,
                    Visit { round: self.round, cost, from: partner, ..Visit::default() },
                )?;
            }
        }
        Ok(())
    }

    fn reach(&mut self, market: &Market, seeker: u32, visit: Visit) -> Result<()> {
        self.seekers[seeker as usize] = visit;
        if visit.cost + Cost::UNMATCHED < self.end.cost {
            self.end = End { cost: visit.cost + Cost::UNMATCHED, seeker, partner: None };
        }
        let list = &market.lists[seeker as usize];
        self.follow(market, seeker, &list.offers, list.rest)
    }

    fn follow(&mut self, market: &Market, seeker: u32, offers: &[Offer], rest: Cost) -> Result<()> {
        let start = self.seekers[seeker as usize].cost;
        if self.queue.capacity() - self.queue.len() <= offers.len() {
            let mut queue = std::mem::take(&mut self.queue).into_vec();
            memory::reserve(&mut queue, offers.len() + 1)?;
            self.queue = queue.into();
        }
        for &Offer { cost: least, distance, group } in offers {
            if start + least >= self.end.cost {
                return Ok(());
            }
            let cost = start + (Cost::of(distance) + market.prices[group as usize]);
            if cost >= self.end.cost {
                continue;
            }
            let visit = &mut self.partners[group as usize];
            if market.places[group as usize] > 0 {
                self.end = End { cost, seeker, partner: Some((group, distance)) };
            } else if visit.round != self.round || (cost < visit.cost && !visit.is_settled) {
                *visit =
                    Visit { round: self.round, cost, from: seeker, distance, is_settled: false };
                self.queue.push(Reverse((cost.key(), Step::Partner(group))));
            }
        }
        if start + rest < self.end.cost {
            self.queue.push(Reverse((
                (start + rest).key(),
                Step::MoreOffers(seeker, offers.len() as u32),
            )));
        }
        Ok(())
    }

    /// Raises the prices, and moves as many of the `wanted` pairs as the path can carry.
    fn augment(&self, market: &mut Market, root: u32, wanted: usize) -> Result<usize> {
        for &partner in &self.settled {
            let price = &mut market.prices[partner as usize];
            *price = *price + (self.end.cost - self.partners[partner as usize].cost);
        }
        // Each seeker on the path, from the end, with the partner that it gives up.
        let given_up =
            |seeker: u32| (seeker != root).then(|| (seeker, self.seekers[seeker as usize].from));
        let path = || {
            std::iter::successors(given_up(self.end.seeker), |&(_, partner)| {
                given_up(self.partners[partner as usize].from)
            })
        };
        let held = path().flat_map(|(seeker, partner)| {
            market.held[partner as usize].iter().find(|flow| flow.from == seeker)
        });
        let free = self.end.partner.map(|(partner, _)| market.places[partner as usize]);
        let pairs = held.map(|flow| flow.pairs).chain(free).fold(wanted, usize::min);

        for (seeker, to) in path() {
            let held = &mut market.held[to as usize];
            held.iter_mut().filter(|flow| flow.from == seeker).for_each(|flow| flow.pairs -= pairs);
            held.retain(|flow| flow.pairs > 0);
            let Visit { from, distance, .. } = self.partners[to as usize];
            add(held, Flow { from, to, pairs, distance })?;
        }
        if let Some((to, distance)) = self.end.partner {
            market.places[to as usize] -= pairs;
            add(
                &mut market.held[to as usize],
                Flow { from: self.end.seeker, to, pairs, distance },
            )?;
        }
        Ok(pairs)
    }
}

fn add(held: &mut Vec<Flow>, flow: Flow) -> Result<()> {
    match held.iter_mut().find(|other| other.from == flow.from) {
        Some(other) => other.pairs += flow.pairs,
        None => memory::reserve(held, 1).map(|()| held.push(flow))?,
    }
    Ok(())
}
