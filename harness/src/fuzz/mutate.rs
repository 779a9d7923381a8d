//! Mutation and crossover of inputs, on whole steps.

use super::bytes::FAULT;
use fastrand::Rng;
use std::ops::Range;

/// Where the steps stand in an input.
#[derive(Clone, Copy, Debug)]
pub struct Framing {
    /// The bytes before the first step.
    pub header: usize,
    /// The bytes of each step.
    pub frame: usize,
    /// Whether a frame has a slot for each process.
    pub subsets: bool,
}

impl Framing {
    fn steps(self, input: &[u8]) -> usize {
        (input.len() - self.header) / self.frame
    }

    fn bytes(self, steps: Range<usize>) -> Range<usize> {
        self.header + steps.start * self.frame..self.header + steps.end * self.frame
    }

    /// Random steps that share a bias: towards early moves, or towards some processes and against others.
    fn fresh_steps(self, count: usize, rng: &mut Rng) -> Vec<u8> {
        let speeds: Vec<u8> = (0..self.frame).map(|_| rng.u8(..)).collect();
        let (faults, ceiling) = (rng.bool(), if rng.bool() { u8::MAX } else { rng.u8(..4) });
        let byte = |at: usize| match at % self.frame {
            0 if faults => rng.u8(..),
            0 => rng.u8(..FAULT),
            slot if self.subsets && rng.u8(..) > speeds[slot] => 0,
            _ if self.subsets => rng.u8(..),
            _ => rng.u8(..=ceiling),
        };
        (0..count * self.frame).map(byte).collect()
    }
}

/// Changes `input` in one way. False if that is best left to the fuzzer's own mutators.
pub fn mutate(input: &mut Vec<u8>, framing: Framing, rng: &mut Rng) -> bool {
    let steps = framing.steps(input);
    let (first, length) = (rng.usize(..=steps), 1 + rng.usize(..1 << rng.clone().u32(..7)));
    let (here, stretch) = (framing.bytes(first..first), framing.bytes(first..steps.min(first + length)));
    match rng.u8(..10) {
        0 => drop(input.drain(stretch)),
        1 | 2 => drop(input.splice(here, framing.fresh_steps(length, rng))),
        3 | 4 => drop(input.splice(here.start.., framing.fresh_steps(2 * length, rng))),
        5 => input.truncate(here.start),
        6 if stretch.len() > framing.frame => input[stretch].rotate_left(framing.frame),
        7 if framing.subsets => {
            let sleeper = rng.usize(1..framing.frame);
            input[stretch].chunks_mut(framing.frame).for_each(|frame| frame[sleeper] = 0);
        }
        7 => drop(input.splice(here, input[stretch].to_vec())),
        8 if framing.header > 0 => input[rng.usize(..framing.header)] = rng.u8(..),
        _ => return false,
    }
    true
}

/// The beginning of one input with the end of another, joined between two steps.
pub fn crossover([first, second]: [(&[u8], Framing); 2], rng: &mut Rng) -> Vec<u8> {
    let mut cut =
        |(input, framing): (&[u8], Framing)| framing.bytes(0..rng.usize(..=framing.steps(input))).end;
    [&first.0[..cut(first)], &second.0[cut(second)..]].concat()
}
