//! A model's state and its enabled moves, behind one call for each thing that an engine asks.
//!
//! This, and the model's own code, is all that a user's crate compiles.

use super::data::Digest;
use super::packing::{pack, unpack};
use super::{
    AnyData, Check, Choose, DynModel, Envelope, Identity, Layout, Listed, Model, Moves, Narration, Offers,
    Packing, Scene, ShownMsg, Task, TaskName, Tasks, Traffic, Value,
};
use rustc_hash::FxHashMap;
use std::any::Any;
use std::sync::Arc;

/// How two machines that have made the same steps differ.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Difference {
    State,
    Moves,
}

/// A move is known by its position in the list. A step is a list of positions, and then any [answers](super::ANSWER).
pub(crate) trait Machine: Any + Send {
    /// Changes the parameters for the next start.
    fn set_model(&mut self, model: &DynModel);
    fn start(&mut self, choose: &mut Choose, check: &mut Check);
    /// Drops the state and its moves.
    fn clear(&mut self);
    /// Whether there is a state: a start can fail before it gives one.
    fn has_started(&self) -> bool;
    fn step(&mut self, step: &[u32], check: &mut Check);
    /// Makes a step that [can choose](super::dyn_model::ErasedModel::can_choose) on a copy, to see what it asks.
    fn rehearse(&self, step: &[u32], check: &mut Check);
    /// Reports the properties of the state.
    fn inspect(&self, check: &mut Check);
    fn within_bounds(&self) -> bool;
    fn abstraction(&self) -> Option<u64>;

    /// Lists the enabled moves. After a step, the first `regular` were those of the state before it.
    fn list(&mut self, check: &mut Check, regular: usize) -> &Offers;
    /// Appends the faults.
    fn list_faults(&mut self) -> &Offers;
    /// Appends the withheld timers whose turn it is.
    fn list_timers(&mut self) -> &Offers;
    fn offers(&self) -> &Offers;
    fn listed(&self, at: u32) -> AnyData;
    /// A move as a trace records it.
    fn in_full(&self, at: u32) -> Value;
    /// A move of a trace as it would be listed.
    fn as_listed(&self, recorded: &AnyData) -> Listed<AnyData>;
    /// The first position of `listed` from `first` on.
    fn position(&self, listed: &AnyData, first: usize) -> Option<u32>;
    fn tasks(&self) -> Tasks;
    /// The tasks that `step` gives other names, with those names.
    fn renamed(&self, step: &[u32], check: &mut Check) -> Vec<(TaskName, TaskName)>;

    /// A copy of the state.
    fn state(&self) -> AnyData;
    fn restore(&mut self, state: &AnyData);
    fn is_in(&self, state: &AnyData) -> bool;
    fn digest(&self) -> Digest;
    /// A quick hash of the state, which may be the same for two that differ.
    fn fingerprint(&self) -> u64;
    /// The state, as an `Option` of its type.
    fn slot(&mut self) -> &mut dyn Any;
    fn differs_from(&self, twin: &dyn Machine) -> Option<Difference>;
    fn value(&self) -> Value;
    fn sketch(&self) -> Value;

    fn unpack(&mut self, words: &[u64]);
    fn pack(&mut self, words: &mut Vec<u64>) -> Packing;
    /// Packs the state that `step` leads to, and stays in this one, which is packed as `own`.
    /// Says whether that state is within bounds.
    fn pack_next(
        &mut self,
        step: &[u32],
        own: &[u64],
        check: &mut Check,
        words: &mut Vec<u64>,
    ) -> (Packing, bool);

    fn depict(&self, before: Option<&dyn Machine>, scene: &mut Scene);
    fn envelopes(&self) -> Vec<Envelope<ShownMsg>>;
    fn narrate(&self, at: u32) -> Narration;
    fn traffic(&self, at: u32) -> Traffic;
}

pub(super) struct Typed<M: Model> {
    model: Arc<M>,
    state: Option<M::State>,
    moves: Moves<M::Move>,
    /// Scratch space, kept for its memory.
    chosen: Vec<M::Move>,
    next: Option<M::State>,
    unpacked: Option<M::State>,
    /// Whether the state is a user's own, with collections in it.
    reads_copies: bool,
}

#[inline(always)]
fn started<T>(state: Option<T>) -> T {
    state.expect("the run has started")
}

/// Called under a constant condition, it spares a user's crate the compiling of all that follows.
fn never_packed() -> ! {
    unreachable!("a state with components is stored as those")
}

/// The moves of `step`, in `scratch` if there are several.
#[inline(always)]
fn chosen<'a, T: Clone>(items: &'a [T], step: &[u32], scratch: &'a mut Vec<T>) -> &'a [T] {
    if let [only] = step {
        return std::slice::from_ref(&items[*only as usize]);
    }
    scratch.clear();
    scratch.extend(step.iter().map(|&at| items[at as usize].clone()));
    scratch
}

