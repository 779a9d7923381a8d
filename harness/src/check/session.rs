//! One `check` from its starts to its verdict, under the watchdog.

use super::graph::{BUNDLE, Graph, Obligation};
use super::key::KEY_LIMIT;
use super::limits::{Overseer, Status};
use super::packed::Packed;
use super::paths::{Expectation, Tracer, conclude, each_root, lost};
use super::probe::probe;
use super::search::{BATCH_WORDS, Halt, Search};
use super::store::StateId;
use super::worker::{Trouble, Worker};
use super::{CheckOptions, CheckReport, CheckVerdict, Interruption, WorstCase, liveness, worst_case};
use crate::model::{Check, Codec, Error, Model, PropertyKind, PropertySet};
use crate::run::{Control, Crew, Pulse, Stall, Tape, Tick, catch, lock, supervise, thread_count};
use crate::trace::{Instance, Outcome, Verified, was_slow};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

/// A pulse's job is a state's id, or the ordinal of a start with this bit set.
const START_JOB: u64 = 1 << 63;

struct Session<M: Model> {
    instance: Instance<M>,
    search: Search,
    /// The space that the threads' own are forked from. Only the main thread uses it, for paths.
    codec: Mutex<Box<dyn Codec<M::State>>>,
    pulses: Vec<Arc<Pulse>>,
}

/// How a search ends, apart from its counts.
#[derive(Default)]
struct Conclusion {
    violation: Option<Verified>,
    interruption: Option<Interruption>,
    worst_case: Option<WorstCase>,
    overgrown: Option<Verified>,
    reached: PropertySet,
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

pub fn run<M: Model>(
    instance: Instance<M>,
    options: &CheckOptions,
    control: &Control,
) -> Result<CheckReport, Error> {
    let (threads, status) = (thread_count(options.threads)?, Arc::new(Status::new(options)));
    let mut overseer = Overseer::new(options, control);
    for wide in [false, true] {
        let model = &instance.model;
        let session = Arc::new(Session {
            search: Search::new(threads, Arc::clone(&status)).map_err(Error::new)?,
            codec: Mutex::new(model.codec(wide).unwrap_or_else(|| Box::new(Packed::new(model.clone())))),
            pulses: (0..threads).map(|_| Arc::default()).collect(),
            instance: instance.clone(),
        });
        let searching = Arc::clone(&session);
        // Past the search every step has been made once, so a panic there means that it went otherwise.
        let work = move || catch(|| searching.conclude()).unwrap_or_else(|_| Err(lost::<M>().into()));
        let concluded = supervise(&session.pulses, work, || overseer.look(&status))?;
        match concluded.unwrap_or_else(|stall| session.blame_hang(stall)) {
            Ok(mut conclusion) => {
                if conclusion.violation.is_none() && conclusion.interruption.is_none() {
                    conclusion.violation = probe(&instance, 4)?;
                }
                return session.report(conclusion);
            }
            Err(Halt::Refused(error)) if error == lost::<M>() => {
                let violation = Some(probe(&instance, 1024)?.ok_or(error)?);
                return session.report(Conclusion { violation, ..Conclusion::default() });
            }
            Err(Halt::Refused(error)) => return Err(error.within(M::NAME)),
            Err(_) => {}
        }
    }
    Err(Error::new("a process has more than four billion distinct states"))
}

impl<M: Model> Session<M> {
    fn crew(&self, pulses: &[Arc<Pulse>]) -> Result<Crew<Worker>, Error> {
        Crew::new(pulses.len(), |thread| {
            let check = Check::new(M::PROPERTIES, self.instance.checked, self.instance.model.processes());
            Worker::new(lock(&self.codec).fork(), check, &self.search.store, Arc::clone(&pulses[thread]))
        })
    }

    fn trace<T>(&self, follow: impl FnOnce(&mut Tracer<M>) -> T) -> T {
        follow(&mut Tracer {
            instance: &self.instance,
            codec: lock(&self.codec).as_mut(),
            reader: self.search.store.read(),
        })
    }

