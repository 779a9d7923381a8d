//! The three self-stabilizing rings of Dijkstra (1974), and what all of them promise.
//!
//! An enabled rule is a privilege, so a process with two enabled rules has two.

mod four_state;
mod k_state;
mod three_state;

pub use four_state::FourState;
pub use k_state::KState;
pub use three_state::ThreeState;

use schedfuzz_harness::shared_memory::System;
use schedfuzz_harness::{Check, SharedMemory, properties};

properties! {
    /// Some process has a privilege.
    PROGRESS = invariant("progress");
    /// No step leads from a state with exactly one privilege to a state with another number.
    CLOSURE = closure("closure");
    /// Every run reaches a state with exactly one privilege.
    CONVERGENCE = convergence("convergence");
    /// Every process has a privilege again and again.
    CIRCULATION = leads_to("circulation");
}

/// The most processes that the fuzzer draws.
const MOST_DRAWN: u64 = 9;

/// A ring has a bottom, a top and something between them.
fn at_least_three(processes: usize) -> Result<(), String> {
    if processes < 3 { Err("a ring needs at least 3 processes".into()) } else { Ok(()) }
}

fn check_privileges<A: SharedMemory>(ring: &A, system: &System<A::Local>, check: &mut Check) {
    let mut total = 0;
    for process in system.processes() {
        let privileges = ring.privileges(system, process);
        check.leads_to(CIRCULATION, process, true, privileges > 0);
        total += privileges;
    }
    check.holds(PROGRESS, total > 0, || "no process has a privilege".into());
    check.closed(CLOSURE, total == 1, || format!("there are {total} privileges"));
    check.converges(CONVERGENCE, total == 1);
}
