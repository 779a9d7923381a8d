//! The election of `schedfuzz new` as Stateright's actors: what `bench/run rebuild` edits and builds.

use stateright::actor::{Actor, ActorModel, Id, Network, Out};
use stateright::{Checker, Expectation, Model};
use std::borrow::Cow;

const PROCESSES: usize = 3;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Node {
    voted: bool,
    votes: usize,
    leader: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Msg {
    Ask,
    Vote,
}

struct Voter;

impl Actor for Voter {
    type Msg = Msg;
    type State = Node;
    type Timer = ();
    type Random = ();
    type Storage = ();

    fn on_start(&self, me: Id, _: &Option<()>, out: &mut Out<Self>) -> Node {
        if usize::from(me) < 2 {
            (0..PROCESSES).for_each(|to| out.send(to.into(), Msg::Ask));
        }
        Node::default()
    }

    fn on_msg(&self, _: Id, node: &mut Cow<Node>, from: Id, msg: Msg, out: &mut Out<Self>) {
        let node = node.to_mut();
        match msg {
            Msg::Ask if node.voted => {}
            Msg::Ask => {
                node.voted = true;
                out.send(from, Msg::Vote);
            }
            Msg::Vote => {
                node.votes += 1;
                node.leader = node.votes > PROCESSES / 2;
            }
        }
    }
}

fn main() {
    ActorModel::new((), ())
        .actors((0..PROCESSES).map(|_| Voter))
        .init_network(Network::new_ordered([]))
        .property(Expectation::Always, "one-leader", |_, state| {
            state.actor_states.iter().filter(|node| node.leader).count() <= 1
        })
        .checker()
        .spawn_bfs()
        .join()
        .assert_properties();
}
