//! What is known of the times of some steps: a bound on the difference of every two.
//!
//! No step is given a time, so one state stands for every way of timing its steps, and an hour costs what a tick does.
//! This is the difference-bound matrix of timed automata, with the moments at which clocks were set for its variables.

use crate::model::{Ignored, Journal, Latest, Ticks};
use crate::network::io::misuse;
use smallvec::SmallVec;

/// A step whose time still matters. They are numbered by age, after the present one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
pub struct Moment(u16);

impl Moment {
    /// The step that is being made, or between two steps the next one.
    pub const NOW: Self = Self(0);

    fn index(self) -> usize {
        self.0.into()
    }
}

/// No bound. Adding two does not overflow.
pub const NEVER: i64 = i64::MAX / 4;

/// A step costs the square of the number of moments.
const MOST_MOMENTS: usize = 1024;

#[inline(always)]
fn sum(one: i64, other: i64) -> i64 {
    if one.max(other) >= NEVER { NEVER } else { one + other }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Zone {
    /// Row by row, the most by which one moment is later than another. Every bound is tight.
    bounds: Vec<i64>,
    size: usize,
    /// The step of each moment but the present one.
    steps: Ignored<Vec<usize>>,
    /// It is empty, and kept for its memory.
    spare: Ignored<Vec<i64>>,
}

impl Default for Zone {
    fn default() -> Self {
        Self { bounds: vec![0], size: 1, steps: Ignored::default(), spare: Ignored::default() }
    }
}

/// For each moment, how long after it the next step must come at the latest, unless it no longer matters.
pub struct Claims(SmallVec<[i64; 24]>);

const UNCLAIMED: i64 = i64::MAX;

impl Claims {
    #[inline]
    pub fn add(&mut self, moment: Moment, within: i64) {
        let claim = &mut self.0[moment.index()];
        *claim = within.min(*claim);
    }
}

/// The new number of each moment that still matters.
pub struct Renumbered(SmallVec<[Moment; 24]>);

impl Renumbered {
    #[inline]
    pub fn apply(&self, moment: &mut Moment) {
        *moment = self.0[moment.index()];
    }
}

impl Zone {
    #[inline(always)]
    fn row(&self, moment: usize) -> &[i64] {
        &self.bounds[moment * self.size..][..self.size]
    }

    /// The least and the most time that has passed since `moment`.
    #[inline]
    pub fn since(&self, moment: Moment) -> (i64, i64) {
        (-self.row(moment.index())[0], self.bounds[moment.index()])
    }

    pub fn step_of(&self, moment: Moment) -> usize {
        self.steps.0[moment.index() - 1]
    }

    /// Learns that between `least` and `most` has passed since `moment`, which must be possible.
    pub fn narrow(&mut self, moment: Moment, least: i64, most: i64) {
        self.tighten(moment.index(), 0, -least);
        self.tighten(0, moment.index(), most);
    }

    fn tighten(&mut self, later: usize, earlier: usize, most: i64) {
        if most >= self.row(later)[earlier] {
            return;
        }
        let onward: SmallVec<[i64; 16]> = self.row(earlier).into();
        for row in self.bounds.chunks_exact_mut(self.size) {
            let through = sum(row[later], most);
            row.iter_mut().zip(&onward).for_each(|(bound, rest)| *bound = sum(through, *rest).min(*bound));
        }
    }

    pub fn no_claims(&self) -> Claims {
        Claims(SmallVec::from_elem(UNCLAIMED, self.size))
    }

    /// Ends the present `step`: forgets the moments that have no claim, and lets time pass as far as the others allow.
    pub fn pass(&mut self, step: usize, Claims(claims): Claims, journal: Option<&mut Journal>) -> Renumbered {
        let size = self.size;
        let (mut kept, mut numbers) =
            (SmallVec::<[usize; 24]>::new(), SmallVec::from_elem(Moment::NOW, size));
        for moment in (1..=size)
            .map(|nth| if nth == size { 0 } else { nth })
            .filter(|moment| claims[*moment] != UNCLAIMED)
        {
            kept.push(moment);
            numbers[moment] = Moment(kept.len() as u16);
        }
        if kept.len() > MOST_MOMENTS {
            misuse(format_args!(
                "the timers and messages of over {MOST_MOMENTS} steps are under way; set `channel-bound`"
            ));
        }
        let step_of = |moment: usize| if moment == 0 { step } else { self.steps.0[moment - 1] };
        if let Some(journal) = journal {
            let forgotten = (1..size).chain([0]).filter(|moment| claims[*moment] == UNCLAIMED);
            journal.settled =
                self.latest(&forgotten.chain(kept.iter().copied()).collect::<Vec<_>>(), &step_of, step + 1);
            journal.settled.truncate(self.size - kept.len());
        }
        let (mut bounds, kept) = (std::mem::take(&mut self.spare.0), &kept[..]);
        bounds.resize((kept.len() + 1).pow(2), NEVER);
        let (next, rows) = bounds.split_at_mut(kept.len() + 1);
        next[0] = 0;
        for (new, &moment) in rows.chunks_exact_mut(kept.len() + 1).zip(kept) {
            let (old, within) = (self.row(moment), claims[moment]);
            new[0] = old[0];
            for ((bound, next), other) in new[1..].iter_mut().zip(&mut next[1..]).zip(kept) {
                (*bound, *next) = (old[*other], sum(within, old[*other]).min(*next));
            }
        }
        let mut moments = claims[1..].iter();
        self.steps.0.retain(|_| moments.next() != Some(&UNCLAIMED));
        self.steps.0.extend((claims[0] != UNCLAIMED).then_some(step));
        (self.spare.0, self.size) = (std::mem::replace(&mut self.bounds, bounds), kept.len() + 1);
        self.spare.0.clear();
        Renumbered(numbers)
    }

    /// For each of `moments`, its bounds against those after it in that list, and against the `next` step.
    fn latest(&self, moments: &[usize], step_of: &dyn Fn(usize) -> usize, next: usize) -> Vec<Latest> {
        let latest = |(nth, &moment): (usize, &usize)| {
            let row = self.row(moment);
            let others =
                moments[nth + 1..].iter().map(|other| (step_of(*other), row[*other])).chain([(next, row[0])]);
            Latest {
                step: step_of(moment),
                bounds: others.filter(|it| it.1 < NEVER).map(|(step, most)| (step, Ticks(most))).collect(),
            }
        };
        moments.iter().enumerate().map(latest).collect()
    }

    /// The bounds that are left after `step`.
    pub fn open(&self, step: usize) -> Vec<Latest> {
        self.latest(&(1..self.size).collect::<Vec<_>>(), &|moment| self.steps.0[moment - 1], step + 1)
    }
}
