//! The formats of `show`, read back as their consumers read them. `tests/browser` has the tests that
//! need a browser.

mod html;
mod itf;
mod mermaid;
mod shiviz;
mod stories;

use schedfuzz_harness::render::{Format, Styling};
use schedfuzz_harness::trace::Story;
use std::io::ErrorKind;

const FORMATS: [Format; 5] = [Format::Text, Format::Html, Format::Mermaid, Format::Itf, Format::Shiviz];

fn shown(story: &Story, format: Format) -> String {
    let mut bytes = Vec::new();
    format.write(story, Styling::Plain, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn two_replays_give_the_same_bytes() {
    for (first, second) in stories::all().iter().zip(&stories::all()) {
        for format in FORMATS {
            assert!(shown(first, format) == shown(second, format), "{format:?}");
        }
    }
}

#[test]
fn no_format_can_steer_a_terminal() {
    for story in stories::all() {
        for format in FORMATS {
            let steers = |c: &char| c.is_control() && *c != '\n' || matches!(c, '\u{2028}' | '\u{202e}');
            assert_eq!(shown(&story, format).chars().find(steers), None, "{format:?}");
        }
    }
}

#[test]
fn a_failed_write_is_reported() {
    for format in FORMATS {
        let error = format.write(&stories::relay(), Styling::Plain, &mut &mut [0; 40][..]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::WriteZero, "{format:?}");
    }
}
