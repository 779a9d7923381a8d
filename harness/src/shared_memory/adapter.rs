//! The model that guarded commands and a daemon make together.

use super::{Fairness, Graph, Setting, SharedMemory, Start, Step, System};
use crate::model::{
    Algorithm, Check, Choose, Daemon, Draw, Kind, Layout, Model, Moves, Narration, Offer, Owner, Pid,
    Property, PropertyId, Question, Scene, Sequences, Task, Value, kind_names, kind_of, params,
};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// A [`SharedMemory`] algorithm under a daemon.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename = "Adapter")]
pub struct Shared<A> {
    /// The algorithm's parameters.
    pub algorithm: A,
    /// The adapter's parameters.
    pub setting: Setting,
    #[serde(skip)]
    graph: Graph,
}

/// The state of a [`Shared`] model.
#[derive(Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Configuration<Local> {
    /// The variables of each process.
    pub locals: Vec<Local>,
    /// How many corruptions have struck.
    pub corruptions: u8,
}

/// A derived `clone_from` would allocate for every step that a search takes.
impl<Local: Clone> Clone for Configuration<Local> {
    fn clone(&self) -> Self {
        Self { locals: self.locals.clone(), corruptions: self.corruptions }
    }

    #[inline]
    fn clone_from(&mut self, source: &Self) {
        self.locals.clone_from(&source.locals);
        self.corruptions = source.corruptions;
    }
}

/// What one process does or suffers, as it stands in a trace.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SharedMove<Local, Rule> {
    /// It runs a rule.
    Fire(Pid, Rule),
    /// A fault overwrites its variables.
    Corrupt(Pid, Local),
}

/// The kinds of rule count up from 0.
const CORRUPT: Kind = Kind(255);
/// Corruptions are listed one by one, so there must not be too many to list.
const MOST_CORRUPTIONS: u64 = 1 << 22;

impl<A: SharedMemory> Default for Shared<A> {
    fn default() -> Self {
        Self::new(A::default())
    }
}

impl<A: SharedMemory> Shared<A> {
    /// `algorithm` in its default setting.
    pub fn new(algorithm: A) -> Self {
        Self { algorithm, setting: A::setting(), graph: Graph::default() }
    }

    /// `state` as properties see it.
    #[inline]
    pub fn system<'a>(&'a self, state: &'a Configuration<A::Local>) -> System<'a, A::Local> {
        let undisturbed = self.setting.start == Start::Clean && state.corruptions == 0;
        System { graph: &self.graph, locals: &state.locals, undisturbed }
    }

    /// How many values the processes have between them, if no choice depends on an earlier one.
    fn values(&self) -> u64 {
        self.graph.places().fold(0u64, |sum, place| {
            let mut values = 1u64;
            let mut first_option = |question: &Question| {
                values = values.saturating_mul(question.size);
                0
            };
            // A choice with no option ends the count.
            Sequences::default()
                .next(|_| self.algorithm.arbitrary(place, &mut Choose::new(&mut first_option)));
            sum.saturating_add(values)
        })
    }
}

impl<A: SharedMemory> Algorithm for Shared<A> {
    const NAME: &str = A::NAME;
    const ABOUT: &str = A::ABOUT;
    const PROPERTIES: &[Property] = A::PROPERTIES;

    fn processes(&self) -> usize {
        self.algorithm.processes()
    }

    fn prepare(&mut self) -> Result<(), String> {
        self.algorithm.prepare()?;
        self.graph = self.algorithm.graph();
        if self.graph.processes() != self.processes() {
            return Err(format!(
                "the graph has {} processes, not {}",
                self.graph.processes(),
                self.processes()
            ));
        }
        if self.setting.corruptions > 0 && self.values() > MOST_CORRUPTIONS {
            return Err(format!(
                "there are over {MOST_CORRUPTIONS} ways to corrupt a process; use `start=any`"
            ));
        }
        Ok(())
    }

    fn draw(&mut self, draw: &mut Draw) {
        self.algorithm.draw(draw);
        draw.pick("daemon", &mut self.setting.daemon, self.algorithm.daemons());
        draw.pick("start", &mut self.setting.start, [Start::Clean, Start::Any]);
        draw.budget("corruptions", &mut self.setting.corruptions);
    }

    fn applies(&self, property: PropertyId) -> bool {
        self.algorithm.applies(property) && self.algorithm.applies_in(property, &self.setting)
    }

