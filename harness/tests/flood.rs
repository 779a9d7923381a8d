//! What a step costs when an unordered network is full of messages.

use schedfuzz_harness::fuzz::{FuzzOptions, Strategy, fuzz};
use schedfuzz_harness::prelude::*;
use schedfuzz_harness::run::Control;
use schedfuzz_harness::trace::Setup;
use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Listing a message hashes it, and so does looking it up.
static HASHED: AtomicU64 = AtomicU64::new(0);

/// Two processes throw this many balls to each other.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Juggling {
    balls: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Ball(u32);

impl Hash for Ball {
    fn hash<H: Hasher>(&self, state: &mut H) {
        HASHED.fetch_add(1, Relaxed);
        self.0.hash(state);
    }
}

properties! {
    /// No process is down.
    ALIVE = invariant("alive");
}

impl Algorithm for Juggling {
    const NAME: &str = "juggling";
    const PROPERTIES: &[Property] = PROPERTIES;

    fn processes(&self) -> usize {
        2
    }
}

impl Protocol for Juggling {
    type Node = ();
    type Msg = Ball;

    fn start(&self, io: &mut Io<Ball>, _: &mut Choose) {
        (0..self.balls / 2).for_each(|ball| io.multicast(io.others(), Ball(2 * ball + u32::from(io.me.0))));
    }

    fn handle(&self, (): &mut (), ball: Ball, io: &mut Io<Ball>) {
        io.reply(ball);
    }

    fn check(&self, view: &View<(), Ball>, check: &mut Check) {
        check.holds(ALIVE, view.down.is_empty(), String::new);
    }
}

fn hashes_for_each_step(balls: u32) -> u64 {
    let setup = Setup::parse(&format!("balls={balls} channels=unordered")).unwrap();
    let depth = 100_000.try_into().ok();
    let options = FuzzOptions { runs: Some(1), depth, strategy: Strategy::Sleep, ..FuzzOptions::default() };
    let report = fuzz::<Network<Juggling>>(&setup, &options, &Control::default()).unwrap();
    assert_eq!(report.statistics.steps, 100_000);
    HASHED.swap(0, Relaxed) / report.statistics.steps
}

#[test]
fn a_step_touches_as_many_of_five_thousand_messages_as_of_four() {
    let few = hashes_for_each_step(4);
    assert!(few > 0 && hashes_for_each_step(5000) == few);
}
