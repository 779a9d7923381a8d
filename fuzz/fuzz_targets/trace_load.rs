//! Any text as a trace: it is refused with a line, or it loads, replays and is shown without a crash.

#![cfg_attr(fuzzing, no_main)]

use schedfuzz_harness::Catalog;
use schedfuzz_harness::render::{Format, Styling};
use schedfuzz_harness::trace::{Outcome, Trace};
use std::sync::LazyLock;

static CATALOG: LazyLock<Catalog> = LazyLock::new(schedfuzz::catalog);

#[cfg_attr(not(fuzzing), expect(dead_code, reason = "only libFuzzer calls it"))]
fn load(text: &str) {
    let trace = match Trace::parse(text) {
        Ok(trace) => trace,
        Err(error) => return assert!(error.line().is_some(), "no line in: {error}"),
    };
    let story = match CATALOG.story(&trace) {
        Ok(story) => story,
        Err(error) => {
            assert!(!error.cause().contains("panics"), "{error}");
            return assert!(error.line().is_some(), "no line in: {error}");
        }
    };
    let outcome = &story.ending.outcome;
    // The bundled models are sound, so only a start or a step that should have been refused can do this.
    assert!(!matches!(outcome, Outcome::Panic(_) | Outcome::Nondeterminism), "{outcome}");
    assert_eq!(Trace::parse(&trace.to_string()).as_ref(), Ok(&trace), "saving has changed the trace");
    for format in [Format::Text, Format::Html, Format::Mermaid, Format::Itf, Format::Shiviz] {
        format.write(&story, Styling::Plain, &mut std::io::sink()).expect("a sink takes anything");
    }
}

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| load(&String::from_utf8_lossy(bytes)));

#[cfg(not(fuzzing))]
fn main() {
    eprintln!("run this with `cargo fuzz run trace_load`");
}
