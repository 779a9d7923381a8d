//! Traces as people keep them.

use crate::sandbox::{LOOP, Sandbox};
use schedfuzz_harness::trace::Trace;

/// [`LOOP`] with one piece replaced.
#[track_caller]
fn edited(old: &str, new: &str) -> String {
    assert!(LOOP.contains(old), "the trace has no `{old}`");
    LOOP.replacen(old, new, 1)
}

#[test]
fn the_form_of_a_file_does_not_matter() {
    let sandbox = Sandbox::new();
    sandbox.write("clean.ron", LOOP);
    let clean = sandbox.run("show clean.ron").exits(0).says("violated by a fair loop").out;
    let outcome = "    outcome: Loop(\"finishes\"),\n";
    let forms = [
        ("bom.ron", format!("\u{feff}{LOOP}")),
        ("crlf.ron", LOOP.replace('\n', "\r\n")),
        ("notepad.ron", format!("\u{feff}// née\r\n{}", LOOP.replace('\n', " // why\r\n"))),
        ("line-comments.ron", format!("// \"( [\n{}// the end", LOOP.replace('\n', " // a ), \"\n"))),
        (
            "block-comments.ron",
            LOOP.replace(": ", ": /* a /* nested */ one */ ").replace(",\n", " /* ] */,\n"),
        ),
        ("more-commas.ron", edited("Idle(1)", "Idle(1,)").replace("s\"]", "s\",]").replace(": 0)", ": 0,)")),
        ("fewer-commas.ron", LOOP.replace(",\n    )", ")").replace(",\n    ]", "]").replace(",\n)", ")")),
        ("reordered.ron", edited(outcome, "").replacen('\n', outcome, 1)),
        ("reordered-params.ron", edited(" at: 1,", "").replace("defect:", "at: 1, defect:")),
        ("tabs.ron", LOOP.replace("    ", "\t")),
        ("one-line.ron", LOOP.replace([' ', '\n'], "")),
        ("no-final-newline.ron", LOOP.trim_end().into()),
        ("a folder/été à 東京.ron", LOOP.into()),
    ];
    for (name, text) in &forms {
        sandbox.write(name, text);
        assert_eq!(sandbox.run(&format!("show '{name}'")).exits(0).out, clean, "{name}");
    }
    assert_eq!(sandbox.json("replay .", 0)["results"].as_array().unwrap().len(), forms.len() + 1);
}

#[test]
fn a_mistake_gets_file_line_and_cause() {
    let mistakes = [
        ("format: 1,", "format: 3, novelty: 1,", 2, "format 3 is not supported"),
        ("format: 1,", "format: 3,", 2, "format 3 is not supported, only 1 to 2; a newer schedfuzz"),
        ("\"faulty\"", "\"falty\"", 3, "unknown model `falty`; did you mean `faulty`?"),
        ("Loop,", "Lop,", 5, "bad value for `defect`: unknown name `Lop`; did you mean `Loop`?"),
        (" at: 1,", "at: 1, At: 2,", 7, "`at` is given twice"),
        ("rarity", "rarety", 8, "unknown parameter `rarety`; did you mean `rarity`?"),
        ("\"safe\"", "\"save\"", 10, "unknown property `save`; did you mean `safe`?"),
        ("\"ticket\": 1", "\"ticket\": 7", 12, "7 is not a possible value of `ticket`"),
        ("\"ticket\"", "\"tikcet\"", 12, "unknown choice `tikcet`; did you mean `ticket`?"),
        ("steps", "stpes", 14, "unknown field `stpes`; did you mean `steps`?"),
        ("process: 1)", "proces: 1)", 16, "cannot read the step `Count(proces: 1)`: unknown field `proces`"),
        (
            "process: 1)",
            "process: 1, by: 2)",
            16,
            "cannot read the step `Count(process: 1, by: 2)`: unknown field",
        ),
        (
            "process: 1)",
            "process: 9)",
            16,
            "step 2 is not possible: p9 is out of range, as there are 2 processes",
        ),
        (
            "process: 1)",
            "process: 99999)",
            16,
            "cannot read the step `Count(process: 99999)`: a number is out of",
        ),
        (
            "Idle(1)",
            "Idle(0)",
            18,
            "step 4 is not possible: Idle(0) is not enabled. Enabled instead: Idle(1)",
        ),
        ("loop_start: 3", "loop_start: 2", 18, "the loop does not close"),
        ("loop_start: 3", "loop_start: 4", 20, "a loop after step 4 has no step in it"),
        ("loop_start: 3,", "", 21, "the outcome is a loop, but `loop_start` is missing"),
        ("Loop(\"finishes\")", "Loop(\"finish\")", 21, "the outcome names `finish`, which is not among"),
        ("model: \"faulty\",", "", 22, "the field `model` is missing"),
        ("processes: 2", "processes: 0", 6, "there must be at least one process"),
    ];
    let sandbox = Sandbox::new();
    for (old, new, line, cause) in mistakes {
        for line_end in ["\n", "\r\n"] {
            sandbox.write("my trace.ron", edited(old, new).replace('\n', line_end));
            sandbox
                .run("replay 'my trace.ron'")
                .exits(2)
                .says(&format!("error: my trace.ron:{line}: {cause}"));
        }
    }
    for command in ["show 'my trace.ron'", "shrink 'my trace.ron'", "save 'my trace.ron' name"] {
        sandbox.run(command).exits(2).says("error: my trace.ron:6: ");
    }
}

