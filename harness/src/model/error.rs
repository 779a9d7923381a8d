//! Bad input (parameters, traces, paths and declarations), and errors of the harness.

use std::fmt;

/// What is wrong with the input, and where. The command line exits with status 2 on one, or 4 if it
/// is [internal](Self::internal).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    place: Option<String>,
    line: Option<usize>,
    cause: String,
    internal: bool,
}

impl Error {
    /// An error with no place yet.
    pub fn new(cause: impl fmt::Display) -> Self {
        Self { place: None, line: None, cause: cause.to_string(), internal: false }
    }

    /// An error of the harness itself: a panic in it, or a disagreement between its engines.
    pub fn internal(cause: impl fmt::Display) -> Self {
        let text =
            format!("internal error: {cause}. This is a bug in schedfuzz, and no verdict on the model");
        Self { internal: true, ..Self::new(text) }
    }

    /// Whether the harness is at fault, and not the input.
    pub fn is_internal(&self) -> bool {
        self.internal
    }

    /// "There is no `what` called `name`", with the nearest of the `known` names.
    pub fn unknown<S: AsRef<str>>(what: &str, name: &str, known: impl IntoIterator<Item = S>) -> Self {
        let known: Vec<S> = known.into_iter().collect();
        let name: String = name.chars().take(80).collect();
        let nearest =
            known.iter().map(S::as_ref).min_by_key(|other| strsim::damerau_levenshtein(&name, other));
        Self::new(match nearest {
            Some(nearest) => format!("unknown {what} `{name}`; did you mean `{nearest}`?"),
            None => format!("unknown {what} `{name}`; there are none"),
        })
    }

    /// Names the file or argument at fault, unless one is named already.
    #[must_use]
    pub fn within(mut self, place: impl fmt::Display) -> Self {
        self.place.get_or_insert_with(|| place.to_string());
        self
    }

    /// Names the line at fault, unless one is named already.
    #[must_use]
    pub fn on_line(mut self, line: Option<usize>) -> Self {
        self.line = self.line.or(line);
        self
    }

    /// This error with its place forgotten, so that another can be named.
    #[must_use]
    pub fn without_place(self) -> Self {
        Self { place: None, ..self }
    }

    /// The line at fault.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    /// What is wrong, without the place.
    pub fn cause(&self) -> &str {
        &self.cause
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (&self.place, self.line) {
            (Some(place), Some(line)) => write!(f, "{place}:{line}: ")?,
            (Some(place), None) => write!(f, "{place}: ")?,
            (None, Some(line)) => write!(f, "line {line}: ")?,
            (None, None) => {}
        }
        f.write_str(&self.cause)
    }
}

impl std::error::Error for Error {}
