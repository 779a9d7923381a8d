//! What can be wrong with a model, and where.

use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::hint::black_box;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// Text that would steer a terminal, or leave a folder, if it were not kept as text.
const UNRULY: &str = "../\u{1b}[2J\u{7}\r\n\"quoted\"";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Defect {
    #[default]
    None,
    Panic,
    /// A panic whose message is [`UNRULY`].
    UnrulyPanic,
    Overflow,
    Hang,
    /// A function calls itself without end, and allocates on the way.
    Recursion,
    /// One call allocates without end.
    Runaway,
    Abort,
    /// A destructor panics while the planted panic unwinds.
    DoublePanic,
    /// Only the first call in the process hangs, as if the machine had stalled.
    HangOnce,
    /// A result depends on the order of a hash set with two members.
    HashOrder,
    /// A result depends on a global counter.
    Counter,
    /// Only the first call in the process gives another result, so that repeating it shows nothing.
    OddOnce,
    /// Every step adds to the state.
    Grow,
    /// Every step doubles the state.
    Double,
    /// A message goes to a process that does not exist.
    Stray,
    NoStart,
    NothingEnabled,
    Violation,
    DeadEnd,
    Loop,
}

/// The method in which a defect strikes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Place {
    Prepare,
    /// `prepare`, but only for three processes, which is not the default.
    PrepareThree,
    Draw,
    Start,
    Guard,
    #[default]
    Step,
    Invariant,
    Faults,
    Bounds,
    Abstraction,
    Narrate,
    Depict,
}

impl Defect {
    /// Misbehaves if the defect is `due`. Sound code gives 0.
    pub fn strike(self, due: bool) -> u64 {
        static CALLS: AtomicU64 = AtomicU64::new(0);
        static FIRST: AtomicBool = AtomicBool::new(true);
        match self {
            _ if !due => 0,
            Self::Panic => panic!("the planted panic"),
            Self::UnrulyPanic => panic!("{UNRULY}"),
            Self::Overflow => black_box(u64::MAX) + 1,
            Self::Hang => hang(),
            Self::Recursion => recurse(),
            Self::Runaway => loop {
                std::mem::forget(black_box(vec![1u8; 2000]));
            },
            Self::DoublePanic => {
                let _dropped = PanicsOnDrop;
                panic!("the planted panic")
            }
            Self::Abort => std::process::abort(),
            Self::HangOnce if FIRST.swap(false, Relaxed) => hang(),
            Self::HashOrder => HashSet::from([0, 1]).into_iter().next().unwrap_or(0),
            Self::Counter => CALLS.fetch_add(1, Relaxed),
            Self::OddOnce => FIRST.swap(false, Relaxed).into(),
            _ => 0,
        }
    }
}

/// Sleeps where a real model would spin, so that many tests can hang at once.
fn hang() -> ! {
    loop {
        std::thread::park();
    }
}

fn recurse() -> u64 {
    let held = black_box(vec![1u8; 300]);
    if held.is_empty() { 0 } else { recurse() + u64::from(black_box(held)[0]) }
}

struct PanicsOnDrop;

impl Drop for PanicsOnDrop {
    fn drop(&mut self) {
        panic!("the second panic");
    }
}
