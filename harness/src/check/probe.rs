//! A few walks under the thorough audit.
//!
//! The search makes most steps once, and from copies. So it could pass a model that is not deterministic, or
//! lose its way in one without knowing where.

use super::limits::{Progress, Supervisor};
use crate::model::Error;
use crate::run::{Audit, Executor, Failure, Tape, watched_with};
use crate::trace::{Instance, Recording, Verified};
use fastrand::Rng;
use std::ops::Range;
use std::sync::Arc;

/// Each of the audit's runs would hold a list of them all, so no walk takes one of more faults than this.
const MOST_FAULTS: usize = 1 << 14;

/// A trace of the first step that is not deterministic, if a walk of at most `depth` steps meets one.
/// There is a walk for each of the `seeds`.
pub fn probe(
    instance: &Instance,
    seeds: Range<u64>,
    depth: usize,
    supervisor: &mut Supervisor,
) -> Result<Option<Verified>, Error> {
    supervisor.status.enter("testing that steps are deterministic".into(), 0);
    for seed in seeds {
        let (instance, status) = (instance.clone(), Arc::clone(&supervisor.status));
        let work = move |pulse, halt| {
            let mut executor = Executor::new(&instance.model, instance.checked(), pulse);
            let mut tape = instance.prefix.as_ref().map_or_else(Tape::default, |prefix| prefix.tape.clone());
            (executor.audit, executor.halt) = (Audit::Thorough, halt);
            let failure =
                executor.guarded(|it| walk(it, &mut tape, Rng::with_seed(seed), depth, &status)).err()?;
            // The search finds any other failure by a shortest way.
            (matches!(failure, Failure::Nondeterminism(_) | Failure::Refused(_)) || executor.halt.is_some())
                .then(|| (Recording::of(&executor, tape, Some(failure)), executor.halt))
        };
        if let Some((recording, halt)) = watched_with(work, &mut || supervisor.look())? {
            return recording.verify(halt).map(Some);
        }
        supervisor.look();
        if supervisor.status.stopping() {
            break;
        }
    }
    Ok(None)
}

/// Makes the choices on `tape` and then random ones, which it adds.
fn walk(
    executor: &mut Executor,
    tape: &mut Tape,
    mut rng: Rng,
    depth: usize,
    status: &Progress,
) -> Result<(), Failure> {
    if tape.len() > 0 || !tape.start.is_empty() {
        executor.follow(tape, |_, _| ())?;
    } else {
        executor.start_recording(&mut tape.start, |question| rng.u64(..question.size))?;
    }
    (tape.luck, executor.check.dice.luck) = (!rng.get_seed(), !rng.get_seed());
    let (depth, mut step, first_size) = (tape.len() + depth, Vec::new(), executor.machine.digest().size);
    // A state that grows fast is left to the search, which has a limit of memory.
    while tape.len() < depth
        && !status.stopping()
        && executor.machine.within_bounds()
        && executor.machine.digest().size < 2 * first_size + (1 << 16)
    {
        let (regular, faults) = (executor.regular(), if rng.u8(..8) == 0 { executor.faults() } else { 0..0 });
        let faults = if faults.len() > MOST_FAULTS { 0..0 } else { faults };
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
