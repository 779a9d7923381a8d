//! Replaying a trace while the model describes each step.

use super::notes::Notes;
use super::player::Observer;
use super::replay::run;
use super::timetable::Timetable;
use super::{Act, Effect, Frame, Outcome, Replay, Story, Trace, parse_step, replay};
use crate::model::{
    Deed, DynModel, Envelope, Error, Journal, Names, Pid, PropertyKind, Scene, moves_of, params,
};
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
    let (model, names) = (recording.model, executor.check.names.clone());
    let mut narrator = Narrator {
        notes: Notes::default(),
        names: names.clone(),
        timetable: Timetable::default(),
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
    frames.iter_mut().zip(narrator.timetable.times()).for_each(|(frame, time)| frame.time = Some(time));
    for (frame, step) in frames[1..].iter_mut().zip(&trace.steps).filter(|_| model.can_choose()) {
        frame.choices = parse_step(&model, &names, step, 1)?.into_iter().flat_map(|it| it.choices).collect();
    }
    ending.reached = frames.iter().flat_map(|frame| &frame.reached).copied().collect();
    ending.reached.sort_unstable();
    ending.reached.dedup();
    let pairs = Pid::all(model.processes())
        .flat_map(|a| model.neighbours(a).iter().map(move |&b| (a.min(b), a.max(b))));
    Ok(Story {
        trace,
        params: params::recorded(&model),
        names,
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
    names: Names,
    timetable: Timetable,
    /// The state before the last step. It follows by making the same steps, which is cheaper than copying.
    before: Option<Executor>,
    last_step: Vec<u32>,
    renumbers: bool,
    /// The step that fails, and may leave a state that cannot be described.
    wrecked_at: Option<usize>,
    error: Option<Error>,
}

impl Observer for Narrator {
    fn prepare(&mut self, executor: &mut Executor) {
        executor.check.journal = Some(Box::default());
    }

    fn before(&mut self, executor: &Executor, step: &[u32]) {
        if let Err(failure) =
            guard(|| self.follow().and_then(|()| self.names.clone().shown(|| self.narrate(executor, step))))
        {
            self.error.get_or_insert_with(|| blame("`narrate`", &failure));
        }
    }

    fn after(&mut self, executor: &mut Executor) {
        match guard(|| self.names.clone().shown(|| self.depict(executor))) {
            Err(failure) if self.wrecked_at != Some(executor.steps) => {
                self.error.get_or_insert_with(|| blame("`depict`", &failure));
            }
            _ => {}
        }
    }
}

impl Narrator {
    fn follow(&mut self) -> Result<(), Failure> {
        if let Some(before) = self.before.as_mut().filter(|_| !self.last_step.is_empty())
            && before.lists(&self.last_step)
        {
            before.step(&self.last_step)?;
        }
        Ok(())
    }

    /// Takes in what an adapter has noted during the last step.
    fn read_journal(&mut self, executor: &mut Executor) {
        let Journal { sent, renumbers, deeds, settled, open } =
            std::mem::take(&mut **executor.check.journal.get_or_insert_default());
        let shown = |msg: &crate::model::AnyData| {
            executor.model().shown(msg.as_any()).expect("an adapter knows its messages")
        };
        // What the start has sent is known from the first state.
        for Envelope { from, to, msg } in sent.into_iter().filter(|_| executor.steps > 0) {
            self.notes.send(Envelope { from, to, msg: shown(&msg) });
        }
        let effect = |Deed { process, sent_before, words: [before, after], timer }| Effect {
            process,
            sent_before,
            words: before + &timer.map(|timer| shown(&timer).label).unwrap_or_default() + &after,
        };
        self.notes.frame().effects = deeds.into_iter().map(effect).collect();
        self.renumbers |= renumbers;
        self.timetable.push(settled, open);
    }

    fn narrate(&mut self, executor: &Executor, step: &[u32]) -> Result<(), Failure> {
        step.clone_into(&mut self.last_step);
        self.notes.frames.push(Frame { fault: executor.is_fault(step), ..Frame::default() });
        for &at in moves_of(step) {
            let (process, narration) = (executor.offers()[at as usize].process, executor.machine.narrate(at));
            let value = executor.model().move_value(&executor.machine.listed(at));
            let late =
                executor.model().can_choose() && matches!(value.variant(), Some("Keep" | "DeliverLate"));
            self.notes.frame().acts.push(Act { process, words: narration.words, value });
            if let Some((envelope, fate)) = narration.taken {
                self.notes.take(&envelope, fate, late);
            }
            // Finding the traffic may make the step. If that hangs or panics, the step itself will say so.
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
        if self.before.is_none() {
            self.notes.frames.push(Frame::default());
        }
        self.read_journal(executor);
        let (machine, mut scene) = (&executor.machine, Scene::default());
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
