//! The parameters that the fuzzer varies and the shrinker lowers.

use super::{Algorithm, Options};
use std::ops::RangeInclusive;

/// What a parameter means to the shrinker.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Processes,
    Size,
    /// Lowered, but never drawn.
    Budget,
    Other,
}

/// One parameter as an engine sees it: a number in a range. For a pick, that is an index.
pub(crate) struct Knob {
    pub name: &'static str,
    pub role: Role,
    pub range: RangeInclusive<u64>,
    /// `None` when the present value is none of a pick's options.
    pub current: Option<u64>,
}

impl Knob {
    /// The number of values in the range, if there is any.
    pub fn size(&self) -> Option<u64> {
        Some(self.range.size()).filter(|size| *size > 0)
    }
}

/// Varies parameters. One that the user has given keeps its value.
pub struct Draw<'a> {
    given: &'a dyn Fn(&str) -> bool,
    /// The new value of a knob, or `None` to leave it.
    turn: &'a mut dyn FnMut(&Knob) -> Option<u64>,
}

impl<'a> Draw<'a> {
    pub(crate) fn new(
        given: &'a dyn Fn(&str) -> bool,
        turn: &'a mut dyn FnMut(&Knob) -> Option<u64>,
    ) -> Self {
        Self { given, turn }
    }

    /// Whether the parameter `name` is fixed. Test it before changing a field by hand.
    pub fn given(&self, name: &str) -> bool {
        (self.given)(name)
    }

    /// Sets `field`, the parameter `name`, to one of `options`.
    pub fn pick<O: Options>(&mut self, name: &'static str, field: &mut O::Item, options: O) {
        let Some(last) = options.size().checked_sub(1) else { return };
        let knob = Knob { name, role: Role::Other, range: 0..=last, current: options.index_of(field) };
        if let Some(index) = (self.turn)(&knob) {
            *field = options.at(index);
        }
    }

    /// Sets `field` to a size in `range`. The shrinker lowers it as far as the range's start.
    pub fn size<N: TryFrom<u64> + TryInto<u64> + Copy>(
        &mut self,
        name: &'static str,
        field: &mut N,
        range: RangeInclusive<u64>,
    ) {
        self.number(name, Role::Size, field, range);
    }

    /// Like [`size`](Self::size), for the number of processes. The shrinker can remove any one of them.
    pub fn processes<N: TryFrom<u64> + TryInto<u64> + Copy>(
        &mut self,
        name: &'static str,
        field: &mut N,
        range: RangeInclusive<u64>,
    ) {
        self.number(name, Role::Processes, field, range);
    }

    /// Leaves `field` alone when fuzzing, but lets the shrinker lower it as far as 0.
    pub fn budget<N: TryFrom<u64> + TryInto<u64> + Copy>(&mut self, name: &'static str, field: &mut N) {
        self.number(name, Role::Budget, field, 0..=0);
    }

    fn number<N: TryFrom<u64> + TryInto<u64> + Copy>(
        &mut self,
        name: &'static str,
        role: Role,
        field: &mut N,
        range: RangeInclusive<u64>,
    ) {
        let knob = Knob { name, role, range, current: (*field).try_into().ok() };
        if let Some(Ok(value)) = (self.turn)(&knob).map(N::try_from) {
            *field = value;
        }
    }

    /// Has `draw` turn the first knob that is `wanted` one lower. `None` if it cannot go lower.
    pub(crate) fn lowered<T>(
        draw: impl FnOnce(&mut Draw) -> T,
        mut wanted: impl FnMut(&Knob) -> bool,
    ) -> Option<T> {
        let (mut found, mut turned) = (false, false);
        let lower = draw(&mut Draw::new(&|_| true, &mut |knob| {
            if found || !wanted(knob) {
                return None;
            }
            found = true;
            turned = knob.current? > *knob.range.start();
            turned.then(|| knob.current.unwrap_or(1) - 1)
        }));
        turned.then_some(lower)
    }
}

pub(super) fn with_one_process_fewer<A: Algorithm>(algorithm: &A) -> Option<A> {
    let mut fewer = algorithm.clone();
    Draw::lowered(|draw| fewer.draw(draw), |knob| knob.role == Role::Processes).map(|()| fewer)
}
