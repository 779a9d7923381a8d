//! The state graph, for the properties that need more than one state at a time.

use super::Interruption;
use super::search::Search;
use super::space::Successors;
use super::store::StateId;
use super::worker::Worker;
use crate::model::Mark;
use crate::run::{Pool, lock};
use std::collections::VecDeque;
use std::ops::Range;

/// One report of a liveness property for one process: a bit of one of the check's marks.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Obligation {
    pub mark: usize,
    pub bit: u32,
}

impl Obligation {
    /// The obligations whose bits are set in `words`, which has one for each mark.
    pub fn each(words: impl Iterator<Item = u64>) -> impl Iterator<Item = Self> {
        let bits = |(mark, word): (usize, u64)| {
            (0..64).filter(move |bit| word >> bit & 1 == 1).map(move |bit| Self { mark, bit })
        };
        words.enumerate().flat_map(bits)
    }
}

/// Obligations are followed eight at a time, one in each bit of a byte.
pub const BUNDLE: usize = 8;

/// What a state means to one bundle of obligations.
#[derive(Clone, Copy, Default)]
pub struct Label {
    pub trigger: u8,
    pub goal: u8,
}

impl Label {
    fn of(bundle: &[Obligation], marks: &[Mark]) -> Self {
        let bits = |side: fn(&Mark) -> u64| {
            bundle.iter().rev().fold(0, |bits, it| {
                bits << 1 | marks.get(it.mark).map_or(0, |mark| (side(mark) >> it.bit) as u8 & 1)
            })
        };
        Self { trigger: bits(|mark| mark.trigger), goal: bits(|mark| mark.goal) }
    }
}

/// A step: the id of its target, with the top bit set for a fault.
#[derive(Clone, Copy)]
pub struct Edge(u32);

impl Edge {
    const FAULT: u32 = 1 << 31;

    #[inline]
    pub fn new(target: StateId, is_fault: bool) -> Self {
        Self(target.0 | if is_fault { Self::FAULT } else { 0 })
    }

    #[inline]
    pub fn target(self) -> StateId {
        StateId(self.0 & !Self::FAULT)
    }

    #[inline]
    pub fn is_fault(self) -> bool {
        self.0 & Self::FAULT != 0
    }
}

/// What is enabled in a state. A hole among the ids has none of these.
#[derive(Clone, Copy, Default)]
pub struct Flags(u8);

impl Flags {
    /// No move is owed.
    pub const QUIET: Self = Self(1);
    /// A timer is set that the budget does not pay for.
    pub const WITHHELD: Self = Self(2);
    /// The timers whose turn it is are among its edges.
    pub const FIRED: Self = Self(4);
    /// It is out of bounds, and has no edges.
    pub const OUTSIDE: Self = Self(8);
    pub const STRONG: Self = Self(16);

    pub fn of(out: &Successors) -> Self {
        let each = [
            (!out.moves.any_owed, Self::QUIET),
            (out.moves.any_withheld, Self::WITHHELD),
            (out.is_outside, Self::OUTSIDE),
            (out.any_strong, Self::STRONG),
        ];
        Self(each.iter().map(|(is_set, flag)| u8::from(*is_set) * flag.0).sum())
    }

    #[inline]
    pub fn has(self, flag: Self) -> bool {
        self.0 & flag.0 != 0
    }

    #[inline]
    pub fn is_dead_end(self) -> bool {
        self.has(Self::QUIET) && !self.has(Self::WITHHELD)
    }

    /// Whether it has timers that have not been let fire.
    #[inline]
    pub fn can_fire(self) -> bool {
        self.has(Self::WITHHELD) && !self.has(Self::FIRED) && !self.has(Self::OUTSIDE)
    }
}

/// The steps from [`PAGE`] consecutive ids.
#[derive(Clone, Default)]
struct EdgePage {
    /// Where each state's edges begin, and where the last end.
    starts: Vec<u32>,
    /// Where each state's end, once some have been added later.
    ends: Vec<u32>,
    edges: Vec<Edge>,
    flags: Vec<Flags>,
}

const PAGE: usize = 2048;

/// A start, and the position of each step among the edges of its state.
#[derive(Clone)]
pub struct Route {
    pub root: StateId,
    pub hops: Vec<Hop>,
}

/// One edge of a state.
#[derive(Clone, Copy)]
pub struct Hop {
    pub edge: usize,
    pub target: StateId,
}

