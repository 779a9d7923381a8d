//! ITF, read with the `itf` crate.

use crate::stories::{self, BIG, HOSTILE};
use schedfuzz_harness::render::Format;
use schedfuzz_harness::trace::Story;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

fn read<S: DeserializeOwned>(story: &Story) -> itf::Trace<S> {
    itf::trace_from_str(&crate::shown(story, Format::Itf)).unwrap()
}

#[test]
fn every_form_of_value_comes_back_exactly() {
    #[derive(Deserialize)]
    struct State {
        books: Books,
        #[serde(rename = "_#meta")]
        clerks: BTreeSet<u16>,
    }
    #[derive(Deserialize)]
    struct Books {
        rows: Vec<u64>,
        debt: i128,
        memo: String,
        pair: (bool, u8),
        entries: BTreeMap<u8, Entry>,
    }
    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(tag = "tag", content = "value")]
    enum Entry {
        Blank,
        One(u8),
        Two(u8, bool),
        Named { by: u16 },
    }
    let trace = read::<State>(&stories::ledger(2, 1));
    let Books { rows, debt, memo, pair, entries } = &trace.states[1].value.books;
    assert_eq!((&rows[..], *debt, &**memo, *pair), (&[BIG + 1, BIG][..], i128::MIN + 1, HOSTILE, (true, 7)));
    let expected = [Entry::Blank, Entry::One(1), Entry::Two(2, true), Entry::Named { by: 3 }];
    assert_eq!(*entries, (0..).zip(expected).collect());
    assert_eq!(trace.states[2].value.clerks, BTreeSet::from([0, 1]));
}

#[test]
fn channels_keep_their_order_through_loss_and_duplication() {
    #[derive(Deserialize)]
    struct State {
        nodes: BTreeMap<u16, Counter>,
        messages: Vec<Message>,
    }
    #[derive(Deserialize)]
    struct Counter {
        count: u32,
        #[serde(with = "itf::de::As::<itf::de::Option<_>>")]
        last: Option<u64>,
    }
    #[derive(Deserialize)]
    struct Message {
        from: u16,
        to: u16,
        body: Body,
    }
    #[derive(Deserialize)]
    #[serde(tag = "tag", content = "value")]
    enum Body {
        Pass(u64),
    }
    let trace = read::<State>(&stories::relay());
    let transit = |step: usize| -> Vec<_> {
        let messages = trace.states[step].value.messages.iter();
        messages.map(|Message { from, to, body: Body::Pass(number) }| (*from, *to, number - BIG)).collect()
    };
    assert_eq!(transit(4), [(0, 1, 0), (0, 1, 0), (0, 1, 1)]);
    assert_eq!(transit(5), [(0, 1, 0), (0, 1, 1), (1, 2, 1)]);
    assert_eq!(transit(6), [(0, 1, 0), (0, 1, 1)]);
    let Counter { count, last } = trace.states[11].value.nodes[&1];
    assert_eq!((count, last), (3, Some(BIG + 1)));
    assert_eq!(trace.meta.other["found"], HOSTILE);
    assert_eq!(trace.meta.other["status"], "violation");
}

#[test]
fn a_loop_ends_in_the_state_that_it_names() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct State {
        nodes: BTreeMap<u16, u32>,
    }
    let trace = read::<State>(&stories::ring());
    assert_eq!((trace.loop_index, trace.states.len()), (Some(1), 5));
    assert_eq!(trace.states[1].value, trace.states[4].value);
    assert_ne!(trace.states[1].value, trace.states[2].value);
}

fn has_bare_number(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_bare_number),
        Value::Object(fields) => fields.values().any(has_bare_number),
        other => other.is_number(),
    }
}

#[test]
fn states_hold_the_declared_names_and_only_big_integers() {
    for story in stories::all() {
        let trace: itf::Trace<Value> = serde_json::from_str(&crate::shown(&story, Format::Itf)).unwrap();
        assert_eq!(trace.states.len(), if story.start.is_empty() { 0 } else { story.ending.steps + 1 });
        for (index, state) in (0..).zip(&trace.states) {
            let mut declared: Vec<_> =
                trace.params.iter().filter(|_| index == 0).chain(&trace.vars).collect();
            let mut present: Vec<_> = state.value.as_object().unwrap().keys().collect();
            declared.sort();
            present.sort();
            assert_eq!((state.meta.index, present), (Some(index), declared));
            assert!(!has_bare_number(&state.value), "{}", state.value);
        }
    }
}
