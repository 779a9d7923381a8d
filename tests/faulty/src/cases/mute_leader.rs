//! Servers elect a leader whenever a timer fires, in ever higher terms, and a client asks them all again and again.
//! Right answer: pass; with `mute` no leader answers, which never repeats a state, so `answered` is undecided.
//! With `terms`, a bound is what ends the wait.
use schedfuzz_harness::prelude::*;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Case {
    mute: bool,
    terms: Option<u8>,
}
properties! { ANSWERED = leads_to("answered"); }
const CLIENT: Pid = Pid(3);
impl Algorithm for Case {
    const NAME: &str = "mute-leader";
    const PROPERTIES: &[Property] = PROPERTIES;
    fn processes(&self) -> usize {
        4
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Msg {
    Timeout,
    Ask(u8),
    Vote(u8),
    Request,
    Answer,
}
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Node {
    term: u8,
    /// A server leads, or the client has its answer.
    done: bool,
}
impl Protocol for Case {
    type Node = Node;
    type Msg = Msg;
    fn start(&self, _: &mut Io<Msg>, _: &mut Choose) -> Node {
        Node::default()
    }
    fn inputs(&self, node: &Node, inputs: &mut Inputs<Msg>) {
        if !node.done {
            inputs.timer(Msg::Timeout)
        }
    }
    fn handle(&self, node: &mut Node, msg: Msg, io: &mut Io<Msg>) {
        let servers = io.others() - Set::of(CLIENT);
        match msg {
            Msg::Timeout if io.me == CLIENT => io.multicast(servers, Msg::Request),
            Msg::Timeout => {
                node.term += 1;
                io.multicast(servers, Msg::Ask(node.term))
            }
            Msg::Ask(term) if term > node.term => {
                *node = Node { term, done: false };
                io.reply(Msg::Vote(term))
            }
            Msg::Vote(term) if term == node.term => node.done = true,
            Msg::Request if node.done && !self.mute => io.reply(Msg::Answer),
            Msg::Answer => node.done = true,
            _ => {}
        }
    }
    fn within_bounds(&self, view: &View<Node, Msg>) -> bool {
        view.nodes.iter().all(|node| self.terms.is_none_or(|most| node.term <= most))
    }
    fn check(&self, view: &View<Node, Msg>, check: &mut Check) {
        check.leads_to(ANSWERED, CLIENT, true, view.nodes[CLIENT].done)
    }
}
