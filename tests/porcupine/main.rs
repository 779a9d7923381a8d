//! `cargo test -p schedfuzz-porcupine`: our verdicts on histories against those of porcupine-rs.

use fastrand::Rng;
use schedfuzz_harness::linearizability::{
    History, Log, LogCall, Map, MapCall, Register, RegisterCall, Reply, Specification,
};
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::path::PathBuf;

#[derive(Clone, Debug)]
enum Event<S: Specification> {
    /// An open call of the same client never returns.
    Call(usize, S::Call),
    Return(usize, S::Return),
    TimeOut(usize),
}

fn ours<S: Specification>(events: &[Event<S>]) -> bool {
    let mut history = History::<S>::default();
    events.iter().all(|event| match event {
        Event::Call(client, call) => {
            history.call(*client, call.clone());
            true
        }
        Event::TimeOut(client) => {
            history.abandon(*client);
            true
        }
        Event::Return(client, result) => history.returns(*client, result).is_ok(),
    })
}

#[derive(Clone)]
struct Adapter<S>(PhantomData<S>);

impl<S: Specification> porcupine_rs::Model for Adapter<S> {
    type State = S;
    type Op = (S::Call, Option<S::Return>);
    type Metadata = ();

    fn init() -> S {
        S::default()
    }

    fn step(state: &S, (call, expected): &Self::Op) -> (bool, S) {
        let mut next = state.clone();
        let result = next.apply(call);
        (expected.as_ref().is_none_or(|expected| *expected == result), next)
    }
}

/// A call that never returns does so after all others, with any result.
fn theirs<S: Specification>(events: &[Event<S>]) -> bool {
    let (mut operations, mut open) = (Vec::<porcupine_rs::Operation<Adapter<S>>>::new(), BTreeMap::new());
    for (time, event) in (0..).zip(events) {
        match event {
            Event::Call(client, call) => {
                open.insert(client, operations.len());
                let (return_time, op) = (events.len() as i64 + time, (call.clone(), None));
                operations.push(porcupine_rs::Operation {
                    client_id: None,
                    call_time: time,
                    return_time,
                    op,
                    metadata: None,
                });
            }
            Event::TimeOut(_) => {}
            Event::Return(client, result) => {
                let operation = &mut operations[open[client]];
                (operation.return_time, operation.op.1) = (time, Some(result.clone()));
            }
        }
    }
    porcupine_rs::check_operations(&operations)
}

/// A history of a true object, which now and then answers from an old state or applies a call twice.
fn generated<S: Specification>(rng: &mut Rng, call: fn(&mut Rng) -> S::Call) -> Vec<Event<S>> {
    let (mut states, mut events) = (vec![S::default()], Vec::new());
    let mut clients = vec![None::<(S::Call, Option<S::Return>)>; rng.usize(1..=4)];
    for _ in 0..rng.usize(..48) {
        let client = rng.usize(..clients.len());
        clients[client] = match clients[client].take().filter(|_| rng.u8(..12) > 0) {
            None => {
                let call = call(rng);
                events.push(Event::Call(client, call.clone()));
                Some((call, None))
            }
            Some((_, Some(result))) if rng.u8(..10) > 0 => {
                events.push(Event::Return(client, result));
                None
            }
            Some((call, _)) => {
                let mut state = states
                    [if rng.u8(..8) == 0 { rng.usize(..states.len()) } else { states.len() - 1 }]
                .clone();
                let result = state.apply(&call);
                states.push(state);
                Some((call, Some(result)))
            }
        };
    }
    events
}

fn agree_on_generated<S: Specification>(call: fn(&mut Rng) -> S::Call) {
    let mut linearizable = 0;
    for seed in 0..10_000 {
        let events = generated::<S>(&mut Rng::with_seed(seed), call);
        assert_eq!(ours(&events), theirs(&events), "seed {seed}: {events:?}");
        linearizable += usize::from(ours(&events));
    }
    assert!((5000..9500).contains(&linearizable), "{linearizable} are linearizable");
}

fn expected(rng: &mut Rng) -> Option<u8> {
    rng.u8(..4).checked_sub(1)
}

#[test]
fn generated_registers() {
    agree_on_generated::<Register<u8>>(|rng| match rng.u8(..5) {
        0 | 1 => RegisterCall::Read,
        2 | 3 => RegisterCall::Write(rng.u8(..3)),
        _ => RegisterCall::Swap(expected(rng), rng.u8(..3)),
    });
}

#[test]
fn generated_maps() {
    agree_on_generated::<Map<bool, u8>>(|rng| match rng.u8(..7) {
        0..3 => MapCall::Get(rng.bool()),
        3 | 4 => MapCall::Put(rng.bool(), rng.u8(..3)),
        5 => MapCall::Delete(rng.bool()),
        _ => MapCall::Swap(rng.bool(), expected(rng), rng.u8(..3)),
    });
}

#[test]
fn generated_logs() {
    agree_on_generated::<Log<u8>>(|rng| {
        if rng.bool() { LogCall::Append(rng.u8(..3)) } else { LogCall::Read(rng.usize(..4)) }
    });
}

/// Where cargo has unpacked porcupine-rs. Its histories are Jepsen's logs, from Anish Athalye's Porcupine.
fn their_folder() -> PathBuf {
    let output = std::process::Command::new(env!("CARGO"))
        .args(["metadata", "--locked", "--format-version=1"])
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let package =
        metadata["packages"].as_array().unwrap().iter().find(|package| package["name"] == "porcupine-rs");
    PathBuf::from(package.unwrap()["manifest_path"].as_str().unwrap()).with_file_name("")
}

/// A line is `INFO jepsen.util - CLIENT :TYPE :CALL VALUES`. A call that has timed out never returns.
fn etcd_event(line: &str) -> Event<Register<u8>> {
    let words: Vec<_> = line.split([' ', '\t', '[', ']']).filter(|word| !word.is_empty()).skip(3).collect();
    let (client, number) = (words[0].parse().unwrap(), |at: usize| words[at].parse::<u8>().ok());
    match words[1..] {
        [.., ":timed-out"] => Event::TimeOut(client),
        [":invoke", ":read", _] => Event::Call(client, RegisterCall::Read),
        [":invoke", ":write", _] => Event::Call(client, RegisterCall::Write(number(3).unwrap())),
        [":invoke", ":cas", _, _] => Event::Call(client, RegisterCall::Swap(number(3), number(4).unwrap())),
        [":ok", ":read", _] => Event::Return(client, Reply::Found(number(3))),
        [":ok", ":write", _] => Event::Return(client, Reply::Done),
        [how, ":cas", _, _] => Event::Return(client, Reply::Swapped(how == ":ok")),
        _ => panic!("{line}"),
    }
}

#[test]
fn the_etcd_histories() {
    let (folder, mut verdicts) = (their_folder(), Vec::new());
    let their_tests = std::fs::read_to_string(folder.join("tests/etcd_jepsen.rs")).unwrap();
    for line in their_tests.lines().filter_map(|line| line.strip_prefix("etcd_test!(")?.strip_suffix(");")) {
        let (number, published) = line.split_once(", ").unwrap();
        let text =
            std::fs::read_to_string(folder.join(format!("test_data/jepsen/etcd_{number:0>3}.log"))).unwrap();
        let events: Vec<_> = text.lines().map(etcd_event).collect();
        let verdict = ours(&events);
        assert_eq!([verdict, theirs(&events)], [published == "true"; 2], "history {number}");
        verdicts.push(verdict);
    }
    assert_eq!((verdicts.len(), verdicts.iter().filter(|it| **it).count()), (102, 23));
}
