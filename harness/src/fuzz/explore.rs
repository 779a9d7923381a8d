//! The search for failures: which strategy makes each run.

use super::Strategy;
use super::campaign::{Job, Objective};
use super::feedback::{Discovery, Feedback, Kept, feature};
use super::random::{Random, usual_depth};
use super::runner::Runner;
use super::stats::Tally;
use crate::model::{DynModel, scramble};
use crate::run::Failure;
use fastrand::Rng;
use std::ops::Range;
use std::sync::atomic::AtomicBool;

/// The strategies that choose steps themselves. Feedback goes on from a kept run with one of them.
const PLAIN: [Strategy; 5] =
    [Strategy::Uniform, Strategy::Swarm, Strategy::Pct, Strategy::Pos, Strategy::Sleep];

/// Uniform comes first, as it is the quickest to find a shallow failure. With two runs in five, it keeps
/// the mix within about 2.5 times its own steps where only it does well.
const MIX: [Strategy; 10] = [
    Strategy::Uniform,
    Strategy::Uniform,
    Strategy::Sleep,
    Strategy::Pos,
    Strategy::Swarm,
    Strategy::Uniform,
    Strategy::Pct,
    Strategy::Uniform,
    Strategy::Sleep,
    Strategy::Feedback,
];

/// The strategy of the mix's run number `run`. Where faults last, [`Strategy::Phases`] has every other round.
fn in_the_mix(model: &DynModel, run: usize) -> Strategy {
    if run / MIX.len() % 2 == 1 && model.has_outages() { Strategy::Phases } else { MIX[run % MIX.len()] }
}

/// A long random walk leaves every loop that has an exit. The owed moves keep to their habits and stay in it,
/// so some runs are handed over to them before their `depth`.
fn chosen_steps(depth: usize, rng: &Rng) -> usize {
    let lot = scramble(!rng.get_seed());
    if lot.is_multiple_of(9) { depth.min((1 << (lot / 9 % 5)) - 1) } else { depth }
}

/// A strategy for a fuzzer that has feedback of its own. It chooses so many `steps`, or as many as in the mix.
pub fn one_of_the_mix(mut rng: Rng, model: &DynModel, steps: Option<usize>) -> Random<'static> {
    static NEVER: AtomicBool = AtomicBool::new(false);
    let processes = model.processes();
    let steps = steps.unwrap_or(chosen_steps(usual_depth(processes), &rng));
    let strategy = match in_the_mix(model, rng.usize(..MIX.len() << usize::from(model.has_outages()))) {
        Strategy::Feedback => PLAIN[rng.usize(..PLAIN.len())],
        plain => plain,
    };
    Random::new(rng, strategy, processes, steps, &NEVER)
}

/// Runs one strategy, or the mix.
pub struct Explore {
    strategy: Strategy,
    feedback: Feedback,
}

impl Explore {
    pub fn new(strategy: Strategy) -> Self {
        Self { strategy, feedback: Feedback::default() }
    }
}

impl Objective for Explore {
    type Find = Discovery;

    const LONGEST_EPOCH: u64 = 8192;

    fn run(&self, runner: &mut Runner, job: Job, tally: &mut Tally) -> Result<Option<Discovery>, Failure> {
        let mut rng = job.rng.clone();
        let strategy = if self.strategy == Strategy::Mix {
            in_the_mix(&job.instance.model, job.run as usize)
        } else {
            self.strategy
        };
        let feedback = (strategy == Strategy::Feedback).then_some(&self.feedback);
        let parent = feedback.filter(|_| rng.u8(..) >= 32).and_then(|feedback| feedback.choose(&mut rng));
        runner.draw_like(parent.map_or(&[], |parent| &parent.drawn), &mut rng);

        let prefix = job.instance.prefix.as_ref().map(|prefix| &prefix.tape);
        let fixed = prefix.map_or(0, |tape| tape.len());
        let processes = runner.executor.model().processes();
        let depth = job.depth(processes, 0);
        let chooser = if feedback.is_some() { PLAIN[rng.usize(..PLAIN.len())] } else { strategy };
        // A kept run ends with a step from a new state. Most mutations go on after that step or replace it.
        let beginning = parent.map(|Kept { tape, .. }| {
            (tape, [tape.len(), tape.len() - 1, rng.usize(fixed..tape.len())][rng.u32(..3) as usize])
        });
        let chosen = chosen_steps(depth, &job.rng);
        let mut random = Random::new(rng, chooser, processes, chosen, job.stop);
        if let Some((tape, steps)) = beginning.or(prefix.map(|tape| (tape, fixed))) {
            random = random.after(tape, steps);
        }

        let (mut features, mut last_new) = (Vec::new(), 0);
        runner.run(&mut random, tally, |executor, step| {
            if let Some(feedback) = feedback.filter(|_| (fixed..fixed + 2 * depth).contains(&executor.steps))
            {
                let feature = feature(executor, step);
                if feedback.is_new(feature) {
                    features.push(feature);
                    last_new = executor.steps + 1;
                }
            }
        })?;
        Ok(runner.drawn.as_ref().filter(|_| last_new > 0).map(|drawn| {
            let mut kept = Kept { drawn: drawn.clone(), tape: runner.tape.clone() };
            kept.tape.truncate(last_new);
            Discovery { kept, features }
        }))
    }

    fn merge(&mut self, _runs: Range<u64>, finds: Vec<Discovery>) {
        finds.into_iter().for_each(|discovery| self.feedback.merge(discovery));
    }
}
