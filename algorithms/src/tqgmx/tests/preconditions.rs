//! Each precondition holds for a reachable step, and fails when any one part of it is made false.

use super::system::*;
use crate::tqgmx::properties::*;
use crate::tqgmx::{Holding, Mode};
use schedfuzz_harness::Pid;
use schedfuzz_harness::model::PropertyKind;
use schedfuzz_harness::model::ids::Invariant;

type Damage = fn(&mut System);

/// What `token` and `subtoken` both rule out at their receiver, process 1.
const NOT_OUTSIDE: &[Damage] = &[
    |s| s.forge_token(1),
    |s| s.nodes[1].holding = Some(Holding::Sub),
    |s| s.nodes[1].home = Some(Pid(2)),
    |s| s.nodes[1].leaving = true,
];

#[test]
fn each_precondition_fails_on_a_broken_state() {
    let mut tested = Vec::new();
    let mut case = |precondition: Invariant, system: System, chosen: Move, damages: &[Damage]| {
        let name = PROPERTIES[precondition.index()].name;
        assert!(!system.breaks(&chosen, precondition), "{name} before the damage");
        for (number, damage) in damages.iter().enumerate() {
            let mut broken = system.clone();
            damage(&mut broken);
            assert!(broken.breaks(&chosen, precondition), "{name} after damage {number}");
        }
        tested.push(name);
    };
    let returning = || session().after(&[release(1)]);
    let acknowledging = leaving().after(&[deliver(0, 1)]);

    case(PRE_REQUEST_EVENT, quiet(), ask(1, 0), &[|s| s.nodes[1].mode = Mode::Trying, NOT_OUTSIDE[1]]);
    case(
        PRE_RELEASE_EVENT,
        session(),
        release(0),
        &[
            |s| s.nodes[0].mode = Mode::Trying,
            |s| s.nodes[0].holding = None,
            |s| s.nodes[0].token = None,
            |s| s.token().g_size = 0,
            |s| s.nodes[0].leaving = true,
            |s| s.nodes[0].acks = set(&[1]),
        ],
    );
    case(PRE_RELEASE_EVENT, session(), release(1), &[|s| s.forge_token(1), |s| s.nodes[1].home = None]);
    case(PRE_PENDING, returning(), deliver(1, 0), &[|s| s.nodes[0].token = None]);
    case(PRE_TOKEN, passing(), deliver(0, 1), NOT_OUTSIDE);
    case(
        PRE_TOKEN,
        passing(),
        deliver(0, 1),
        &[|s| s.token().g_size = 1, |s| s.nodes[1].acqs = set(&[2]), |s| s.nodes[1].acks = set(&[2])],
    );
    case(PRE_SUBTOKEN, lending(), deliver(0, 1), NOT_OUTSIDE);
    case(PRE_ACQUIRED, started(), deliver(0, 1), &[|s| s.nodes[1].holder = Some(Pid(2))]);
    case(
        PRE_RELEASE,
        returning(),
        deliver(1, 0),
        &[|s| s.nodes[0].token = None, |s| s.token().g_size = 0, |s| s.nodes[0].leaving = true],
    );
    // Its caller tests the other parts itself.
    case(PRE_TRANSFER, quiet().after(&[ask(1, 0)]), deliver(1, 0), &[|s| s.nodes[0].acks = set(&[2])]);
    case(
        PRE_LEAVE,
        leaving(),
        deliver(0, 1),
        &[|s| s.nodes[1].holder = None, |s| s.nodes[1].holder = Some(Pid(2))],
    );
    case(
        PRE_ACK,
        acknowledging,
        deliver(1, 0),
        &[
            |s| s.nodes[0].acks = set(&[2]),
            |s| s.nodes[0].acqs = set(&[2]),
            |s| s.nodes[0].leaving = false,
            |s| s.nodes[0].token = None,
            |s| s.token().g_size = 1,
        ],
    );
    for precondition in PROPERTIES.iter().filter(|property| property.kind == PropertyKind::Precondition) {
        assert!(tested.contains(&precondition.name), "{} has no case", precondition.name);
    }
}
