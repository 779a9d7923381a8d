//! The choices that make an initial state, described once for every engine.

use super::{Data, Error, Pid, Set, Value, syntax};
use rustc_hash::FxHashMap;
use std::ops::{Range, RangeInclusive};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// Values to choose from, simplest first: arrays, slices, ranges and [`Subsets`].
pub trait Options {
    /// What is chosen.
    type Item: Data;
    /// How many values there are.
    fn size(&self) -> u64;
    /// The value at `index`, which is below [`size`](Self::size).
    fn at(&self, index: u64) -> Self::Item;
    /// The index of `item`, if it is among the values.
    fn index_of(&self, item: &Self::Item) -> Option<u64>;
}

macro_rules! list_options {
    ($([$($generics:tt)*] $list:ty),*) => {$(
        impl<T: Data, $($generics)*> Options for $list {
            type Item = T;
            fn size(&self) -> u64 {
                self.len() as u64
            }
            fn at(&self, index: u64) -> T {
                self[index as usize].clone()
            }
            fn index_of(&self, item: &T) -> Option<u64> {
                self.iter().position(|option| option == item).map(|index| index as u64)
            }
        }
    )*};
}
list_options!([] &[T], [] Vec<T>, [const N: usize] [T; N]);

macro_rules! range_options {
    ($($number:ty),*) => {$(
        range_options!(@impl $number, Range<$number>, |range| (range.start as i128, range.end as i128));
        range_options!(@impl $number, RangeInclusive<$number>, |range| {
            (*range.start() as i128, *range.end() as i128 + 1)
        });
    )*};
    (@impl $number:ty, $range:ty, |$this:ident| $ends:expr) => {
        impl Options for $range {
            type Item = $number;
            fn size(&self) -> u64 {
                let $this = self;
                let (start, end) = $ends;
                (end - start).clamp(0, u64::MAX.into()) as u64
            }
            fn at(&self, index: u64) -> $number {
                let $this = self;
                ($ends.0 + i128::from(index)) as $number
            }
            fn index_of(&self, item: &$number) -> Option<u64> {
                let $this = self;
                self.contains(item).then(|| (*item as i128 - $ends.0) as u64)
            }
        }
    };
}
range_options!(u8, u16, u32, u64, usize, i32, i64);

/// Every set of `members` processes among the first `processes`. They are counted, never listed.
#[derive(Clone, Copy, Debug)]
pub struct Subsets {
    /// How many processes there are to choose from, at most 64.
    pub processes: usize,
    /// How many each set has.
    pub members: usize,
}

/// Pascal's triangle. Its largest entry, C(64, 32), fits a word.
static BINOMIAL: [[u64; Set::CAPACITY + 1]; Set::CAPACITY + 1] = {
    let mut rows = [[0; Set::CAPACITY + 1]; Set::CAPACITY + 1];
    let mut n = 0;
    while n <= Set::CAPACITY {
        rows[n][0] = 1;
        let mut k = 1;
        while k <= n {
            rows[n][k] = rows[n - 1][k - 1] + rows[n - 1][k];
            k += 1;
        }
        n += 1;
    }
    rows
};

/// Indices are ranks in the combinatorial number system.
impl Options for Subsets {
    type Item = Set;

    fn size(&self) -> u64 {
        BINOMIAL[self.processes][self.members]
    }

    fn at(&self, mut index: u64) -> Set {
        let (mut set, mut missing) = (Set::EMPTY, self.members);
        for process in Pid::all(self.processes).rev() {
            let sets_without = BINOMIAL[process.index()][missing];
            let member = index >= sets_without;
            set |= Set::when(member, process);
            index -= sets_without * u64::from(member);
            missing -= usize::from(member);
        }
        set
    }

    fn index_of(&self, set: &Set) -> Option<u64> {
        let fits = set.len() == self.members && (*set - Set::all(self.processes)).is_empty();
        fits.then(|| set.iter().zip(1..).map(|(member, nth)| BINOMIAL[member.index()][nth]).sum())
    }
}

/// One choice, as an engine sees it.
#[derive(Clone, Copy)]
pub(crate) struct Question<'a> {
    pub process: Option<Pid>,
    pub name: &'static str,
    /// Which of several things with that name it is about.
    pub index: Option<usize>,
    /// Whether a trace of a step leaves out the first option.
    pub is_quiet: bool,
    /// The number of options, at least 1.
    pub size: u64,
    pub value_at: &'a dyn Fn(u64) -> Value,
    /// The index of the option that some RON text names.
    index_of: &'a dyn Fn(&str) -> Result<u64, Error>,
}

impl Question<'_> {
    /// The index of the option that `text` names. A type that serde cannot read back is known by how it is written.
    pub fn find(&self, text: &str) -> Result<u64, Error> {
        let written = |index: &u64| syntax::print(&(self.value_at)(*index)) == text;
        (self.index_of)(text).or_else(|error| (0..self.size.min(1024)).find(written).ok_or(error))
    }
}

