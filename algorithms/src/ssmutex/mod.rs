//! SSMutex (Jubran, Theel): self-stabilizing mutual exclusion on trees.
//!
//! The root sends a Search wave down, hears of an active process on the way back, sends an Execute wave
//! to it, and waits for that to complete.

mod categories;
mod euler_tour;
mod full_wave;
mod metric;
mod params;
pub mod properties;
mod report;
mod rules;
mod safe;
mod snapshot;
mod state;

pub use euler_tour::{EulerTour, TourRule};
pub use params::{Options, SsMutex, Variant};
pub use rules::Rule;
pub use safe::{Flaw, Safe};
pub use state::{Extension, Local, Pointer, Token};

use schedfuzz_harness::model::Value;
use schedfuzz_harness::shared_memory::{self, Graph, Place, Setting, Start};
use schedfuzz_harness::{Check, Choose, Daemon, Limit, Pid, PropertyId, SharedMemory};

type View<'a> = shared_memory::View<'a, Local>;
type System<'a> = shared_memory::System<'a, Local>;
type Step<'a> = shared_memory::Step<'a, Local, Rule>;

const ROOT: Pid = Pid(0);

impl SharedMemory for SsMutex {
    type Local = Local;
    type Rule = Rule;

    fn graph(&self) -> Graph {
        self.tree.graph()
    }

    fn arbitrary(&self, place: Place, choose: &mut Choose) -> Local {
        Local::arbitrary(self, place, choose)
    }

    #[inline]
    fn rules(&self, view: &View, offer: &mut impl FnMut(Rule)) {
        match view.parent() {
            None => self.root_rules(view, offer),
            Some(parent) => self.other_rules(view, parent, offer),
        }
    }

    #[inline]
    fn fire(&self, view: &View, rule: &Rule, own: &mut Local) {
        self.run(view, *rule, own);
        match self.options.variant {
            Variant::Snapshot => self.carry_snapshot(view, *rule, own),
            Variant::Metric => metric::carry(view, *rule, own),
            Variant::Paper | Variant::FullWave => {}
        }
    }

    fn check(&self, system: &System, check: &mut Check) {
        self.report_state(system, check);
    }

    fn check_step(&self, step: &Step, check: &mut Check) {
        self.report_step(step, check);
    }

    fn setting() -> Setting {
        Setting { daemon: Daemon::Synchronous, ..Setting::default() }
    }

    /// The paper's executions are the "consistent" ones, in which every enabled process moves.
    fn daemons(&self) -> &'static [Daemon] {
        if self.waits_for_all() { Setting::EVERY_DAEMON } else { &[Daemon::Synchronous] }
    }

    fn applies_in(&self, property: PropertyId, setting: &Setting) -> bool {
        setting.start == Start::Clean || !properties::NEED_A_CLEAN_START.contains(&property)
    }

    fn variables(&self, local: &Local) -> Value {
        let mut variables = Value::of(local);
        if let Value::Struct(_, fields) = &mut variables {
            fields.retain(|(name, _)| match *name {
                "repeats" => matches!(self.options.root_burst, Limit::AtMost(2..)),
                "extension" => local.extension != Extension::None,
                _ => true,
            });
        }
        variables
    }

    fn label(&self, local: &Local) -> Option<String> {
        Some(local.to_string())
    }

    fn words(&self, rule: &Rule) -> Option<String> {
        Some(rule.to_string())
    }
}
