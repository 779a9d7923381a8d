//! One `check` from its starts to its verdict, under the watchdog.

use super::graph::{Route, StateGraph};
use super::limits::Supervisor;
use super::memoized::{Lane, Memoized};
use super::packed::Packed;
use super::paths::{Expectation, Roots, Walk, conclude};
use super::probe::probe;
use super::search::{BATCH_WORDS, Search, Stop};
use super::space::{Space, Trouble};
use super::store::StateId;
use super::timed::Timed;
use super::whole::Whole;
use super::worker::Worker;
use super::{CheckOptions, CheckReport, CheckVerdict, Interruption, WorstCase};
use crate::model::{Coverage, DynModel, Error, Gap, Overflow, PropertyKind, growth};
use crate::network::Components;
use crate::run::{
    Control, Executor, Failure, Pool, Pulse, Stall, Tick, catch, internal_error, lock, supervise,
    thread_count,
};
use crate::trace::{Instance, Outcome, Verified, nothing_enabled, was_slow};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard};

/// A pulse's job is a state's id, or the ordinal of a start with this bit set.
const START_JOB: u64 = 1 << 63;

/// One search, in one space.
pub struct Checker {
    pub instance: Instance,
    pub search: Search,
    /// Once liveness has needed it.
    pub graph: RwLock<Option<StateGraph>>,
    /// The space that the threads' own are forked from.
    space: Mutex<Box<dyn Space>>,
    pulses: Vec<Arc<Pulse>>,
}

/// How a search ends, apart from its counts.
#[derive(Default)]
pub struct Conclusion {
    pub violation: Option<Verified>,
    pub interruption: Option<Interruption>,
    pub worst_case: Option<WorstCase>,
    pub open_end: Option<Verified>,
    growth: Option<String>,
    coverage: Coverage,
}

impl Conclusion {
    fn of(violation: Verified) -> Self {
        Self { violation: Some(violation), ..Self::default() }
    }
}

/// The smallest space for `model`, or the next after one has had this `overflow`.
fn space_after(model: &DynModel, overflow: Option<Overflow>) -> Box<dyn Space> {
    let components =
        |ids| model.components(ids).and_then(|any| any.downcast::<Arc<dyn Components>>().ok()).map(|it| *it);
    match (overflow, components(if overflow.is_none() { u16::BOUND } else { u32::BOUND })) {
        (None, Some(narrow)) => Box::new(Memoized::<u16>::new(narrow, model.processes())),
        (Some(Overflow::Ids), Some(wide)) => Box::new(Memoized::<u32>::new(wide, model.processes())),
        (Some(Overflow::Timed), Some(wide)) => Box::new(Timed::new(model, wide)),
        (None, None) => Box::new(Packed::new(model, Arc::default())),
        (Some(_), components) => Box::new(Whole::new(model, components)),
    }
}

