//! A time for each step of a story.
//!
//! A run knows only bounds between the times of its steps. Going backwards, each step takes the latest time that
//! the later ones allow. The bounds are tight, so that never has to be taken back.

use crate::model::{Latest, Ticks};

#[derive(Default)]
pub struct Timetable {
    /// For each step, the bounds that it has let go of.
    settled: Vec<Vec<Latest>>,
    open: Vec<Latest>,
}

impl Timetable {
    /// Takes the bounds of the next step.
    pub fn push(&mut self, settled: Vec<Latest>, open: Vec<Latest>) {
        self.settled.push(settled);
        self.open = open;
    }

    /// The times, from 0 for the start. There are none if no time passes.
    pub fn times(self) -> Vec<Ticks> {
        let steps = self.settled.len();
        let mut times = vec![0; steps + 1];
        let place = |times: &mut [i64], Latest { step, bounds }: &Latest| {
            times[*step] = bounds.iter().map(|(other, most)| times[*other] + most.0).min().unwrap_or(0);
        };
        self.open.iter().rev().for_each(|latest| place(&mut times, latest));
        let first_timed =
            self.settled.iter().flatten().chain(&self.open).map(|it| it.step).fold(steps, usize::min);
        self.settled.iter().flatten().rev().for_each(|latest| place(&mut times, latest));
        let (start, end) = (times[first_timed], times[steps]);
        (0..steps).map(|step| Ticks(times[step.max(first_timed)] - start)).filter(|_| end > start).collect()
    }
}
