//! The daemons and the fairness of the shared-memory adapter, on models small enough to count by hand.

use schedfuzz_harness::check::{CheckOptions, CheckReport, CheckVerdict, check};
use schedfuzz_harness::run::Control;
use schedfuzz_harness::shared_memory::{Graph, Place, System, View};
use schedfuzz_harness::trace::{Outcome, Setup};
use schedfuzz_harness::{Algorithm, Check, Choose, Pid, Property, Shared, SharedMemory, properties};
use serde::{Deserialize, Serialize};

properties! {
    /// The last process turns its lamp on.
    LAST_IS_LIT = convergence("last-is-lit");
    /// No two neighbours are lit.
    ALONE = invariant("alone").off_by_default();
}

/// Three lamps in a chain.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Lamps {
    rule: Behaviour,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
enum Behaviour {
    /// Always switches.
    #[default]
    Blink,
    /// Lights up where all is dark.
    Polite,
    /// Reads the last lamp, wherever that is.
    Peek,
}

impl Algorithm for Lamps {
    const NAME: &str = "lamps";
    const PROPERTIES: &[Property] = PROPERTIES;

    fn processes(&self) -> usize {
        3
    }
}

impl SharedMemory for Lamps {
    type Local = bool;
    type Rule = ();

    fn graph(&self) -> Graph {
        Graph::chain(3)
    }

    fn arbitrary(&self, _: Place, choose: &mut Choose) -> bool {
        choose.flag("lit")
    }

    fn rules(&self, view: &View<bool>, offer: &mut impl FnMut(())) {
        let enabled = match self.rule {
            Behaviour::Blink => true,
            Behaviour::Polite => !view.own() && view.neighbours().all(|(_, lit)| !lit),
            Behaviour::Peek => *view.of(Pid(2)),
        };
        if enabled {
            offer(());
        }
    }

    fn fire(&self, _: &View<bool>, (): &(), own: &mut bool) {
        *own = !*own;
    }

    fn check(&self, system: &System<bool>, check: &mut Check) {
        check.converges(LAST_IS_LIT, system.locals[2]);
        check.holds(ALONE, !system.locals.windows(2).any(|pair| pair[0] && pair[1]), String::new);
    }
}

fn search(settings: &str) -> CheckReport {
    check::<Shared<Lamps>>(&Setup::parse(settings).unwrap(), &CheckOptions::default(), &Control::default())
        .unwrap()
}

fn outcome(settings: &str) -> Outcome {
    match search(settings).verdict {
        CheckVerdict::Pass => Outcome::Pass,
        CheckVerdict::Violation(found) => found.trace.outcome,
        other => panic!("{other:?}"),
    }
}

#[test]
fn each_daemon_has_its_own_subsets() {
    for (daemon, subsets) in [("synchronous", 1), ("central", 3), ("locally-central", 4), ("distributed", 7)]
    {
        let report = search(&format!("daemon={daemon} fairness=weak"));
        assert_eq!((report.states, report.transitions), (8, 8 * subsets), "{daemon}");
    }
}

#[test]
fn only_a_weakly_fair_daemon_has_to_move_an_enabled_process() {
    for daemon in ["central", "locally-central", "distributed"] {
        assert_eq!(outcome(&format!("daemon={daemon} fairness=unfair")), Outcome::Loop("last-is-lit".into()));
        assert_eq!(outcome(&format!("daemon={daemon} fairness=weak")), Outcome::Pass);
    }
}

#[test]
fn neighbours_that_move_together_do_not_see_each_other() {
    let polite = |rest| outcome(&format!("rule=polite start=clean {rest} --only alone"));
    assert_eq!(polite("daemon=locally-central"), Outcome::Pass);
    assert_eq!(polite("daemon=distributed"), Outcome::Violation("alone".into()));
    assert_eq!(polite("daemon=central corruptions=1"), Outcome::Violation("alone".into()));
}

#[test]
fn a_rule_cannot_read_beyond_its_neighbours() {
    assert_eq!(outcome("rule=peek"), Outcome::Panic("p0 reads p2, which is not its neighbour".into()));
}
