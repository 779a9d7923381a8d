//! Snapshot isolation over a store of versions. Each of `size` transactions adds one to some keys.

use crate::{Id, Steps};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

const KEYS: u8 = 3;

type Key = u8;
type Time = u32;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct State {
    clock: Time,
    /// The versions of each key, oldest first.
    versions: BTreeMap<Key, Vec<(Time, usize)>>,
    transactions: Vec<Transaction>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Transaction {
    New,
    Open { began: Time, writes: BTreeMap<Key, usize> },
    Done,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Move {
    Begin(Id),
    Increment(Id, Key),
    Commit(Id),
}

pub struct Snapshots;

impl Steps for Snapshots {
    const NAME: &str = "snapshots";
    type State = State;
    type Move = Move;

    fn start(size: u8) -> State {
        let versions = (0..KEYS).map(|key| (key, vec![(0, 0)])).collect();
        State { clock: 0, versions, transactions: vec![Transaction::New; size.into()] }
    }

    fn moves(state: &State, mut offer: impl FnMut(Id, Move)) {
        for (me, transaction) in (0..).zip(&state.transactions) {
            match transaction {
                Transaction::New => offer(me, Move::Begin(me)),
                Transaction::Open { writes, .. } => {
                    let unwritten = (0..KEYS).filter(|key| !writes.contains_key(key));
                    unwritten.for_each(|key| offer(me, Move::Increment(me, key)));
                    if !writes.is_empty() {
                        offer(me, Move::Commit(me));
                    }
                }
                Transaction::Done => {}
            }
        }
    }

    fn step(State { clock, versions, transactions }: &mut State, chosen: &Move) {
        let (Move::Begin(me) | Move::Increment(me, _) | Move::Commit(me)) = *chosen;
        let transaction = &mut transactions[usize::from(me)];
        match (chosen, &mut *transaction) {
            (Move::Increment(_, key), Transaction::Open { began, writes }) => {
                let seen = versions[key].iter().rfind(|(time, _)| time <= began);
                writes.insert(*key, seen.map_or(0, |(_, value)| *value) + 1);
            }
            (Move::Commit(_), Transaction::Open { began, writes }) => {
                // The first to commit wins.
                if writes.keys().all(|key| versions[key].iter().all(|(time, _)| time <= began)) {
                    *clock += 1;
                    for (key, value) in writes {
                        versions.entry(*key).or_default().push((*clock, *value));
                    }
                }
                *transaction = Transaction::Done;
            }
            _ => *transaction = Transaction::Open { began: *clock, writes: BTreeMap::new() },
        }
    }

    /// No update is lost.
    fn is_safe(state: &State) -> bool {
        state
            .versions
            .values()
            .all(|versions| versions.iter().enumerate().all(|(at, (_, value))| at == *value))
    }
}