#[test]
fn a_file_that_is_cut_anywhere_says_so_on_its_last_line() {
    for length in 1..LOOP.trim_end().len() {
        let (text, error) = (&LOOP[..length], Trace::parse(&LOOP[..length]).unwrap_err());
        let expected = (Some(text.trim_end().lines().count()), "the file ends too soon");
        assert_eq!((error.line(), error.cause()), expected, "{text}");
    }
    let sandbox = Sandbox::new();
    sandbox.write("cut.ron", &LOOP[..LOOP.find("Idle").unwrap() + 2]);
    sandbox.write("empty.ron", "");
    sandbox.run("replay cut.ron").exits(2).says("cut.ron:18: the file ends too soon");
    sandbox.run("replay empty.ron").exits(2).says("empty.ron:1: the file is empty");
}

#[test]
fn one_bad_file_does_not_hide_the_others() {
    let sandbox = Sandbox::new();
    sandbox.write("all/a.ron", &LOOP[..100]);
    sandbox.write("all/b.ron", LOOP);
    sandbox.write("all/c.ron", b"(\n\xff");
    sandbox.write("all/d.ron", edited("Loop(\"finishes\")", "Pass"));
    let ran =
        sandbox.run("replay all absent.ron").exits(2).says("all/a.ron:6: ").says("all/b.ron: as recorded");
    ran.says("all/c.ron:2: this is not UTF-8")
        .says("all/d.ron: NOT as recorded")
        .says("absent.ron: No such file");
    sandbox.run("replay all/b.ron all/d.ron").exits(1);
}

#[test]
fn reordered_moves_and_new_properties_leave_a_trace_valid() {
    let sandbox = Sandbox::new();
    sandbox.write("reordered.ron", edited(" at: 1,", "at: 1, reversed: true,"));
    sandbox.run("replay reordered.ron").exits(0).says("fair loop");
    // Recorded before the model had `safe`, which these steps break.
    let older = crate::sandbox::trace("faulty", "defect: Violation", &"Count(process: 1),".repeat(3), "Pass");
    sandbox.write("older.ron", older.replace("\"safe\"", "\"finishes\""));
    sandbox.write("newer.ron", older);
    sandbox.run("replay older.ron").exits(0);
    sandbox.run("replay newer.ron").exits(1).says("safe is violated");
}

#[test]
fn accept_records_a_fix_and_keeps_the_comments() {
    let sandbox = Sandbox::new();
    sandbox.write("t.ron", format!("// p1 starves\n{LOOP}"));
    sandbox.run("save t.ron starving").exits(0);
    let (kept, snapshot) = ("corpus/faulty/starving.ron", "snapshots/faulty/starving.snap");
    assert_eq!(sandbox.read(kept), sandbox.read("t.ron"));
    assert!(sandbox.read(snapshot).contains("fair loop"));
    sandbox.write(kept, sandbox.read(kept).replace("defect: Loop", "defect: None"));
    sandbox.run("replay corpus").exits(2).says("Idle(1) is not enabled");
    sandbox.run("accept corpus").exits(0).says("3 steps, every checked property holds (was: 4 steps");
    sandbox.run("replay corpus").exits(0);
    assert!(sandbox.read(kept).starts_with("// p1 starves\n"));
    assert!(sandbox.read(snapshot).contains("every checked property holds"));
}

#[test]
fn save_writes_only_inside_the_corpus_and_never_over_another_trace() {
    let sandbox = Sandbox::new();
    sandbox.write("t.ron", LOOP);
    for name in ["../../out", "$PWD/out", "a/b", "..", "''", "'a\\b'", ".hidden"] {
        sandbox.run(&format!("save t.ron {name}")).exits(2).says("is not a plain name");
    }
    sandbox.write("stray.ron", edited("\"faulty\"", "\"../\\u{1b}[2J\""));
    let refused = sandbox.run("save stray.ron out").exits(2).says("unknown model `../\\u{1b}[2J`");
    assert!(!refused.err.contains('\u{1b}'));
    assert_eq!(sandbox.files(".", ""), ["./stray.ron", "./t.ron"]);
    sandbox.run("save t.ron été").exits(0);
    sandbox.write("other.ron", format!("// another\n{LOOP}"));
    sandbox.run("save other.ron été").exits(2).says("a different trace has this name");
    assert_eq!(sandbox.read("corpus/faulty/été.ron"), LOOP);
}