pub fn run(
    instance: &Instance,
    options: &CheckOptions,
    control: &Control,
    most_states: u64,
) -> Result<CheckReport, Error> {
    let (threads, mut supervisor) = (thread_count(options.threads)?, Supervisor::new(options, control));
    let (status, mut overflow) = (Arc::clone(&supervisor.status), None);
    let mut defect = probe(instance, 0..4, 64, &mut supervisor)?;
    for _ in 0..4 {
        let checker = Arc::new(Checker {
            search: Search::new(threads, Arc::clone(&status)).map_err(Error::new)?,
            graph: RwLock::default(),
            space: Mutex::new(space_after(&instance.model, overflow)),
            pulses: (0..threads).map(|_| Arc::default()).collect(),
            instance: instance.clone(),
        });
        let searching = Arc::clone(&checker);
        // A state in which time passes costs that much more than one that the memo follows.
        let most_states = if overflow == Some(Overflow::Timed) { most_states / 100 } else { most_states };
        let concluded = match defect.take() {
            Some(defect) => Ok(Conclusion::of(defect)),
            None => supervise(
                &checker.pulses,
                move || caught(|| searching.conclude(most_states)),
                || supervisor.look(),
            )?
            .unwrap_or_else(|stall| caught(|| checker.blame(stall))),
        };
        match concluded {
            Ok(mut conclusion) => {
                if conclusion.violation.is_none() && conclusion.interruption.is_none() {
                    // These take about a hundredth of the time of the search.
                    let depth = checker.search.depth().clamp(1, 4096);
                    let walks = checker.search.states() / (4000 * depth as u64);
                    conclusion.violation =
                        probe(instance, 4..4 + walks.max(u64::from(depth > 64)), depth, &mut supervisor)?;
                }
                return checker.report(conclusion);
            }
            Err(Stop::Lost(error)) => {
                return checker
                    .report(Conclusion::of(probe(instance, 4..1024, 64, &mut supervisor)?.ok_or(error)?));
            }
            Err(Stop::Refused(error)) => return Err(error.within(instance.model.name())),
            Err(Stop::Overflow(cause)) => overflow = Some(cause),
            Err(Stop::Interrupted(reason)) => {
                return checker.report(Conclusion { interruption: Some(reason), ..Conclusion::default() });
            }
            Err(Stop::Suspects(..)) => unreachable!("suspects are traced where they are found"),
        }
    }
    Err(Error::new("there are more than four billion distinct states"))
}

/// Past the search every step has been made once, so a panic in `work` means that one has gone otherwise.
fn caught(work: impl FnOnce() -> Result<Conclusion, Stop>) -> Result<Conclusion, Stop> {
    catch(work).unwrap_or_else(|payload| {
        Err(Stop::asked_by(&*payload).unwrap_or_else(|| Stop::Lost(internal_error(&*payload))))
    })
}

impl Checker {
    fn pool(&self, pulses: &[Arc<Pulse>]) -> Result<Pool<Worker>, Error> {
        Pool::new(pulses.len(), |thread| {
            let executor = Executor::new(&self.instance.model, self.instance.checked(), Arc::default());
            Worker::new(lock(&self.space).fork(), &executor, &self.search.store, Arc::clone(&pulses[thread]))
        })
    }

    pub fn read_graph(&self) -> RwLockReadGuard<'_, Option<StateGraph>> {
        self.graph.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// The initial states, in the order of their choices.
    pub fn roots(&self, worker: &mut Worker) -> Vec<StateId> {
        let (mut roots, reader) = (Roots::new(&self.instance), self.search.store.read());
        std::iter::from_fn(|| roots.next_stored(worker, &reader)).collect()
    }

    pub fn verified(
        &self,
        pool: &Pool<Worker>,
        route: &Route,
        expected: Expectation,
    ) -> Result<Verified, Stop> {
        let walk = Walk::along(route, &self.instance, &mut pool.first(), &self.search.store.read());
        self.verified_walk(walk, expected)
    }

    fn verified_walk(&self, walk: Walk, expected: Expectation) -> Result<Verified, Stop> {
        self.search.status.enter("verifying a trace".into(), 0);
        let lost =
            || Stop::Lost(Error::internal("a run does not bear out what the exhaustive search has found"));
        conclude(&self.instance, walk, expected)?.ok_or_else(lost)
    }

    /// A shortest route to one of `goals`, which are on the last level or in the calm.
    fn route_to(&self, pool: &Pool<Worker>, mut goals: Vec<StateId>) -> Route {
        if let Some(graph) = &*self.read_graph() {
            goals.sort_unstable();
            let route = graph.shortest_route(
                &self.roots(&mut pool.first()),
                |_, _| false,
                |_, id| goals.binary_search(&id).is_ok(),
            );
            return route.expect("every stored state is reachable");
        }
        self.search.route_to(pool, self.search.depth(), goals, |level| {
            let (mut roots, reader) = (Roots::new(&self.instance), self.search.store.read());
            let mut all = std::iter::from_fn(|| roots.next_stored(&mut pool.first(), &reader));
            all.find(|root| level.binary_search(root).is_ok()).expect("the first level has only roots")
        })
    }

