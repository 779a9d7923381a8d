//! Mutation and crossover of inputs, on whole frames.

use super::framing::{FAULT, Framing, SEED_BYTES, SEEDED, STRATEGY};
use fastrand::Rng;

/// An input that is one run of the mix.
pub fn fresh_input(rng: &mut Rng) -> Vec<u8> {
    let seed: [u8; SEED_BYTES] = rng.u64(..).to_le_bytes();
    [&[SEEDED][..], &seed, &handover(rng)].concat()
}

fn handover(rng: &mut Rng) -> [u8; 4] {
    [STRATEGY, 0, rng.u8(..), rng.u8(..)]
}

/// Cuts `input` short, perhaps within a strategy's steps, and lets another strategy go on from there.
fn extend(input: &mut Vec<u8>, framing: Framing, rng: &mut Rng) {
    let frames = framing.frames(input);
    let kept = if rng.bool() { frames } else { rng.usize(..=frames) };
    input.truncate(framing.bytes(0..kept).end);
    if let [STRATEGY, length, ..] = &mut input[framing.bytes(kept.saturating_sub(1)..kept)] {
        *length = rng.u8(1..);
    }
    input.extend(handover(rng));
}

/// Random steps that share a bias: towards early moves, or towards some processes and against others.
fn fresh_steps(framing: Framing, count: usize, rng: &mut Rng) -> Vec<u8> {
    let speeds: Vec<u8> = (0..framing.frame).map(|_| rng.u8(..)).collect();
    let (faults, ceiling) = (rng.bool(), if rng.bool() { u8::MAX } else { rng.u8(..4) });
    let byte = |at: usize| match at % framing.frame {
        0 if faults => rng.u8(..),
        0 => rng.u8(..FAULT),
        slot if framing.subsets && rng.u8(..) > speeds[slot] => 0,
        _ if framing.subsets => rng.u8(..),
        _ => rng.u8(..=ceiling),
    };
    (0..count * framing.frame).map(byte).collect()
}

/// Changes `input` in one way. False if that is best left to the fuzzer's own mutators.
pub fn mutate(input: &mut Vec<u8>, framing: Framing, rng: &mut Rng) -> bool {
    // A last frame that is cut short reads as if zeros followed.
    input.resize(framing.header + (input.len() - framing.header).next_multiple_of(framing.frame), 0);
    let steps = framing.frames(input);
    let (first, length) = (rng.usize(..=steps), 1 + rng.usize(..1 << rng.clone().u32(..7)));
    let (here, stretch) = (framing.bytes(first..first), framing.bytes(first..steps.min(first + length)));
    match rng.u8(..20) {
        0 => drop(input.drain(stretch)),
        1 | 2 => drop(input.splice(here, fresh_steps(framing, length, rng))),
        3 | 4 => drop(input.splice(here.start.., fresh_steps(framing, 2 * length, rng))),
        5 => input.truncate(here.start),
        6 if stretch.len() > framing.frame => input[stretch].rotate_left(framing.frame),
        7 if framing.subsets => {
            let sleeper = rng.usize(1..framing.frame);
            input[stretch].chunks_mut(framing.frame).for_each(|frame| frame[sleeper] = 0);
        }
        7 => drop(input.splice(here, input[stretch].to_vec())),
        8 if framing.header > 0 => input[rng.usize(..framing.header)] = rng.u8(..),
        10.. => extend(input, framing, rng),
        _ => return false,
    }
    true
}

/// The beginning of one input with the end of another, joined between two steps.
pub fn crossover([first, second]: [(&[u8], Framing); 2], rng: &mut Rng) -> Vec<u8> {
    let mut cut =
        |(input, framing): (&[u8], Framing)| framing.bytes(0..rng.usize(..=framing.frames(input))).end;
    [&first.0[..cut(first)], &second.0[cut(second)..]].concat()
}