    fn verified(&self, tape: Tape, expected: Expectation) -> Result<Verified, Error> {
        conclude(&self.instance.model, self.instance.checked, tape, expected)
    }

    fn path_to(&self, crew: &Crew<Worker>, goals: Vec<StateId>) -> Result<Tape, Error> {
        let corridor = self.search.corridor(crew, self.search.depth(), goals);
        self.trace(|tracer| tracer.through(&corridor))
    }

    fn conclude(&self) -> Result<Conclusion, Halt> {
        let (crew, mut conclusion) = (self.crew(&self.pulses)?, Conclusion::default());
        let searched = self.seed(&crew, &mut conclusion).and_then(|()| {
            if conclusion.violation.is_none() {
                crew.lead(|| self.search.explore(&crew))?;
                self.check_liveness(&crew, &mut conclusion)?;
            }
            Ok(())
        });
        match searched {
            Ok(()) => {}
            Err(Halt::Interrupted(reason)) => conclusion.interruption = Some(reason),
            Err(Halt::Suspects(Trouble::Growth, states)) => {
                conclusion.interruption = Some(Interruption::Growth);
                conclusion.overgrown = Some(self.verified(self.path_to(&crew, states)?, Expectation::Pass)?);
            }
            Err(Halt::Suspects(_, states)) => {
                conclusion.violation =
                    Some(self.verified(self.path_to(&crew, states)?, Expectation::Failure)?);
            }
            Err(other) => return Err(other),
        }
        crew.each().for_each(|worker| conclusion.reached.add_all(&worker.check.reached));
        Ok(conclusion)
    }

    /// Stores the initial states.
    fn seed(&self, crew: &Crew<Worker>, conclusion: &mut Conclusion) -> Result<(), Halt> {
        let (search, pulse) = (&self.search, &self.pulses[0]);
        let (mut tape, mut key, mut ordinal, mut going) = (Tape::default(), Vec::new(), 0u64, Ok(()));
        search.status.enter("listing the initial states".into(), 0);
        let listed = catch(|| {
            each_root(&self.instance, &mut tape, |make| {
                pulse.begin(START_JOB | ordinal);
                pulse.beat(ordinal as u32, Tick(1));
                let state = make();
                pulse.rest();
                ordinal += 1;
                key.clear();
                if self.instance.model.within_bounds(&state) {
                    lock(&self.codec).encode(&state, &mut key);
                    search.start_width.fetch_max(key.len(), Relaxed);
                    going =
                        if key.len() > KEY_LIMIT { Err(Interruption::Growth) } else { search.status.go_on() };
                } else {
                    search.pruned.fetch_add(1, Relaxed);
                }
                if going.is_ok() && !key.is_empty() {
                    crew.first().outbox.post(&key);
                }
                if ordinal % 256 == 0 {
                    search.status.advance(256);
                    if crew.first().outbox.words() >= BATCH_WORDS {
                        going = going.and_then(|()| search.absorb(crew));
                    }
                }
                going.is_ok()
            });
        });
        pulse.rest();
        if let Err(payload) = listed {
            Halt::asked_by(payload.as_ref()).map_or(Ok(()), Err)?;
            conclusion.violation = Some(self.verified(tape, Expectation::Failure)?);
            return Ok(());
        }
        going.and_then(|()| search.absorb(crew))?;
        match search.states() {
            0 => Err(Error::new("there is no initial state within the bounds").into()),
            _ => Ok(()),
        }
    }

