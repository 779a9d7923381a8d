//! Taking the steps of a group of states, by look-ups.

use super::Protocol;
use super::interned::{Interned, for_few};
use super::known::Known;
use super::memo::recall;
use super::parts::{Lane, Lanes, Opening, Reaction};
use crate::model::space::{Bulk, Expansion, Landing, Successors, append_key};
use crate::model::{Check, Data, Pid};

/// A step of one of the states that are being expanded.
/// It is one word, so that four are written with two stores.
#[derive(Clone, Copy, Default)]
struct Step(u64);

impl Step {
    #[inline(always)]
    fn new(state: u32, opening: u32) -> Self {
        Self(u64::from(state) << 32 | u64::from(opening))
    }

    /// The state's position among them.
    #[inline(always)]
    fn state(self) -> usize {
        (self.0 >> 32) as usize
    }

    /// A position in [`Interned::openings`].
    #[inline(always)]
    fn opening(self) -> usize {
        self.0 as u32 as usize
    }
}

/// The steps of a group of states, as they are being taken. Buffers are longer than what they hold.
#[derive(Default)]
pub(super) struct Agenda {
    steps: Vec<Step>,
    keys: Vec<u64>,
    landings: Vec<Landing>,
    /// The steps that do more than change a node: each one's position, receiver and reaction.
    eventful: Vec<(u32, Pid, Reaction)>,
    /// No known part has more openings than this.
    pub most_openings: usize,
}

/// Writes the steps of `part` from `steps[at]` on, and gives where they end.
#[inline(always)]
fn list<Part: ?Sized>(steps: &mut [Step], at: usize, state: u32, part: &Known<Part>) -> usize {
    let (first, count) = part.openings;
    let step = |offset: u32| Step(Step::new(state, first).0 + u64::from(offset));
    // Writing four at a time, needed or not, spares a branch that could not be predicted.
    steps[at..at + 4].copy_from_slice(&[0, 1, 2, 3].map(step));
    if count > 4 {
        (4..count).for_each(|offset| steps[at + offset as usize] = step(offset));
    }
    at + count as usize
}

#[inline(always)]
fn at_least<T: Clone>(buffer: &mut Vec<T>, length: usize, filler: T) -> &mut [T] {
    if buffer.len() < length {
        buffer.resize(length, filler);
    }
    &mut buffer[..length]
}

impl<P: Protocol<G>, G: Data + Default, L: Lane> Interned<P, G, L> {
    /// Takes the steps of states of `count` processes. Each stage is one loop over all of them, with hardly
    /// a branch, so that many look-ups are under way at once.
    #[inline(always)]
    fn take_steps(
        &mut self,
        count: usize,
        lanes: &[L],
        check: &mut Check,
        turn_to: &mut dyn FnMut(usize),
    ) -> Expansion<'_> {
        let (parts, sites, agenda, width) =
            (&*self.parts, &self.sites[..count], &mut self.agenda, Self::width(count));
        let room = lanes.len() * agenda.most_openings + 4;
        let steps = at_least(&mut agenda.steps, room, Step::default());
        let (mut length, mut any_owed, mut withheld) = (0, 0, 0);
        for (state, ids) in (0..).zip(lanes.chunks_exact(width)) {
            let (mut owes, mut withholds) = (false, false);
            for (at, site) in sites.iter().enumerate() {
                let (node, outbox) = site.parts(at, ids).expect("the state has been inspected");
                length = list(steps, length, state, node);
                length = list(steps, length, state, outbox);
                (owes, withholds) = (owes | node.any_owed | outbox.any_owed, withholds | node.withheld);
            }
            (any_owed, withheld) =
                (any_owed | u32::from(owes) << state, withheld | u32::from(withholds) << state);
        }

        for step in &steps[..length] {
            let Opening { receiver, event, .. } = self.openings[step.opening()];
            self.reactions.expect(lanes[step.state() * width + Lanes::node(receiver)].id(), event);
        }

