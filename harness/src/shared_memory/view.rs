//! What rules and properties can read.

use super::{Graph, Place, SharedMove};
use crate::model::Pid;

/// What a rule can read: the variables of one process and of its neighbours.
pub struct View<'a, Local> {
    place: Place<'a>,
    locals: &'a [Local],
}

impl<'a, Local> View<'a, Local> {
    /// The process whose view this is.
    #[inline]
    pub fn me(&self) -> Pid {
        self.place.me
    }

    /// Where it stands in the graph.
    #[inline]
    pub fn place(&self) -> Place<'a> {
        self.place
    }

    /// Its own variables.
    #[inline]
    pub fn own(&self) -> &'a Local {
        &self.locals[self.me()]
    }

    /// The variables of `neighbour`.
    ///
    /// # Panics
    /// If it is none: the rule would not be a local one.
    #[inline]
    pub fn of(&self, neighbour: Pid) -> &'a Local {
        let adjacent = self.place.neighbours.binary_search(&neighbour).is_ok();
        assert!(adjacent, "{} reads {neighbour}, which is not its neighbour", self.me());
        &self.locals[neighbour]
    }

    /// Each neighbour with its variables.
    #[inline]
    pub fn neighbours(&self) -> impl Iterator<Item = (Pid, &'a Local)> + Clone + use<'a, Local> {
        self.each(self.place.neighbours)
    }

    /// In a tree, the variables of the parent. The root has none.
    #[inline]
    pub fn parent(&self) -> Option<&'a Local> {
        self.place.parent().map(|parent| &self.locals[parent])
    }

    /// In a tree, each child with its variables.
    #[inline]
    pub fn children(&self) -> impl Iterator<Item = (Pid, &'a Local)> + Clone + use<'a, Local> {
        self.each(self.place.children())
    }

    /// In a ring or chain, the variables of the process before this one.
    #[inline]
    pub fn left(&self) -> &'a Local {
        self.of(Pid::new(self.me().index().checked_sub(1).unwrap_or(self.locals.len() - 1)))
    }

    /// In a ring or chain, the variables of the process after this one.
    #[inline]
    pub fn right(&self) -> &'a Local {
        self.of(Pid::new((self.me().index() + 1) % self.locals.len()))
    }

    #[inline]
    fn each(&self, processes: &'a [Pid]) -> impl Iterator<Item = (Pid, &'a Local)> + Clone + use<'a, Local> {
        let locals = self.locals;
        processes.iter().map(move |&process| (process, &locals[process]))
    }
}

/// What a property can read: the variables of every process.
pub struct System<'a, Local> {
    /// Who reads whom.
    pub graph: &'a Graph,
    /// The variables of each process.
    pub locals: &'a [Local],
    /// Whether the run began under `start=clean` and no corruption has struck since.
    pub undisturbed: bool,
}

impl<'a, Local> System<'a, Local> {
    /// Every process, in order.
    #[inline]
    pub fn processes(&self) -> impl DoubleEndedIterator<Item = Pid> + Clone + use<Local> {
        Pid::all(self.locals.len())
    }

    /// What `process` can read.
    #[inline]
    pub fn view(&self, process: Pid) -> View<'a, Local> {
        View { place: self.graph.place(process), locals: self.locals }
    }

    /// The view of every process, in order.
    #[inline]
    pub fn views(&self) -> impl Iterator<Item = View<'a, Local>> + Clone {
        self.processes().map(|process| self.view(process))
    }
}

/// One step of the daemon.
pub struct Step<'a, Local, Rule> {
    /// The state that every rule of the step has read.
    pub before: System<'a, Local>,
    /// The state that they leave.
    pub after: System<'a, Local>,
    pub(super) moves: &'a [SharedMove<Local, Rule>],
}

impl<'a, Local, Rule> Step<'a, Local, Rule> {
    /// Each process that moves, with its rule.
    #[inline]
    pub fn fired(&self) -> impl Iterator<Item = (Pid, &'a Rule)> + Clone + use<'a, Local, Rule> {
        self.moves.iter().filter_map(|chosen| match chosen {
            SharedMove::Fire(process, rule) => Some((*process, rule)),
            SharedMove::Corrupt(..) => None,
        })
    }
}
