//! The strategies and `--maximize`, on a combination lock.

use schedfuzz_harness::fuzz::{FuzzOptions, FuzzReport, Strategy, fuzz};
use schedfuzz_harness::prelude::*;
use schedfuzz_harness::run::Control;
use schedfuzz_harness::trace::Setup;
use std::num::NonZeroUsize;

/// Its state is how many of its digits have been pressed in a row.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Lock {
    digits: u8,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Move {
    Press(u8),
    Wait,
}

properties! {
    /// The lock stays shut.
    SHUT = invariant("shut");
    /// The digits that are right.
    RIGHT = measure("right");
    /// A larger number, which must not get into the other.
    NOISE = measure("noise");
}

impl Algorithm for Lock {
    const NAME: &str = "lock";
    const PROPERTIES: &[Property] = PROPERTIES;

    fn processes(&self) -> usize {
        1
    }
}

impl Model for Lock {
    type State = u8;
    type Move = Move;

    fn start(&self, _: &mut Choose) -> u8 {
        0
    }

    fn moves(&self, _: &u8, moves: &mut Moves<Move>) {
        (0..4).for_each(|digit| moves.may(Pid(0), Move::Press(digit)));
        moves.must(Pid(0), Move::Wait);
    }

    fn step(&self, right: &mut u8, chosen: &[Move], _: &mut Check) {
        if let [Move::Press(digit)] = chosen {
            *right = if *digit == *right % 4 && *right < self.digits { *right + 1 } else { 0 };
        }
    }

    fn check(&self, right: &u8, check: &mut Check) {
        check.holds(SHUT, *right < self.digits, || "it is open".into());
        check.measure(RIGHT, (*right).into());
        check.measure(NOISE, 1000);
    }

    fn abstraction(&self, right: &u8) -> Option<u64> {
        Some(u64::from(*right) << 8)
    }
}

fn run(params: &str, options: &FuzzOptions) -> FuzzReport {
    fuzz::<Lock>(&Setup::parse(params).unwrap(), options, &Control::default()).unwrap()
}

fn by(strategy: Strategy, runs: u64) -> FuzzOptions {
    FuzzOptions { strategy, runs: Some(runs), ..FuzzOptions::default() }
}

fn maximizing(property: &str) -> FuzzOptions {
    FuzzOptions { maximize: Some(property.into()), ..by(Strategy::Mix, 1000) }
}

#[test]
fn uniform_favours_no_move_and_the_others_favour_the_owed_ones() {
    let presses_for_each_wait = |strategy| {
        let moves = run("digits=100", &by(strategy, 400)).statistics.moves;
        moves["press"] as f64 / moves["wait"] as f64
    };
    assert!((presses_for_each_wait(Strategy::Uniform) - 4.0).abs() < 0.15);
    assert!(presses_for_each_wait(Strategy::Sleep) < 1.0);
}

#[test]
fn feedback_opens_a_lock_that_chance_does_not() {
    assert!(run("digits=16", &by(Strategy::Uniform, 4000)).failures.is_empty());
    assert_eq!(run("digits=16", &by(Strategy::Feedback, 4000)).failures.len(), 1);
}

#[test]
fn a_measure_is_maximized_and_its_trace_ends_at_the_maximum() {
    let (value, witness) = run("digits=6 --only noise", &maximizing("right")).maximum.unwrap();
    assert_eq!(value, 6);
    assert_eq!(witness.trace.steps.last().unwrap().text, "Press(1)");
}

#[test]
fn maximizing_still_checks_the_properties() {
    assert_eq!(run("digits=3", &maximizing("right")).failures[0].trace.outcome.property(), Some("shut"));
}

#[test]
fn an_invariant_cannot_be_maximized() {
    let error = fuzz::<Lock>(&Setup::default(), &maximizing("shut"), &Control::default()).unwrap_err();
    assert!(error.to_string().contains("lock has right, noise"), "{error}");
}

#[test]
fn threads_do_not_change_the_answer() {
    for options in [by(Strategy::Mix, 1000), maximizing("right")] {
        let [one, three] = [1, 3].map(|threads| {
            let report =
                run("digits=100", &FuzzOptions { threads: NonZeroUsize::new(threads), ..options.clone() });
            (report.statistics, report.maximum.map(|(value, witness)| (value, witness.trace.to_string())))
        });
        assert_eq!(one, three);
    }
}