    fn outside_assumptions(&self) -> Option<String> {
        let Setting { daemon, fairness, .. } = self.setting;
        self.algorithm.outside_assumptions().or_else(|| {
            if !self.algorithm.daemons().contains(&daemon) {
                Some(format!(
                    "nothing is claimed under the {} daemon",
                    params::typed_value(&Value::of(&daemon))
                ))
            } else {
                (fairness == Fairness::Unfair && A::setting().fairness == Fairness::Weak)
                    .then(|| "the algorithm assumes a weakly fair daemon".into())
            }
        })
    }

    fn without(&self, gone: Pid) -> Option<Self> {
        Some(Self { setting: self.setting, ..Self::new(self.algorithm.without(gone)?) })
    }
}

impl<A: SharedMemory> Model for Shared<A> {
    type State = Configuration<A::Local>;
    type Move = SharedMove<A::Local, A::Rule>;

    fn start(&self, choose: &mut Choose) -> Self::State {
        assert_eq!(self.graph.processes(), self.processes(), "`prepare` must be called first");
        let locals = self.graph.places().map(|place| match self.setting.start {
            Start::Clean => self.algorithm.clean(place),
            Start::Any => self.algorithm.arbitrary(place, choose.of(place.me)),
        });
        Configuration { locals: locals.collect(), corruptions: 0 }
    }

    #[inline]
    fn moves(&self, state: &Self::State, moves: &mut Moves<Self::Move>) {
        for view in self.system(state).views() {
            let me = view.me();
            let task = match self.setting.fairness {
                Fairness::Unfair => Task::SYSTEM,
                Fairness::Weak => Task::process(me),
            };
            self.algorithm.rules(&view, &mut |rule| {
                moves.push(Offer::local(me, Some(task), kind_of(&rule)), SharedMove::Fire(me, rule));
            });
        }
    }

    fn faults(&self, state: &Self::State, faults: &mut Moves<Self::Move>) {
        if state.corruptions >= self.setting.corruptions {
            return;
        }
        for place in self.graph.places() {
            for garbage in Sequences::all(|choose| self.algorithm.arbitrary(place, choose)) {
                if garbage != state.locals[place.me] {
                    faults
                        .push(Offer::local(place.me, None, CORRUPT), SharedMove::Corrupt(place.me, garbage));
                }
            }
        }
    }

    #[inline]
    fn step(&self, state: &mut Self::State, chosen: &[Self::Move], check: &mut Check) {
        if let [SharedMove::Corrupt(process, garbage)] = chosen {
            state.locals[*process] = garbage.clone();
            state.corruptions += 1;
            return;
        }
        // Every member of the step reads this copy, so none sees what another writes.
        let old: SmallVec<[A::Local; 16]> = state.locals.iter().cloned().collect();
        let before = System { graph: &self.graph, locals: &old, undisturbed: self.system(state).undisturbed };
        for member in chosen {
            if let SharedMove::Fire(process, rule) = member {
                self.algorithm.fire(&before.view(*process), rule, &mut state.locals[*process]);
            }
        }
        self.algorithm.check_step(&Step { before, after: self.system(state), moves: chosen }, check);
    }

    #[inline]
    fn check(&self, state: &Self::State, check: &mut Check) {
        self.algorithm.check(&self.system(state), check);
    }

    fn daemon(&self) -> Daemon {
        self.setting.daemon
    }

    fn neighbours(&self, process: Pid) -> &[Pid] {
        self.graph.place(process).neighbours
    }

    fn abstraction(&self, state: &Self::State) -> Option<u64> {
        self.algorithm.abstraction(&self.system(state))
    }

    fn kinds(&self) -> Vec<(Kind, String)> {
        let mut kinds = kind_names::<A::Rule>();
        kinds.extend((self.setting.corruptions > 0).then(|| (CORRUPT, "corrupt".into())));
        kinds
    }

    fn layout(&self) -> Layout {
        Layout::Graph
    }

    fn depict(&self, state: &Self::State, before: Option<&Self::State>, scene: &mut Scene) {
        for (process, local) in Pid::all(state.locals.len()).zip(&state.locals) {
            if before.is_none_or(|old| old.locals[process] != *local) {
                scene.parts.push((Owner::Process(process), self.algorithm.variables(local)));
                scene.label(process, self.algorithm.label(local).unwrap_or_default());
            }
        }
    }

    fn narrate(&self, _state: &Self::State, chosen: &Self::Move) -> Narration {
        Narration::saying(match chosen {
            SharedMove::Fire(process, rule) => match self.algorithm.words(rule) {
                Some(words) => format!("{process} {words}"),
                None => format!("{process}: {}", Value::of(rule)),
            },
            SharedMove::Corrupt(process, _) => format!("a fault corrupts {process}"),
        })
    }
}
