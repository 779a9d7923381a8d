//! What goes into the page. `tests/browser` tests what the page makes of it.

use crate::stories::{self, BIG, HOSTILE};
use schedfuzz_harness::render::{Format, printable};
use schedfuzz_harness::trace::{Story, Trace};
use serde_json::Value;

/// The page's data, and the page without it.
fn split(story: &Story) -> (String, String) {
    let page = crate::shown(story, Format::Html);
    let (before, rest) = page.split_once("id=\"story\">").unwrap();
    // Any tag would end the data here, and leave JSON that does not parse.
    let (data, after) = rest.split_once('<').unwrap();
    (data.into(), format!("{before}{after}"))
}

fn data(story: &Story) -> Value {
    serde_json::from_str(&split(story).0).unwrap()
}

#[test]
fn a_story_changes_nothing_but_the_data() {
    let page = split(&stories::ring()).1;
    for story in stories::all() {
        assert!(split(&story).1 == page, "{}", story.trace);
    }
    assert!(data(&stories::relay())["texts"].as_array().unwrap().contains(&printable(HOSTILE).into()));
}

#[test]
fn the_page_holds_its_trace() {
    for story in stories::all() {
        assert_eq!(Trace::parse(data(&story)["ron"].as_str().unwrap()).unwrap(), story.trace);
    }
}

#[test]
fn big_integers_go_in_as_text() {
    assert_eq!(data(&stories::ledger(2, 1))["changes"][0]["value"], (BIG + 1).to_string());
}

#[test]
fn a_step_costs_what_it_changes_however_large_the_state() {
    let size = |rows, rounds| split(&stories::ledger(rows, rounds)).0.len();
    assert_eq!(size(1_000, 50) - size(1_000, 1), size(10, 50) - size(10, 1));
}
