//! What survives a crash.

use crate::model::{AnyData, Choose, Identity, Value};
use serde::{Deserialize, Serialize, Serializer};
use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

/// A place on a process's disk that holds one `T`. A write to it is atomic.
///
/// ```
/// # use schedfuzz_harness::prelude::*;
/// const LOG: File<u8> = File::new("log");
/// fn append(io: &mut Io<()>, length: usize, entry: u8) {
///     io.write(LOG.at(length), entry);
///     io.sync();
/// }
/// ```
pub struct File<T>(pub(super) Block, PhantomData<fn() -> T>);

impl<T> File<T> {
    /// The place that traces call `name`.
    pub const fn new(name: &'static str) -> Self {
        Self(Block { name, index: None }, PhantomData)
    }

    /// One of a row of such places, such as `log[3]`. A crash can keep a write to one and lose that to another.
    pub const fn at(self, index: usize) -> Self {
        Self(Block { index: Some(index), ..self.0 }, PhantomData)
    }
}

impl<T> Clone for File<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for File<T> {}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Block {
    name: &'static str,
    index: Option<usize>,
}

impl fmt::Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)?;
        self.index.map_or(Ok(()), |index| write!(f, "[{index}]"))
    }
}

impl Serialize for Block {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// What a crash leaves of the writes to one block since the last sync.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Survivor {
    Kept,
    Lost,
    /// The value from this many before the last.
    Earlier(usize),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub(super) struct Disk {
    synced: BTreeMap<Block, AnyData>,
    /// By block, and then oldest first. Only the last write that survives counts, so a value is here once.
    unsynced: Vec<(Block, Option<AnyData>)>,
}

impl Disk {
    pub fn read(&self, block: Block) -> Option<&AnyData> {
        let written = self.unsynced.iter().rfind(|(other, _)| *other == block);
        written.map_or_else(|| self.synced.get(&block), |(_, value)| value.as_ref())
    }

    /// `None` erases.
    pub fn write(&mut self, block: Block, value: Option<AnyData>) {
        if !self.read(block).is_same(&value.as_ref()) {
            self.unsynced.retain(|(other, old)| *other != block || !old.is_same(&value));
            self.unsynced.insert(self.unsynced.partition_point(|(other, _)| *other <= block), (block, value));
        }
    }

    pub fn sync(&mut self) {
        for (block, value) in self.unsynced.drain(..) {
            match value {
                Some(value) => self.synced.insert(block, value),
                None => self.synced.remove(&block),
            };
        }
    }

    /// Keeps the subset of the unsynced writes that `choose` picks.
    pub fn recover(&mut self, choose: &mut Choose) {
        for writes in std::mem::take(&mut self.unsynced).chunk_by(|a, b| a.0 == b.0) {
            let (Block { name, index }, last) = (writes[0].0, writes.len() - 1);
            let options =
                [Survivor::Kept, Survivor::Lost].into_iter().chain((1..=last).map(Survivor::Earlier));
            self.unsynced.extend(match choose.ask(name, index, true, options.collect::<Vec<_>>()) {
                Survivor::Kept => Some(writes[last].clone()),
                Survivor::Lost => None,
                Survivor::Earlier(back) => Some(writes[last - back].clone()),
            });
        }
        self.sync();
    }

    /// For people. Blocks hold values of different types, so this is not a map.
    pub fn shown(&self) -> Value {
        let entry = |block: &Block, value: Option<&AnyData>| {
            Value::Tuple(vec![
                Value::Text(block.to_string()),
                value.map_or(Value::Variant("Erased", Vec::new()), AnyData::value),
            ])
        };
        let synced = self.synced.iter().map(|(block, value)| entry(block, Some(value)));
        let unsynced = self.unsynced.iter().map(|(block, value)| entry(block, value.as_ref()));
        Value::Struct(
            "Disk",
            vec![("synced", Value::List(synced.collect())), ("unsynced", Value::List(unsynced.collect()))],
        )
    }
}
