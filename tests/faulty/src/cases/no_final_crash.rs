//! Two processes wait for a durable coordinator's broadcast. It comes after any crash, and not after a stop.
use schedfuzz_harness::prelude::*;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Case {}
properties! { INFORMED = leads_to("informed"); }
impl Algorithm for Case {
    const NAME: &str = "no-final-crash";
    const PROPERTIES: &[Property] = PROPERTIES;
    fn processes(&self) -> usize {
        3
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Msg {
    Decide,
    Decision,
}
impl Protocol for Case {
    type Node = bool;
    type Msg = Msg;
    fn start(&self, _: &mut Io<Msg>, _: &mut Choose) -> bool {
        false
    }
    fn restart(&self, knew: &bool, io: &mut Io<Msg>) -> bool {
        *knew || io.me != Pid(0)
    }
    fn inputs(&self, knows: &bool, inputs: &mut Inputs<Msg>) {
        if inputs.me == Pid(0) && !knows {
            inputs.must(Msg::Decide)
        }
    }
    fn handle(&self, knows: &mut bool, msg: Msg, io: &mut Io<Msg>) {
        *knows = true;
        if msg == Msg::Decide {
            io.multicast(io.others(), Msg::Decision)
        }
    }
    fn check(&self, view: &View<bool, Msg>, check: &mut Check) {
        check.each_leads_to(INFORMED, view.those(|knows| !knows), view.those(|knows| *knows) | view.down);
    }
}
