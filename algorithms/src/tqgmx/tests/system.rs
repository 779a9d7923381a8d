//! A global state with its history, which a test can step and break.

use crate::tqgmx::properties::{PROPERTIES, SAFETY};
use crate::tqgmx::{Balances, Group, Msg, Process, Request, Timestamp, Token, Tqgmx, TqgmxModel};
use schedfuzz_harness::model::ids::Invariant;
use schedfuzz_harness::network::{Envelope, NetworkMove, World};
use schedfuzz_harness::testing::{judge_state, judge_step, start_with};
use schedfuzz_harness::{Pid, PropertyId, Set};

pub type Move = NetworkMove<Msg>;
type State = World<Process, Msg, Balances>;

#[derive(Clone)]
pub struct System {
    model: TqgmxModel,
    pub nodes: Vec<Process>,
    pub transit: Vec<Envelope<Msg>>,
    pub received: Vec<Envelope<Msg>>,
}

pub fn property(name: &str) -> PropertyId {
    PropertyId::new(PROPERTIES.iter().position(|property| property.name == name).unwrap())
}

pub fn set(members: &[u16]) -> Set {
    members.iter().copied().map(Pid).collect()
}

pub fn request(process: u16, ts: u32, group: u8) -> Request {
    Request { process: Pid(process), ts: Timestamp(ts), group: Group(group) }
}

pub fn letter(from: u16, to: u16, msg: Msg) -> Envelope<Msg> {
    Envelope { from: Pid(from), to: Pid(to), msg }
}

pub fn ask(process: u16, group: u8) -> Move {
    Move::Input(Pid(process), Msg::RequestEvent(Group(group)))
}

pub fn release(process: u16) -> Move {
    Move::Input(Pid(process), Msg::ReleaseEvent)
}

pub fn deliver(from: u16, to: u16) -> Move {
    Move::Deliver { from: Pid(from), to: Pid(to), msg: None }
}

impl System {
    pub fn start(params: Tqgmx, answer: impl FnMut(u64) -> u64) -> Self {
        let model = TqgmxModel::new(params);
        let state = start_with(&model, answer);
        let mut system = Self { model, nodes: Vec::new(), transit: Vec::new(), received: Vec::new() };
        system.load(&state);
        system
    }

    fn load(&mut self, state: &State) {
        (self.nodes, self.transit) = self.model.view(state, |view| {
            (view.nodes.iter().copied().cloned().collect(), view.messages().cloned().collect())
        });
    }

    fn state(&self) -> State {
        self.model.world(self.nodes.clone(), &self.received, &self.transit)
    }

    pub fn after(mut self, moves: &[Move]) -> Self {
        for chosen in moves {
            let mut state = self.state();
            judge_step(&self.model, &mut state, std::slice::from_ref(chosen), SAFETY);
            if let Move::Deliver { from, to, .. } = *chosen {
                self.received.extend(self.transit.iter().find(|it| (it.from, it.to) == (from, to)).cloned());
            }
            self.load(&state);
        }
        self
    }

    /// Why each of `properties` fails here, if it does.
    pub fn failures(&self, properties: &[PropertyId]) -> Vec<Option<String>> {
        let state = self.state();
        properties.iter().map(|property| judge_state(&self.model, &state, *property)).collect()
    }

    pub fn breaks(&self, chosen: &Move, precondition: Invariant) -> bool {
        judge_step(&self.model, &mut self.state(), std::slice::from_ref(chosen), precondition).is_some()
    }

    /// The token, wherever it is.
    pub fn token(&mut self) -> &mut Token {
        let carried = self.transit.iter_mut().filter_map(|it| match &mut it.msg {
            Msg::Token(token) => Some(token),
            _ => None,
        });
        self.nodes.iter_mut().filter_map(|node| node.token.as_mut()).chain(carried).next().unwrap()
    }

    /// Gives `process` a copy of the token.
    pub fn forge_token(&mut self, process: usize) {
        self.nodes[process].token = Some(self.token().clone().into());
    }
}

/// Three processes. Process 0 has the token, and `acquired` is on its way to process 1.
pub fn started() -> System {
    System::start(
        Tqgmx { quorums: vec![set(&[0, 1]), set(&[1, 2]), set(&[0, 2])], ..Tqgmx::default() },
        |_| 0,
    )
}

/// Process 1 knows the holder, and nothing is in transit.
pub fn quiet() -> System {
    started().after(&[deliver(0, 1)])
}

/// Process 0 is inside with group 0, and a subtoken is on its way to process 1.
pub fn lending() -> System {
    quiet().after(&[ask(0, 0), ask(1, 0), deliver(1, 0)])
}

/// Processes 0 and 1 are inside, and process 2 is queued for group 1.
pub fn session() -> System {
    lending().after(&[deliver(0, 1), ask(2, 1), deliver(2, 0)])
}

/// Process 1 is queued, and `leave` is on its way to it.
pub fn leaving() -> System {
    quiet().after(&[ask(1, 0), deliver(1, 0)])
}

/// The token is on its way to process 1.
pub fn passing() -> System {
    leaving().after(&[deliver(0, 1), deliver(1, 0)])
}
