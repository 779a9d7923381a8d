//! The most steps that convergence can take.

use super::Interruption;
use super::graph::{Route, StateGraph};
use super::limits::Progress;
use super::store::StateId;

/// A route from one of `starts` that ends with the longest stretch of `illegitimate` states, and the
/// number of steps in that stretch. `None` if those states have a loop.
pub fn longest_recovery(
    graph: &StateGraph,
    status: &Progress,
    illegitimate: impl Fn(StateId) -> bool,
    starts: &[StateId],
) -> Result<Option<(usize, Route)>, Interruption> {
    const ON_PATH: u32 = u32::MAX;
    status.enter("finding the worst case".into(), 0);
    let steps = |id: StateId| graph.moves(id).map(|hop| hop.target);
    // The most steps to a legitimate state, plus one; 0 is not yet known.
    let mut heights: Vec<u32> =
        (0..graph.size() as u32).map(|id| u32::from(!illegitimate(StateId(id)))).collect();
    let mut path = Vec::new();
    for root in (0..graph.size() as u32).map(StateId) {
        if root.0 % 4096 == 0 {
            status.advance(4096);
            status.go_on()?;
        }
        if heights[root.index()] == 0 {
            heights[root.index()] = ON_PATH;
            path.push((root, steps(root)));
        }
        while let Some((id, rest)) = path.last_mut() {
            match rest.find(|next| matches!(heights[next.index()], 0 | ON_PATH)) {
                Some(next) if heights[next.index()] == ON_PATH => return Ok(None),
                Some(next) => {
                    heights[next.index()] = ON_PATH;
                    path.push((next, steps(next)));
                }
                None => {
                    heights[id.index()] = 1 + steps(*id).map(|next| heights[next.index()]).max().unwrap_or(0);
                    path.pop();
                }
            }
        }
    }
    let highest = heights.iter().copied().max().unwrap_or(1);
    let route = graph.shortest_route(starts, |_, _| false, |_, id| heights[id.index()] == highest);
    let mut route = route.expect("every stored state is reachable");
    for height in (1..highest).rev() {
        let next = graph.moves(route.end()).find(|hop| heights[hop.target.index()] == height);
        route.hops.extend(next);
    }
    Ok(Some((highest as usize - 1, route)))
}