    fn conclude(&self, most_states: u64) -> Result<Conclusion, Stop> {
        let (pool, mut conclusion) = (self.pool(&self.pulses)?, Conclusion::default());
        let searched = self.seed(&pool, &mut conclusion).and_then(|()| {
            if conclusion.violation.is_none() {
                pool.install(|| self.search.explore(&pool, most_states))?;
                self.check_progress(&pool, &mut conclusion)?;
            }
            Ok(())
        });
        match searched {
            Ok(()) => {}
            Err(Stop::Interrupted(reason)) => {
                conclusion.interruption = Some(reason);
                if matches!(reason, Interruption::Memory | Interruption::Growth) {
                    self.explain_growth(&pool, &mut conclusion)?;
                }
            }
            Err(Stop::Suspects(trouble, states)) => {
                conclusion.violation = Some(self.verified(
                    &pool,
                    &self.route_to(&pool, states),
                    Expectation::Trouble(trouble),
                )?);
            }
            Err(other) => return Err(other),
        }
        pool.each().for_each(|mut worker| {
            conclusion.coverage.add(&Coverage::take(&mut worker.check, self.instance.model.properties()))
        });
        Ok(conclusion)
    }

    /// Stores the initial states.
    fn seed(&self, pool: &Pool<Worker>, conclusion: &mut Conclusion) -> Result<(), Stop> {
        let (search, pulse) = (&self.search, &self.pulses[0]);
        let (mut roots, mut key) = (Roots::new(&self.instance), Vec::new());
        search.status.enter("listing the initial states".into(), 0);
        let list = || -> Result<bool, Interruption> {
            for ordinal in 0u64.. {
                if ordinal % 256 == 255 {
                    search.status.advance(256);
                    search.status.go_on()?;
                    if pool.first().outbox.words() >= BATCH_WORDS {
                        pulse.rest();
                        search.absorb(pool)?;
                    }
                }
                let worker = &mut *pool.first();
                pulse.begin(START_JOB | ordinal);
                pulse.beat(ordinal as u32, Tick(1));
                let Some(root) = roots.next(&mut worker.check) else { break };
                let Some(machine) = root else { continue };
                if worker.check.failed.is_some() {
                    return Ok(false);
                }
                let is_within = machine.within_bounds();
                lock(&search.counts).pruned += u64::from(!is_within);
                key.clear();
                worker.space.store(machine, &worker.check.step_marks, &mut key);
                worker.outbox.post(&key);
            }
            Ok(true)
        };
        match Arc::clone(pulse).attend(|| catch(list)).map_err(|payload| Stop::asked_by(&*payload)) {
            Ok(Ok(true)) => search.absorb(pool)?,
            Ok(Err(reason)) => return Err(reason.into()),
            Err(Some(stop)) => return Err(stop),
            Ok(Ok(false)) | Err(None) => {
                let walk = Walk::to(roots.tape());
                return self
                    .verified_walk(walk, Expectation::Trouble(Trouble::State))
                    .map(|it| conclusion.violation = Some(it));
            }
        }
        match search.states() {
            0 => {
                Err(Error::new("there is no initial state: each way to start meets a choice with no options")
                    .into())
            }
            _ => Ok(()),
        }
    }

    /// Compares the first state with one of the last, and traces that one if it is cheap.
    fn explain_growth(&self, pool: &Pool<Worker>, conclusion: &mut Conclusion) -> Result<(), Stop> {
        let (search, depth) = (&self.search, self.search.depth());
        if depth == 0 {
            return Ok(());
        }
        let pick = |(shard, positions): (usize, std::ops::Range<usize>)| {
            search.store.read().id(shard, positions.start)
        };
        let measured = |id: StateId| {
            let (worker, reader) = (&mut *pool.first(), search.store.read());
            worker.space.load(reader.key(id), &mut *worker.executor.machine);
            (worker.executor.machine.digest().size, id, worker.executor.machine.sketch())
        };
        let largest =
            |depth| search.level(depth).into_iter().take(64).map(pick).map(measured).max_by_key(|it| it.0);
        let Some(((first_size, _, first), (size, id, last))) = largest(0).zip(largest(depth)) else {
            return Ok(());
        };
        conclusion.growth = growth(&first, &last);
        if size > (1 << 20) + 16 * first_size && search.states() < 1 << 16 {
            pool.each().for_each(|mut worker| worker.outbox = search.store.outbox());
            conclusion.open_end =
                Some(self.verified(pool, &self.route_to(pool, vec![id]), Expectation::Growth)?);
        }
        Ok(())
    }

