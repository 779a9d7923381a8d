//! The state graph, for the properties that need more than one state at a time.

use super::Interruption;
use super::search::Search;
use super::store::StateId;
use super::worker::Worker;
use crate::model::space::Landing;
use crate::run::Crew;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

/// One liveness property for one process: a bit of one of the check's marks.
#[derive(Clone, Copy)]
pub struct Obligation {
    pub mark: usize,
    pub bit: u32,
}

/// Obligations are followed eight at a time, one in each bit of a byte.
pub const BUNDLE: usize = 8;

/// What a state means to one bundle of obligations.
#[derive(Clone, Copy, Default)]
pub struct Label {
    pub trigger: u8,
    pub goal: u8,
}

/// A step: the id of its target, with the top bit set for a fault.
#[derive(Clone, Copy)]
pub struct Edge(u32);

impl Edge {
    const PRUNED: Self = Self(StateId::LIMIT);
    const FAULT: u32 = 1 << 31;

    /// `None` if the step leads out of bounds.
    #[inline]
    pub fn target(self) -> Option<StateId> {
        (self.0 != Self::PRUNED.0).then_some(StateId(self.0 & !Self::FAULT))
    }

    #[inline]
    pub fn is_fault(self) -> bool {
        self.0 & Self::FAULT != 0
    }
}

/// The steps from [`PAGE`] consecutive ids.
#[derive(Default)]
struct Page {
    /// Where each state's edges begin, and where the last end.
    starts: Vec<u32>,
    edges: Vec<Edge>,
    dead_ends: Vec<bool>,
}

const PAGE: usize = 2048;
/// How many states wait for memory together.
const GROUP: u32 = 64;

/// Every step between stored states, in the order in which the model's space lists them.
pub struct Graph {
    pages: Vec<Page>,
    /// By bundle, then by state.
    pub labels: Vec<Vec<Label>>,
}

impl Graph {
    /// Expands every state once more. Keeping the steps during the search would cost the memory of
    /// searches that never need them.
    pub fn build(
        search: &Search,
        crew: &Crew<Worker>,
        obligations: &[Obligation],
    ) -> Result<Self, Interruption> {
        let (bound, held) = (search.store.read().id_bound(), search.store.read().bytes());
        let bundles = obligations.len().div_ceil(BUNDLE);
        let edges = search.transitions.load(Relaxed) + search.pruned.load(Relaxed);
        search.status.reserve(held, 4 * edges + (bound * (7 + 4 * bundles)) as u64)?;
        search.status.enter("building the graph".into(), 0);
        let built = crew.map(bound.div_ceil(PAGE), |worker, page| {
            if search.status.stopping() {
                return Default::default();
            }
            search.status.advance(PAGE);
            Self::build_page(search, worker, Self::ids(page), obligations)
        });
        search.status.go_on()?;
        let mut graph = Self { pages: Vec::new(), labels: vec![Vec::new(); bundles] };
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
    ) -> (Page, Vec<Vec<Label>>) {
        let (reader, mut page, mut posted) = (search.store.read(), Page::default(), Vec::new());
        let mut labels = vec![vec![Label::default(); PAGE]; obligations.len().div_ceil(BUNDLE)];
        page.dead_ends = vec![false; PAGE];
        page.starts.reserve_exact(PAGE + 1);
        for (at, id) in ids.enumerate() {
            page.starts.push(posted.len() as u32);
            if id.is_multiple_of(GROUP) {
                reader.keys_of(id..id + GROUP).for_each(|keys| worker.space.expect(keys));
            }
            let Some(key) = reader.get(StateId(id)) else { continue };
            worker.inspect(key);
            for (index, obligation) in obligations.iter().enumerate() {
                let (mark, label) = (worker.check.marks[obligation.mark], &mut labels[index / BUNDLE][at]);
                label.trigger |= ((mark.trigger >> obligation.bit) as u8 & 1) << (index % BUNDLE);
                label.goal |= ((mark.goal >> obligation.bit) as u8 & 1) << (index % BUNDLE);
            }
            worker.expand(key);
            page.dead_ends[at] = !worker.successors.any_owed;
            posted.extend(worker.successors.iter().map(|(next, landing)| {
                (landing != Landing::Pruned)
                    .then(|| (worker.outbox.post(next) as u32, landing == Landing::Struck))
            }));
        }
        page.starts.push(posted.len() as u32);
        let mut target = reader.find_all(&mut worker.outbox);
        let mut edge = |(shard, fault): (u32, bool)| {
            let id = target(shard as usize).expect("a step leads to a new state when made again");
            Edge(id.0 | if fault { Edge::FAULT } else { 0 })
        };
        page.edges = posted.iter().map(|step| step.map_or(Edge::PRUNED, &mut edge)).collect();
        (page, labels)
    }

    /// Every id is below this.
    pub fn size(&self) -> usize {
        self.pages.len() * PAGE
    }

    pub fn page_count(&self) -> usize {
        self.pages.len()
    }

    /// The ids on a page. Holes among them have no edges and no labels.
    pub fn ids(page: usize) -> Range<u32> {
        (page * PAGE) as u32..((page + 1) * PAGE) as u32
    }

    #[inline]
    pub fn edges(&self, id: StateId) -> &[Edge] {
        let (page, at) = (&self.pages[id.index() / PAGE], id.index() % PAGE);
        &page.edges[page.starts[at] as usize..page.starts[at + 1] as usize]
    }

    #[inline]
    pub fn targets(&self, id: StateId) -> impl Iterator<Item = StateId> {
        self.edges(id).iter().filter_map(|edge| edge.target())
    }

    /// Whether no task is enabled in `id`.
    #[inline]
    pub fn is_dead_end(&self, id: StateId) -> bool {
        self.pages[id.index() / PAGE].dead_ends[id.index() % PAGE]
    }

    /// The first shortest path from one of `starts` to a state that is `wanted`.
    ///
    /// A flag goes along the path: `carry` gives it for a state from the flag before, which is false
    /// for a start.
    pub fn shortest_path(
        &self,
        starts: &[StateId],
        carry: impl Fn(bool, StateId) -> bool,
        wanted: impl Fn(bool, StateId) -> bool,
    ) -> Option<Vec<StateId>> {
        let node = |flag: bool, id: StateId| id.0 << 1 | u32::from(carry(flag, id));
        // Each node's predecessor plus one; a start is its own.
        let (mut before, mut queue) = (vec![0u32; 2 * self.size()], VecDeque::new());
        let mut reach = |queue: &mut VecDeque<u32>, from: u32, to: u32| {
            if before[to as usize] == 0 {
                before[to as usize] = from + 1;
                queue.push_back(to);
            }
        };
        starts.iter().for_each(|&start| reach(&mut queue, node(false, start), node(false, start)));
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
        Some(path)
    }
}
