//! A few walks under the thorough audit.
//!
//! The search makes most steps once, and from copies. So it could pass a model that is not deterministic, or
//! lose its way in one without knowing where.

use crate::model::Error;
use crate::run::{Audit, Executor, Failure, Tape, watched};
use crate::trace::{Instance, Recording, Verified};
use fastrand::Rng;
use std::ops::Range;

/// A trace of the first step that is not deterministic, if a walk of at most `depth` steps meets one.
/// There is a walk for each of the `seeds`.
pub fn probe(instance: &Instance, seeds: Range<u64>, depth: usize) -> Result<Option<Verified>, Error> {
    let instance = instance.clone();
    let found = watched(move |pulse, halt| {
        let mut executor = Executor::new(&instance.model, instance.checked(), pulse);
        for seed in seeds.clone() {
            let mut tape = instance.prefix.as_ref().map_or_else(Tape::default, |prefix| prefix.tape.clone());
            (executor.audit, executor.halt) = (Audit::Thorough, halt.clone());
            let failure = executor.guarded(|it| walk(it, &mut tape, Rng::with_seed(seed), depth)).err();
            // The search finds any other failure by a shortest way.
            if matches!(failure, Some(Failure::Nondeterminism(_) | Failure::Refused(_) | Failure::Hang)) {
                return Some((Recording::of(&executor, tape, failure), executor.halt));
            }
        }
        None
    })?;
    found.map(|(recording, halt)| recording.verify(halt)).transpose()
}

/// Makes the choices on `tape` and then random ones, which it adds.
fn walk(executor: &mut Executor, tape: &mut Tape, mut rng: Rng, depth: usize) -> Result<(), Failure> {
    if tape.len() > 0 || !tape.start.is_empty() {
        executor.follow(tape, |_, _| ())?;
    } else {
        executor.start_recording(&mut tape.start, |question| rng.u64(..question.size))?;
    }
    let (depth, mut step, first_size) = (tape.len() + depth, Vec::new(), executor.machine.digest().size);
    // A state that grows fast is left to the search, which has a limit of memory.
    while tape.len() < depth
        && executor.machine.within_bounds()
        && executor.machine.digest().size < 2 * first_size + (1 << 16)
    {
        let (regular, faults) = (executor.regular(), if rng.u8(..8) == 0 { executor.faults() } else { 0..0 });
        if regular == 0 && faults.is_empty() {
            break;
        } else if faults.is_empty() {
            let wanted = rng.usize(..regular);
            executor.menu().compose(&mut step, |group| {
                if group.contains(&wanted) { (wanted, true) } else { (group.start, false) }
            });
        } else {
            step = vec![rng.usize(faults) as u32];
        }
        tape.push(&step);
        executor.step(&step)?;
    }
    Ok(())
}
