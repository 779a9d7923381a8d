//! What a model is: parameters, a state, moves, a step and properties.

mod any_data;
mod change;
mod check;
mod choose;
mod coverage;
mod daemon;
mod data;
mod depict;
mod dice;
mod draw;
mod dyn_model;
mod error;
mod growth;
pub mod ids;
mod interner;
mod journal;
mod machine;
mod moves;
mod packing;
pub(crate) mod params;
mod process;
mod property;
mod roles;
mod sample;
pub(crate) mod syntax;
mod task;
mod value;
mod value_builder;
mod variant;

pub(crate) use any_data::{AnyData, Ignored};
pub(crate) use change::changes;
pub use change::{Change, Path};
pub use check::Check;
pub(crate) use check::{BadEnd, ClosedSets, Mark};
pub use choose::{Choose, Options, Subsets};
pub(crate) use choose::{Labeller, NoOption, Question, Sequences};
pub(crate) use coverage::Coverage;
pub use coverage::Gap;
pub use daemon::Daemon;
pub(crate) use daemon::Menu;
pub use data::Data;
pub(crate) use data::{Identity, STATE_LIMIT, scramble, stable_hash};
pub use depict::{Envelope, Fate, Layout, Narration, Owner, Scene, ShownMsg, Traffic};
pub(crate) use dice::{ANSWER, Dice, Halted, Script, answering, answers_of, moves_of, words_of};
pub use draw::Draw;
pub(crate) use draw::{Knob, Role};
pub(crate) use dyn_model::DynModel;
pub use error::Error;
pub(crate) use growth::growth;
pub use ids::PropertyId;
pub(crate) use interner::{Interner, Overflow};
pub(crate) use journal::{Deed, Journal, Latest};
pub use journal::{ShownCall, Ticks};
pub(crate) use machine::{Difference, Machine};
pub use moves::{Footprint, Kind, Listed, Moves, Offer};
pub(crate) use moves::{Offers, Taken};
pub(crate) use packing::Packing;
pub use params::Limit;
pub use process::{Pid, Set};
pub use property::{Property, PropertyKind};
pub(crate) use property::{PropertySet, Selection};
pub use roles::Names;
pub use task::Task;
pub(crate) use task::{TaskName, Tasks};
pub use value::{Fields, Value};
pub use variant::{kind_names, kind_of};

use serde::Serialize;
use serde::de::DeserializeOwned;
use std::any::Any;

/// What every algorithm declares, whether it then implements [`Model`],
/// [`Protocol`](crate::network::Protocol) or `SharedMemory`.
///
/// `Self` is the struct of parameters: `-p key=value` sets its fields, and [`Default`] gives the rest.
pub trait Algorithm: Clone + Default + Serialize + DeserializeOwned + Send + Sync + 'static {
    /// The name on the command line and in traces.
    const NAME: &str;
    /// One line for `schedfuzz list`.
    const ABOUT: &str = "";
    /// The list that [`properties!`](crate::properties) defines.
    const PROPERTIES: &[Property];

    /// How many processes there are. Called before [`prepare`](Self::prepare), so that a huge
    /// number is refused before anything is allocated for it.
    fn processes(&self) -> usize;

    /// Refuses parameters that make no sense, and fills any `#[serde(skip)]` field derived from them.
    fn prepare(&mut self) -> Result<(), String> {
        Ok(())
    }

    /// Names the parameters that the fuzzer may vary and the shrinker may lower.
    /// Offer only values under which the properties are claimed.
    fn draw(&mut self, _draw: &mut Draw) {}

    /// Whether `property` means anything under these parameters. `fuzz` asks for each run.
    fn applies(&self, _property: PropertyId) -> bool {
        true
    }

    /// Says how these parameters leave the assumptions under which the properties are claimed.
    /// `fuzz` and the shrinker keep within them.
    fn outside_assumptions(&self) -> Option<String> {
        None
    }

    /// What `process` is, as a word of the letters a to z and `_`. Traces and diagrams call the first process
    /// of the role "client" `client0`.
    fn role(&self, _process: Pid) -> &'static str {
        roles::PLAIN
    }

    /// These parameters with `gone` removed and the processes above it numbered one lower.
    /// The default lowers the number given to [`Draw::processes`].
    fn without(&self, _gone: Pid) -> Option<Self> {
        draw::with_one_process_fewer(self)
    }
}

/// An algorithm as pure steps over one global state.
///
/// Every method must depend on its arguments alone: no clock, randomness, global or I/O.
pub trait Model: Algorithm {
    /// All variables of all processes, ghost variables included.
    type State: Data;
    /// What one process does in a step, with everything that was chosen for it.
    type Move: Data;

    /// An initial state. Each distinct sequence of choices is another one.
    fn start(&self, choose: &mut Choose) -> Self::State;