/// Names choices: `p2.quorum`, and `p2.quorum#2` if that is chosen again.
#[derive(Clone, Debug, Default)]
pub(crate) struct Labeller(FxHashMap<(Option<Pid>, &'static str, Option<usize>), usize>);

impl Labeller {
    pub fn label(&mut self, &Question { process, name, index, .. }: &Question) -> String {
        let count = self.0.entry((process, name, index)).or_default();
        *count += 1;
        let owner = process.map(|process| format!("{process}.")).unwrap_or_default();
        let index = index.map(|index| format!("[{index}]")).unwrap_or_default();
        if *count == 1 { format!("{owner}{name}{index}") } else { format!("{owner}{name}{index}#{count}") }
    }
}

/// Makes the choices of an initial state: from fuzzer bytes, from a trace, or each in turn.
pub struct Choose<'a> {
    answer: &'a mut dyn FnMut(&Question) -> u64,
    process: Option<Pid>,
}

/// The payload with which a choice among no options unwinds.
pub(crate) struct NoOption(pub &'static str);

impl<'a> Choose<'a> {
    pub(crate) fn new(answer: &'a mut dyn FnMut(&Question) -> u64) -> Self {
        Self { answer, process: None }
    }

    /// Runs `build` with a chooser that always takes the first option.
    pub fn simplest<T>(build: impl FnOnce(&mut Choose) -> T) -> T {
        build(&mut Choose::new(&mut |_| 0))
    }

    /// Makes the next choices belong to `process`. The adapters do this for you.
    pub fn of(&mut self, process: Pid) -> &mut Self {
        self.process = Some(process);
        self
    }

    /// One of `options`. A trace records it under `name`, and the shrinker prefers earlier ones.
    ///
    /// If there is none, the choices so far lead to no initial state.
    pub fn pick<O: Options>(&mut self, name: &'static str, options: O) -> O::Item {
        self.ask(name, None, false, options)
    }

    /// [`pick`](Self::pick), with the other fields of a [`Question`].
    pub(crate) fn ask<O: Options>(
        &mut self,
        name: &'static str,
        index: Option<usize>,
        is_quiet: bool,
        options: O,
    ) -> O::Item {
        let size = options.size();
        if size == 0 {
            resume_unwind(Box::new(NoOption(name)));
        }
        let index_of = |text: &str| {
            let index = options.index_of(&syntax::parse(text)?);
            index.ok_or_else(|| Error::new(format!("{text} is not a possible value of `{name}`")))
        };
        let value_at = |index| Value::of(&options.at(index));
        let question = Question {
            process: self.process,
            name,
            index,
            is_quiet,
            size,
            value_at: &value_at,
            index_of: &index_of,
        };
        options.at((self.answer)(&question))
    }

    pub(crate) fn answer(&mut self, question: &Question) -> u64 {
        (self.answer)(question)
    }

    /// False or true.
    pub fn flag(&mut self, name: &'static str) -> bool {
        self.pick(name, [false, true])
    }
}

/// Every sequence of choices in turn, where later choices may depend on earlier ones.
#[derive(Default)]
pub(crate) struct Sequences {
    /// The sequence that is being made, or was made last.
    pub indices: Vec<u64>,
    sizes: Vec<u64>,
    begun: bool,
}

impl Sequences {
    /// What `build` makes of the next sequence. The inner `None` is a sequence that meets a choice with no option.
    pub fn next<T>(&mut self, build: impl FnOnce(&mut Choose) -> T) -> Option<Option<T>> {
        let Self { indices, sizes, begun } = self;
        if std::mem::replace(begun, true) {
            let last_open = sizes.iter().zip(&*indices).rposition(|(size, index)| index + 1 < *size)?;
            indices.truncate(last_open + 1);
            indices[last_open] += 1;
        }
        sizes.clear();
        let mut answer = |question: &Question| {
            if sizes.len() == indices.len() {
                indices.push(0);
            }
            sizes.push(question.size);
            indices[sizes.len() - 1] % question.size
        };
        Some(match catch_unwind(AssertUnwindSafe(|| build(&mut Choose::new(&mut answer)))) {
            Ok(built) => Some(built),
            Err(payload) if payload.is::<NoOption>() => None,
            Err(payload) => resume_unwind(payload),
        })
    }

    /// What `build` makes of each sequence that comes to an end.
    pub fn all<T>(mut build: impl FnMut(&mut Choose) -> T) -> impl Iterator<Item = T> {
        let mut sequences = Self::default();
        std::iter::from_fn(move || sequences.next(&mut build)).flatten()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn subsets_are_ranked_and_unranked_one_to_one() {
        for (processes, members, count) in [(1, 1, 1), (3, 2, 3), (7, 4, 35), (5, 0, 1)] {
            let subsets = Subsets { processes, members };
            assert_eq!(subsets.size(), count);
            for index in 0..count {
                assert_eq!(subsets.index_of(&subsets.at(index)), Some(index));
            }
        }
        let large = Subsets { processes: 64, members: 33 };
        assert_eq!(large.at(large.size() - 1), Set::all(64) - Set::all(31));
        assert_eq!(large.index_of(&Set::all(32)), None);
    }

    #[test]
    fn every_sequence_of_dependent_choices_is_visited_once() {
        let all = Sequences::all(|choose| {
            let first = choose.pick("first", 0..4u8);
            (first, (first != 1).then(|| choose.pick("second", 0..first % 3)))
        });
        assert_eq!(all.collect::<Vec<_>>(), [(1, None), (2, Some(0)), (2, Some(1))]);
    }
}
