//! The tuned formulas against the literal ones, on reachable states with a few random changes.

use super::literal;
use super::system::{Move, System, ask, deliver, letter, property, release, request};
use crate::tqgmx::properties::PROPERTIES;
use crate::tqgmx::{Group, Holding, Mode, Msg, Priority, Tqgmx};
use fastrand::Rng;
use schedfuzz_harness::model::PropertyKind;
use schedfuzz_harness::{Pid, Set};

fn random_move(system: &System, rng: &mut Rng) -> Move {
    let inputs = (0..).zip(&system.nodes).filter_map(|(process, node)| match node.mode {
        Mode::Idle => Some(ask(process, rng.u8(..2))),
        Mode::InCs => Some(release(process)),
        Mode::Trying => None,
    });
    let moves: Vec<_> = inputs.chain(system.transit.iter().map(|it| deliver(it.from.0, it.to.0))).collect();
    rng.choice(moves).unwrap()
}

fn corrupt(system: &mut System, rng: &mut Rng) {
    let [i, k] = [(); 2].map(|()| rng.u16(..system.nodes.len() as u16));
    let (group, other) = (rng.bool().then(|| Group(rng.u8(..2))), rng.bool().then_some(Pid(k)));
    let ts = (system.nodes[usize::from(k)].ts.0 + rng.u32(..3)).saturating_sub(1);
    let stray = request(k, ts, rng.u8(..2));
    let plain = [Msg::Subtoken, Msg::Release, Msg::Acquired, Msg::Leave, Msg::Ack, Msg::Request(stray)];
    let forged = letter(i, k, rng.choice(plain).unwrap());
    let token = system.token().clone().into();
    let node = &mut system.nodes[usize::from(i)];
    match rng.u8(..24) {
        0 => node.mode = rng.choice([Mode::Idle, Mode::Trying, Mode::InCs]).unwrap(),
        1 => node.ts.0 = (node.ts.0 + rng.u32(..4)).saturating_sub(1),
        2 => node.grp = group,
        3 => node.holding = rng.choice([None, Some(Holding::Main), Some(Holding::Sub)]).unwrap(),
        4 => node.home = other,
        5 => node.holder = other,
        6 => node.tmp_q.push(stray),
        7 => node.acqs = node.acqs ^ Set::of(Pid(k)),
        8 => node.acks = node.acks ^ Set::of(Pid(k)),
        9 => node.leaving ^= true,
        10 => system.token().g_size = rng.u32(..4),
        11 => system.token().g_name = group,
        12 => system.token().ts_req[usize::from(k)].0 = ts,
        13 => system.token().req_q.push(stray),
        14 => system.token().req_q.clear(),
        15 => node.token = Some(token),
        16 => system.transit.push(letter(i, k, Msg::Token(token))),
        17 => {
            let moved = node.token.take();
            let taker = &mut system.nodes[usize::from(k)].token;
            *taker = moved.or(taker.take());
        }
        18 => system.transit.iter_mut().filter(|it| it.to == Pid(i)).for_each(|it| it.to = Pid(k)),
        19 => system.transit.retain(|it| it.to != Pid(i) || matches!(it.msg, Msg::Token(_))),
        20 => system.received.push(forged),
        _ => system.transit.extend(vec![forged; rng.usize(1..=2)]),
    }
}

#[test]
fn the_formulas_agree_with_their_transcription() {
    let invariants = PROPERTIES.iter().filter(|property| property.kind == PropertyKind::Invariant);
    let (names, ids): (Vec<_>, Vec<_>) = invariants.map(|it| (it.name, property(it.name))).unzip();
    let mut failures = vec![0; names.len()];
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        // The largest sizes go past what the tuned formulas keep inline.
        let processes = if seed % 50 == 0 { 18 } else { rng.choice([1, 2, 3, 3, 4, 5, 9]).unwrap() };
        let priority = rng.choice([Priority::Fcfs, Priority::LowId]).unwrap();
        let params = Tqgmx { processes: Some(processes), priority, ..Tqgmx::default() };
        let mut system = System::start(params, |size| rng.u64(..size));
        for step in 0..60 {
            let chosen = random_move(&system, rng);
            system = system.after(&[chosen]);
            let mut broken = system.clone();
            (0..step % 4).for_each(|_| corrupt(&mut broken, rng));
            for ((name, failure), count) in names.iter().zip(broken.failures(&ids)).zip(&mut failures) {
                let Some(holds) = literal::holds(&broken, name) else { continue };
                assert_eq!(
                    failure.is_none(),
                    holds,
                    "{name}, seed {seed}, step {step}: {:?} {:?}",
                    broken.nodes,
                    broken.transit
                );
                *count += usize::from(!holds);
            }
        }
    }
    assert!(failures.iter().all(|count| *count >= 5), "some of {names:?} hardly fail: {failures:?}");
}
