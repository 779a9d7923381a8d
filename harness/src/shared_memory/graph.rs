//! Who reads whom.

use crate::model::Pid;

/// An undirected graph of processes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Graph {
    /// Where the neighbours of each process begin in `neighbours`, and where the last end.
    starts: Vec<usize>,
    neighbours: Vec<Pid>,
}

impl Graph {
    /// `processes` processes, joined by `edges`. Loops and repeated edges are left out.
    ///
    /// # Panics
    /// If an edge names a process that does not exist.
    pub fn new(processes: usize, edges: impl IntoIterator<Item = (Pid, Pid)>) -> Self {
        let mut arcs: Vec<_> =
            edges.into_iter().filter(|(a, b)| a != b).flat_map(|(a, b)| [(a, b), (b, a)]).collect();
        arcs.sort_unstable();
        arcs.dedup();
        let mut starts = vec![0; processes + 1];
        for (from, _) in &arcs {
            assert!(from.index() < processes, "an edge names {from}, which does not exist");
            starts[from.index() + 1] += 1;
        }
        for at in 0..processes {
            starts[at + 1] += starts[at];
        }
        Self { starts, neighbours: arcs.into_iter().map(|(_, to)| to).collect() }
    }

    /// The tree in which process `i + 1` hangs under `parents[i]`.
    pub fn tree(parents: &[Pid]) -> Self {
        let processes = parents.len() + 1;
        Self::new(processes, parents.iter().copied().zip(Pid::all(processes).skip(1)))
    }

    /// Each process next to the one after it.
    pub fn chain(processes: usize) -> Self {
        Self::new(processes, Pid::all(processes).zip(Pid::all(processes).skip(1)))
    }

    /// A chain whose ends are joined.
    pub fn ring(processes: usize) -> Self {
        Self::new(processes, Pid::all(processes).zip(Pid::all(processes).cycle().skip(1)))
    }

    /// How many processes there are.
    #[inline]
    pub fn processes(&self) -> usize {
        self.starts.len().saturating_sub(1)
    }

    /// Where `process` stands.
    #[inline]
    pub fn place(&self, process: Pid) -> Place<'_> {
        let neighbours = &self.neighbours[self.starts[process]..self.starts[process.index() + 1]];
        Place { me: process, neighbours }
    }

    /// The place of every process, in order.
    #[inline]
    pub fn places(&self) -> impl DoubleEndedIterator<Item = Place<'_>> + Clone {
        Pid::all(self.processes()).map(|process| self.place(process))
    }
}

/// A process and its neighbours.
///
/// [`parent`](Self::parent) and [`children`](Self::children) are for trees that number each process
/// after its parent, as a [`Tree`](super::Tree) and a chain do.
#[derive(Clone, Copy, Debug)]
pub struct Place<'a> {
    /// The process.
    pub me: Pid,
    /// Its neighbours, lowest first.
    pub neighbours: &'a [Pid],
}

impl<'a> Place<'a> {
    /// The process above this one. The root has none.
    #[inline]
    pub fn parent(self) -> Option<Pid> {
        self.neighbours.first().copied().filter(|first| *first < self.me)
    }

    /// The processes right below this one, lowest first.
    #[inline]
    pub fn children(self) -> &'a [Pid] {
        &self.neighbours[usize::from(self.parent().is_some())..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn neighbours(graph: &Graph) -> Vec<Vec<u16>> {
        graph.places().map(|place| place.neighbours.iter().map(|process| process.0).collect()).collect()
    }

    #[test]
    fn rings_and_chains_list_each_neighbour_once() {
        assert_eq!(neighbours(&Graph::ring(4)), [[1, 3], [0, 2], [1, 3], [0, 2]]);
        assert_eq!(neighbours(&Graph::ring(2)), [[1], [0]]);
        assert_eq!(neighbours(&Graph::ring(1)), [[0; 0]]);
        assert_eq!(neighbours(&Graph::chain(3)), [vec![1], vec![0, 2], vec![1]]);
    }

    #[test]
    fn a_place_in_a_tree_knows_its_parent_and_children() {
        let graph = Graph::tree(&[0, 1, 1, 2].map(Pid));
        let family = |at| (graph.place(Pid(at)).parent(), graph.place(Pid(at)).children());
        assert_eq!(family(0), (None, &[Pid(1)][..]));
        assert_eq!(family(1), (Some(Pid(0)), &[Pid(2), Pid(3)][..]));
        assert_eq!(family(4), (Some(Pid(2)), &[][..]));
    }
}