        let keys = at_least(&mut agenda.keys, length * width * size_of::<L>() / 8, 0);
        let nexts: &mut [L] = bytemuck::cast_slice_mut(keys);
        let (eventful, mut events) = (at_least(&mut agenda.eventful, length, Default::default()), 0);
        for ((at, step), next) in (0..).zip(&steps[..length]).zip(nexts.chunks_exact_mut(width)) {
            let Opening { receiver, event, lane, rest } = self.openings[step.opening()];
            let (state, node_lane) = (step.state(), Lanes::node(receiver));
            let ids = &lanes[state * width..][..width];
            let node = ids[node_lane].id();
            let reaction = recall!(self.reactions, node, event, {
                turn_to(state);
                let check = &mut *check;
                move || parts.react(node, event, check)
            });
            next.copy_from_slice(ids);
            (next[usize::from(lane)], next[node_lane]) = (L::of(rest), L::of(reaction.node));
            eventful[events] = (at, receiver, reaction);
            events += usize::from(reaction.is_eventful());
        }

        for &(at, me, reaction) in &eventful[..events] {
            self.posted.expect(nexts[at as usize * width + Lanes::outbox(me)].id(), reaction.effects());
        }
        agenda.landings.clear();
        agenda.landings.resize(length, Landing::Moved);
        for &(at, me, reaction) in &eventful[..events] {
            let (next, effects) = (&mut nexts[at as usize * width..][..width], reaction.effects());
            let state = steps[at as usize].state();
            let (outbox, ghost) = (next[Lanes::outbox(me)].id(), next[Lanes::ghost(count)].id());
            let posted = recall!(self.posted, outbox, effects, {
                turn_to(state);
                move || parts.post(me, outbox, effects)
            });
            if let Some(outbox) = posted {
                next[Lanes::outbox(me)] = L::of(outbox);
                next[Lanes::ghost(count)] = L::of(recall!(self.watched, ghost, effects, {
                    turn_to(state);
                    move || parts.watch(ghost, effects)
                }));
                if reaction.renumbers() {
                    turn_to(state);
                    parts.renumber(next, me);
                }
            }
            if reaction.fails() | posted.is_none() {
                agenda.landings[at as usize] =
                    if reaction.fails() { Landing::Failed } else { Landing::Pruned };
            }
        }
        Expansion { keys, landings: &agenda.landings, any_owed, withheld }
    }

    /// Takes the steps of one state, and notes their tasks if `out` asks for them.
    pub(super) fn expand_one(&mut self, key: &[u64], check: &mut Check, out: &mut Successors) {
        let Expansion { any_owed, withheld, .. } = self.expand_all(key, check, &mut |_| ());
        (out.any_owed, out.withheld) = (any_owed != 0, withheld != 0);
        let Agenda { steps, keys, landings, .. } = &self.agenda;
        for (at, (step, landing)) in steps.iter().zip(landings).enumerate() {
            append_key(&mut out.words, &keys[at * key.len()..][..key.len()]);
            out.end_step(*landing, std::iter::once_with(|| self.tasks[step.opening()]).flatten());
        }
        if out.with_tasks {
            out.enabled.extend(out.taken.iter().map(|(_, task)| task));
            out.enabled.extend(
                out.withheld
                    .then(|| self.parts.withheld::<L>(bytemuck::cast_slice(key)))
                    .into_iter()
                    .flatten(),
            );
        }
    }
}

impl<P: Protocol<G>, G: Data + Default, L: Lane> Bulk for Interned<P, G, L> {
    fn expand_all(
        &mut self,
        keys: &[u64],
        check: &mut Check,
        turn_to: &mut dyn FnMut(usize),
    ) -> Expansion<'_> {
        for_few!(count = self.sites.len() => self.take_steps(count, bytemuck::cast_slice(keys), check, turn_to))
    }
}
