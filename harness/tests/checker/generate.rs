//! Small graphs from seeds.

use crate::graph::{Edge, Graph, Node, Owed};
use fastrand::Rng;
use schedfuzz_harness::Daemon;

const DAEMONS: [Daemon; 5] =
    [Daemon::Central, Daemon::Central, Daemon::Synchronous, Daemon::LocallyCentral, Daemon::Distributed];

/// Each feature has its own density in each graph, so that passes are as common as violations.
pub fn graph(seed: u64) -> Graph {
    let rng = &mut Rng::with_seed(seed);
    let size = rng.usize(1..=9);
    // The third process lies past the checker's first bundle of obligations, or past the first word.
    let movers = [0, 1, [2, 2, 9, 70][rng.usize(..4)]];
    let mut density = |options: &[f32]| options[rng.usize(..options.len())];
    let [unowed, shared, faulty, withheld, bounded] = [(); 5].map(|()| density(&[0.0, 0.0, 0.2]));
    let (moving, triggered, at_goal) =
        (density(&[0.5, 0.8, 1.0]), density(&[0.1, 0.3]), density(&[0.3, 0.6]));
    let (illegitimate, inside, homeward) = (density(&[0.3, 0.8]), density(&[0.2, 0.9]), density(&[0.0, 0.8]));
    let node = |index: usize, rng: &mut Rng| {
        let mut edges = Vec::new();
        for process in [0, 0, 1, movers[2]] {
            // Edges that lead towards node 0 make long recoveries without loops.
            let to =
                if rng.f32() < homeward { index.saturating_sub(rng.usize(1..=2)) } else { rng.usize(..size) };
            let owed = if rng.f32() < shared { Owed::System } else { Owed::Process(process) };
            let edge =
                Edge { process, to, owed: (rng.f32() >= unowed).then_some(owed), breaks: rng.f32() < 0.05 };
            edges.extend((rng.f32() < moving).then_some(edge));
        }
        Node {
            edges,
            faults: (rng.f32() < faulty).then(|| rng.usize(..size)).into_iter().collect(),
            withheld: (rng.f32() < withheld).then(|| Owed::Process(movers[rng.usize(..3)])),
            bad: rng.f32() < 0.1,
            triggers: movers.into_iter().filter(|_| rng.f32() < triggered).collect(),
            goals: movers.into_iter().filter(|_| rng.f32() < at_goal).collect(),
            illegitimate: index > 0 && rng.f32() < illegitimate,
            inside: rng.f32() < inside,
            out_of_bounds: rng.f32() < bounded,
        }
    };
    Graph {
        processes: movers[2] + 1,
        daemon: DAEMONS[rng.usize(..DAEMONS.len())],
        starts: (size.saturating_sub(rng.usize(1..=2))..size).collect(),
        nodes: (0..size).map(|index| node(index, rng)).collect(),
    }
}
