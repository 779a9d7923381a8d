//! A rooted tree as parameters: given outright, built to a shape, or drawn by the fuzzer.

use super::Graph;
use crate::model::{Draw, Pid};
use serde::{Deserialize, Serialize};

/// How a tree is built when its `parents` are not given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shape {
    /// Filled level by level, with `branching` children to a process.
    Balanced,
    /// Each process under the one before it.
    Chain,
    /// Every process under the root.
    Star,
    /// Each process under any earlier one. `fuzz` draws a tree for each run; `check` has one for each size.
    Random,
    /// Just as `parents` says.
    Explicit,
}

/// The parameters `parents`, `processes`, `shape` and `branching`. Process 0 is the root.
///
/// Make it a field of a struct marked `#[serde(rename = "Adapter")]`, whose other fields are structs of
/// parameters too, and call its methods from those of [`Algorithm`](crate::Algorithm).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tree {
    /// The parents of processes 1, 2 and so on, each lower than its child. If empty, the shape fills it.
    pub parents: Vec<Pid>,
    /// How many processes there are. It follows from `parents` where those are given.
    pub processes: Option<usize>,
    /// How to fill `parents`.
    pub shape: Shape,
    /// The children of each process in a balanced tree.
    pub branching: usize,
}

impl Default for Tree {
    fn default() -> Self {
        Self { parents: Vec::new(), processes: None, shape: Shape::Balanced, branching: 2 }
    }
}

impl Tree {
    const DEFAULT_PROCESSES: usize = 4;

    /// How many processes there are.
    pub fn processes(&self) -> usize {
        match self.parents.len() {
            0 => self.processes.unwrap_or(Self::DEFAULT_PROCESSES),
            others => others + 1,
        }
    }

    /// Refuses what is no tree, and fills in `parents`, so that a trace holds them.
    pub fn prepare(&mut self) -> Result<(), String> {
        let processes = self.processes();
        if let Some(said) = self.processes.filter(|said| *said != processes) {
            return Err(format!("`parents` describes {processes} processes, but `processes` is {said}"));
        }
        if processes < 2 {
            return Err("a tree needs at least 2 processes".into());
        }
        if self.branching == 0 {
            return Err("`branching` must be at least 1".into());
        }
        if let Some((child, parent)) = (1..).zip(&self.parents).find(|(child, parent)| parent.0 >= *child) {
            return Err(format!(
                "`parents` puts p{child} under {parent}; a parent must have the lower number"
            ));
        }
        if self.parents.is_empty() {
            self.parents = self.shaped().ok_or("`shape=explicit` needs `parents`")?;
        } else if self.shape != Shape::Random && self.shaped().is_some_and(|shaped| shaped != self.parents) {
            self.shape = Shape::Explicit;
        }
        self.processes = Some(processes);
        Ok(())
    }

    /// The parents that the shape calls for.
    fn shaped(&self) -> Option<Vec<Pid>> {
        let mut random = fastrand::Rng::with_seed(0);
        let parent = |child: usize| match self.shape {
            Shape::Balanced => Some((child - 1) / self.branching),
            Shape::Chain => Some(child - 1),
            Shape::Star => Some(0),
            // Not `usize`, whose values would differ between machines.
            Shape::Random => Some(random.u32(..child as u32) as usize),
            Shape::Explicit => None,
        };
        (1..self.processes()).map(parent).map(|parent| parent.map(Pid::new)).collect()
    }

    /// Draws what is not given: up to `most` processes, and the parent of each.
    pub fn draw(&mut self, draw: &mut Draw, most: u64) {
        if draw.given("parents") {
            return;
        }
        let mut processes = self.processes();
        draw.processes("processes", &mut processes, 2..=most);
        if processes != self.processes() {
            self.parents.clear();
        }
        self.processes = Some(processes);
        if self.shape == Shape::Random || !(draw.given("shape") || draw.given("branching")) {
            self.parents.resize(processes.saturating_sub(1), Pid(0));
            for (child, parent) in (1..=u16::MAX).zip(&mut self.parents) {
                draw.pick("parents", &mut parent.0, 0..child);
            }
        }
    }

