//! A network with its faults and timers, written from the manual and with no care for speed.

use super::table::{Effect, Labels, Table, Word};
use schedfuzz_harness::trace::Trace;
use std::collections::{BTreeMap, BTreeSet};

pub const BUDGETS: [&str; 5] = ["losses", "duplicates", "partitions", "crashes", "timeouts"];

#[derive(Clone, Debug)]
pub struct Net {
    pub table: Table,
    pub is_fifo: bool,
    pub channel_bound: usize,
    pub budgets: [u8; 5],
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct State {
    nodes: Vec<u8>,
    channels: BTreeMap<(usize, usize), Vec<Word>>,
    ghost: u8,
    down: u64,
    cut_off: u64,
    spent: [u8; 5],
    /// In the calm, the timers that are still to fire in this round.
    round: Option<Vec<(usize, Word)>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Task {
    Own(usize, Word),
    Restart(usize),
    Channel(usize, usize),
    Message(usize, usize, Word),
    Heal,
}

#[derive(Clone)]
pub struct Step {
    /// As a trace has it, but for punctuation.
    pub name: String,
    pub task: Option<Task>,
    pub is_fault: bool,
    /// Whether it is a timer that the budget does not pay for.
    pub is_free: bool,
    pub breaks: bool,
    pub to: State,
}

impl State {
    pub fn is_calm(&self) -> bool {
        self.round.is_some()
    }
}

impl Net {
    pub fn settings(&self) -> String {
        let Table { seed, processes, flips } = self.table;
        let budgets: String =
            BUDGETS.iter().zip(self.budgets).map(|(name, budget)| format!(" {name}={budget}")).collect();
        let channels = if self.is_fifo { "fifo" } else { "unordered" };
        format!(
            "seed={seed} processes={processes} flips={flips} channels={channels} channel-bound={}{budgets}",
            self.channel_bound
        )
    }

    /// This network with the budgets of `trace`, which shrinking may have lowered.
    pub fn as_in(&self, trace: &Trace) -> Self {
        let budget =
            |name| trace.params.iter().find(|entry| entry.name == name).unwrap().value.text.parse().unwrap();
        Self { budgets: BUDGETS.map(budget), ..self.clone() }
    }

    fn apply(&self, state: &mut State, me: usize, effect: Effect) -> bool {
        state.nodes[me] = effect.node;
        for (to, word) in effect.sends {
            state.ghost = self.table.watch(state.ghost, word);
            let channel = state.channels.entry((me, to)).or_default();
            channel.push(word);
            if !self.is_fifo {
                channel.sort();
            }
        }
        effect.breaks
    }

    pub fn start(&self) -> State {
        let mut state = State { nodes: vec![0; self.table.processes], ..State::default() };
        (0..self.table.processes).for_each(|me| _ = self.apply(&mut state, me, self.table.boot(me, None)));
        state
    }

    pub fn labels(&self, state: &State) -> Labels {
        let transit = state
            .channels
            .iter()
            .flat_map(|(&(from, to), words)| words.iter().map(move |word| (from, to, *word)));
        let mut labels =
            self.table.labels(&state.nodes, &transit.collect::<Vec<_>>(), state.ghost, state.down);
        labels.is_outside |= state.channels.values().any(|words| words.len() > self.channel_bound);
        labels
    }

    /// Who waits for `property` in `state`, given who waited before.
    pub fn waiting(&self, property: &str, before: u64, state: &State) -> u64 {
        let labels = self.labels(state);
        match property {
            "response" => (before | labels.triggers) & !labels.goals,
            "convergence" => (!labels.is_legitimate).into(),
            _ => 0,
        }
    }

    fn offered(&self, state: &State) -> Vec<(usize, Word)> {
        let up = (0..state.nodes.len()).filter(|me| state.down >> me & 1 == 0);
        up.flat_map(|me| self.table.offered(me, state.nodes[me]).map(move |word| (me, word))).collect()
    }

    /// The tasks that are enabled. A timer that is set is, whether or not it may fire.
    pub fn enabled(&self, state: &State) -> BTreeSet<Task> {
        let own = self
            .offered(state)
            .into_iter()
            .filter(|(_, word)| *word != Word::May)
            .map(|(me, word)| Task::Own(me, word));
        own.chain(self.steps(state).into_iter().filter_map(|step| step.task)).collect()
    }

    fn spend(&self, state: &State, budget: usize) -> Option<State> {
        let mut next = state.clone();
        next.spent[budget] += 1;
        (next.spent[budget] <= self.budgets[budget] && !state.is_calm()).then_some(next)
    }

    /// Every step, with the timers whose turn it is whether or not time passes.
    pub fn steps(&self, state: &State) -> Vec<Step> {
        let plain = |name, task: Option<Task>, to| Step {
            name,
            task,
            is_fault: task.is_none(),
            is_free: false,
            breaks: false,
            to,
        };
        let handled = |name, task, mut to: State, me: usize, word| {
            let breaks = self.apply(&mut to, me, self.table.effect(me, state.nodes[me], word));
            Step { name, task, is_fault: false, is_free: false, breaks, to }
        };
        let (timers, inputs): (Vec<_>, Vec<_>) =
            self.offered(state).into_iter().partition(|(_, word)| *word >= Word::Timer);
        let input = |(me, word)| {
            handled(
                format!("Input{me}{word:?}"),
                (word != Word::May).then_some(Task::Own(me, word)),
                state.clone(),
                me,
                word,
            )
        };
        let mut steps: Vec<_> = inputs.into_iter().map(input).collect();
        let left: Vec<_> = timers
            .iter()
            .filter(|timer| state.round.iter().flatten().any(|due| due == *timer))
            .copied()
            .collect();
        let due = if left.is_empty() { timers } else { left };
        for &(me, word) in &due {
            let round = Some(due.iter().filter(|other| **other != (me, word)).copied().collect());
            let (is_free, to) =
                self.spend(state, 4).map_or((true, State { round, ..state.clone() }), |paid| (false, paid));
            steps.push(Step {
                is_free,
                ..handled(format!("Timeout{me}{word:?}"), Some(Task::Own(me, word)), to, me, word)
            });
        }
        for (me, bit) in (0..state.nodes.len()).map(|me| (me, 1 << me)) {
            if state.down & bit != 0 {
                let mut to = State { down: state.down ^ bit, ..state.clone() };
                self.apply(&mut to, me, self.table.boot(me, Some(state.nodes[me])));
                steps.push(plain(format!("Restart{me}"), Some(Task::Restart(me)), to));
            } else {
                steps.extend(
                    self.spend(state, 3)
                        .map(|to| plain(format!("Crash{me}"), None, State { down: to.down | bit, ..to })),
                );
            }
            if state.cut_off & bit == 0
                && state.nodes.len() - state.cut_off.count_ones() as usize > 1
                && !state.is_calm()
            {
                let to = if state.cut_off == 0 { self.spend(state, 2) } else { Some(state.clone()) };
                steps.extend(
                    to.map(|to| {
                        plain(format!("CutOff{me}"), None, State { cut_off: to.cut_off | bit, ..to })
                    }),
                );
            }
        }
        steps.extend(
            (state.cut_off != 0)
                .then(|| plain("Heal".into(), Some(Task::Heal), State { cut_off: 0, ..state.clone() })),
        );
        for (&(from, to), words) in &state.channels {
            for (at, &word) in words
                .iter()
                .enumerate()
                .filter(|(at, word)| *at == 0 || !self.is_fifo && words[at - 1] != **word)
            {
                let name = |verb| format!("{verb}from{from}to{to}msg{word:?}");
                let changed = |mut next: State, change: &dyn Fn(&mut Vec<Word>)| {
                    change(next.channels.get_mut(&(from, to)).unwrap());
                    next.channels.retain(|_, words| !words.is_empty());
                    next
                };
                let without = |next| changed(next, &|words| _ = words.remove(at));
                let task =
                    Some(if self.is_fifo { Task::Channel(from, to) } else { Task::Message(from, to, word) });
                let is_dropped =
                    state.down >> to & 1 == 1 || state.cut_off >> from & 1 != state.cut_off >> to & 1;
                let arrived = without(state.clone());
                steps.push(if is_dropped {
                    plain(name("Deliver"), task, arrived)
                } else {
                    handled(name("Deliver"), task, arrived, to, word)
                });
                steps.extend(self.spend(state, 0).map(|next| plain(name("Lose"), None, without(next))));
                steps.extend(self.spend(state, 1).map(|next| {
                    plain(name("Duplicate"), None, changed(next, &|words| words.insert(at, word)))
                }));
            }
        }
        steps
    }
}
