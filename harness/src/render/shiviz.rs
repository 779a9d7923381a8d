//! A story as a log with vector clocks, for ShiViz.

use super::{phrases, printable};
use crate::model::{Fate, Layout, Owner, Pid};
use crate::trace::{Frame, Story, TransmissionId};
use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, Write};
use std::rc::Rc;

/// ShiViz reads a file's first line as the pattern of an event, and its second as a separator of runs.
const HEADER: &str = "(?<event>.*)\\n(?<host>\\S*) (?<clock>{.*})\n\n";

/// Writes `story` as a ShiViz log: one event for each start of a process, and one for each move.
pub fn shiviz(story: &Story, out: &mut impl Write) -> io::Result<()> {
    out.write_all(HEADER.as_bytes())?;
    let (mut clocks, loop_start) = (Clocks::new(story), phrases::loop_start(story));
    for (number, frame) in story.frames.iter().enumerate() {
        let mut events = if number == 0 { starts(story) } else { moves(story, frame) };
        if let Some((_, text)) = events.last_mut().filter(|_| number + 1 == story.frames.len()) {
            *text += &format!(" | {}", phrases::verdict(&story.ending));
        }
        let looping = if loop_start.is_some_and(|start| number > start) { " (loop)" } else { "" };
        let stamps = clocks.advance(frame, events.iter().map(|(host, _)| *host));
        for ((host, text), clock) in events.iter().zip(stamps) {
            // The fixed first words keep a model's text from passing for a host and its clock.
            writeln!(out, "step {number}{looping}: {}\n{host} {clock}", printable(text))?;
        }
    }
    Ok(())
}

/// A column of the diagram.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Host {
    Process(Pid),
    Network,
    System,
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Process(process) => process.fmt(f),
            Self::Network => f.write_str("network"),
            Self::System => f.write_str("system"),
        }
    }
}

fn starts(story: &Story) -> Vec<(Host, String)> {
    let events = story.start.iter().filter_map(|(owner, value)| match owner {
        Owner::Process(process) => {
            let effects = story.frames[0].effects.iter().filter(|effect| effect.process == *process);
            Some((
                Host::Process(*process),
                effects.fold(format!("{process} starts as {value}"), |text, it| text + "; " + &it.words),
            ))
        }
        Owner::System => Some((Host::System, format!("the state is {value}"))),
        Owner::Disk(_) | Owner::Named(_) => None,
    });
    let events: Vec<_> = events.collect();
    // ShiViz refuses a log without events.
    if events.is_empty() { vec![(Host::System, "there is no state".into())] } else { events }
}

fn moves(story: &Story, frame: &Frame) -> Vec<(Host, String)> {
    let mut effects = BTreeMap::<Owner, String>::new();
    for (owner, change) in &frame.changes {
        *effects.entry(*owner).or_default() += &format!("; {}", phrases::assignment(change));
    }
    for effect in &frame.effects {
        *effects.entry(Owner::Process(effect.process)).or_default() += &format!("; {}", effect.words);
    }
    for message in frame.sent.iter().map(|id| &story.messages[id.0]).filter(|sent| sent.copied.is_none()) {
        let envelope = &message.envelope;
        *effects.entry(Owner::Process(envelope.from)).or_default() +=
            &format!("; sends {} to {}", envelope.msg.label, envelope.to);
    }
    let events = frame.acts.iter().map(|act| {
        let host = phrases::actor(story, frame, act).map_or(Host::Network, Host::Process);
        let own = [Owner::Process(act.process), Owner::System].map(|owner| effects.remove(&owner));
        (
            host,
            own.into_iter().flatten().fold(phrases::step(frame, &act.words), |text, effect| text + &effect),
        )
    });
    events.collect()
}

/// How many events of each host have happened before. Hosts with none are left out.
#[derive(Clone, Default)]
struct Clock(BTreeMap<Host, usize>);

impl Clock {
    /// Takes in `other`, the clock of an event at `host`.
    fn learn(&mut self, host: Host, other: &Self) {
        // Who knows of an event knows of all before it.
        if self.0.get(&host) < other.0.get(&host) {
            for (host, time) in &other.0 {
                let known = self.0.entry(*host).or_default();
                *known = (*known).max(*time);
            }
        }
    }
}

impl fmt::Display for Clock {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (at, (host, time)) in self.0.iter().enumerate() {
            write!(f, "{}\"{host}\":{time}", if at == 0 { '{' } else { ',' })?;
        }
        f.write_str("}")
    }
}

/// The clocks that later events can still depend on.
struct Clocks<'a> {
    story: &'a Story,
    latest: BTreeMap<Host, Rc<Clock>>,
    in_transit: BTreeMap<TransmissionId, Rc<Clock>>,
    neighbours: Vec<Vec<Host>>,
    last_movers: Vec<Host>,
}

impl<'a> Clocks<'a> {
    fn new(story: &'a Story) -> Self {
        let mut neighbours = vec![Vec::new(); story.processes];
        for &(a, b) in &story.edges {
            neighbours[a].push(Host::Process(b));
            neighbours[b].push(Host::Process(a));
        }
        let (latest, in_transit, last_movers) = Default::default();
        Self { story, latest, in_transit, neighbours, last_movers }
    }

    /// The hosts whose variables a move of `host` can read.
    fn read_by(&self, host: Host, frame: &Frame) -> &[Host] {
        match (self.story.layout, host) {
            (Layout::Global, _) => &self.last_movers,
            (Layout::Graph, Host::Process(process)) if !frame.fault => &self.neighbours[process],
            _ => &[],
        }
    }

    /// The clocks of the events of `frame`, which happen at `hosts`.
    fn advance(&mut self, frame: &Frame, hosts: impl Iterator<Item = Host>) -> Vec<Rc<Clock>> {
        let carried = frame.taken.and_then(|(id, fate)| {
            let clock = match fate {
                Fate::Duplicated => self.in_transit.get(&id).cloned(),
                Fate::Delivered | Fate::Lost => self.in_transit.remove(&id),
            };
            Some((Host::Process(self.story.messages[id.0].envelope.from), clock?))
        });
        // The moves of one step all read the old state, so none comes before another.
        let (mut stepped, mut stamps) = (BTreeMap::<Host, Rc<Clock>>::new(), Vec::new());
        for host in hosts {
            let own = stepped.get(&host).or(self.latest.get(&host));
            let mut clock = own.map(|own| Clock::clone(own)).unwrap_or_default();
            let read = self.read_by(host, frame).iter().filter_map(|other| self.latest.get_key_value(other));
            for (source, known) in read.chain(carried.as_ref().map(|(sender, sent)| (sender, sent))) {
                clock.learn(*source, known);
            }
            *clock.0.entry(host).or_default() += 1;
            let stamp = Rc::new(clock);
            stepped.insert(host, Rc::clone(&stamp));
            stamps.push(stamp);
        }
        self.last_movers = stepped.keys().copied().collect();
        self.latest.extend(stepped);
        for id in &frame.sent {
            let message = &self.story.messages[id.0];
            let clock = match message.copied {
                Some(_) => carried.as_ref().map(|(_, original)| original),
                None => self.latest.get(&Host::Process(message.envelope.from)),
            };
            self.in_transit.extend(clock.map(|clock| (*id, Rc::clone(clock))));
        }
        stamps
    }
}
