//! A client resends until it is answered. The server may forget to answer a request that it has seen.
//! Right answer: pass at any budget; with `silent` and a loss, `answered` fails. With `counts` the client numbers
//! its tries, so no state comes back, and that is undecided. `chatty` adds a message that is ignored.
use schedfuzz_harness::prelude::*;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Case {
    silent: bool,
    counts: bool,
    chatty: bool,
}
properties! { ANSWERED = leads_to("answered"); }
impl Algorithm for Case {
    const NAME: &str = "retransmission";
    const PROPERTIES: &[Property] = PROPERTIES;
    fn processes(&self) -> usize {
        2
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Msg {
    Resend,
    Request,
    Note,
    Answer,
}
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Node {
    tries: u8,
    done: bool,
}
impl Protocol for Case {
    type Node = Node;
    type Msg = Msg;
    fn start(&self, io: &mut Io<Msg>, _: &mut Choose) -> Node {
        if io.me == Pid(0) {
            io.send(Pid(1), Msg::Request)
        }
        Node::default()
    }
    fn inputs(&self, node: &Node, inputs: &mut Inputs<Msg>) {
        if inputs.me == Pid(0) && !node.done {
            inputs.timer(Msg::Resend)
        }
    }
    fn handle(&self, node: &mut Node, msg: Msg, io: &mut Io<Msg>) {
        match msg {
            Msg::Resend => {
                node.tries += u8::from(self.counts);
                io.send(Pid(1), Msg::Request)
            }
            Msg::Request if node.done && self.silent => {}
            Msg::Request => {
                node.done = true;
                if self.chatty {
                    io.reply(Msg::Note)
                }
                io.reply(Msg::Answer)
            }
            Msg::Note => {}
            Msg::Answer => node.done = true,
        }
    }
    fn check(&self, view: &View<Node, Msg>, check: &mut Check) {
        check.leads_to(ANSWERED, Pid(0), true, view.nodes[0].done)
    }
}
