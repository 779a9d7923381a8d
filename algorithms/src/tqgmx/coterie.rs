//! Families of quorums in which every two intersect.

use schedfuzz_harness::model::Options;
use schedfuzz_harness::{Choose, Pid, Set, Subsets};
use serde::{Deserialize, Serialize};

/// A family of quorums, for any number of processes.
///
/// A grid or a plane that has more points than there are processes is folded: point `p` belongs to
/// process `p mod n`. Quorums that shared a point still share a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Coterie {
    /// Every set of just over half of the processes.
    Majority,
    /// A row and a column of a square.
    Grid,
    /// Process 0 alone.
    Singleton,
    /// The lines of a finite projective plane.
    #[serde(alias = "FiniteProjectivePlane", alias = "Fpp")]
    ProjectivePlane,
}

/// Perfect difference sets for the orders 1, 2, 3, 4, 5, 7 and 8. The shifts of one with `k` members,
/// modulo `k(k - 1) + 1`, are the lines of a plane.
const DIFFERENCE_SETS: [&[usize]; 7] = [
    &[0, 1],
    &[0, 1, 3],
    &[0, 1, 3, 9],
    &[0, 1, 4, 14, 16],
    &[0, 1, 3, 8, 12, 18],
    &[0, 1, 3, 13, 32, 36, 43, 52],
    &[0, 1, 3, 7, 15, 31, 36, 54, 63],
];

impl Coterie {
    pub(super) const ALL: [Self; 4] = [Self::Majority, Self::Grid, Self::Singleton, Self::ProjectivePlane];

    /// One of this coterie's quorums over `processes` processes.
    pub fn choose(self, processes: usize, choose: &mut Choose) -> Set {
        let folded = move |point: usize| Pid::new(point % processes);
        match self {
            Self::Majority => choose.pick("quorum", Subsets { processes, members: processes / 2 + 1 }),
            Self::Singleton => Set::of(Pid(0)),
            Self::Grid => {
                let side = (processes - 1).isqrt() + 1;
                let cross = |cell: usize| {
                    (0..side).flat_map(move |i| [cell / side * side + i, i * side + cell % side])
                };
                choose.pick("quorum", Numbered(processes, |cell| cross(cell).map(folded).collect()))
            }
            Self::ProjectivePlane => {
                let points = |set: &[usize]| set.len() * (set.len() - 1) + 1;
                let set = DIFFERENCE_SETS
                    .into_iter()
                    .find(|set| points(set) >= processes)
                    .expect("73 points suffice");
                let line =
                    |shift: usize| set.iter().map(|point| folded((point + shift) % points(set))).collect();
                choose.pick("quorum", Numbered(points(set), line))
            }
        }
    }
}

/// So many quorums, each made from its number.
struct Numbered<F: Fn(usize) -> Set>(usize, F);

impl<F: Fn(usize) -> Set> Options for Numbered<F> {
    type Item = Set;

    fn size(&self) -> u64 {
        self.0 as u64
    }

    fn at(&self, index: u64) -> Set {
        self.1(index as usize)
    }

    fn index_of(&self, quorum: &Set) -> Option<u64> {
        (0..self.size()).find(|index| self.at(*index) == *quorum)
    }
}
