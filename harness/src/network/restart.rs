//! Going down in the middle of a handler, and coming back.

use super::environment::tear;
use super::io::{Outlets, misuse};
use super::step::Event;
use super::{Io, Network, Protocol};
use crate::model::{Choose, Data, NoOption, Pid, Question};
use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

impl<P: Protocol<G>, G: Data + Default> Network<P, G> {
    /// Restarts `node`. True if it asks to renumber.
    #[cold]
    pub(super) fn restart(&self, (me, node): (Pid, &mut P::Node), outlets: &mut Outlets<P::Msg>) -> bool {
        // `start` takes a `Choose` beside its `Io`, and both answer from the dice.
        let dice = RefCell::new(std::mem::take(&mut outlets.check.dice));
        let (answer, before) =
            (|question: &Question| dice.borrow_mut().answer(question), outlets.environment.clone());
        let result = loop {
            let attempt = catch_unwind(AssertUnwindSafe(|| {
                let disk =
                    outlets.environment.get_mut().and_then(|it| it.disks.get_mut(me.index())?.as_mut());
                let has_disk = disk.map(|disk| disk.recover(&mut Choose::new(&mut &answer))).is_some();
                let mut io = Io { start: Some(&answer), ..self.io(me, me, outlets) };
                *node = match has_disk {
                    true => self.protocol.start(&mut io, &mut Choose::new(&mut &answer)),
                    false => self.protocol.restart(node, &mut io),
                };
                io.renumbers
            }));
            // As at the start, a choice among no options rules out the choices before it.
            if !attempt.as_ref().is_err_and(|payload| payload.is::<NoOption>()) || !dice.borrow_mut().retry()
            {
                break attempt;
            }
            outlets.sent.clear();
            outlets.environment.clone_from(&before);
        };
        outlets.check.dice = dice.into_inner();
        result.unwrap_or_else(|payload| match payload.downcast_ref() {
            Some(NoOption(name)) => misuse(format_args!("{me} cannot restart: `{name}` has no options")),
            None => resume_unwind(payload),
        })
    }

    /// [`react`](Self::react), of which only the first effects come about.
    ///
    /// A process with a disk may not have come to what it put in its variables last, so it is left with those from
    /// before, and what it has reported does not count. Any other changes them at once, and then sends.
    #[cold]
    pub(super) fn react_torn(
        &self,
        (me, node): (Pid, &mut P::Node),
        event: Event<P::Msg>,
        outlets: &mut Outlets<P::Msg>,
    ) {
        let before = outlets.environment.get().and_then(|it| it.disk(me)).map(|_| node.clone());
        self.react((me, node), event, outlets);
        let sends = tear(outlets.environment.get_mut(), outlets.sent.len(), before.is_none(), outlets.check);
        outlets.sent.truncate(sends);
        if let Some(before) = before {
            (*node, outlets.check.failed) = (before, None);
            outlets.check.step_marks.clear();
        }
    }
}
