//! The messages in transit.

use super::Channels;
use crate::model::{Data, Limit, Offer, Pid, Task, kind_of};
use serde::{Deserialize, Serialize};

/// A message with its sender and receiver.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Envelope<Msg> {
    /// The sender.
    pub from: Pid,
    /// The receiver.
    pub to: Pid,
    /// The message.
    pub msg: Msg,
}

impl<Msg> Envelope<Msg> {
    #[inline]
    fn channel(&self) -> u32 {
        channel(self.from, self.to)
    }
}

#[inline]
fn channel(from: Pid, to: Pid) -> u32 {
    u32::from(from.0) << 16 | u32::from(to.0)
}

/// Messages in one canonical order: by sender and receiver, then as sent (FIFO) or by content (unordered).
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Transit<Msg>(pub Vec<Envelope<Msg>>);

impl<Msg: Data + Ord> Transit<Msg> {
    /// Puts the messages from position `first_new` on, which have just been appended, in their places.
    #[inline(always)]
    pub fn sort_in(&mut self, channels: Channels, first_new: usize) {
        let all = &mut self.0[..];
        for mut at in first_new..all.len() {
            let channel = all[at].channel();
            while at > 0 && all[at - 1].channel() > channel {
                all.swap(at - 1, at);
                at -= 1;
            }
            while channels == Channels::Unordered && at > 0 && all[at - 1] > all[at] {
                all.swap(at - 1, at);
                at -= 1;
            }
        }
    }

    /// Where the message that a move names stands: the channel's first, or the one equal to `msg`.
    #[inline(always)]
    pub fn position(&self, from: Pid, to: Pid, msg: Option<&Msg>) -> usize {
        let first = self.0.partition_point(|other| other.channel() < channel(from, to));
        first + msg.map_or(0, |msg| self.0[first..].iter().take_while(|other| other.msg != *msg).count())
    }

    /// Calls `visit` with each message that can arrive next, and with what a move needs to name it.
    #[inline(always)]
    pub fn each_arrival(&self, channels: Channels, mut visit: impl FnMut(Offer, Option<&Msg>)) {
        let offer = |next: &Envelope<Msg>, task| Offer {
            task: Some(task),
            process: next.to,
            source: next.from,
            kind: kind_of(&next.msg),
        };
        match channels {
            Channels::Fifo => {
                let mut last = u32::MAX;
                for next in &self.0 {
                    if std::mem::replace(&mut last, next.channel()) != next.channel() {
                        visit(offer(next, Task::channel(next.from, next.to)), None);
                    }
                }
            }
            Channels::Unordered => {
                for copies in self.0.chunk_by(|a, b| a == b) {
                    visit(offer(&copies[0], Task::of(&copies[0])), Some(&copies[0].msg));
                }
            }
        }
    }

    #[inline]
    pub fn fits(&self, bound: Limit) -> bool {
        bound == Limit::Unbounded
            || self
                .0
                .chunk_by(|a, b| a.channel() == b.channel())
                .all(|queue| bound.allows(queue.len() as u32))
    }
}
