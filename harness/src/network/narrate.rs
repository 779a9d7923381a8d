//! A network's states and steps in words.

use super::system::WorldOf;
use super::{Envelope, Network, NetworkMove, Protocol};
use crate::model::{Data, Fate, Narration, Owner, Pid, Scene, ShownMsg, Value};

impl<P: Protocol<G>, G: Data + Default> Network<P, G> {
    fn label(&self, msg: &P::Msg) -> String {
        self.protocol.msg_label(msg).unwrap_or_else(|| Value::of(msg).to_string())
    }

    pub(super) fn shown_msg(&self, msg: &P::Msg) -> ShownMsg {
        ShownMsg { body: Value::of(msg), label: self.label(msg) }
    }

    pub(super) fn shown_envelope(&self, Envelope { from, to, msg }: &Envelope<P::Msg>) -> Envelope<ShownMsg> {
        Envelope { from: *from, to: *to, msg: self.shown_msg(msg) }
    }

    pub(super) fn depict_changes<'a>(
        &self,
        world: &'a WorldOf<P, G>,
        before: Option<&'a WorldOf<P, G>>,
        scene: &mut Scene,
    ) {
        let disk =
            |world: &'a WorldOf<P, G>, process| world.environment.get().and_then(|it| it.disk(process));
        for (process, node) in Pid::all(world.nodes.len()).zip(&world.nodes) {
            let plight = |world: &WorldOf<P, G>| {
                let each = [
                    (world.damage.stopped, "stopped"),
                    (world.damage.down, "down"),
                    (world.damage.paused, "paused"),
                ];
                each.into_iter().find(|(set, _)| set.contains(process)).map(|(_, word)| word)
            };
            if before.is_none_or(|old| old.nodes[process] != *node || plight(old) != plight(world)) {
                scene.part(Owner::Process(process), node);
                let label =
                    plight(world).map(String::from).or_else(|| self.protocol.node_label(process, node));
                scene.label(process, label.unwrap_or_default());
            }
        }
        for process in Pid::all(world.nodes.len()) {
            let changed =
                disk(world, process).filter(|now| before.is_none_or(|old| disk(old, process) != Some(now)));
            scene.parts.extend(changed.map(|disk| (Owner::Disk(process), disk.shown())));
        }
        if size_of::<G>() > 0 && before.is_none_or(|old| old.ghost != world.ghost) {
            scene.part(Owner::Named("ghost"), &world.ghost);
        }
        if !self.links.is_reliable() && before.is_none_or(|old| old.damage != world.damage) {
            scene.parts.push((Owner::Named("network"), world.damage.shown(&self.links)));
        }
    }

    pub(super) fn narrate_move(&self, world: &WorldOf<P, G>, chosen: &NetworkMove<P::Msg>) -> Narration {
        let acting_on = |from: &Pid, to: &Pid, msg: &Option<P::Msg>, fate: Fate| {
            let envelope = self.shown_envelope(world.transit.peek(*from, *to, msg.as_ref()));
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
            NetworkMove::Stop(process) => Narration::saying(format!("{process} stops for good")),
            NetworkMove::CrashIn(begun) | NetworkMove::StopIn(begun) => {
                let how =
                    if matches!(chosen, NetworkMove::CrashIn(_)) { "crashes" } else { "stops for good" };
                let Narration { words, taken } = self.narrate_move(world, begun);
                Narration { words: format!("{words}, and {how} in the middle"), taken }
            }
            NetworkMove::Pause(process) => Narration::saying(format!("{process} pauses")),
            NetworkMove::Resume(process) => Narration::saying(format!("{process} resumes")),
            NetworkMove::Expire(me, timer) => {
                Narration::saying(format!("{} runs out while {me} is paused", self.label(timer)))
            }
            NetworkMove::Mute(process) => {
                Narration::saying(format!("a partition loses what {process} sends"))
            }
            NetworkMove::Deafen(process) => {
                Narration::saying(format!("a partition loses what is sent to {process}"))
            }
            NetworkMove::Hold(process) => {
                Narration::saying(format!("a partition holds the messages from and to {process}"))
            }
            NetworkMove::Keep { from, to, msg } => {
                let Narration { words, taken } = acting_on(from, to, msg, Fate::Duplicated);
                Narration { words: words + ", and the copy kept for later", taken }
            }
            NetworkMove::DeliverLate { from, to, msg } => {
                let envelope = Envelope { from: *from, to: *to, msg: self.shown_msg(msg) };
                let words = format!("{to} receives the late copy of {} from {from}", envelope.msg.label);
                Narration { words, taken: Some((envelope, Fate::Delivered)) }
            }
        }
    }
}
