//! A model as exhaustive search sees it: every state is a short key of words.

use super::{Check, Task};

/// One thread's access to the states of a model.
pub trait Space: Send {
    /// The same space for another thread.
    fn fork(&self) -> Box<dyn Space>;

    /// Says that these keys come next. What they need can be fetched together.
    fn expect(&mut self, _keys: &[u64]) {}

    /// Reports the properties of the state `key`.
    fn inspect(&mut self, key: &[u64], check: &mut Check);

    /// Takes every step from the state `key`, which has been inspected, in an order that depends on the state alone.
    fn expand(&mut self, key: &[u64], check: &mut Check, out: &mut Successors);

    /// This space, if it can expand many states at once.
    fn in_bulk(&mut self) -> Option<&mut dyn Bulk> {
        None
    }
}

/// How many states are expanded together, so that they wait for memory together.
pub const GROUP: usize = 32;

/// A space whose keys all have one width, and whose steps mostly run no code of the model.
pub trait Bulk {
    /// Takes every step from up to [`GROUP`] states, which have been inspected. Before it runs the
    /// model's code, it calls `turn_to` with the position of the state for which.
    fn expand_all(
        &mut self,
        keys: &[u64],
        check: &mut Check,
        turn_to: &mut dyn FnMut(usize),
    ) -> Expansion<'_>;
}

/// The steps from a group of states, in order.
pub struct Expansion<'a> {
    /// The key that each leads to.
    pub keys: &'a [u64],
    /// What became of each.
    pub landings: &'a [Landing],
    /// A bit for each state in which a task is enabled.
    pub any_owed: u32,
    /// A bit for each state in which a budget withholds a move.
    pub withheld: u32,
}

/// Turns states into keys. Only equal states have the same key, and no key begins with another.
#[doc(hidden)]
pub trait Codec<State>: Space {
    /// Appends the key of `state`.
    fn encode(&mut self, state: &State, key: &mut Vec<u64>);
}

/// The payload with which a space unwinds when its keys have no room for another part.
/// The search starts again with wide keys.
pub struct KeysTooNarrow;

/// The payload with which a space unwinds when a state cannot be stored exactly.
pub struct Unstorable(pub String);

/// Most keys are a few words, for which a call to `memcpy` costs more than the copying.
#[inline(always)]
pub fn append_key(words: &mut Vec<u64>, key: &[u64]) {
    match *key {
        [a] => words.push(a),
        [a, b] => words.extend_from_slice(&[a, b]),
        [a, b, c] => words.extend_from_slice(&[a, b, c]),
        _ => words.extend_from_slice(key),
    }
}

/// What became of a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Landing {
    /// An ordinary step to a state.
    Moved,
    /// A fault that leads to a state.
    Struck,
    /// It leads out of bounds.
    Pruned,
    /// It breaks a property, or is not deterministic.
    Failed,
}

/// The steps from one state.
#[derive(Debug, Default)]
pub struct Successors {
    /// The keys, end to end.
    pub words: Vec<u64>,
    /// For each step, where its key ends in `words`, and what became of it.
    pub steps: Vec<(u32, Landing)>,
    /// Whether any task is enabled.
    pub any_owed: bool,
    /// Whether a budget withholds a move.
    pub withheld: bool,
    /// Asks for `enabled` and `taken`.
    pub with_tasks: bool,
    /// The enabled tasks, with repeats.
    pub enabled: Vec<Task>,
    /// Each task that a step credits, with the index of that step.
    pub taken: Vec<(u32, Task)>,
}

impl Successors {
    /// Forgets the last state.
    #[inline]
    pub fn clear(&mut self) {
        self.words.clear();
        self.steps.clear();
        self.enabled.clear();
        self.taken.clear();
        (self.any_owed, self.withheld) = (false, false);
    }

    /// Ends a step whose key has just been appended to `words`.
    #[inline]
    pub fn end_step(&mut self, landing: Landing, tasks: impl IntoIterator<Item = Task>) {
        if self.with_tasks {
            self.taken.extend(tasks.into_iter().map(|task| (self.steps.len() as u32, task)));
        }
        self.steps.push((self.words.len() as u32, landing));
    }

    /// Each step's key and landing.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (&[u64], Landing)> {
        let mut start = 0;
        self.steps.iter().map(move |&(end, landing)| {
            (&self.words[std::mem::replace(&mut start, end as usize)..end as usize], landing)
        })
    }
}

/// Asks the processor to fetch `place`, which will be read soon.
#[inline(always)]
#[allow(unsafe_code, reason = "a search mostly waits for memory, and a plain load would wait too")]
pub fn prefetch<T>(place: *const T) {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse"))]
    // SAFETY: the instruction is there, and it neither reads through the pointer nor faults on it.
    unsafe {
        std::arch::x86_64::_mm_prefetch(place.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
    let _ = place;
}
