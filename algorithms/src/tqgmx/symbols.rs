//! The symbols of the supplement's Figure 1 that speak of messages.

use super::balances::{Balance, pair_of};
use super::{Global, Msg, Token};
use schedfuzz_harness::Pid;
use smallvec::{SmallVec, smallvec};

/// The types of message that pass between a holder `i` and another process `k`.
#[derive(Clone, Copy)]
pub(super) enum Type {
    Subtoken,
    Release,
    Acquired,
    Leave,
    Ack,
}

/// The messages of each type between `i` and `k`. `release` and `ack` go from `k` to `i`, and the rest to `k`.
#[derive(Clone, Copy, Default)]
pub(super) struct Pair {
    pub i: Pid,
    pub k: Pid,
    sent: [i32; 5],
    in_transit: [i32; 5],
}

impl Pair {
    /// S: how many have been sent. Only differences are known, so `release` and `leave` count as 0.
    pub fn s(&self, of: Type) -> i32 {
        self.sent[of as usize]
    }

    /// C: how many are in transit.
    pub fn c(&self, of: Type) -> i32 {
        self.in_transit[of as usize]
    }

    /// R: how many have been received.
    pub fn r(&self, of: Type) -> i32 {
        self.s(of) - self.c(of)
    }
}

/// The `token` and `subtoken` messages that are on their way to one process.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Granted {
    pub token: u16,
    pub subtoken: u16,
}

/// What one state gives the symbols.
pub(super) struct Symbols<'a> {
    /// `tok`: the main token, held or in transit.
    pub tok: Option<&'a Token>,
    /// C of `token`, `subtoken` and `release`, over all channels.
    pub c_token: usize,
    pub c_subtoken: usize,
    pub c_release: usize,
    /// By receiver.
    pub granted: SmallVec<[Granted; 8]>,
    /// The pairs of which anything is known. For any other, each symbol is 0 or false.
    pairs: SmallVec<[Pair; 8]>,
}

impl<'a> Symbols<'a> {
    #[inline(always)]
    pub fn of(view: &Global<'a>) -> Self {
        let granted = smallvec![Granted::default(); view.nodes.len()];
        let mut this =
            Self { tok: None, c_token: 0, c_subtoken: 0, c_release: 0, granted, pairs: SmallVec::new() };
        for &(i, k, Balance { lent, told, asked }) in &view.ghost.0 {
            this.pairs.push(Pair { i, k, sent: [lent, 0, told, 0, -asked], in_transit: [0; 5] });
        }
        view.messages().for_each(|sent| {
            let of = match &sent.msg {
                Msg::Token(token) => {
                    (this.tok, this.c_token) = (this.tok.or(Some(token)), this.c_token + 1);
                    return this.granted[sent.to.index()].token += 1;
                }
                Msg::Subtoken => {
                    this.granted[sent.to.index()].subtoken += 1;
                    this.c_subtoken += 1;
                    Type::Subtoken
                }
                Msg::Release => {
                    this.c_release += 1;
                    Type::Release
                }
                Msg::Acquired => Type::Acquired,
                Msg::Leave => Type::Leave,
                Msg::Ack => Type::Ack,
                _ => return,
            };
            this.enter(pair_of(sent)).in_transit[of as usize] += 1;
        });
        for (me, process) in view.processes() {
            (process.acqs | process.acks).iter().for_each(|k| _ = this.enter((me, k)));
            process.home.into_iter().chain(process.holder).for_each(|i| _ = this.enter((i, me)));
        }
        this.tok = view.nodes.iter().find_map(|process| process.token.as_deref()).or(this.tok);
        this
    }

    #[inline(always)]
    fn enter(&mut self, (i, k): (Pid, Pid)) -> &mut Pair {
        let at = self.pairs.iter().position(|pair| (pair.i, pair.k) == (i, k)).unwrap_or_else(|| {
            self.pairs.push(Pair { i, k, ..Pair::default() });
            self.pairs.len() - 1
        });
        &mut self.pairs[at]
    }

    /// Every pair for which some symbol is not 0 or false.
    pub fn pairs(&self) -> &[Pair] {
        &self.pairs
    }

    pub fn pair(&self, i: Pid, k: Pid) -> Pair {
        self.pairs.iter().find(|pair| (pair.i, pair.k) == (i, k)).copied().unwrap_or(Pair {
            i,
            k,
            ..Pair::default()
        })
    }
}
