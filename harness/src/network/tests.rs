//! What steps keep up to date, against the same worked out from nothing.

use super::*;
use crate::model::{Algorithm, Check, Choose, Model, Moves, Pid, Property};
use fastrand::Rng;
use serde::{Deserialize, Serialize};

/// A protocol whose handlers and inputs are hashes of its seed.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Babble {
    seed: u64,
    processes: usize,
}

impl Babble {
    fn rng_for(&self, of: impl std::hash::Hash) -> Rng {
        Rng::with_seed(crate::model::stable_hash(&(self.seed, of)))
    }
}

impl Algorithm for Babble {
    const NAME: &str = "babble";
    const PROPERTIES: &[Property] = &[];

    fn processes(&self) -> usize {
        self.processes
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
enum Word {
    Low(u8),
    High(u8),
}

impl Protocol for Babble {
    type Node = u8;
    type Msg = Word;

    fn start(&self, io: &mut Io<Word>, _: &mut Choose) -> u8 {
        io.send(Pid(0), Word::Low(0));
        0
    }

    fn inputs(&self, node: &u8, inputs: &mut Inputs<Word>) {
        let mut rng = self.rng_for((inputs.me, node));
        for number in 0..rng.u8(..5) {
            match rng.u8(..40) {
                0 => inputs.timer(Word::Low(number)),
                1..10 => inputs.must(Word::High(number)),
                _ => inputs.may(Word::Low(number)),
            }
        }
    }

    fn handle(&self, node: &mut u8, msg: Word, io: &mut Io<Word>) {
        let mut rng = self.rng_for((io.me, io.sender, *node, msg));
        *node = rng.u8(..6);
        for _ in 0..[0, 0, 0, 1, 1, 3][rng.usize(..6)] {
            let word = [Word::Low, Word::High][rng.usize(..2)](rng.u8(..3));
            io.send(Pid::new(rng.usize(..self.processes)), word);
        }
    }

    fn check(&self, _: &View<u8, Word>, _: &mut Check) {}
}

type State = World<u8, Word, ()>;
type Move = NetworkMove<Word>;

/// The messages in transit after `chosen`, by the plainest means.
fn expected_envelopes(model: &Network<Babble>, before: &State, chosen: &Move) -> Vec<Envelope<Word>> {
    let mut envelopes: Vec<_> = before.transit.iter().cloned().collect();
    let named = |envelopes: &[Envelope<Word>], from, to, msg: &Option<Word>| {
        let is_it =
            |it: &Envelope<Word>| (it.from, it.to) == (from, to) && msg.is_none_or(|msg| it.msg == msg);
        envelopes.iter().position(is_it).unwrap()
    };
    let (mut check, mut sent) = (Check::idle(&[]), Vec::new());
    let mut handle = |me: Pid, sender, msg| {
        model.protocol.handle(
            &mut { before.nodes[me] },
            msg,
            &mut model.io(
                me,
                sender,
                &mut io::Outlets { check: &mut check, sent: &mut sent, environment: &mut Default::default() },
            ),
        );
    };
    match chosen {
        Move::Deliver { from, to, msg } | Move::Lose { from, to, msg } => {
            let taken = envelopes.remove(named(&envelopes, *from, *to, msg));
            if matches!(chosen, Move::Deliver { .. }) && !before.damage.drops(*from, *to) {
                handle(*to, *from, taken.msg);
            }
        }
        Move::Duplicate { from, to, msg } => {
            let at = named(&envelopes, *from, *to, msg);
            envelopes.insert(at, envelopes[at].clone());
        }
        Move::Input(me, msg) | Move::Timeout(me, msg) => handle(*me, *me, *msg),
        Move::Restart(me) => envelopes.push(Envelope { from: *me, to: Pid(0), msg: Word::Low(0) }),
        _ => {}
    }
    envelopes.extend(sent);
    envelopes
        .sort_by_key(|it| (it.from, it.to, (model.links.channels == Channels::Unordered).then_some(it.msg)));
    envelopes
}

#[test]
fn channels_and_moves_stay_as_they_would_be_made_afresh() {
    let mut updates = 0;
    for seed in 0..120 {
        let mut rng = Rng::with_seed(seed);
        let mut model = Network::new(Babble { seed, processes: [1, 2, 3, 5, 9, 64][seed as usize % 6] });
        model.links.channels = if rng.u8(..3) == 0 { Channels::Unordered } else { Channels::Fifo };
        let has_environment = |name: &str| ["stops", "late_duplicates", "max_drift"].contains(&name);
        for (_, budget) in model.links.budgets().into_iter().filter(|(name, _)| !has_environment(name)) {
            *budget = if rng.u8(..4) == 0 { 4 } else { 0 };
        }
        let (mut state, mut kept) = (Choose::simplest(|choose| model.start(choose)), Moves::default());
        kept.list(&model, &state);
        for _ in 0..200 {
            let mut all = kept.clone();
            if rng.u8(..8) == 0 {
                model.faults(&state, &mut all);
                model.timers(&state, &mut all);
            }
            let Some(chosen) = rng.choice(all.items) else { break };
            let (envelopes, mut check) = (expected_envelopes(&model, &state, &chosen), Check::idle(&[]));
            model.step(&mut state, &[chosen], &mut check);
            assert!(state.transit.iter().eq(&envelopes), "seed {seed}");

            let mut fresh = Moves::default();
            fresh.list(&model, &state);
            match check.footprint {
                Some(footprint) => model.moves_after(&state, footprint, &mut kept),
                None => kept.list(&model, &state),
            }
            updates += usize::from(check.footprint.is_some());
            assert_eq!((&kept.items, &kept.offers.list), (&fresh.items, &fresh.offers.list), "seed {seed}");
            let [kept_flags, flags] = [&kept, &fresh].map(|it| (it.offers.any_owed, it.offers.any_withheld));
            assert_eq!(kept_flags, flags, "seed {seed}");
            let first_owed = kept.offers.list.iter().position(|offer| offer.task.is_some());
            assert!(kept.offers.owed_from <= first_owed.unwrap_or(0), "seed {seed}");

            let stored: State = postcard::from_bytes(&postcard::to_allocvec(&state).unwrap()).unwrap();
            assert_eq!(stored, state);
        }
    }
    assert!(updates > 10_000, "only {updates} steps were followed by an update");
}