impl Route {
    pub fn end(&self) -> StateId {
        self.hops.last().map_or(self.root, |hop| hop.target)
    }
}

/// Every step between stored states, in the order in which the model's space lists them.
pub struct StateGraph {
    pages: Vec<EdgePage>,
    pub obligations: Vec<Obligation>,
    /// By bundle, then by state.
    pub labels: Vec<Vec<Label>>,
}

impl StateGraph {
    /// Expands every state once more. Keeping the steps during the search would cost the memory of
    /// searches that never need them.
    pub fn build(
        search: &Search,
        pool: &Pool<Worker>,
        obligations: Vec<Obligation>,
    ) -> Result<Self, Interruption> {
        let (bound, held) = (search.store.read().id_bound(), search.store.read().bytes());
        let (bundles, counts) = (obligations.len().div_ceil(BUNDLE), *lock(&search.counts));
        search
            .status
            .reserve(held, 4 * (counts.transitions + counts.pruned) + (bound * (7 + 4 * bundles)) as u64)?;
        search.status.enter("building the graph".into(), 0);
        let built = pool.map(bound.div_ceil(PAGE), |worker, page| {
            if search.status.stopping() {
                return Default::default();
            }
            search.status.advance(PAGE);
            Self::build_page(search, worker, Self::ids(page), &obligations)
        });
        search.status.go_on()?;
        let mut graph = Self { pages: Vec::new(), obligations, labels: vec![Vec::new(); bundles] };
        for (page, labels) in built {
            graph.pages.push(page);
            graph.labels.iter_mut().zip(labels).for_each(|(all, more)| all.extend(more));
        }
        Ok(graph)
    }

    fn build_page(
        search: &Search,
        worker: &mut Worker,
        ids: Range<u32>,
        obligations: &[Obligation],
    ) -> (EdgePage, Vec<Vec<Label>>) {
        let (reader, mut posted) = (search.store.read(), Vec::new());
        let mut page = EdgePage {
            starts: Vec::with_capacity(PAGE + 1),
            flags: vec![Flags::default(); PAGE],
            ..EdgePage::default()
        };
        let mut labels = vec![vec![Label::default(); PAGE]; obligations.len().div_ceil(BUNDLE)];
        for (at, id) in ids.enumerate() {
            page.starts.push(posted.len() as u32);
            let Some(key) = reader.get(StateId(id)) else { continue };
            worker.space.inspect(key, false, &mut worker.check);
            for (labels, bundle) in labels.iter_mut().zip(obligations.chunks(BUNDLE)) {
                labels[at] = Label::of(bundle, &worker.check.marks);
            }
            worker.expand(key);
            page.flags[at] = Flags::of(&worker.successors);
            posted.extend(
                worker
                    .successors
                    .iter()
                    .map(|(next, landing)| (worker.outbox.post(next) as u32, landing.is_fault)),
            );
        }
        page.starts.push(posted.len() as u32);
        let mut target = reader.find_all(&mut worker.outbox);
        let edge = |(shard, is_fault)| {
            Edge::new(target(shard as usize).expect("a step leads to a new state when made again"), is_fault)
        };
        page.edges = posted.iter().copied().map(edge).collect();
        (page, labels)
    }

    /// Makes room for every id below `bound`, and for the obligations among `reported` that are new.
    /// No state so far has said anything of those.
    pub fn grow(&mut self, bound: usize, reported: impl Iterator<Item = Obligation>) {
        let empty = EdgePage {
            starts: vec![0; PAGE + 1],
            flags: vec![Flags::default(); PAGE],
            ..EdgePage::default()
        };
        self.pages.resize(self.pages.len().max(bound.div_ceil(PAGE)), empty);
        let new: Vec<_> = reported.filter(|it| !self.obligations.contains(it)).collect();
        self.obligations.extend(new);
        self.labels.resize(self.obligations.len().div_ceil(BUNDLE), Vec::new());
        self.labels.iter_mut().for_each(|labels| labels.resize(self.pages.len() * PAGE, Label::default()));
    }

    /// Gives a new state its labels.
    pub fn label(&mut self, id: StateId, marks: &[Mark]) {
        for (labels, bundle) in self.labels.iter_mut().zip(self.obligations.chunks(BUNDLE)) {
            labels[id.index()] = Label::of(bundle, marks);
        }
    }

