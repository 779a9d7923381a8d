//! `accept` lets a failure go only when the bug has gone. An edit to the model is a changed parameter here.

use crate::sandbox::Sandbox;

/// A corpus with the shortest trace of a lost answer, and that trace's text.
fn corpus() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    let found = sandbox.run("check retransmission -p silent=true -p losses=1").exits(1);
    sandbox.run(&format!("save {} lost", found.trace())).exits(0);
    let text = sandbox.read(PATH);
    (sandbox, text)
}

const PATH: &str = "corpus/retransmission/lost.ron";

#[test]
fn a_trace_says_which_message_is_in_its_way_and_accept_delivers_that() {
    let (sandbox, text) = corpus();
    assert!(text.contains("Lose(from: 1, to: 0, msg: Answer)"), "{text}");
    sandbox.write(PATH, text.replace("chatty: false", "chatty: true"));
    let words = "step 2 is not possible: Lose(from: 1, to: 0, msg: Answer) must wait for Deliver(from: 1, to: 0, msg: Note)";
    sandbox.run("replay corpus").exits(2).says(words);
    sandbox.run("accept corpus").exits(0).says("answered is violated by a fair loop (was");
    assert!(sandbox.read(PATH).contains("msg: Note"));
    sandbox.run("replay corpus").exits(0).says("answered is violated");
}

#[test]
fn a_failure_that_the_old_schedule_misses_is_found_again() {
    let (sandbox, text) = corpus();
    // Format 1 does not say which message a channel delivers, so the loss now strikes the note.
    let old =
        text.replace("format: 2", "format: 1").replace(", msg: Answer", "").replace(", msg: Request", "");
    sandbox.write(PATH, format!("// The answer is lost.\n{old}"));
    sandbox.run("replay corpus").exits(0);
    sandbox.write(PATH, sandbox.read(PATH).replace("chatty: false", "chatty: true"));
    sandbox.run("accept corpus").exits(0).says("The bug is still there");
    sandbox.run("replay corpus").exits(0).says("answered is violated by a fair loop");
    assert!(
        sandbox.read(PATH).starts_with("// The answer is lost.")
            && sandbox.read(PATH).contains("chatty: true")
    );
    assert!(sandbox.read("snapshots/retransmission/lost.snap").contains("answered is violated"));
    sandbox.run("accept corpus").exits(0);
}

#[test]
fn a_failure_that_shares_no_step_with_the_old_one_is_found_afresh() {
    let sandbox = Sandbox::new();
    let steps = "params: (fault: VolatileVote), properties: [\"election-safety\"], start: {}, steps: [Heal]";
    sandbox.write(
        "t.ron",
        format!("(format: 1, model: \"raft-election\", {steps}, outcome: Violation(\"election-safety\"))"),
    );
    assert_eq!(sandbox.json("accept t.ron", 0)["still_failing"][0], "t.ron");
    sandbox.run("replay t.ron").exits(0).says("election-safety is violated");
}

#[test]
fn a_bug_that_is_mended_becomes_a_pass() {
    let (sandbox, text) = corpus();
    sandbox.write(PATH, text.replace("silent: true", "silent: false"));
    sandbox.run("accept corpus").exits(0).says("every checked property holds (was");
    sandbox.run("replay corpus").exits(0);
}
