//! Coming back from a crash, with the choices that starting afresh makes.

use super::{Envelope, Io, Network, Protocol};
use crate::model::{Check, Choose, Data, Labeller, Pid, Question, Sequences, syntax};
use std::collections::BTreeMap;

/// The choices that do not take their first option, with their values in RON.
pub(super) type Choices = BTreeMap<String, String>;

/// Each way is a move of its own, so there must not be too many to list.
const MOST_WAYS: usize = 4096;

impl<P: Protocol<G>, G: Data + Default> Network<P, G> {
    /// Restarts `node`. True if it asks to renumber.
    #[cold]
    pub(super) fn restart(
        &self,
        (me, node): (Pid, &mut P::Node),
        choices: &Choices,
        check: &mut Check,
        sent: &mut Vec<Envelope<P::Msg>>,
    ) -> bool {
        let mut labeller = Labeller::default();
        let mut answer = |question: &Question| {
            choices.get(&labeller.label(question)).and_then(|text| question.find(text).ok()).unwrap_or(0)
        };
        let mut io = Io { choose: Some(Choose::new(&mut answer)), ..self.io(me, me, check, sent) };
        *node = self.protocol.restart(node, &mut io);
        io.renumbers
    }

    /// Each way in which the `crashed` process can come back.
    #[cold]
    pub(super) fn ways_to_restart(&self, me: Pid, crashed: &P::Node) -> Vec<Choices> {
        let (mut check, mut sent) = (Check::idle(P::PROPERTIES), Vec::new());
        // Only starting afresh can choose. Where it does not, `restart` need not run before its step.
        let mut starts = Sequences::default();
        starts.next(|choose| self.protocol.start(&mut self.io(me, me, &mut check, &mut sent), choose));
        if starts.next(|_| ()).is_none() {
            return vec![Choices::new()];
        }
        let ways = Sequences::all(|choose| {
            let (mut labeller, mut choices) = (Labeller::default(), Choices::new());
            let mut answer = |question: &Question| {
                let (label, index) = (labeller.label(question), choose.answer(question));
                choices.extend((index > 0).then(|| (label, syntax::print(&(question.value_at)(index)))));
                index
            };
            let io = self.io(me, me, &mut check, &mut sent);
            self.protocol.restart(crashed, &mut Io { choose: Some(Choose::new(&mut answer)), ..io });
            choices
        });
        let ways: Vec<_> = ways.take(MOST_WAYS + 1).collect();
        assert!(
            ways.len() <= MOST_WAYS,
            "{me} can start afresh in over {MOST_WAYS} ways; write `restart`, to keep what it chose"
        );
        ways
    }
}
