//! What a model is: parameters, a state, moves, a step and properties.

mod change;
mod check;
mod choose;
mod daemon;
mod depict;
mod draw;
mod error;
mod moves;
pub(crate) mod params;
mod process;
mod property;
pub(crate) mod space;
pub(crate) mod syntax;
mod value;
mod value_builder;
mod variant;
mod verdicts;

pub use change::{Change, Path, changes};
pub use check::Check;
pub use choose::{Choose, Options, Subsets};
pub(crate) use choose::{NoOption, Question, each_start, each_start_then};
pub use daemon::Daemon;
pub(crate) use daemon::Menu;
pub use depict::{Fate, Layout, Letter, Narration, Owner, Scene, Traffic};
pub use draw::Draw;
pub(crate) use draw::{Knob, Role};
pub use error::Error;
pub(crate) use moves::Taken;
pub use moves::{Footprint, Kind, Moves, Offer, Task};
pub use params::Limit;
pub use process::{Pid, Set};
pub use property::{Property, PropertyId, PropertyKind};
pub(crate) use property::{PropertySet, select_properties};
pub use space::Codec;
pub use value::{Fields, Value};
pub use variant::{kind_names, kind_of};
pub use verdicts::{AllHold, Verdicts};

use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fmt::Debug;
use std::hash::Hash;

/// Plain data, as states, moves and messages are. Deriving the listed traits is all it takes.
pub trait Data: Clone + Debug + Eq + Hash + Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<T: Clone + Debug + Eq + Hash + Serialize + DeserializeOwned + Send + Sync + 'static> Data for T {}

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

    /// Whether `property` means anything under these parameters.
    fn applies(&self, _property: PropertyId) -> bool {
        true
    }

    /// Says how these parameters leave the assumptions under which the properties are claimed.
    fn outside_assumptions(&self) -> Option<String> {
        None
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

    /// Whether to search on from `state`. A verdict that this has cut says "within bounds".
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
    fn letters(&self, _state: &Self::State) -> Vec<Letter> {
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

    /// An adapter's way to bring `moves` up to date after a step that left a `footprint`.
    /// It must give what [`moves`](Self::moves) would.
    #[doc(hidden)]
    #[inline(always)]
    fn moves_after(&self, state: &Self::State, _footprint: Footprint, moves: &mut Moves<Self::Move>) {
        moves.list(self, state);
    }

    /// An adapter's own way to store and expand states in `check`.
    #[doc(hidden)]
    fn codec(&self, _wide: bool) -> Option<Box<dyn Codec<Self::State>>> {
        None
    }
}
