//! Calls and returns. `tests/porcupine` compares the verdicts on histories with another checker's.

use crate::script::{Case, model, shown};
use schedfuzz_harness::fuzz::FuzzOptions;
use schedfuzz_harness::linearizability::{
    History, Log, LogCall, Map, MapCall, Register, RegisterCall, Reply, Specification,
};
use schedfuzz_harness::prelude::*;
use schedfuzz_harness::render::Format;
use schedfuzz_harness::run::Control;
use schedfuzz_harness::trace::Outcome;

#[test]
fn a_read_may_miss_only_a_write_that_has_not_returned() {
    let write = "0: [Call(0, Write(7)), Send(1, 2), Set(3, 5, 5)], 3: [Return(0, Done)]";
    let rules = format!("{write}, 2: [Call(0, Read), Send(1, 4)], 4: [Return(0, Found(None))]");
    Case(&rules, "max-delay=4").holds();
    let found = Case(&rules, "max-delay=5").fails();
    let calls: Vec<_> =
        found.ending.calls.iter().map(|call| (call.process, &*call.words, call.began, call.ended)).collect();
    assert_eq!(
        calls,
        [
            (Pid(0), "calls Write(7) and returns Done", 0, 1),
            (Pid(1), "calls Read and returns Found(none)", 2, 3)
        ]
    );
    assert!(shown(&found.trace, Format::Text).contains("The last could only return Found(7)"));
    Case(&rules, "max-delay=5 --only never").holds();
}

#[test]
fn a_call_that_never_returns_takes_effect_once_at_any_time_or_never() {
    let reads = |values: &[&str]| {
        let each: Vec<_> =
            values.iter().map(|value| format!("Call(0, Read), Return(0, Found({value}))")).collect();
        format!(
            "0: [Call(0, Write(1)), Call(0, Write(2)), Return(0, Done), Send(1, 2)], 2: [{}]",
            each.join(", ")
        )
    };
    Case(&reads(&["2", "2"]), "").holds();
    Case(&reads(&["2", "1", "1"]), "").holds();
    // The first read of 2 has nothing to do with it.
    assert_eq!(Case(&reads(&["2", "1", "2"]), "").fails().ending.calls.len(), 3);
}

#[test]
fn a_process_has_one_call_in_each_slot() {
    let calls = "0: [Call(0, Write(1)), Call(1, Read), Send(0, 2)]";
    Case(&format!("{calls}, 2: [Return(0, Done), Return(1, Found(None))]"), "").holds();
    let outcome = Case(&format!("{calls}, 2: [Return(2, Done)]"), "").fails().trace.outcome;
    assert!(matches!(outcome, Outcome::Panic(message) if message.contains("has no call open")));
}

#[test]
fn clients_that_call_for_ever_have_few_states() {
    let writer = "0: [Send(0, 2)], 2: [Call(0, Write(1)), Send(0, 3)], 3: [Return(0, Done), Send(0, 2)]";
    assert!(Case(&format!("{writer}, 1: [Call(0, Read), Send(1, 1)]"), "").holds() < 12);
}

#[test]
fn too_many_orders_are_an_error_and_no_verdict() {
    let calls: String = (0..40).map(|slot| format!("Call({slot}, Write({slot})), ")).collect();
    let setup = Case(&format!("0: [{calls} Send(0, 2)], 2: [Return(0, Done)]"), "").setup();
    let options = FuzzOptions { runs: Some(1), ..FuzzOptions::default() };
    let error = (model().fuzz)(&setup, &options, &Control::default()).unwrap_err();
    assert!(error.cause().starts_with("40 calls that have not returned") && !error.is_internal(), "{error}");
}

#[test]
fn a_history_forgets_what_cannot_matter() {
    let (mut long, mut short) = (History::<Register<u8>>::default(), History::default());
    long.call(1, RegisterCall::Write(3));
    long.call(1, RegisterCall::Read);
    long.returns(1, &Reply::Found(Some(3))).unwrap();
    for history in [&mut long, &mut short] {
        history.call(0, RegisterCall::Write(9));
        history.returns(0, &Reply::Done).unwrap();
    }
    assert_eq!(long, short);
}

#[test]
fn a_log_gives_each_position_once() {
    let mut history = History::<Log<char>>::default();
    history.call(0, LogCall::Append('a'));
    history.call(1, LogCall::Append('b'));
    history.returns(0, &Reply::Appended(1)).unwrap();
    assert_eq!(history.returns(1, &Reply::Appended(1)).unwrap_err().possible, [Reply::Appended(0)]);
}

#[test]
fn the_keys_of_a_map_are_checked_apart() {
    let mut history = History::<Map<usize, bool>>::default();
    // Together these have 3^100 outcomes.
    (0..200).for_each(|at| history.call(0, MapCall::Put(at / 2, at % 2 == 0)));
    history.call(1, MapCall::Get(7));
    assert_eq!(history.returns(1, &Reply::Done).unwrap_err().possible.len(), 3);
}

/// All that it declares is false.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Counter(u64);

impl Specification for Counter {
    type Call = u64;
    type Return = u64;

    fn apply(&mut self, more: &u64) -> u64 {
        self.0 += more;
        self.0
    }

    fn only_reads(more: &u64) -> bool {
        *more == 1
    }

    fn part(more: &u64) -> u64 {
        *more
    }
}

#[test]
#[should_panic = "`only_reads` is true of 1, which changes 0"]
fn a_call_that_is_wrongly_said_to_read_is_refused() {
    let mut history = History::<Counter>::default();
    history.call(0, 1);
    history.abandon(0);
}

#[test]
#[should_panic = "what 3 returns depends on calls of another `part`, which have left 2"]
fn calls_that_are_wrongly_said_to_be_apart_are_refused() {
    let mut history = History::<Counter>::default();
    history.call(0, 2);
    history.returns(0, &2).unwrap();
    history.call(0, 3);
}
