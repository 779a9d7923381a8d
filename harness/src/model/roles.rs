//! Names for processes, such as `client0` and `server2`.

use super::{DynModel, Error, Pid, Value, params, syntax};
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;

/// The role of a process that is called by its number.
pub(super) const PLAIN: &str = "p";

thread_local! {
    /// A model writes a [`Pid`] with `format!`, which has no other way to the names. They are set only while
    /// text is made for people, so no state depends on them.
    static SHOWN: RefCell<Names> = RefCell::default();
}

#[derive(Debug, Default)]
struct Table {
    names: Vec<&'static str>,
    processes: FxHashMap<&'static str, Pid>,
}

/// What each process is called. It costs nothing where no process has a [role](super::Algorithm::role).
#[derive(Clone, Debug, Default)]
pub struct Names(Option<Arc<Table>>);

impl Names {
    pub(crate) fn of(model: &DynModel) -> Self {
        let processes = Pid::all(model.processes());
        if processes.clone().all(|process| model.role(process) == PLAIN) {
            return Self(None);
        }
        let mut counts = FxHashMap::<&str, usize>::default();
        let name = |process: Pid| {
            let role = model.role(process);
            let nth = *counts.entry(role).and_modify(|count| *count += 1).or_default();
            params::lasting(format!("{role}{}", if role == PLAIN { process.index() } else { nth }))
        };
        let names: Vec<_> = processes.clone().map(name).collect();
        Self(Some(Arc::new(Table { processes: names.iter().copied().zip(processes).collect(), names })))
    }

    /// Refuses a role that would not be one word in RON and in every diagram.
    pub(crate) fn check(model: &DynModel) -> Result<(), Error> {
        let is_word = |role: &str| {
            role.starts_with(|c: char| c.is_ascii_lowercase())
                && role.bytes().all(|c| c.is_ascii_lowercase() || c == b'_')
        };
        let odd = Pid::all(model.processes()).map(|process| model.role(process)).find(|role| !is_word(role));
        odd.map_or(Ok(()), |role| {
            Err(Error::new(format!("the role {role:?} must be a word of the letters a to z and `_`")))
        })
    }

    /// The name of `process`, if any process has a role.
    pub fn get(&self, process: Pid) -> Option<&'static str> {
        self.0.as_ref()?.names.get(process.index()).copied()
    }

    /// Runs `tell`, in which every [`Pid`] is written by its name.
    pub fn shown<T>(&self, tell: impl FnOnce() -> T) -> T {
        struct Restore(Names);
        impl Drop for Restore {
            fn drop(&mut self) {
                SHOWN.set(std::mem::take(&mut self.0));
            }
        }
        let _outer = Restore(SHOWN.replace(self.clone()));
        tell()
    }

    /// `value` in RON, with each process by its name.
    pub(crate) fn print(&self, mut value: Value) -> String {
        if self.0.is_some() {
            value.walk(&mut |part| match *part {
                Value::Processes(set) => *part = Value::List(set.iter().map(Value::Process).collect()),
                Value::Process(process) => {
                    self.get(process).into_iter().for_each(|name| *part = Value::Variant(name, Vec::new()));
                }
                _ => {}
            });
        }
        syntax::print(&value)
    }

    /// The RON `text` with a number in place of each name.
    pub(crate) fn numbered<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let Some(table) = &self.0 else { return text.into() };
        let (mut plain, mut rest) = (String::new(), text);
        let in_word = |c: char| c.is_alphanumeric() || c == '_';
        while let Some(first) = rest.chars().next() {
            let length = match first {
                '"' | '\'' => syntax::quoted_length(rest),
                _ if rest.starts_with("//") => rest.find('\n').unwrap_or(rest.len()),
                _ if rest.starts_with("/*") => syntax::block_comment_length(rest),
                _ if in_word(first) => rest.find(|c| !in_word(c)).unwrap_or(rest.len()),
                _ => first.len_utf8(),
            };
            let token;
            (token, rest) = rest.split_at(length);
            match table.processes.get(token) {
                Some(process) => plain += &process.0.to_string(),
                None => plain += token,
            }
        }
        plain.into()
    }

    /// The `label` of a choice of the start, with its process by number.
    pub(crate) fn plain_label<'a>(&self, label: &'a str) -> Cow<'a, str> {
        let named = label
            .split_once('.')
            .and_then(|(name, rest)| Some((self.0.as_ref()?.processes.get(name)?, rest)));
        named.map_or(label.into(), |(process, rest)| format!("{PLAIN}{}.{rest}", process.0).into())
    }
}

impl fmt::Display for Pid {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match SHOWN.with_borrow(|names| names.get(*self)) {
            Some(name) => f.write_str(name),
            None => write!(f, "{PLAIN}{}", self.0),
        }
    }
}
