//! Any model's states as keys: their serde encoding, word by word.

use super::Interruption;
use crate::model::space::{Landing, Space, Successors, Unstorable};
use crate::model::{Check, Codec, Menu, Model, Moves};
use crate::run::make_step;
use postcard::ser_flavors::Flavor;

/// Appends bytes to a key.
struct Words<'a> {
    key: &'a mut Vec<u64>,
    word: u64,
    shift: u32,
}

impl Flavor for Words<'_> {
    type Output = ();

    #[inline]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        if self.shift == 64 {
            self.key.push(std::mem::take(&mut self.word).to_le());
            self.shift = 0;
        }
        self.word |= u64::from(byte) << self.shift;
        self.shift += 8;
        Ok(())
    }

    #[inline]
    fn finalize(self) -> postcard::Result<()> {
        self.key.push(self.word.to_le());
        Ok(())
    }
}

#[cold]
fn unstorable(cause: impl std::fmt::Display) -> ! {
    let advice = "A state must derive Serialize and Deserialize without `skip`, `flatten` or `untagged`";
    std::panic::resume_unwind(Box::new(Unstorable(format!(
        "a state cannot be stored exactly: {cause}. {advice}"
    ))))
}

#[inline]
fn encode<M: Model>(state: &M::State, key: &mut Vec<u64>) {
    postcard::serialize_with_flavor(state, Words { key, word: 0, shift: 0 })
        .unwrap_or_else(|error| unstorable(error));
}

#[inline]
fn decode<M: Model>(key: &[u64]) -> M::State {
    postcard::from_bytes(bytemuck::cast_slice(key)).unwrap_or_else(|error| unstorable(error))
}

#[cold]
fn check_round_trip<M: Model>(state: &M::State, key: &[u64]) {
    if decode::<M>(key) != *state {
        unstorable("it does not come back from serde as it was");
    }
}

/// Decodes a state, and steps copies of it as the executor would.
pub struct Packed<M: Model> {
    model: M,
    /// The state last decoded, and its key: a state is inspected and then expanded.
    last: Option<M::State>,
    last_key: Vec<u64>,
    moves: Moves<M::Move>,
    chosen: Vec<M::Move>,
    uses: u64,
}

impl<M: Model> Packed<M> {
    pub fn new(model: M) -> Self {
        Self { model, last: None, last_key: Vec::new(), moves: Moves::default(), chosen: Vec::new(), uses: 0 }
    }

    #[inline]
    fn load(&mut self, key: &[u64]) {
        if self.last.is_none() || self.last_key != key {
            self.last = Some(decode::<M>(key));
            key.clone_into(&mut self.last_key);
        }
    }

    /// Whether to audit this state: the first ones, and a sample of the rest.
    #[inline]
    fn audit_due(&mut self) -> bool {
        self.uses += 1;
        self.uses < 4096 || self.uses.is_multiple_of(128)
    }
}

impl<M: Model> Space for Packed<M> {
    fn fork(&self) -> Box<dyn Space> {
        Box::new(Self::new(self.model.clone()))
    }

    fn inspect(&mut self, key: &[u64], check: &mut Check) {
        self.load(key);
        self.model.check(self.last.as_ref().expect("just loaded"), check);
    }

    fn expand(&mut self, key: &[u64], check: &mut Check, out: &mut Successors) {
        self.load(key);
        let audit = self.audit_due();
        let Self { model, last: Some(state), moves, chosen, .. } = self else { unreachable!("just loaded") };
        moves.list(model, state);
        (out.any_owed, out.withheld) = (moves.any_owed, !moves.withheld.is_empty());
        if out.with_tasks {
            out.enabled.extend(moves.tasks());
        }
        let regular = moves.len();
        moves.list_faults(model, state);
        let mut next = state.clone();
        let mut take = |step: &[u32], moved: Landing| {
            next.clone_from(state);
            make_step(model, &mut next, moves, step, chosen, check);
            let start = out.words.len();
            let mut landing = if model.within_bounds(&next) { moved } else { Landing::Pruned };
            encode::<M>(&next, &mut out.words);
            if audit {
                check_round_trip::<M>(&next, &out.words[start..]);
                let mut again = state.clone();
                make_step(model, &mut again, moves, step, chosen, check);
                landing = if again == next { landing } else { Landing::Failed };
            }
            out.end_step(check.failed.take().map_or(landing, |_| Landing::Failed), moves.credited(step));
            true
        };
        let menu = Menu::new(model, &moves.offers[..regular]);
        // The steps are all held at once, out of reach of the memory limit.
        if menu.breadth() > Menu::BREADTH_LIMIT {
            std::panic::resume_unwind(Box::new(Interruption::Breadth));
        }
        menu.each_step(&mut |step| take(step, Landing::Moved));
        (regular..moves.len()).for_each(|fault| _ = take(&[fault as u32], Landing::Struck));
    }
}

impl<M: Model> Codec<M::State> for Packed<M> {
    fn encode(&mut self, state: &M::State, key: &mut Vec<u64>) {
        let start = key.len();
        encode::<M>(state, key);
        if self.audit_due() {
            check_round_trip::<M>(state, &key[start..]);
        }
    }
}
