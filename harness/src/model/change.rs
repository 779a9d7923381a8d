//! The differences between two values.

use super::Value;
use std::fmt;

/// The way from a value to a part of it. It shows as `token.queue[2]`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Path(Vec<Segment>);

/// One level of a path: a position among a value's children, and its name if that is a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Segment {
    Field(usize, &'static str),
    Item(usize),
    /// Into the only thing that an option or a variant holds.
    Inside,
}

impl Path {
    /// Whether this is the whole value.
    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|turn| *turn == Segment::Inside)
    }

    /// At each level, which of the value's children the path leads into.
    pub fn positions(&self) -> impl Iterator<Item = usize> {
        self.0.iter().map(|turn| match *turn {
            Segment::Field(at, _) | Segment::Item(at) => at,
            Segment::Inside => 0,
        })
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let named = self.0.iter().filter(|turn| **turn != Segment::Inside);
        named.enumerate().try_for_each(|(depth, turn)| match turn {
            Segment::Field(_, name) => write!(f, "{}{name}", if depth == 0 { "" } else { "." }),
            Segment::Item(index) => write!(f, "[{index}]"),
            Segment::Inside => Ok(()),
        })
    }
}

/// One part of a value that is no longer what it was.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    /// Which part.
    pub path: Path,
    /// What it was.
    pub old: Value,
    /// What it is.
    pub new: Value,
}

impl Change {
    /// Makes this change in `value`, which must be the value that it was found in.
    pub fn apply(&self, value: &mut Value) {
        let part = self.path.0.iter().fold(value, |value, turn| match (value, *turn) {
            (Value::Struct(_, fields) | Value::StructVariant(_, fields), Segment::Field(at, _)) => {
                &mut fields[at].1
            }
            (Value::List(items) | Value::Tuple(items) | Value::Variant(_, items), Segment::Item(at)) => {
                &mut items[at]
            }
            (Value::Variant(_, items), _) => &mut items[0],
            (Value::Option(Some(inner)), _) => inner,
            (other, _) => other,
        });
        *part = self.new.clone();
    }
}

/// The smallest parts that turn `old` into `new`.
pub fn changes(old: &Value, new: &Value) -> Vec<Change> {
    let mut found = Vec::new();
    compare(old, new, &mut Path::default(), &mut found);
    found
}

fn compare(old: &Value, new: &Value, path: &mut Path, found: &mut Vec<Change>) {
    if old == new {
        return;
    }
    let mut descend = |turn, old, new| {
        path.0.push(turn);
        compare(old, new, path, found);
        path.0.pop();
    };
    match (old, new) {
        (Value::Struct(a, old), Value::Struct(b, new))
        | (Value::StructVariant(a, old), Value::StructVariant(b, new))
            if a == b && old.iter().map(|field| field.0).eq(new.iter().map(|field| field.0)) =>
        {
            (old.iter().zip(new).enumerate())
                .for_each(|(at, (a, b))| descend(Segment::Field(at, a.0), &a.1, &b.1));
        }
        (Value::List(old), Value::List(new)) | (Value::Tuple(old), Value::Tuple(new))
            if is_table(old, new) =>
        {
            old.iter().zip(new).enumerate().for_each(|(at, (a, b))| descend(Segment::Item(at), a, b));
        }
        (Value::Option(Some(old)), Value::Option(Some(new))) => descend(Segment::Inside, old, new),
        (Value::Variant(a, old), Value::Variant(b, new))
            if a == b && matches!(old[..], [Value::Struct(..)]) =>
        {
            descend(Segment::Inside, &old[0], &new[0]);
        }
        _ => found.push(Change { path: path.clone(), old: old.clone(), new: new.clone() }),
    }
}

/// Whether two lists read better entry by entry. A short queue that has shifted reads better whole.
fn is_table(old: &[Value], new: &[Value]) -> bool {
    old.len() == new.len() && (old.len() > 4 || old.iter().zip(new).filter(|(a, b)| a != b).count() == 1)
}
