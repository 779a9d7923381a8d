//! Each invariant holds in a reachable state, and fails after one change to it.

use super::system::*;
use crate::tqgmx::properties::PROPERTIES;
use crate::tqgmx::{Group, Holding, Msg, Timestamp};
use schedfuzz_harness::Pid;
use schedfuzz_harness::model::PropertyKind;

type Case = (&'static str, fn() -> System, fn(&mut System));

fn acknowledging() -> System {
    leaving().after(&[deliver(0, 1)])
}

const CASES: &[Case] = &[
    ("safety", session, |s| s.nodes[1].grp = Some(Group(1))),
    ("inv1", quiet, |s| s.forge_token(2)),
    ("inv1", passing, |s| s.transit.clear()),
    ("inv2", session, |s| s.token().g_size = 1),
    ("inv3", quiet, |s| s.nodes[2].ts = Timestamp(1)),
    ("inv4", session, |s| s.token().req_q.clear()),
    ("inv5", session, |s| s.transit.push(letter(0, 1, Msg::Subtoken))),
    ("inv6", quiet, |s| s.transit.push(letter(1, 0, Msg::Request(request(2, 1, 0))))),
    ("inv7", quiet, |s| s.nodes[1].tmp_q.push(request(2, 1, 0))),
    ("inv8", session, |s| s.token().req_q.push(request(2, 1, 1))),
    ("inv9", quiet, |s| s.token().g_name = Some(Group(0))),
    ("inv10", session, |s| s.nodes[2].grp = None),
    ("inv11", session, |s| s.token().req_q[0].group = Group(0)),
    ("inv12", lending, |s| s.nodes[1].grp = Some(Group(1))),
    ("inv13", session, |s| s.token().g_name = Some(Group(1))),
    ("inv14", session, |s| s.nodes[0].holding = None),
    ("inv15", session, |s| s.nodes[0].home = Some(Pid(1))),
    ("inv16", session, |s| s.nodes[0].holding = Some(Holding::Sub)),
    ("inv17", session, |s| s.nodes[1].home = None),
    ("inv18", session, |s| s.nodes[1].home = Some(Pid(1))),
    ("inv19", passing, |s| s.token().g_size = 1),
    ("inv20", passing, |s| s.nodes[2].acqs = set(&[0])),
    ("inv21", passing, |s| s.nodes[2].acks = set(&[0])),
    ("inv22", quiet, |s| s.received.push(letter(2, 0, Msg::Release))),
    ("inv23", session, |s| s.nodes[1].home = Some(Pid(2))),
    ("inv23-printed", lending, |s| *s = session()),
    ("inv24", session, |s| s.nodes[2].token = s.nodes[0].token.take()),
    ("inv25", session, |s| s.received.push(letter(0, 1, Msg::Subtoken))),
    ("inv26", quiet, |s| s.nodes[2].home = Some(Pid(1))),
    ("inv27", quiet, |s| s.transit.push(letter(0, 1, Msg::Acquired))),
    ("inv28", quiet, |s| s.nodes[0].acqs = set(&[1, 2])),
    ("inv29", leaving, |s| s.nodes[0].acks = set(&[])),
    ("inv30", quiet, |s| s.nodes[1].acqs = set(&[2])),
    ("inv31", leaving, |s| s.received.append(&mut s.transit)),
    ("inv32", quiet, |s| s.nodes[1].holder = None),
    ("inv33", quiet, |s| s.nodes[1].leaving = true),
    ("inv34", quiet, |s| s.nodes[1].acks = set(&[2])),
    ("inv35", leaving, |s| s.nodes[0].acqs = set(&[2])),
    ("inv36", leaving, |s| s.nodes[0].leaving = false),
    ("inv37", leaving, |s| s.token().g_size = 1),
    // Each of these is regular in all ways but one, and must still be among the pairs that are looked at.
    ("inv24", quiet, |s| {
        s.received.push(letter(2, 1, Msg::Subtoken));
        s.transit.push(letter(1, 2, Msg::Release));
    }),
    ("inv27", acknowledging, |s| {
        s.nodes[0].acqs = set(&[1]);
        s.transit.push(letter(0, 1, Msg::Acquired));
    }),
    ("inv28", quiet, |s| s.received.iter_mut().for_each(|letter| letter.from = Pid(2))),
    ("inv29", acknowledging, |s| {
        s.received.extend([letter(0, 1, Msg::Acquired), letter(0, 1, Msg::Leave)]);
        s.transit.push(letter(1, 0, Msg::Ack));
    }),
];

#[test]
fn each_invariant_fails_on_a_broken_state() {
    for (name, reach, damage) in CASES {
        let (mut system, only) = (reach(), [property(name)]);
        assert_eq!(system.failures(&only), [None], "{name} before the damage");
        damage(&mut system);
        assert!(system.failures(&only)[0].as_ref().is_some_and(|why| !why.is_empty()), "{name} after it");
    }
    for invariant in PROPERTIES.iter().filter(|property| property.kind == PropertyKind::Invariant) {
        assert!(CASES.iter().any(|case| case.0 == invariant.name), "{} has no case", invariant.name);
    }
}
