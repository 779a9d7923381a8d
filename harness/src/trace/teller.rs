//! Replaying a trace while the model describes each step.

use super::notes::Notes;
use super::player::Observer;
use super::replay::run;
use super::{Act, Frame, Outcome, Replay, Story, Trace, replay};
use crate::model::{Check, Error, Model, Pid, Scene, Value, params};
use crate::run::{Audit, Executor, Failure, Pulse, blame, guard, patience, supervise};
use std::collections::BTreeSet;
use std::sync::Arc;

/// Replays `trace` under the watchdog, and notes all that happens.
///
/// A replay without descriptions decides the ending, so that a defect in them cannot pass for one in a step.
pub fn tell<M: Model>(trace: &Trace) -> Result<Story, Error> {
    let (replayed, trace) = (replay::<M>(trace, Audit::Sampled)?, trace.clone());
    let pulse = Arc::<Pulse>::default();
    let told = supervise(&[Arc::clone(&pulse)], move || retell(trace, replayed, pulse), || ())?;
    told.unwrap_or_else(|_| {
        Err(Error::new(format!("the model's `narrate` or `depict` does not return {}", patience())))
    })
}

fn retell<M: Model>(trace: Trace, replayed: Replay<M>, pulse: Arc<Pulse>) -> Result<Story, Error> {
    let Replay { mut ending, schedule, executor, .. } = replayed;
    let model = schedule.model;
    let mut teller = Teller::<M> {
        notes: Notes::default(),
        before: None,
        last_step: Vec::new(),
        renumbers: false,
        wrecked_at: (ending.outcome != Outcome::Pass).then_some(ending.steps),
        error: None,
    };
    // Without the audit, a model that has failed it would go on.
    let made = Trace { steps: trace.steps[..ending.steps].to_vec(), ..trace.clone() };
    run(&made, (model.clone(), schedule.checked), Audit::Off, (pulse, executor.halt_at), &mut teller)?;
    teller.error.map_or(Ok(()), Err)?;
    let Notes { start, messages, mut frames, .. } = teller.notes;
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

struct Teller<M: Model> {
    notes: Notes,
    /// The state before the last step. It follows by making the same steps, which is cheaper than copying.
    before: Option<M::State>,
    last_step: Vec<M::Move>,
    renumbers: bool,
    /// The step that fails, and may leave a state that cannot be described.
    wrecked_at: Option<usize>,
    error: Option<Error>,
}

impl<M: Model> Observer<M> for Teller<M> {
    fn before(&mut self, executor: &Executor<M>, step: &[u32]) {
        if let Err(failure) = guard(|| self.narrate(executor, step)) {
            self.error.get_or_insert_with(|| blame("narrate", &failure));
        }
    }

    fn after(&mut self, executor: &mut Executor<M>) {
        match guard(|| self.depict(executor)) {
            Err(failure) if self.wrecked_at != Some(executor.steps) => {
                self.error.get_or_insert_with(|| blame("depict", &failure));
            }
            _ => {}
        }
    }
}

impl<M: Model> Teller<M> {
    fn narrate(&mut self, executor: &Executor<M>, step: &[u32]) -> Result<(), Failure> {
        let (model, state) = (executor.model(), executor.state());
        if let Some(before) = self.before.as_mut().filter(|_| !self.last_step.is_empty()) {
            model.step(before, &self.last_step, &mut Check::idle(M::PROPERTIES));
        }
        self.last_step = step.iter().map(|&at| executor.moves.items[at as usize].clone()).collect();
        self.notes.frames.push(Frame { fault: executor.is_fault(step), ..Frame::default() });
        for &at in step {
            let (chosen, process) =
                (&executor.moves.items[at as usize], executor.moves.offers[at as usize].process);
            let narration = model.narrate(state, chosen);
            self.notes.frame().acts.push(Act { process, words: narration.words, value: Value::of(chosen) });
            if let Some((letter, fate)) = narration.taken {
                self.notes.take(&letter, fate);
            }
            // Finding the traffic runs the handler. If that hangs or panics, the step itself will say so.
            if !executor.halts_next() {
                let traffic = guard(|| Ok(model.traffic(state, chosen))).unwrap_or_default();
                traffic.sent.into_iter().for_each(|letter| self.notes.send(letter));
                self.renumbers |= traffic.renumbers;
            }
        }
        Ok(())
    }

    fn depict(&mut self, executor: &mut Executor<M>) -> Result<(), Failure> {
        if !executor.has_started() {
            return Ok(());
        }
        let reached = std::mem::take(&mut executor.check.reached);
        let (model, state, mut scene) = (executor.model(), executor.state(), Scene::default());
        if self.before.is_none() {
            self.notes.frames.push(Frame::default());
        }
        model.depict(state, self.before.as_ref(), &mut scene);
        if self.before.is_none() {
            self.before = Some(state.clone());
            self.notes.start.clone_from(&scene.parts);
            model.letters(state).into_iter().for_each(|letter| self.notes.send(letter));
        }
        if std::mem::take(&mut self.renumbers) {
            self.notes.renumber(model.letters(state));
        }
        self.notes.update(scene);
        self.notes.frame().reached = reached.among(M::PROPERTIES).map(|(_, witness)| witness.name).collect();
        Ok(())
    }
}