/// Hands the answers of `step` to `check`, and gives its moves.
#[inline(always)]
fn answered<'a, M: Model>(step: &'a [u32], check: &mut Check) -> &'a [u32] {
    if !M::HAS_COMPONENTS {
        return step;
    }
    check.dice.clear();
    if step.len() > 1 {
        check.dice.give_those_of(step);
    }
    &step[..1]
}

impl<M: Model> Typed<M> {
    pub fn new(model: Arc<M>) -> Self {
        let reads_copies = std::mem::needs_drop::<M::State>() && matches!(model.layout(), Layout::Global);
        Self {
            model,
            reads_copies,
            state: None,
            moves: Moves::default(),
            chosen: Vec::new(),
            next: None,
            unpacked: None,
        }
    }

    #[inline(always)]
    fn now(&self) -> &M::State {
        started(self.state.as_ref())
    }

    fn item(&self, at: u32) -> &M::Move {
        &self.moves.items[at as usize]
    }

    fn of(machine: &dyn Machine) -> &Self {
        (machine as &dyn Any).downcast_ref().expect("both machines are of one model")
    }

    /// Whether `state` comes back from `words`.
    #[inline(always)]
    fn round_trip(state: &M::State, words: &[u64], scratch: &mut Option<M::State>) -> Packing {
        if unpack(words, scratch) && scratch.as_ref() == Some(state) {
            Packing::Exact
        } else {
            Packing::Lossy
        }
    }
}

impl<M: Model> Machine for Typed<M> {
    fn set_model(&mut self, model: &DynModel) {
        self.model = model.typed();
    }

    fn clear(&mut self) {
        self.state = None;
        self.moves.truncate(0);
    }

    fn start(&mut self, choose: &mut Choose, check: &mut Check) {
        self.clear();
        self.state = Some(self.model.start_reporting(choose, check));
    }

    fn has_started(&self) -> bool {
        self.state.is_some()
    }

    fn rehearse(&self, step: &[u32], check: &mut Check) {
        if M::HAS_COMPONENTS {
            self.renamed(step, check);
        }
    }

    fn step(&mut self, step: &[u32], check: &mut Check) {
        let step = answered::<M>(step, check);
        self.model.step(
            started(self.state.as_mut()),
            chosen(&self.moves.items, step, &mut self.chosen),
            check,
        );
    }

    fn inspect(&self, check: &mut Check) {
        self.model.check(self.now(), check);
    }

    fn within_bounds(&self) -> bool {
        self.model.within_bounds(self.now())
    }

    fn abstraction(&self) -> Option<u64> {
        self.model.abstraction(self.now())
    }

    fn list(&mut self, check: &mut Check, regular: usize) -> &Offers {
        let state = started(self.state.as_ref());
        match check.footprint.take() {
            Some(footprint) => {
                if self.moves.len() > regular {
                    self.moves.truncate(regular);
                }
                self.model.moves_after(state, footprint, &mut self.moves);
            }
            None => self.moves.list(&*self.model, state),
        }
        &self.moves.offers
    }

    fn list_faults(&mut self) -> &Offers {
        self.moves.append_unowed(|moves| self.model.faults(started(self.state.as_ref()), moves));
        &self.moves.offers
    }

    fn list_timers(&mut self) -> &Offers {
        self.moves.append_unowed(|moves| self.model.timers(started(self.state.as_ref()), moves));
        &self.moves.offers
    }

    fn offers(&self) -> &Offers {
        &self.moves.offers
    }

    fn listed(&self, at: u32) -> AnyData {
        AnyData::new(self.item(at).clone())
    }

    fn in_full(&self, at: u32) -> Value {
        Value::of(&self.model.in_full(self.now(), self.item(at)))
    }

    fn as_listed(&self, recorded: &AnyData) -> Listed<AnyData> {
        match self.model.as_listed(self.now(), recorded.get()) {
            Listed::Now(item) => Listed::Now(AnyData::new(item)),
            Listed::After(item) => Listed::After(AnyData::new(item)),
            Listed::Absent => Listed::Absent,
        }
    }

    fn position(&self, listed: &AnyData, first: usize) -> Option<u32> {
        let wanted = listed.get::<M::Move>();
        self.moves.items.get(first..)?.iter().position(|item| item == wanted).map(|at| (first + at) as u32)
    }

    fn tasks(&self) -> Tasks {
        let mut fresh = Moves { names: Some(Vec::new()), ..Moves::default() };
        fresh.list(&*self.model, self.now());
        let erased = |items: &[M::Move]| items.iter().cloned().map(AnyData::new).collect::<Vec<_>>();
        match_tasks(
            &fresh.offers,
            fresh.names.unwrap_or_default(),
            &erased(&fresh.items),
            &erased(&self.moves.items),
        )
    }

