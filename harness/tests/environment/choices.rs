//! Choices in a step, and the names in a trace.

use crate::script::{Case, model, shown, steps};
use schedfuzz_harness::check::{CheckVerdict, Interruption};
use schedfuzz_harness::render::Format;
use schedfuzz_harness::run::Control;
use schedfuzz_harness::trace::{Outcome, Trace};

const DICE: &str = "0: [Send(1, 2)], 2: [Pick(3, 0, 10), Pick(2, 0, 20)]";

fn edited(trace: &Trace, old: &str, new: &str) -> Result<Outcome, String> {
    assert!(trace.to_string().contains(old), "{trace}");
    let trace = Trace::parse(&trace.to_string().replace(old, new)).unwrap();
    (model().replay)(&trace).map(|ending| ending.outcome).map_err(|error| error.cause().into())
}

#[test]
fn check_takes_every_way_once() {
    // The start, three and then two ways to choose, the second message alone, and the end.
    assert_eq!(Case(DICE, "").holds(), 1 + 3 * 2 + 2 + 1);
    Case(DICE, "never=[13]").holds();
}

#[test]
fn a_trace_has_each_choice_by_name() {
    let trace = Case(DICE, "never=[12,21]").fails().trace;
    assert_eq!(steps(&trace)[0], r#"With(Deliver(from: 0, to: 1, msg: 2), {"number": 2, "number#2": 1})"#);
    for format in [Format::Text, Format::Html, Format::Mermaid, Format::Itf, Format::Shiviz] {
        assert!(
            shown(&trace, format).replace("<br/>", " ").contains("with number = 2, number"),
            "{format:?}"
        );
    }
    let refusal = |old, new| edited(&trace, old, new).unwrap_err();
    assert!(refusal(r#""number": 2"#, r#""number": 3"#).contains("3 is not a possible value of `number`"));
    assert!(
        refusal(r#""number":"#, r#""numbre":"#).contains("unknown choice `numbre`; did you mean `number`?")
    );
    assert!(refusal(r#""number": 2, "#, "").contains("step 2 is not possible"));
}

#[test]
fn the_shrinker_lowers_a_choice_of_any_size() {
    let case = Case("0: [Send(1, 2)], 2: [Pick(18446744073709551615, 0, 10)]", "never=[19]");
    let shrunk = (model().shrink)(&case.fuzz(100).unwrap().trace, &Control::default(), &mut |_| ()).unwrap();
    assert!(steps(&shrunk.trace)[0].ends_with(r#"{"number": 9})"#), "{}", shrunk.trace);
    assert!(matches!(case.check().verdict, CheckVerdict::Incomplete(Interruption::Breadth)));
}

#[test]
fn a_coin_may_fall_the_same_way_for_ever() {
    let found = Case("0: [Send(1, 2)], 2: [Pick(2, 1, 2)]", "goal=3").check().verdict;
    assert!(
        matches!(found, CheckVerdict::Violation(found) if found.trace.outcome == Outcome::Loop("goal".into()))
    );
    Case("0: [Send(1, 2)], 2: [Pick(2, 1, 3)], 3: [Send(1, 4)]", "goal=4").holds();
}

#[test]
fn processes_go_by_their_roles() {
    let found = Case("0: [Set(2, 5, 5)], 2: [Send(1, 3)]", "never=[3] roles=true max-drift=1").fails();
    assert_eq!(steps(&found.trace), ["Timeout(end0, 2)", "Deliver(from: end0, to: end1, msg: 3)"]);
    assert_eq!((&*found.trace.start[1].name, &*found.ending.explanation), ("end1.clock", "end1 saw [3]"));
    for format in [Format::Text, Format::Html, Format::Mermaid, Format::Itf, Format::Shiviz] {
        assert!(shown(&found.trace, format).contains("end0"), "{format:?}");
    }
    // A trace from before the model had roles.
    for (name, number) in [("to: end1", "to: 1 /* end1's */"), ("end1.clock", "p1.clock")] {
        assert_eq!(edited(&found.trace, name, number), Ok(found.trace.outcome.clone()));
    }
    let error = (model().describe)(&Case("", "roles=true").setup()).unwrap_err();
    assert!(error.cause().contains(r#"the role "Loop" must be a word"#), "{error}");
}