    /// Lists the enabled moves. Under a daemon that picks subsets, list them in order of process.
    fn moves(&self, state: &Self::State, moves: &mut Moves<Self::Move>);

    /// Makes the `chosen` moves at once: exactly one under the default, central daemon.
    /// Preconditions and properties of steps are reported to `check`.
    fn step(&self, state: &mut Self::State, chosen: &[Self::Move], check: &mut Check);

    /// Reports the properties of one state.
    fn check(&self, state: &Self::State, check: &mut Check);

    /// Lists the faults that can strike. A fault is a step of its own, is never owed, and may leave
    /// a closed set of states.
    fn faults(&self, _state: &Self::State, _faults: &mut Moves<Self::Move>) {}

    /// Which sets of moves make a step.
    fn daemon(&self) -> Daemon {
        Daemon::Central
    }

    /// The processes next to `process`, for the locally central daemon and for diagrams.
    fn neighbours(&self, _process: Pid) -> &[Pid] {
        &[]
    }

    /// Whether to search on from `state`, which is judged either way. A pass that this has cut says
    /// "within bounds".
    fn within_bounds(&self, _state: &Self::State) -> bool {
        true
    }

    /// A hash of what matters in `state`. The fuzzer keeps schedules that reach a new one.
    /// Without it, the kinds of the enabled moves stand for the state.
    fn abstraction(&self, _state: &Self::State) -> Option<u64> {
        None
    }

    /// The names of the [`Kind`]s of move, for the report after a run.
    fn kinds(&self) -> Vec<(Kind, String)> {
        kind_names::<Self::Move>()
    }

    /// How diagrams lay out the processes.
    fn layout(&self) -> Layout {
        Layout::Global
    }

    /// Describes `state` part by part. Parts that are as they were in `before` may be left out.
    fn depict(&self, state: &Self::State, _before: Option<&Self::State>, scene: &mut Scene) {
        scene.part(Owner::System, state);
    }

    /// The messages in transit in `state`.
    fn envelopes(&self, _state: &Self::State) -> Vec<Envelope<ShownMsg>> {
        Vec::new()
    }

    /// Tells what `chosen` is about to do in `state`.
    fn narrate(&self, _state: &Self::State, chosen: &Self::Move) -> Narration {
        Narration::saying(Value::of(chosen).to_string())
    }

    /// What `chosen` is about to put on the network in `state`.
    fn traffic(&self, _state: &Self::State, _chosen: &Self::Move) -> Traffic {
        Traffic::default()
    }

    // The rest is for adapters.

    /// Whether [`components`](Self::components) gives any. Such a state is never packed whole, and
    /// its steps can make choices.
    #[doc(hidden)]
    const HAS_COMPONENTS: bool = false;

    /// [`start`](Self::start), for a start that runs handlers, which report to `check`.
    #[doc(hidden)]
    fn start_reporting(&self, choose: &mut Choose, _check: &mut Check) -> Self::State {
        self.start(choose)
    }

    /// Brings `moves` up to date after a step that left a `footprint`. It must give what
    /// [`moves`](Self::moves) would.
    #[doc(hidden)]
    #[inline(always)]
    fn moves_after(&self, state: &Self::State, _footprint: Footprint, moves: &mut Moves<Self::Move>) {
        moves.list(self, state);
    }

    /// Lists the withheld timers whose turn it is, should time pass.
    #[doc(hidden)]
    fn timers(&self, _state: &Self::State, _timers: &mut Moves<Self::Move>) {}

    /// A listed move as a trace records it.
    #[doc(hidden)]
    fn in_full(&self, _state: &Self::State, listed: &Self::Move) -> Self::Move {
        listed.clone()
    }

    /// The inverse of [`in_full`](Self::in_full).
    #[doc(hidden)]
    fn as_listed(&self, _state: &Self::State, recorded: &Self::Move) -> Listed<Self::Move> {
        Listed::Now(recorded.clone())
    }

    /// The moves that are tasks and that making `chosen` gives other names, with those names.
    #[doc(hidden)]
    fn renamed(
        &self,
        _state: &Self::State,
        _chosen: &Self::Move,
        _check: &mut Check,
    ) -> Vec<(Self::Move, Self::Move)> {
        Vec::new()
    }

    /// A message of the adapter's, as people see it.
    #[doc(hidden)]
    fn shown(&self, _msg: &dyn Any) -> Option<ShownMsg> {
        None
    }

    /// The adapter's parameters that mean nothing here, and that traces leave out.
    #[doc(hidden)]
    fn unused_params(&self) -> Vec<&'static str> {
        Vec::new()
    }

    /// Whether some fault lasts until a move repairs it, as a crash does.
    #[doc(hidden)]
    fn has_outages(&self) -> bool {
        false
    }

    /// The components of a state, for a search that stores each by itself. It has at most `ids` of each.
    #[doc(hidden)]
    fn components(&self, _ids: u32) -> Option<Box<dyn Any>> {
        None
    }
}
