//! The smallest message-passing model, with the whole command line: two processes return a ball.
//!
//! `cargo run --example ping_pong -- check ping-pong` passes. Add `-p duplicates=1` or `-p losses=1`
//! to see each property fail.

use schedfuzz_harness::prelude::*;

#[derive(Clone, Default, Serialize, Deserialize)]
struct PingPong;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
struct Ball;

const HITS: u8 = 3;

properties! {
    /// Neither process gets two hits ahead, if no message is duplicated.
    IN_TURN = invariant("in-turn");
    /// Both make all their hits, if no message is lost.
    FINISHES = convergence("finishes");
}

impl Algorithm for PingPong {
    const NAME: &str = "ping-pong";
    const PROPERTIES: &[Property] = PROPERTIES;

    fn processes(&self) -> usize {
        2
    }
}

impl Protocol for PingPong {
    type Node = u8;
    type Msg = Ball;

    fn start(&self, io: &mut Io<Ball>, _: &mut Choose) -> u8 {
        if io.me == Pid(0) {
            io.send(Pid(1), Ball);
        }
        0
    }

    fn handle(&self, hits: &mut u8, ball: Ball, io: &mut Io<Ball>) {
        if *hits < HITS {
            *hits += 1;
            io.reply(ball);
        }
    }

    fn check(&self, view: &View<u8, Ball>, check: &mut Check) {
        let (a, b) = (*view.nodes[0], *view.nodes[1]);
        check.holds(IN_TURN, a.abs_diff(b) < 2, || format!("{a} hits to {b}"));
        check.converges(FINISHES, (a, b) == (HITS, HITS));
    }
}

fn main() -> std::process::ExitCode {
    schedfuzz_harness::cli::main(&models![Network<PingPong>])
}
