//! What steps keep up to date, against the same worked out from nothing.

use super::facts::Census;
use super::*;
use crate::model::{Model, Moves, Property, Set};
use fastrand::Rng;
use serde::{Deserialize, Serialize};
use std::hash::BuildHasher;

/// A protocol whose handlers and inputs are hashes of its seed.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Babble {
    seed: u64,
    processes: usize,
}

impl Babble {
    fn dice(&self, of: impl std::hash::Hash) -> Rng {
        Rng::with_seed(rustc_hash::FxBuildHasher.hash_one((self.seed, of)))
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
        let mut dice = self.dice((inputs.me, node));
        for number in 0..dice.u8(..5) {
            match dice.u8(..40) {
                0 => inputs.timer(Word::Low(number)),
                1..10 => inputs.must(Word::High(number)),
                _ => inputs.may(Word::Low(number)),
            }
        }
    }

    fn handle(&self, node: &mut u8, msg: Word, io: &mut Io<Word>) {
        let mut dice = self.dice((io.me, io.sender, *node, msg));
        *node = dice.u8(..6);
        for _ in 0..[0, 0, 0, 1, 1, 3][dice.usize(..6)] {
            let word = [Word::Low, Word::High][dice.usize(..2)](dice.u8(..3));
            io.send(Pid::new(dice.usize(..self.processes)), word);
        }
    }

    fn facts(&self, me: Pid, node: &u8, facts: &mut Facts) {
        facts.set(15, node.is_multiple_of(2));
        facts.mention(me, (*node).into());
    }

    fn message_facts(&self, letter: &Envelope<Word>, facts: &mut MessageFacts) {
        match letter.msg {
            Word::Low(_) => facts.count(7, letter.to),
            Word::High(number) => facts.mention(letter.from, 4 + u32::from(number)),
        }
    }

    fn check(&self, _: &View<u8, Word>, _: &mut Check) {}
}

type State = World<u8, Word, ()>;
type Move = NetworkMove<Word>;

/// The messages in transit after `chosen`, by the plainest means.
fn expected_letters(model: &Network<Babble>, before: &State, chosen: &Move) -> Vec<Envelope<Word>> {
    let mut letters: Vec<_> = before.transit.iter().cloned().collect();
    let named = |letters: &[Envelope<Word>], from, to, msg: &Option<Word>| {
        let is_it =
            |it: &Envelope<Word>| (it.from, it.to) == (from, to) && msg.is_none_or(|msg| it.msg == msg);
        letters.iter().position(is_it).unwrap()
    };
    let (mut check, mut sent) = (Check::idle(&[]), Vec::new());
    let mut handle = |me: Pid, sender, msg| {
        model.protocol.handle(
            &mut { before.nodes[me] },
            msg,
            &mut model.io(me, sender, &mut check, &mut sent),
        );
    };
    match chosen {
        Move::Deliver { from, to, msg } | Move::Lose { from, to, msg } => {
            let taken = letters.remove(named(&letters, *from, *to, msg));
            if matches!(chosen, Move::Deliver { .. }) && !before.damage.drops(*from, *to) {
                handle(*to, *from, taken.msg);
            }
        }
        Move::Duplicate { from, to, msg } => {
            let at = named(&letters, *from, *to, msg);
            letters.insert(at, letters[at].clone());
        }
        Move::Input(me, msg) | Move::Timeout(me, msg) => handle(*me, *me, *msg),
        Move::Restart(me) => letters.push(Envelope { from: *me, to: Pid(0), msg: Word::Low(0) }),
        Move::CutOff(_) | Move::Heal | Move::Crash(_) => {}
    }
    letters.extend(sent);
    letters
        .sort_by_key(|it| (it.from, it.to, (model.links.channels == Channels::Unordered).then_some(it.msg)));
    letters
}

fn assert_true_of(census: &Census, state: &State) {
    let even: Set = Pid::all(state.nodes.len()).filter(|it| state.nodes[*it].is_multiple_of(2)).collect();
    assert_eq!(census.sets[15], even);
    let low: Vec<_> =
        state.transit.iter().filter(|it| matches!(it.msg, Word::Low(_))).map(|it| it.to).collect();
    let many =
        low.iter().copied().filter(|one| low.iter().filter(|other| *other == one).count() > 1).collect();
    assert_eq!(census.count(7), Count { some: low.iter().copied().collect(), many, total: low.len() as u32 });
    assert!(state.nodes.iter().zip(census.ceilings).all(|(node, ceiling)| u32::from(*node) <= ceiling));
    for letter in state.transit.iter() {
        assert!(
            !matches!(letter.msg, Word::High(it) if census.ceilings[letter.from.index()] < 4 + u32::from(it))
        );
    }
}

#[test]
fn channels_moves_and_facts_stay_as_they_would_be_made_afresh() {
    let mut updates = 0;
    for seed in 0..120 {
        let mut rng = Rng::with_seed(seed);
        let mut model = Network::new(Babble { seed, processes: [1, 2, 3, 5, 9, 64][seed as usize % 6] });
        model.links.channels = if rng.u8(..3) == 0 { Channels::Unordered } else { Channels::Fifo };
        for (_, budget) in model.links.budgets() {
            *budget = if rng.u8(..4) == 0 { 4 } else { 0 };
        }
        let (mut state, mut kept) = (Choose::simplest(|choose| model.start(choose)), Moves::default());
        kept.list(&model, &state);
        for _ in 0..200 {
            let mut all = kept.clone();
            if rng.u8(..8) == 0 {
                all.list_faults(&model, &state);
            }
            let Some(chosen) = rng.choice(all.items) else { break };
            let (letters, mut check) = (expected_letters(&model, &state, &chosen), Check::idle(&[]));
            model.step(&mut state, &[chosen], &mut check);
            assert!(state.transit.iter().eq(&letters), "seed {seed}");
            assert_true_of(state.census.as_ref().unwrap(), &state);

            let mut fresh = Moves::default();
            fresh.list(&model, &state);
            match check.footprint {
                Some(footprint) => model.moves_after(&state, footprint, &mut kept),
                None => kept.list(&model, &state),
            }
            updates += usize::from(check.footprint.is_some());
            assert_eq!((&kept.items, &kept.offers), (&fresh.items, &fresh.offers), "seed {seed}");
            assert_eq!((kept.any_owed, &kept.withheld), (fresh.any_owed, &fresh.withheld), "seed {seed}");
            let first_owed = kept.offers.iter().position(|offer| offer.task.is_some());
            assert!(kept.owed_from <= first_owed.unwrap_or(0), "seed {seed}");

            let stored: State = postcard::from_bytes(&postcard::to_allocvec(&state).unwrap()).unwrap();
            assert_eq!(stored, state);
            assert_true_of(&model.take_census(&stored), &stored);
        }
    }
    assert!(updates > 10_000, "only {updates} steps were followed by an update");
}
