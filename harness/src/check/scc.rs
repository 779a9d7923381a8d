//! Strongly connected components, by Pearce's form of Tarjan's algorithm: one number for each state.

use super::Interruption;
use super::graph::StateGraph;
use super::limits::Progress;
use super::pages::Pages;
use super::store::StateId;

/// Which component each state is in.
pub struct Sccs(Pages<u32>);

/// A component's name. These count down from the top, clear of the numbers of unfinished states.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SccId(u32);

struct Call {
    state: StateId,
    next_edge: u32,
    is_root: bool,
}

impl Sccs {
    #[inline]
    pub fn of(&self, id: StateId) -> SccId {
        SccId(self.0[id.index()])
    }

    /// Splits the states that are `included`, and calls `found` with the members of each component
    /// that has a loop.
    pub fn find(
        graph: &StateGraph,
        status: &Progress,
        included: impl Fn(StateId) -> bool,
        mut found: impl FnMut(&Self, &[StateId]),
    ) -> Result<Self, Interruption> {
        let mut this = Self(Pages::zeroed(graph.size())?);
        let (mut calls, mut open) = (Vec::<Call>::new(), Vec::<StateId>::new());
        let (mut next_number, mut next_component, mut visits) = (1, u32::MAX, 0u32);
        for root in graph.all().filter(|id| included(*id)) {
            let mut entering = Some(root).filter(|root| this.0[root.index()] == 0);
            loop {
                let number = &mut this.0[..];
                if let Some(state) = entering.take() {
                    number[state.index()] = next_number;
                    next_number += 1;
                    calls.push(Call { state, next_edge: 0, is_root: true });
                    visits += 1;
                    if visits % 4096 == 0 {
                        status.advance(4096);
                        status.go_on()?;
                    }
                }
                let Some(call) = calls.last_mut() else { break };
                let state = call.state;
                for edge in &graph.edges(state)[call.next_edge as usize..] {
                    if let Some(next) = Some(edge.target()).filter(|next| included(*next)) {
                        if number[next.index()] == 0 {
                            // This edge is looked at again when its target is finished.
                            entering = Some(next);
                            break;
                        }
                        if number[next.index()] < number[state.index()] {
                            (number[state.index()], call.is_root) = (number[next.index()], false);
                        }
                    }
                    call.next_edge += 1;
                }
                if entering.is_some() {
                    continue;
                }
                open.push(state);
                if calls.pop().is_some_and(|call| call.is_root) {
                    let outside =
                        open.iter().rposition(|other| number[other.index()] < number[state.index()]);
                    let first = outside.map_or(0, |at| at + 1);
                    let members = &open[first..];
                    members.iter().for_each(|member| number[member.index()] = next_component);
                    (next_number, next_component) = (next_number - members.len() as u32, next_component - 1);
                    if members.len() > 1 || graph.targets(state).any(|next| next == state) {
                        found(&this, members);
                    }
                    open.truncate(first);
                }
            }
        }
        Ok(this)
    }
}
