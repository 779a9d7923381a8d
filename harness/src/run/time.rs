//! Times as people type them.

use crate::model::Error;
use std::time::Duration;

/// Reads a time such as `10s` or `2m`. A bare number is seconds.
pub fn parse_time(text: &str) -> Result<Duration, Error> {
    if text.split(|c: char| !c.is_alphabetic()).any(|unit| unit == "M") {
        return Err(Error::new("`M` would be months; write `m` for minutes"));
    }
    let text = if text.parse::<f64>().is_ok() { format!("{text}s") } else { text.into() };
    humantime::parse_duration(&text).map_err(Error::new)
}
