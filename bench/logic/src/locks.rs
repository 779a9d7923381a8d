//! A lock manager with a queue for each lock. Each of `size` transactions takes locks in rising order.

use crate::{Id, Steps};
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

const LOCKS: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct State {
    transactions: Vec<Transaction>,
    /// The holder of each lock, and then those who wait for it.
    queues: Vec<VecDeque<Id>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Transaction {
    held: Vec<usize>,
    wanted: Option<usize>,
    is_done: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Move {
    Ask(Id, usize),
    Take(Id),
    Commit(Id),
}

pub struct Locks;

impl Steps for Locks {
    const NAME: &str = "locks";
    type State = State;
    type Move = Move;

    fn start(size: u8) -> State {
        State {
            transactions: vec![Transaction::default(); size.into()],
            queues: vec![VecDeque::new(); LOCKS],
        }
    }

    fn moves(state: &State, mut offer: impl FnMut(Id, Move)) {
        for (me, transaction) in (0..).zip(&state.transactions).filter(|(_, it)| !it.is_done) {
            match transaction.wanted {
                Some(lock) if state.queues[lock][0] == me => offer(me, Move::Take(me)),
                Some(_) => {}
                None => {
                    let first = transaction.held.last().map_or(0, |lock| lock + 1);
                    (first..LOCKS).for_each(|lock| offer(me, Move::Ask(me, lock)));
                    if first > 0 {
                        offer(me, Move::Commit(me));
                    }
                }
            }
        }
    }

    fn step(state: &mut State, chosen: &Move) {
        let (Move::Ask(me, _) | Move::Take(me) | Move::Commit(me)) = *chosen;
        let transaction = &mut state.transactions[usize::from(me)];
        match *chosen {
            Move::Ask(_, lock) => {
                transaction.wanted = Some(lock);
                state.queues[lock].push_back(me);
            }
            Move::Take(_) => transaction.held.extend(transaction.wanted.take()),
            Move::Commit(_) => {
                transaction.held.drain(..).for_each(|lock| _ = state.queues[lock].pop_front());
                transaction.is_done = true;
            }
        }
    }

    fn is_safe(state: &State) -> bool {
        let mut transactions = (0..).zip(&state.transactions);
        transactions.all(|(me, it)| it.held.iter().all(|lock| state.queues[*lock].front() == Some(&me)))
    }
}