    /// The stalled thread only reads the store, so the way to its state can be found beside it.
    fn blame(&self, stall: Stall) -> Result<Conclusion, Stop> {
        self.search.status.stop(Interruption::Signal);
        let (pool, expected) = (self.pool(&[Arc::default()])?, Expectation::Trouble(Trouble::Step));
        let verified = if stall.job & START_JOB == 0 {
            self.verified(&pool, &self.route_to(&pool, vec![StateId(stall.job as u32)]), expected)
        } else {
            let mut roots = Roots::new(&self.instance);
            (0..stall.job & !START_JOB).for_each(|_| _ = roots.next(&mut pool.first().check));
            self.verified_walk(Walk::to(roots.upcoming()), expected)
        };
        match verified {
            Err(Stop::Lost(_)) if matches!(stall.halt.failure, Failure::Hang | Failure::Runaway) => {
                Err(was_slow(self.instance.model.name()).into())
            }
            verified => verified.map(Conclusion::of),
        }
    }

    fn report(&self, conclusion: Conclusion) -> Result<CheckReport, Error> {
        let Conclusion { violation, interruption, worst_case, open_end, growth, coverage } = conclusion;
        let (counts, calm) = (*lock(&self.search.counts), *lock(&self.search.calm_counts));
        let (model, named) = (&self.instance.model, self.instance.selection.named);
        let (all, is_complete) = (model.properties(), violation.is_none() && interruption.is_none());
        let (checked, vacuous) =
            (coverage.checked(all, named).names(all), coverage.vacuous(all, named).names(all));
        let unreached = coverage.unreached(all).names(all);
        let undecided = open_end.as_ref().and_then(|it| {
            if let Outcome::Undecided(name) = &it.trace.outcome { Some(name.clone()) } else { None }
        });
        let missing: Vec<&str> = coverage
            .unreached(all)
            .filter(all, |id, it| named.contains(id) && it.kind == PropertyKind::Sometimes)
            .names(all);
        let verdict = match (violation, interruption, missing.first()) {
            (Some(violation), ..) => CheckVerdict::Violation(Box::new(violation)),
            (None, Some(reason), _) => CheckVerdict::Incomplete(reason),
            _ if counts.within_bounds == 0 => {
                return Err(Error::new("there is no initial state within the bounds").within(model.name()));
            }
            _ if counts.transitions + counts.pruned == 0 && self.instance.prefix.is_none() => {
                return Err(nothing_enabled(model.name()));
            }
            (None, None, Some(witness)) => CheckVerdict::Unreached(witness),
            (None, None, None) => {
                let gap = undecided
                    .map(Gap::Undecided)
                    .or_else(|| Gap::among(&named.names(all), &checked, &vacuous, &unreached));
                gap.map_or(CheckVerdict::Pass, CheckVerdict::Inconclusive)
            }
        };
        let has_graph = self.read_graph().is_some();
        Ok(CheckReport {
            verdict,
            states: if has_graph { counts.within_bounds } else { self.search.states() - counts.outside },
            calm_states: calm.within_bounds,
            terminal_states: counts.terminal + calm.terminal,
            transitions: counts.transitions,
            depth: if is_complete || has_graph {
                self.search.deepest.load(Relaxed)
            } else {
                self.search.depth()
            },
            pruned: counts.pruned + calm.pruned,
            worst_case,
            checked,
            vacuous,
            unreached,
            growth,
            memory_limit: self.search.status.memory,
            open_end,
        })
    }
}
