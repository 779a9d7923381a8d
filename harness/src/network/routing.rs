//! What each move of a network does, written once.
//!
//! A state is a row of components: each process's variables, the channels, the ghost and the damage so far.
//! A run's store holds their values, and a search's holds a number for each.

use super::{Cut, Damage, Downfall, Links};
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
    /// It only spends the budget: the copy is the [environment](super::environment)'s.
    Keep(Place),
    CutOff(Pid, Cut),
    Heal,
    BringDown(Pid, Downfall),
    Pause(Pid),
    Resume(Pid),
}

impl<Place, Event> Action<Place, Event> {
    /// The process whose handler this runs, if it runs one.
    pub fn handler(&self, damage: &Damage) -> Option<Pid> {
        match *self {
            Self::Input(me, _) | Self::Timeout(me, _) | Self::Restart(me, _) => Some(me),
            Self::Deliver(from, to, _) => Some(to).filter(|_| !damage.drops(from, to)),
            _ => None,
        }
    }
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
    /// If the step is `torn`, only the first of its effects come about.
    fn handle(&mut self, me: Pid, event: Self::Event, torn: bool) -> bool;
    fn renumber(&mut self, by: Pid);
}

/// With a `downfall`, the process goes down in the middle of the handler.
#[inline(always)]
pub(crate) fn route<S: Store>(store: &mut S, action: Action<S::Place, S::Event>, downfall: Option<Downfall>) {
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
        Action::Keep(_) => return store.change_damage(|damage| damage.late_duplicates += 1),
        Action::CutOff(process, cut) => return store.change_damage(|damage| damage.cut_off(process, cut)),
        Action::Heal => {
            return store.change_damage(|damage| (damage.cut_off, damage.cut) = Default::default());
        }
        Action::BringDown(process, how) => {
            return store.change_damage(|damage| damage.bring_down(process, how));
        }
        Action::Pause(process) => {
            return store.change_damage(|damage| {
                damage.pauses += 1;
                damage.paused.insert(process);
            });
        }
        Action::Resume(process) => return store.change_damage(|damage| damage.paused.remove(process)),
    };
    if store.handle(me, event, downfall.is_some()) {
        store.renumber(me);
    }
    if let Some(how) = downfall {
        store.change_damage(|damage| damage.bring_down(me, how));
    }
}

/// Who is open to faults.
#[derive(Clone, Copy)]
pub(crate) struct Targets {
    pub everyone: Set,
    pub can_fail: Set,
    pub have_disks: Set,
}

impl Targets {
    /// Those who can go down in this way in the middle of a handler. Without a disk, a restart keeps variables
    /// that the handler has changed as a whole, so the handler is atomic.
    #[inline]
    pub fn tearable(&self, links: &Links, damage: &Damage, how: Downfall) -> Set {
        match how {
            _ if !damage.allows(links, how) => Set::EMPTY,
            Downfall::Crash => self.can_fail & self.have_disks,
            Downfall::Stop => self.can_fail,
        }
    }
}

/// Calls `visit` with each fault that the budgets allow between two steps. `arrivals` are the messages that can
/// arrive next, after their senders and receivers.
#[inline(always)]
pub(crate) fn each_fault<Place: Copy, Event>(
    links: &Links,
    damage: &Damage,
    Targets { everyone, can_fail, .. }: Targets,
    arrivals: impl IntoIterator<Item = (Pid, Pid, Place)>,
    mut visit: impl FnMut(Action<Place, Event>),
) {
    let (may_lose, may_duplicate) = (damage.losses < links.losses, damage.duplicates < links.duplicates);
    let may_keep = damage.late_duplicates < links.late_duplicates;
    let arrivals = arrivals.into_iter().take_while(|_| may_lose | may_duplicate | may_keep);
    for (.., place) in arrivals.filter(|(from, to, _)| can_fail.contains(*from) | can_fail.contains(*to)) {
        if may_lose {
            visit(Action::Lose(place));
        }
        if may_duplicate {
            visit(Action::Duplicate(place));
        }
        if may_keep {
            visit(Action::Keep(place));
        }
    }
    let connected = everyone - damage.cut_off;
    if links.any_partitions() > 0 && connected.len() > 1 {
        for cut in [Cut::LosesAll, Cut::LosesOutgoing, Cut::LosesIncoming, Cut::Holds]
            .into_iter()
            .filter(|cut| damage.allows_cut(links, *cut))
        {
            (connected & can_fail).iter().for_each(|process| visit(Action::CutOff(process, cut)));
        }
    }
    for how in [Downfall::Crash, Downfall::Stop].into_iter().filter(|how| damage.allows(links, *how)) {
        (can_fail - damage.down).iter().for_each(|process| visit(Action::BringDown(process, how)));
    }
    if damage.pauses < links.pauses {
        (can_fail - damage.idle()).iter().for_each(|process| visit(Action::Pause(process)));
    }
}
