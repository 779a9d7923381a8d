//! A network's states and steps in words.

use super::routing::route;
use super::step::{Event, InTransit};
use super::system::WorldOf;
use super::{Damage, Envelope, Network, NetworkMove, Protocol, Store};
use crate::model::{Check, Data, Fate, Narration, Owner, Pid, Scene, ShownMsg, Traffic, Value};

impl<P: Protocol<G>, G: Data + Default> Network<P, G> {
    fn label(&self, msg: &P::Msg) -> String {
        self.protocol.msg_label(msg).unwrap_or_else(|| Value::of(msg).to_string())
    }

    pub(super) fn shown(&self, Envelope { from, to, msg }: &Envelope<P::Msg>) -> Envelope<ShownMsg> {
        Envelope { from: *from, to: *to, msg: ShownMsg { body: Value::of(msg), label: self.label(msg) } }
    }

    pub(super) fn depict_changes(
        &self,
        world: &WorldOf<P, G>,
        before: Option<&WorldOf<P, G>>,
        scene: &mut Scene,
    ) {
        for (process, node) in Pid::all(world.nodes.len()).zip(&world.nodes) {
            let down = world.damage.down.contains(process);
            if before
                .is_none_or(|old| old.nodes[process] != *node || old.damage.down.contains(process) != down)
            {
                scene.part(Owner::Process(process), node);
                let label = if down { Some("down".into()) } else { self.protocol.node_label(process, node) };
                scene.label(process, label.unwrap_or_default());
            }
        }
        if size_of::<G>() > 0 && before.is_none_or(|old| old.ghost != world.ghost) {
            scene.part(Owner::Named("ghost"), &world.ghost);
        }
        if !self.links.is_reliable() && before.is_none_or(|old| old.damage != world.damage) {
            scene.part(Owner::Named("network"), &world.damage);
        }
    }

    pub(super) fn narrate_move(&self, world: &WorldOf<P, G>, chosen: &NetworkMove<P::Msg>) -> Narration {
        let acting_on = |from: &Pid, to: &Pid, msg: &Option<P::Msg>, fate: Fate| {
            let envelope = self.shown(world.transit.peek(*from, *to, msg.as_ref()));
            let words = match fate {
                Fate::Delivered => format!("{to} receives {} from {from}", envelope.msg.label),
                Fate::Lost => format!("{} from {from} to {to} is lost", envelope.msg.label),
                Fate::Duplicated => format!("{} from {from} to {to} is duplicated", envelope.msg.label),
            };
            Narration { words, taken: Some((envelope, fate)) }
        };
        match chosen {
            NetworkMove::Deliver { from, to, msg } if !world.damage.drops(*from, *to) => {
                acting_on(from, to, msg, Fate::Delivered)
            }
            NetworkMove::Deliver { from, to, msg } | NetworkMove::Lose { from, to, msg } => {
                acting_on(from, to, msg, Fate::Lost)
            }
            NetworkMove::Duplicate { from, to, msg } => acting_on(from, to, msg, Fate::Duplicated),
            NetworkMove::Input(me, input) => Narration::saying(format!("{me}: {}", self.label(input))),
            NetworkMove::Timeout(me, timer) => {
                Narration::saying(format!("{me} times out: {}", self.label(timer)))
            }
            NetworkMove::CutOff(process) => Narration::saying(format!("a partition cuts {process} off")),
            NetworkMove::Heal => Narration::saying("the partition heals".into()),
            NetworkMove::Crash(process) => Narration::saying(format!("{process} crashes")),
            NetworkMove::Restart(process) => Narration::saying(format!("{process} restarts")),
            NetworkMove::RestartWith(process, choices) => {
                let each: Vec<_> = choices.iter().map(|(name, value)| format!("{name} {value}")).collect();
                Narration::saying(format!("{process} restarts with {}", each.join(", ")))
            }
        }
    }

    /// Runs the move's handler on a copy: the channels afterwards do not tell what was sent from what was there.
    pub(super) fn sends(&self, world: &WorldOf<P, G>, chosen: &NetworkMove<P::Msg>) -> Traffic {
        let mut rehearsal =
            Rehearsal { network: self, world, damage: world.damage, traffic: Traffic::default() };
        route(&mut rehearsal, self.action(&world.damage, chosen));
        rehearsal.traffic
    }
}

/// A store that changes nothing, and notes what is sent.
struct Rehearsal<'a, P: Protocol<G>, G: Data + Default> {
    network: &'a Network<P, G>,
    world: &'a WorldOf<P, G>,
    damage: Damage,
    traffic: Traffic,
}

impl<'a, P: Protocol<G>, G: Data + Default> Store for Rehearsal<'a, P, G> {
    type Place = InTransit<'a, P::Msg>;
    type Event = Event<P::Msg>;

    fn damage(&self) -> &Damage {
        &self.damage
    }

    fn change_damage(&mut self, _: impl FnOnce(&mut Damage)) {}

    fn take(&mut self, (from, to, msg): Self::Place) -> Self::Event {
        Event::Message(from, self.world.transit.peek(from, to, msg).msg.clone())
    }

    fn duplicate(&mut self, _: Self::Place) {}

    fn handle(&mut self, me: Pid, event: Self::Event) -> bool {
        let (mut node, mut sent) = (self.world.nodes[me].clone(), Vec::new());
        let renumbers =
            self.network.react((me, &mut node), event, &mut Check::idle(P::PROPERTIES), &mut sent);
        self.traffic.sent = sent.iter().map(|envelope| self.network.shown(envelope)).collect();
        renumbers
    }

    fn renumber(&mut self, _: Pid) {
        self.traffic.renumbers = true;
    }
}