    fn renamed(&self, step: &[u32], check: &mut Check) -> Vec<(TaskName, TaskName)> {
        let task =
            |item: M::Move| TaskName { task: Task::named(&item, false), name: Some(AnyData::new(item)) };
        let pairs = self.model.renamed(self.now(), self.item(answered::<M>(step, check)[0]), check);
        pairs.into_iter().map(|(old, new)| (task(old), task(new))).collect()
    }

    fn state(&self) -> AnyData {
        AnyData::new(self.now().clone())
    }

    fn restore(&mut self, state: &AnyData) {
        match &mut self.state {
            Some(own) => own.clone_from(state.get()),
            none => *none = Some(state.get::<M::State>().clone()),
        }
    }

    fn is_in(&self, state: &AnyData) -> bool {
        self.now().is_same(state.get())
    }

    fn digest(&self) -> Digest {
        self.now().digest()
    }

    fn fingerprint(&self) -> u64 {
        super::stable_hash(self.now())
    }

    fn slot(&mut self) -> &mut dyn Any {
        &mut self.state
    }

    fn differs_from(&self, twin: &dyn Machine) -> Option<Difference> {
        let twin = Self::of(twin);
        let moves = (self.moves.items != twin.moves.items).then_some(Difference::Moves);
        (!self.now().is_same(twin.now())).then_some(Difference::State).or(moves)
    }

    fn value(&self) -> Value {
        Value::of(self.now())
    }

    fn sketch(&self) -> Value {
        Value::sketch(self.now())
    }

    fn unpack(&mut self, words: &[u64]) {
        if M::HAS_COMPONENTS {
            never_packed();
        }
        assert!(unpack(words, &mut self.state), "a state that came back from its words once does not now");
    }

    fn pack(&mut self, words: &mut Vec<u64>) -> Packing {
        if M::HAS_COMPONENTS {
            never_packed();
        }
        let (state, start) = (started(self.state.as_ref()), words.len());
        if pack(state, words) {
            Self::round_trip(state, &words[start..], &mut self.unpacked)
        } else {
            Packing::Lossy
        }
    }

    fn pack_next(
        &mut self,
        step: &[u32],
        own: &[u64],
        check: &mut Check,
        words: &mut Vec<u64>,
    ) -> (Packing, bool) {
        if M::HAS_COMPONENTS {
            never_packed();
        }
        // A derived `clone_from` allocates every collection anew, where serde reads into the ones that are there.
        if !(self.reads_copies && unpack(own, &mut self.next)) {
            self.next.clone_from(&self.state);
        }
        let (next, start) = (started(self.next.as_mut()), words.len());
        self.model.step(next, chosen(&self.moves.items, step, &mut self.chosen), check);
        let packing = match pack(next, words) {
            false => Packing::Lossy,
            true if own.iter().zip(&words[start..]).all(|(a, b)| a == b)
                && self.state.as_ref() == Some(next) =>
            {
                Packing::Exact
            }
            true => Self::round_trip(next, &words[start..], &mut self.unpacked),
        };
        (packing, self.model.within_bounds(next))
    }

    fn depict(&self, before: Option<&dyn Machine>, scene: &mut Scene) {
        self.model.depict(self.now(), before.map(|before| Self::of(before).now()), scene);
    }

    fn envelopes(&self) -> Vec<Envelope<ShownMsg>> {
        self.model.envelopes(self.now())
    }

    fn narrate(&self, at: u32) -> Narration {
        self.model.narrate(self.now(), self.item(at))
    }

    fn traffic(&self, at: u32) -> Traffic {
        self.model.traffic(self.now(), self.item(at))
    }
}

/// The tasks of `offers`, whose moves are `items`, and which of the `listed` moves serve them.
///
/// A trace knows a move by its value alone, so a move serves every task under which an equal one is listed.
fn match_tasks(
    offers: &Offers,
    names: Vec<(TaskName, Option<usize>)>,
    items: &[AnyData],
    listed: &[AnyData],
) -> Tasks {
    let unnamed = offers.list.iter().enumerate().filter_map(|(at, offer)| {
        offer.task.filter(|task| !task.is_named()).map(|task| (TaskName { task, name: None }, Some(at)))
    });
    let (mut tasks, mut by_move) = (Tasks::default(), FxHashMap::<AnyData, Vec<u32>>::default());
    for (task, at) in unnamed.chain(names) {
        // A withheld timer is called by the move that would fire it.
        let item = at.map(|at| items[at].clone()).or_else(|| task.name.clone());
        let position = tasks.enabled.insert_full(task).0 as u32;
        item.into_iter().for_each(|item| by_move.entry(item).or_default().push(position));
    }
    for (at, item) in (0..).zip(listed) {
        tasks.served.extend(by_move.get(item).into_iter().flatten().map(|task| (at, *task)));
    }
    tasks
}
