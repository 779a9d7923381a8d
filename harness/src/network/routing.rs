//! What each move of a network does, written once.
//!
//! A state is a row of components: each process's variables, the channels, the ghost and the damage so far.
//! A run's store holds their values, and a search's holds a number for each.

use super::{Damage, Links};
use crate::model::{Pid, Set};

/// A move, in a store's own terms for a message in transit and for what a process reacts to.
#[derive(Clone, Copy)]
pub(crate) enum Action<Place, Event> {
    /// An input, or a timer that costs nothing.
    Input(Pid, Event),
    /// A timer that the budget pays for.
    Timeout(Pid, Event),
    Restart(Pid, Event),
    /// From a sender, to a receiver.
    Deliver(Pid, Pid, Place),
    Lose(Place),
    Duplicate(Place),
    CutOff(Pid),
    Heal,
    Crash(Pid),
}

/// The components of one state.
pub(crate) trait Store {
    type Place;
    type Event;

    fn damage(&self) -> &Damage;
    fn change_damage(&mut self, change: impl FnOnce(&mut Damage));
    /// Removes a message from its channel.
    fn take(&mut self, place: Self::Place) -> Self::Event;
    fn duplicate(&mut self, place: Self::Place);
    /// Lets a process react, and gives what it sends to the ghost and the channels. True if it asks to renumber.
    fn handle(&mut self, me: Pid, event: Self::Event) -> bool;
    fn renumber(&mut self, by: Pid);
}

#[inline(always)]
pub(crate) fn route<S: Store>(store: &mut S, action: Action<S::Place, S::Event>) {
    let (me, event) = match action {
        Action::Input(me, event) => (me, event),
        Action::Timeout(me, event) => {
            store.change_damage(|damage| damage.timeouts += 1);
            (me, event)
        }
        Action::Restart(me, event) => {
            store.change_damage(|damage| damage.down.remove(me));
            (me, event)
        }
        Action::Deliver(from, to, place) => match store.take(place) {
            // A crash or a partition has paid for the messages that it drops.
            _ if store.damage().drops(from, to) => return,
            event => (to, event),
        },
        Action::Lose(place) => {
            store.take(place);
            return store.change_damage(|damage| damage.losses += 1);
        }
        Action::Duplicate(place) => {
            store.duplicate(place);
            return store.change_damage(|damage| damage.duplicates += 1);
        }
        Action::CutOff(process) => {
            return store.change_damage(|damage| {
                damage.partitions += u8::from(damage.cut_off.is_empty());
                damage.cut_off.insert(process);
            });
        }
        Action::Heal => return store.change_damage(|damage| damage.cut_off = Set::EMPTY),
        Action::Crash(process) => {
            return store.change_damage(|damage| {
                damage.crashes += 1;
                damage.down.insert(process);
            });
        }
    };
    if store.handle(me, event) {
        store.renumber(me);
    }
}

/// Calls `visit` with each fault that the budgets allow. `arrivals` are the messages that can arrive next.
#[inline(always)]
pub(crate) fn each_fault<Place: Copy, Event>(
    links: &Links,
    damage: &Damage,
    processes: usize,
    arrivals: impl IntoIterator<Item = Place>,
    mut visit: impl FnMut(Action<Place, Event>),
) {
    let (may_lose, may_duplicate) = (damage.losses < links.losses, damage.duplicates < links.duplicates);
    for place in arrivals.into_iter().take_while(|_| may_lose | may_duplicate) {
        if may_lose {
            visit(Action::Lose(place));
        }
        if may_duplicate {
            visit(Action::Duplicate(place));
        }
    }
    let everyone = Set::all(processes);
    let connected = everyone - damage.cut_off;
    if connected.len() > 1 && (connected != everyone || damage.partitions < links.partitions) {
        connected.iter().for_each(|process| visit(Action::CutOff(process)));
    }
    if damage.crashes < links.crashes {
        (everyone - damage.down).iter().for_each(|process| visit(Action::Crash(process)));
    }
}
