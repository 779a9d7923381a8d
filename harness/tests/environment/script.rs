//! Two processes that follow rules, and the engines on them.

use schedfuzz_harness::catalog::AnyModel;
use schedfuzz_harness::check::{CheckOptions, CheckReport, CheckVerdict};
use schedfuzz_harness::fuzz::FuzzOptions;
use schedfuzz_harness::linearizability::{Object, Register, RegisterCall, Reply};
use schedfuzz_harness::prelude::*;
use schedfuzz_harness::render::{Format, Styling};
use schedfuzz_harness::run::Control;
use schedfuzz_harness::trace::{Setup, Trace, Verified};
use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

/// A message or a timer. Process `n` starts with the rule of the tag `n`.
pub type Tag = u8;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Op {
    Send(u16, Tag),
    Set(Tag, u32, u32),
    Cancel(Tag),
    Write(usize, u8),
    Sync,
    /// These send the tag plus what they have read or chosen.
    Read(usize, u16, Tag),
    Pick(u64, u16, Tag),
    Now(u16, Tag),
    /// The first number is a slot.
    Call(usize, RegisterCall<u8>),
    Return(usize, Reply<u8>),
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Script {
    pub rules: BTreeMap<Tag, Vec<Op>>,
    /// These tags must never be handled in this order. Without any, the order is not kept.
    pub never: Vec<Tag>,
    /// This one must be handled in the end.
    pub goal: Option<Tag>,
    pub deadline: Option<u32>,
    /// A run ends once so many tags are handled, and each such list goes into `SEEN`.
    pub longest: Option<usize>,
    pub roles: bool,
}

pub static SEEN: Mutex<BTreeSet<Vec<Tag>>> = Mutex::new(BTreeSet::new());

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Node {
    handled: Vec<Tag>,
    has_goal: bool,
}

/// The tags that were handled, and how many of each process's it has.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Past(Vec<Tag>, [usize; 2]);

properties! {
    NEVER = invariant("never");
    GOAL = convergence("goal");
    LINEARIZABLE = invariant("linearizable");
}

const FILE: File<u8> = File::new("file");
const REGISTER: Object<Register<u8>> = Object::new(LINEARIZABLE);

impl Algorithm for Script {
    const NAME: &str = "script";
    const PROPERTIES: &[Property] = PROPERTIES;

    fn processes(&self) -> usize {
        2
    }

    fn role(&self, process: Pid) -> &'static str {
        if self.roles { ["end", "Loop"][process.index() * self.never.is_empty() as usize] } else { "p" }
    }
}

impl Script {
    fn follow(&self, tag: Tag, io: &mut Io<Tag>) {
        for op in self.rules.get(&tag).into_iter().flatten() {
            let (to, tag, more) = match *op {
                Op::Send(to, tag) => (to, tag, 0),
                Op::Read(at, to, tag) => (to, tag, io.read(FILE.at(at)).unwrap_or(0)),
                Op::Pick(size, to, tag) => (to, tag, io.pick("number", 0..size).min(9) as u8),
                Op::Now(to, tag) => (to, tag, io.now().min(99) as u8),
                _ => {
                    Self::apply(op, io);
                    continue;
                }
            };
            io.send(Pid(to), tag + more);
        }
    }

    fn apply(op: &Op, io: &mut Io<Tag>) {
        match *op {
            Op::Set(tag, least, most) => io.set_timer(tag, least..=most),
            Op::Cancel(tag) => io.cancel_timer(tag),
            Op::Write(at, value) => io.write(FILE.at(at), value),
            Op::Call(slot, call) => io.call(REGISTER.slot(slot), call),
            Op::Return(slot, reply) => io.returns(REGISTER.slot(slot), reply),
            _ => io.sync(),
        }
    }
}

impl Protocol<Past> for Script {
    type Node = Node;
    type Msg = Tag;

    fn start(&self, io: &mut Io<Tag>, _: &mut Choose) -> Node {
        self.follow(io.me.0 as Tag, io);
        Node::default()
    }

