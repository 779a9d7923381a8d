//! Replaying a trace while the model describes each step.

use super::notes::Notes;
use super::player::Observer;
use super::replay::run;
use super::{Act, Frame, Outcome, Replay, Story, Trace, replay};
use crate::model::{DynModel, Error, Pid, PropertyKind, Scene, params};
use crate::run::{Audit, Executor, Failure, Pulse, blame, catch, guard, patience, supervise};
use std::collections::BTreeSet;
use std::sync::Arc;

/// Replays `trace` under the watchdog, and notes all that happens.
///
/// A replay without descriptions decides the ending, so that a defect in them cannot pass for one in a step.
pub fn tell(default: &DynModel, trace: &Trace) -> Result<Story, Error> {
    let (replayed, trace) = (replay(default, trace, Audit::Sampled)?, trace.clone());
    let pulse = Arc::<Pulse>::default();
    let told = supervise(&[Arc::clone(&pulse)], move || retell(trace, replayed, pulse), || ())?;
    told.unwrap_or_else(|_| {
        Err(Error::new(format!("the model's `narrate` or `depict` does not return {}", patience())))
    })
}

fn retell(trace: Trace, replayed: Replay, pulse: Arc<Pulse>) -> Result<Story, Error> {
    let Replay { mut ending, recording, executor } = replayed;
    let model = recording.model;
    let mut narrator = Narrator {
        notes: Notes::default(),
        before: None,
        last_step: Vec::new(),
        renumbers: false,
        wrecked_at: (ending.outcome != Outcome::Pass).then_some(ending.steps),
        error: None,
    };
    // Without the audit, a model that has failed it would go on.
    let made = Trace { steps: trace.steps[..ending.steps].to_vec(), outcome: Outcome::Pass, ..trace.clone() };
    run(&made, (model.clone(), recording.checked), Audit::Off, (pulse, executor.halt), &mut narrator)?;
    narrator.error.map_or(Ok(()), Err)?;
    let Notes { start, messages, mut frames, .. } = narrator.notes;
    frames.resize_with(ending.steps + 1, Frame::default);
    ending.reached = frames.iter().flat_map(|frame| &frame.reached).copied().collect();
    ending.reached.sort_unstable();
    ending.reached.dedup();
    let pairs = Pid::all(model.processes())
        .flat_map(|a| model.neighbours(a).iter().map(move |&b| (a.min(b), a.max(b))));
    Ok(Story {
        trace,
        params: params::fields(&model),
        layout: model.layout(),
        processes: model.processes(),
        edges: pairs.collect::<BTreeSet<_>>().into_iter().collect(),
        start,
        messages,
        frames,
        ending,
    })
}

struct Narrator {
    notes: Notes,
    /// The state before the last step. It follows by making the same steps, which is cheaper than copying.
    before: Option<Executor>,
    last_step: Vec<u32>,
    renumbers: bool,
    /// The step that fails, and may leave a state that cannot be described.
    wrecked_at: Option<usize>,
    error: Option<Error>,
}

impl Observer for Narrator {
    fn before(&mut self, executor: &Executor, step: &[u32]) {
        if let Err(failure) = guard(|| self.narrate(executor, step)) {
            self.error.get_or_insert_with(|| blame("`narrate`", &failure));
        }
    }

    fn after(&mut self, executor: &mut Executor) {
        match guard(|| self.depict(executor)) {
            Err(failure) if self.wrecked_at != Some(executor.steps) => {
                self.error.get_or_insert_with(|| blame("`depict`", &failure));
            }
            _ => {}
        }
    }
}

impl Narrator {
    fn narrate(&mut self, executor: &Executor, step: &[u32]) -> Result<(), Failure> {
        if let Some(before) = self.before.as_mut().filter(|_| !self.last_step.is_empty())
            && before.lists(&self.last_step)
        {
            before.step(&self.last_step)?;
        }
        step.clone_into(&mut self.last_step);
        self.notes.frames.push(Frame { fault: executor.is_fault(step), ..Frame::default() });
        for &at in step {
            let (process, narration) = (executor.offers()[at as usize].process, executor.machine.narrate(at));
            self.notes.frame().acts.push(Act {
                process,
                words: narration.words,
                value: executor.model().move_value(&executor.machine.listed(at)),
            });
            if let Some((envelope, fate)) = narration.taken {
                self.notes.take(&envelope, fate);
            }
            // Finding the traffic runs the handler. If that hangs or panics, the step itself will say so.
            if !executor.halts_next() {
                let traffic = guard(|| Ok(executor.machine.traffic(at))).unwrap_or_default();
                traffic.sent.into_iter().for_each(|envelope| self.notes.send(envelope));
                self.renumbers |= traffic.renumbers;
            }
        }
        Ok(())
    }

    fn depict(&mut self, executor: &mut Executor) -> Result<(), Failure> {
        if !executor.machine.has_started() {
            return Ok(());
        }
        let properties = executor.model().properties().iter().zip(&mut executor.check.used);
        let witnesses = properties.filter(|(property, _)| property.kind == PropertyKind::Sometimes);
        let reached =
            witnesses.filter_map(|(witness, used)| std::mem::take(used).then_some(witness.name)).collect();
        let (machine, mut scene) = (&executor.machine, Scene::default());
        if self.before.is_none() {
            self.notes.frames.push(Frame::default());
        }
        machine.depict(self.before.as_ref().map(|before| &*before.machine), &mut scene);
        if self.before.is_none() {
            let mut before = Executor::new(executor.model(), Default::default(), Arc::default());
            // The start may be the step that fails, in listing its moves.
            let _ = catch(|| before.rewind(&executor.checkpoint()));
            self.before = Some(before);
            self.notes.start.clone_from(&scene.parts);
            machine.envelopes().into_iter().for_each(|envelope| self.notes.send(envelope));
        }
        if std::mem::take(&mut self.renumbers) {
            self.notes.renumber(machine.envelopes());
        }
        self.notes.update(scene);
        self.notes.frame().reached = reached;
        Ok(())
    }
}