    /// This tree with the children of `gone` moved up to its parent. Process 1 succeeds the root.
    pub fn without(&self, gone: Pid) -> Option<Self> {
        let heir = gone.index().checked_sub(1).map_or(Some(Pid(1)), |at| self.parents.get(at).copied())?;
        let parents = (1..=u16::MAX)
            .map(Pid)
            .zip(&self.parents)
            .filter(|(child, _)| child.without(gone).is_some_and(|renumbered| renumbered != Pid(0)))
            .map(|(_, parent)| parent.without(gone).or(heir.without(gone)))
            .collect::<Option<Vec<_>>>()?;
        let processes = Some(parents.len() + 1);
        (!parents.is_empty()).then_some(Self { parents, processes, ..*self })
    }

    /// How far each process of a prepared tree is from the root.
    pub fn depths(&self) -> Vec<usize> {
        let mut depths = Vec::with_capacity(self.processes());
        depths.push(0);
        self.parents.iter().for_each(|&parent| depths.push(depths[parent] + 1));
        depths
    }

    /// The graph of a prepared tree.
    pub fn graph(&self) -> Graph {
        Graph::tree(&self.parents)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn explicit(parents: &[u16]) -> Tree {
        Tree { parents: parents.iter().copied().map(Pid).collect(), ..Tree::default() }
    }

    fn prepared(mut tree: Tree) -> Result<Vec<u16>, String> {
        tree.prepare().map(|()| tree.parents.iter().map(|parent| parent.0).collect())
    }

    #[test]
    fn shapes_fill_in_the_parents() {
        let shaped = |shape| prepared(Tree { shape, processes: Some(6), ..Tree::default() }).unwrap();
        assert_eq!(shaped(Shape::Balanced), [0, 0, 1, 1, 2]);
        assert_eq!(shaped(Shape::Chain), [0, 1, 2, 3, 4]);
        assert_eq!(shaped(Shape::Star), [0; 5]);
        assert_eq!(prepared(explicit(&shaped(Shape::Random))), Ok(shaped(Shape::Random)));
    }

    #[test]
    fn what_is_no_tree_is_refused() {
        let refusal = |tree| prepared(tree).unwrap_err();
        assert!(refusal(explicit(&[0, 2])).contains("puts p2 under p2"));
        assert!(refusal(Tree { processes: Some(4), ..explicit(&[0]) }).contains("describes 2 processes"));
        assert!(refusal(Tree { processes: Some(1), ..Tree::default() }).contains("at least 2"));
        assert!(refusal(Tree { branching: 0, ..Tree::default() }).contains("branching"));
        assert!(refusal(Tree { shape: Shape::Explicit, ..Tree::default() }).contains("needs `parents`"));
    }

    #[test]
    fn any_process_can_be_removed_until_two_are_left() {
        let without = |gone| prepared(explicit(&[0, 1, 0, 2]).without(Pid(gone)).unwrap()).unwrap();
        assert_eq!([0, 1, 2, 3, 4].map(without), [[0, 0, 1], [0, 0, 1], [0, 0, 1], [0, 1, 2], [0, 1, 0]]);
        assert_eq!(explicit(&[0]).without(Pid(1)), None);
    }

    #[test]
    fn drawing_changes_only_what_a_knob_turns() {
        let mut tree = explicit(&[0, 1, 1, 2]);
        tree.prepare().unwrap();
        let mut drawn = tree.clone();
        drawn.draw(&mut Draw::new(&|_| false, &mut |_| None), 9);
        assert_eq!(drawn, tree);
        drawn.draw(&mut Draw::new(&|_| false, &mut |knob| Some(*knob.range.end())), 4);
        assert_eq!(prepared(drawn), Ok(vec![0, 1, 2]));
    }
}