    fn handle(&self, node: &mut Node, tag: Tag, io: &mut Io<Tag>) {
        node.handled.extend((self.longest.is_some() || self.never.contains(&tag)).then_some(tag));
        node.has_goal |= self.goal == Some(tag);
        self.follow(tag, io);
    }

    fn observe(&self, Past(tags, counts): &mut Past, moved: &Moved<Node>) {
        let known = std::mem::replace(&mut counts[moved.process.index()], moved.node.handled.len());
        tags.extend(moved.node.handled.iter().skip(known));
    }

    fn deadline(&self, _: PropertyId) -> Option<u32> {
        self.deadline
    }

    fn within_bounds(&self, view: &View<Node, Tag, Past>) -> bool {
        self.longest.is_none_or(|longest| view.ghost.0.len() < longest)
    }

    fn check(&self, view: &View<Node, Tag, Past>, check: &mut Check) {
        let (tags, rest) = (&view.ghost.0, Cell::new(&self.never[..]));
        tags.iter().for_each(|tag| rest.set(rest.get().strip_prefix(&[*tag]).unwrap_or(rest.get())));
        check.holds(NEVER, self.never.is_empty() || !rest.get().is_empty(), || {
            format!("{} saw {tags:?}", Pid(1))
        });
        check.converges(GOAL, self.goal.is_none() || view.nodes.iter().any(|node| node.has_goal));
        if self.longest.is_some() && !SEEN.lock().unwrap().contains(tags) {
            SEEN.lock().unwrap().insert(tags.clone());
        }
    }
}

/// The rules, and the other settings as they are typed.
#[derive(Clone, Copy, Debug)]
pub struct Case<'a>(pub &'a str, pub &'a str);

pub fn model() -> AnyModel {
    AnyModel::of::<Network<Script, Past>>()
}

pub fn shown(trace: &Trace, format: Format) -> String {
    let mut bytes = Vec::new();
    format.write(&(model().story)(trace).unwrap(), Styling::Plain, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

pub fn steps(trace: &Trace) -> Vec<&str> {
    trace.steps.iter().map(|step| &*step.text).collect()
}

impl Case<'_> {
    pub fn setup(self) -> Setup {
        let mut setup = Setup::parse(self.1).unwrap();
        setup.params.push(format!("rules={{{}}}", self.0));
        setup
    }

    pub fn check(self) -> CheckReport {
        (model().check)(&self.setup(), &CheckOptions::default(), &Control::default()).unwrap()
    }

    pub fn fuzz(self, runs: u64) -> Option<Verified> {
        let options = FuzzOptions { runs: Some(runs), ..FuzzOptions::default() };
        let report = (model().fuzz)(&self.setup(), &options, &Control::default()).unwrap();
        report.failures.into_iter().chain(report.undecided).next()
    }

    /// Both searches find nothing. Gives the number of states.
    #[track_caller]
    pub fn holds(self) -> u64 {
        let report = self.check();
        assert!(matches!(report.verdict, CheckVerdict::Pass), "{self:?}: {:?}", report.verdict);
        assert_eq!(self.fuzz(200).map(|found| found.trace.to_string()), None, "{self:?}");
        report.states
    }

    /// Both searches find a failure, the fuzzer's shrinks to no more steps than `check` has, and a fuzzer's input
    /// makes it again. Gives that of `check`.
    #[track_caller]
    pub fn fails(self) -> Verified {
        let CheckVerdict::Violation(shortest) = self.check().verdict else {
            panic!("{self:?} passes `check`")
        };
        let raw = self.fuzz(20_000).unwrap_or_else(|| panic!("{self:?} passes `fuzz`"));
        let shrunk = (model().shrink)(&raw.trace, &Control::default(), &mut |_| ()).unwrap().trace;
        assert_eq!(shrunk.outcome, shortest.trace.outcome, "{self:?}");
        if shrunk.loop_start.is_none() {
            assert_eq!(shrunk.steps.len(), shortest.trace.steps.len(), "{self:?}: {shrunk}");
            let again =
                model().from_bytes(&self.setup(), &(model().to_bytes)(&shortest.trace).unwrap()).unwrap();
            assert_eq!(again.trace, shortest.trace, "{self:?}");
        }
        *shortest
    }
}
