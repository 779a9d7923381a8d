//! What a Mermaid diagram says. `tests/browser` has Mermaid itself draw it.

use crate::stories;
use schedfuzz_harness::render::Format;
use schedfuzz_harness::trace::Story;

/// Each line, up to its text.
fn statements(story: &Story) -> Vec<String> {
    let diagram = crate::shown(story, Format::Mermaid);
    diagram.lines().map(|line| line.split(':').next().unwrap().trim().to_owned()).collect()
}

#[test]
fn each_fate_of_a_message_has_its_arrow() {
    let arrows: Vec<_> =
        statements(&stories::relay()).into_iter().filter(|line| line.contains('-')).collect();
    let steps = ["p2->>p0", "p0-->p1", "p0->>p1", "p1--xp2", "p0->>p1", "p0->>p1"];
    assert_eq!(arrows, [&steps[..], &["p0--)p1", "p1--)p2", "p1--)p2"]].concat());
}

#[test]
fn a_loop_encloses_its_steps() {
    let blocks = statements(&stories::ring())
        .into_iter()
        .filter(|line| !line.contains("Note") && !line.contains("part"));
    let expected = "sequenceDiagram|par step 1|end|loop steps 2 to 4 repeat for ever|\
                    par step 2|end|par step 3|end|par step 4|end|end";
    assert_eq!(blocks.collect::<Vec<_>>().join("|"), expected);
}

#[test]
fn labels_hold_no_syntax_but_entities() {
    for story in stories::all() {
        for line in crate::shown(&story, Format::Mermaid).lines() {
            let keyword = line.trim().split(|c: char| !c.is_ascii_alphabetic()).next().unwrap();
            assert!(
                ["sequenceDiagram", "participant", "Note", "p", "par", "loop", "end"].contains(&keyword),
                "{line}"
            );
            let text = line.split_once(": ").map_or("", |(_, text)| text).replace("<br/>", "");
            for (at, piece) in text.split('#').enumerate() {
                let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit());
                let rest = if at == 0 { piece } else { rest.strip_prefix(';').expect(line) };
                assert!(!rest.contains([';', '<', '>', '%', '`', '$', '&', '"']), "{line}");
            }
        }
    }
    assert!(crate::shown(&stories::relay(), Format::Mermaid).contains("found: #60;/script#62;"));
}

#[test]
fn a_long_story_keeps_its_end_within_mermaids_limit() {
    let diagram = crate::shown(&stories::long_relay(64, 2_000), Format::Mermaid);
    assert!((40_000..=50_000).contains(&diagram.len()), "{}", diagram.len());
    assert!(diagram.contains("is left out") && diagram.contains(": 2001. "));
    assert!(!crate::shown(&stories::relay(), Format::Mermaid).contains("is left out"));
}