    /// Adds to the flags and the edges of `id`.
    pub fn extend(&mut self, id: StateId, flags: Flags, edges: impl Iterator<Item = Edge>) {
        let (page, at) = (&mut self.pages[id.index() / PAGE], id.index() % PAGE);
        if page.ends.is_empty() {
            page.ends = page.starts[1..].to_vec();
        }
        let old =
            std::mem::replace(&mut page.starts[at], page.edges.len() as u32) as usize..page.ends[at] as usize;
        page.edges.extend_from_within(old);
        page.edges.extend(edges);
        (page.ends[at], page.flags[at].0) = (page.edges.len() as u32, page.flags[at].0 | flags.0);
    }

    /// Every id is below this.
    pub fn size(&self) -> usize {
        self.pages.len() * PAGE
    }

    /// Every id. Holes among them have no edges and no labels.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = StateId> + use<> {
        (0..self.size() as u32).map(StateId)
    }

    pub fn page_count(&self) -> usize {
        self.pages.len()
    }

    /// The ids on a page.
    pub fn ids(page: usize) -> Range<u32> {
        (page * PAGE) as u32..((page + 1) * PAGE) as u32
    }

    #[inline]
    pub fn edges(&self, id: StateId) -> &[Edge] {
        let (page, at) = (&self.pages[id.index() / PAGE], id.index() % PAGE);
        &page.edges[page.starts[at] as usize..*page.ends.get(at).unwrap_or(&page.starts[at + 1]) as usize]
    }

    #[inline]
    pub fn targets(&self, id: StateId) -> impl Iterator<Item = StateId> {
        self.edges(id).iter().map(|edge| edge.target())
    }

    /// Where the steps from `id` that are no faults lead.
    #[inline]
    pub fn moves(&self, id: StateId) -> impl Iterator<Item = Hop> {
        let hops = self.edges(id).iter().enumerate().filter(|(_, edge)| !edge.is_fault());
        hops.map(|(at, edge)| Hop { edge: at, target: edge.target() })
    }

    #[inline]
    pub fn flags(&self, id: StateId) -> Flags {
        self.pages[id.index() / PAGE].flags[id.index() % PAGE]
    }

    /// Whether the obligation at `index` is waited for in `id`, given whether it was in the state before.
    #[inline]
    pub fn waits(&self, index: usize, before: bool, id: StateId) -> bool {
        let (Label { trigger, goal }, bit) = (self.labels[index / BUNDLE][id.index()], 1 << (index % BUNDLE));
        (before || trigger & bit != 0) && goal & bit == 0
    }

    /// The first shortest route from one of `roots` to a state that is `wanted`.
    ///
    /// A flag goes along it: `carry` gives it for a state from the flag before, which is false for a root.
    pub fn shortest_route(
        &self,
        roots: &[StateId],
        carry: impl Fn(bool, StateId) -> bool,
        wanted: impl Fn(bool, StateId) -> bool,
    ) -> Option<Route> {
        let node = |flag: bool, id: StateId| id.0 << 1 | u32::from(carry(flag, id));
        // Each node's predecessor plus one; a root is its own.
        let (mut before, mut queue) = (vec![0u32; 2 * self.size()], VecDeque::new());
        let mut reach = |queue: &mut VecDeque<u32>, from: u32, to: u32| {
            if before[to as usize] == 0 {
                before[to as usize] = from + 1;
                queue.push_back(to);
            }
        };
        roots.iter().for_each(|&root| reach(&mut queue, node(false, root), node(false, root)));
        let last = loop {
            let from = queue.pop_front()?;
            let (flag, id) = (from & 1 == 1, StateId(from >> 1));
            if wanted(flag, id) {
                break from;
            }
            self.targets(id).for_each(|next| reach(&mut queue, from, node(flag, next)));
        };
        let back =
            std::iter::successors(Some(last), |&to| Some(before[to as usize] - 1).filter(|from| *from != to));
        let mut path: Vec<_> = back.map(|node| StateId(node >> 1)).collect();
        path.reverse();
        let hop = |pair: &[StateId]| {
            Some(Hop { edge: self.targets(pair[0]).position(|next| next == pair[1])?, target: pair[1] })
        };
        Some(Route { root: path[0], hops: path.windows(2).filter_map(hop).collect() })
    }
}