    fn check_liveness(&self, crew: &Crew<Worker>, conclusion: &mut Conclusion) -> Result<(), Halt> {
        let owners = crew.first().check.owners().to_vec();
        let kind = |mark: usize| M::PROPERTIES[owners[mark].index()].kind;
        let obligations_of = |mark: usize| {
            let earlier = 64 * (mark - owners.partition_point(|owner| *owner < owners[mark]));
            let count = if kind(mark) == PropertyKind::LeadsTo {
                self.instance.model.processes() - earlier
            } else {
                1
            };
            (0..count.min(64) as u32).map(move |bit| Obligation { mark, bit })
        };
        let obligations: Vec<_> = (0..owners.len()).flat_map(obligations_of).collect();
        if obligations.is_empty() {
            return Ok(());
        }
        let mut graph = Graph::build(&self.search, crew, &obligations)?;
        let roots = || self.trace(|tracer| tracer.roots());
        if let Some(prefix) = &self.instance.prefix {
            // Whoever waits at the end of the trace still waits in the first state of the search.
            let root = roots()[0];
            for (index, Obligation { mark, bit }) in obligations.iter().enumerate() {
                let waits = (prefix.waiting[*mark] >> bit) as u8 & 1;
                graph.labels[index / BUNDLE][root.index()].trigger |= waits << (index % BUNDLE);
            }
        }
        if let Some(lasso) = liveness::find_violation(&self.search, crew, &graph, obligations.len(), &roots)?
        {
            let tape = self.trace(|tracer| tracer.along(&lasso.stem, &lasso.cycle))?;
            let expected = if lasso.cycle.is_empty() {
                Expectation::Failure
            } else {
                Expectation::Loop(lasso.cycle.len())
            };
            conclusion.violation = Some(self.verified(tape, expected)?);
        } else if let Some(index) =
            obligations.iter().position(|it| kind(it.mark) == PropertyKind::Convergence)
        {
            let illegitimate =
                |id: StateId| graph.labels[index / BUNDLE][id.index()].trigger >> (index % BUNDLE) & 1 == 1;
            conclusion.worst_case = Some(
                match worst_case::longest_recovery(&graph, &self.search.status, illegitimate, &roots())? {
                    Some((steps, path)) => {
                        let tape = self.trace(|tracer| tracer.along(&path, &[]))?;
                        WorstCase::Steps(steps, Box::new(self.verified(tape, Expectation::Pass)?))
                    }
                    None => WorstCase::Unbounded,
                },
            );
        }
        Ok(())
    }

    /// The stalled thread only reads the store, so the way to its state can be found beside it.
    fn blame_hang(&self, stall: Stall) -> Result<Conclusion, Halt> {
        self.search.status.stop(Interruption::Signal);
        let mut tape = Tape::default();
        if stall.job & START_JOB == 0 {
            tape = self.path_to(&self.crew(&[Arc::default()])?, vec![StateId(stall.job as u32)])?;
        } else {
            let mut earlier = 0..stall.job & !START_JOB;
            each_root(&self.instance, &mut tape, |make| earlier.next().map(|_| make()).is_some());
        }
        match self.verified(tape, Expectation::Failure)? {
            returned if returned.trace.outcome == Outcome::Nondeterminism => Err(was_slow(M::NAME).into()),
            violation => Ok(Conclusion { violation: Some(violation), ..Conclusion::default() }),
        }
    }

    fn report(&self, conclusion: Conclusion) -> Result<CheckReport, Error> {
        let Conclusion { violation, interruption, worst_case, overgrown, reached } = conclusion;
        let (transitions, pruned) = (self.search.transitions.load(Relaxed), self.search.pruned.load(Relaxed));
        let missing = |among: PropertySet| among.unreached(M::PROPERTIES, reached);
        let verdict = match (violation, interruption, missing(self.instance.demanded).first()) {
            (Some(violation), ..) => CheckVerdict::Violation(Box::new(violation)),
            (None, Some(reason), _) => CheckVerdict::Incomplete(reason),
            _ if transitions + pruned == 0 && self.instance.prefix.is_none() => {
                return Err(crate::trace::nothing_enabled(M::NAME));
            }
            (None, None, Some(witness)) => CheckVerdict::Unreached(witness),
            (None, None, None) => CheckVerdict::Pass,
        };
        let (states, depth, unreached) =
            (self.search.states(), self.search.depth(), missing(self.instance.checked));
        Ok(CheckReport { verdict, states, transitions, depth, pruned, worst_case, unreached, overgrown })
    }
}
