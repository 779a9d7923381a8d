//! `check`, `fuzz` and `shrink` against a naive referee, on generated protocols with timers and faults.

mod network;
mod referee;
mod table;

use crate::generated::seeds;
use crate::maze::mix;
use crate::search::{check, fuzz, runs, setup, shrink};
use network::Net;
use referee::{Reached, Time};
use schedfuzz_harness::check::CheckVerdict;
use schedfuzz_harness::fuzz::FuzzOptions;
use schedfuzz_harness::model::Gap;
use schedfuzz_harness::trace::{Outcome, Trace};
use std::collections::BTreeMap;
pub use table::TableModel;

const MOST_STATES: usize = 250;

/// Successive seeds go through both kinds of channel, and each budget alone and with the others.
pub fn net(seed: u64) -> Net {
    let roll = |sides: u64, of: &str| mix((seed, of)) % sides;
    let budgets = network::BUDGETS.map(|name| u8::from(roll(4, name) == 0));
    let table = table::Table { seed, processes: 1 + roll(5, "processes").div_ceil(2) as usize, flips: false };
    Net { table, is_fifo: seed.is_multiple_of(2), channel_bound: 1 + roll(3, "bound") as usize, budgets }
}

/// How often each answer was given.
#[derive(Debug, Default)]
struct Tally(BTreeMap<String, usize>);

impl Tally {
    fn note(&mut self, answer: impl Into<String>) {
        *self.0.entry(answer.into()).or_default() += 1;
    }

    #[track_caller]
    fn has(&self, answers: &[&str]) {
        assert!(answers.iter().all(|answer| self.0.get(*answer) > Some(&1)), "{self:#?}");
    }
}

fn counterexample(net: &Net, property: &str, context: &str) -> Result<Trace, Option<Gap>> {
    let threads = 1 + net.table.seed as usize % 3;
    match check::<TableModel>(&setup(&format!("{} --only {property}", net.settings())), threads)
        .map(|report| report.verdict)
    {
        Ok(CheckVerdict::Violation(found)) => Ok(found.trace),
        Ok(CheckVerdict::Inconclusive(gap)) => Err(Some(gap)),
        Ok(CheckVerdict::Pass) => Err(None),
        Err(error) if !error.is_internal() => Err(Some(Gap::NoStep)),
        other => panic!("{context}: {other:?}"),
    }
}

/// Whatever the fuzzer reports is true, and so is what that shrinks to. Says whether it found a failure.
fn fuzzes(net: &Net, property: &str, fails: bool, context: &str) -> bool {
    let (setup, seed) = (setup(&format!("{} --only {property}", net.settings())), net.table.seed);
    let report =
        match fuzz::<TableModel>(&setup, 1, FuzzOptions { seed, ..runs(if fails { 600 } else { 10 }) }) {
            Ok(report) => report,
            Err(error) if error.is_internal() => panic!("{context}: {error}"),
            Err(_) => return false,
        };
    assert!(report.undecided.iter().all(|it| net.upholds(&it.trace)), "{context}: {:?}", report.undecided);
    let Some(raw) = report.failures.first().map(|found| &found.trace) else { return false };
    assert!(fails && net.upholds(raw), "{context}: a false alarm\n{raw}");
    if seed.is_multiple_of(3) && raw.steps.len() > 1 {
        let shrunk = shrink::<TableModel>(raw).trace;
        assert!(
            shrunk.outcome.property() == Some(property) && shrunk.steps.len() <= raw.steps.len(),
            "{context}\n{shrunk}"
        );
        assert!(net.as_in(&shrunk).upholds(&shrunk), "{context}: it shrinks to no counterexample\n{shrunk}");
    }
    true
}

#[test]
fn the_engines_agree_with_the_referee_on_safety() {
    let mut tally = Tally::default();
    for (net, property) in
        seeds(90).map(net).flat_map(|net| ["state", "step", "closure", "ends"].map(|it| (net.clone(), it)))
    {
        let Some(reached) = Reached::new(&net, property, Time::Never, MOST_STATES) else { continue };
        let (shortest, context) = (reached.shortest(), format!("{} --only {property}", net.settings()));
        let found = counterexample(&net, property, &context).ok();
        assert_eq!(found.as_ref().map(|trace| trace.steps.len()), shortest, "{context}");
        assert!(found.iter().all(|trace| net.upholds(trace)), "{context}: no counterexample: {found:?}");
        if let (None, Ok(it)) = (&found, check::<TableModel>(&setup(&context), 1)) {
            assert_eq!(
                (it.states, it.transitions, it.depth, it.pruned, it.terminal_states),
                reached.counts(),
                "{context}"
            );
        }
        tally.note(format!("{property} {}", if found.is_some() { "fails" } else { "holds" }));
        assert_eq!(fuzzes(&net, property, found.is_some(), &context), found.is_some(), "{context}");
    }
    tally.has(&[
        "state fails",
        "state holds",
        "step fails",
        "step holds",
        "closure fails",
        "closure holds",
        "ends fails",
        "ends holds",
    ]);
}

#[test]
fn the_engines_agree_with_the_referee_on_liveness() {
    let mut tally = Tally::default();
    for (net, property) in
        seeds(220).map(net).flat_map(|net| ["response", "convergence"].map(|it| (net.clone(), it)))
    {
        let reached = [Time::WhenQuiet, Time::AlsoInCircles]
            .map(|time| Reached::new(&net, property, time, MOST_STATES / 2));
        let [Some(least), Some(most)] = reached else { continue };
        let context = format!("{} --only {property}", net.settings());
        let found = counterexample(&net, property, &context);
        match &found {
            Ok(trace) => {
                assert!(net.upholds(trace), "{context}: no counterexample\n{trace}");
                let calm = trace.steps.iter().filter(|step| step.text.starts_with("Timeout")).count()
                    > net.budgets[4].into();
                tally.note(format!(
                    "{}{}",
                    if matches!(trace.outcome, Outcome::Loop(_)) { "loop" } else { "dead end" },
                    if calm { " in the calm" } else { "" }
                ));
            }
            Err(gap) => {
                assert!(!least.starves(), "{context}: a violation is missed");
                let is_undecided = matches!(gap, Some(Gap::Undecided(_)));
                assert!(
                    !is_undecided || least.has_hopeless_wait(false) || most.has_hopeless_wait(false),
                    "{context}: every wait can end"
                );
                assert!(
                    gap.is_some() || !most.has_hopeless_wait(true) || !least.has_hopeless_wait(true),
                    "{context}: a wait never ends"
                );
                let needs_timers = least.distances.keys().any(|(state, _)| state.is_calm());
                tally.note(if is_undecided {
                    "undecided"
                } else if gap.is_none() && needs_timers {
                    "pass in the calm"
                } else {
                    "pass"
                });
            }
        }
        let flipping = Net { table: table::Table { flips: true, ..net.table }, ..net.clone() };
        let flipped = counterexample(&flipping, property, &context);
        assert!(flipped.is_ok() || !least.starves(), "{context}: renumbering hides a violation");
        assert!(flipped.is_err() || most.starves(), "{context}: renumbering causes a violation: {flipped:?}");
        let is_found = fuzzes(&net, property, found.is_ok(), &context);
        found.into_iter().for_each(|_| tally.note(if is_found { "fuzzed" } else { "not fuzzed" }));
    }
    tally.has(&[
        "loop",
        "dead end",
        "loop in the calm",
        "dead end in the calm",
        "undecided",
        "pass",
        "pass in the calm",
    ]);
    assert!(tally.0["fuzzed"] >= 9 * tally.0.get("not fuzzed").unwrap_or(&0), "{tally:#?}");
}
