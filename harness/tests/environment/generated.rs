//! The engines against the referee, on generated scripts.

use crate::referee::{Fault, Rules};
use crate::script::{Case, Op, SEEN, Script, Tag, model};
use fastrand::Rng;
use schedfuzz_harness::check::CheckVerdict;
use schedfuzz_harness::model::Fate;
use schedfuzz_harness::trace::Story;

const FAULTS: [(Fault, &str); 9] = [
    (Fault::Crash, "crashes"),
    (Fault::Pause, "pauses"),
    (Fault::Stop, "stops"),
    (Fault::Holding, "holding-partitions"),
    (Fault::LateDuplicate, "late-duplicates"),
    (Fault::OneWay, "one-way-partitions"),
    (Fault::Partition, "partitions"),
    (Fault::Duplicate, "duplicates"),
    (Fault::Loss, "losses"),
];

fn script(rng: &mut Rng, has_timers: bool, has_disks: bool) -> Script {
    let mut op = |is_start: bool| loop {
        let (to, tag, least) = (rng.u16(..2), rng.u8(2..6), rng.u32(..4));
        return match rng.u8(..12) {
            0..2 => Op::Send(to, tag),
            2 if !is_start => Op::Pick(2, to, tag),
            3..7 if has_timers => Op::Set(tag, least, least + rng.u32(..2)),
            7 if has_timers => Op::Cancel(tag),
            8 | 9 if has_disks => Op::Write(to.into(), tag % 3),
            10 if has_disks => Op::Sync,
            _ => continue,
        };
    };
    let length = 2 + usize::from(has_disks);
    let mut rules: std::collections::BTreeMap<Tag, Vec<Op>> =
        (0..6).map(|tag| (tag, (0..length).map(|_| op(tag < 2)).collect())).collect();
    for me in 0..2 {
        let first = if has_disks { Op::Read(me.into(), (1 - me).into(), 2) } else { Op::Send(1, 2 + me) };
        rules.entry(me).or_default().insert(0, first);
        rules.entry(me).or_default().truncate(length);
    }
    Script { rules, ..Script::default() }
}

/// Each timer fires within its range, and each message arrives within `max_delay`.
fn assert_times_fit(story: &Story, max_delay: Option<u32>) {
    let time =
        |step: usize| story.frames[step].time.map_or(0.0, |time| time.to_string().parse::<f64>().unwrap());
    let mut timers = std::collections::HashMap::new();
    for (step, frame) in story.frames.iter().enumerate() {
        assert!(time(step.saturating_sub(1)) <= time(step), "{}", story.trace);
        if let Some((act, (_, tag))) =
            frame.acts.first().and_then(|act| Some((act, act.words.split_once("times out: ")?)))
        {
            let (set, least, most): (f64, f64, f64) = timers[&(act.process, tag.split(',').next().unwrap())];
            assert!((least..=most).contains(&(time(step) - set)), "step {step} of {}", story.trace);
        }
        for (effect, (tag, range)) in frame
            .effects
            .iter()
            .filter_map(|it| Some((it, it.words.strip_prefix("sets ")?.split_once(" to ")?)))
        {
            let (least, most) = range.split_once("..=").unwrap_or((range, range));
            timers.insert((effect.process, tag), (time(step), least.parse().unwrap(), most.parse().unwrap()));
        }
    }
    for message in &story.messages {
        let ended =
            message.ended.filter(|it| it.1 != Fate::Duplicated).map_or(story.frames.len() - 1, |it| it.0);
        assert!(
            max_delay.is_none_or(|most| time(ended) - time(message.sent) <= most.into()),
            "{}",
            story.trace
        );
    }
}

#[test]
fn check_reaches_the_orders_that_the_referee_does_and_fuzz_no_others() {
    let scale: u64 = std::env::var("SCHEDFUZZ_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap());
    let (mut needed_faults, mut timed_stories) = (std::collections::HashSet::new(), 0);
    for seed in 0..90 * scale {
        let mut rng = Rng::with_seed(seed);
        let (has_timers, has_disks) = (rng.u8(..4) > 0, rng.u8(..3) == 0);
        let mut script = script(&mut rng, has_timers, has_disks);
        let mut faults: Vec<_> = FAULTS.get(seed as usize % 10).into_iter().copied().collect();
        faults.extend(
            FAULTS[..2].iter().filter(|it| !faults.contains(it) && rng.u8(..8) == 0).collect::<Vec<_>>(),
        );
        let (is_fifo, max_delay) = (rng.bool(), (has_timers && rng.u8(..4) > 0).then(|| rng.u32(1..3)));
        let drifts = has_timers && !has_disks && faults.len() < 2 && rng.u8(..4) == 0;
        // The referee's states grow fast.
        let longest = if has_disks || drifts || faults.len() > 1 { 3 } else { 4 };
        script.longest = Some(longest);
        let rules = Rules {
            script: &script,
            faults: faults.iter().map(|it| it.0).collect(),
            is_fifo,
            max_delay,
            drifts,
        };
        let mut settings = format!(
            "timeouts=9 max-drift={} channels={}",
            50 * u8::from(drifts),
            ["unordered", "fifo"][usize::from(is_fifo)]
        );
        settings.extend(
            faults
                .iter()
                .map(|(_, name)| format!(" {name}=1"))
                .chain(max_delay.map(|most| format!(" max-delay={most}"))),
        );
        let text = format!("{:?}", script.rules);
        let (text, bounded) = (&text[1..text.len() - 1], format!("{settings} longest={longest}"));

        let (expected, case) = (rules.orders(), Case(text, &bounded));
        assert!(matches!(case.check().verdict, CheckVerdict::Pass), "{case:?}");
        let found = std::mem::take(&mut *SEEN.lock().unwrap());
        assert_eq!(
            found.symmetric_difference(&expected).map(|it| (it, expected.contains(it))).next(),
            None,
            "{case:?}"
        );
        assert!(case.fuzz(100).is_none() && SEEN.lock().unwrap().is_subset(&expected), "{case:?}");

        let without = Rules { faults: rules.faults.iter().copied().skip(1).collect(), ..rules }.orders();
        needed_faults.extend(faults.first().filter(|_| without != expected).map(|it| it.0));
        let rarest = expected.difference(&without).chain(&expected).max_by_key(|order| order.len()).unwrap();
        let never = format!("{bounded} 'never={rarest:?}'");
        let CheckVerdict::Violation(found) = Case(text, &never).check().verdict else { panic!("{never}") };
        if !drifts
            && faults.iter().all(|it| !matches!(it.0, Fault::Pause | Fault::Holding | Fault::LateDuplicate))
        {
            let story = (model().story)(&found.trace).unwrap();
            timed_stories += usize::from(story.frames[0].time.is_some());
            assert_times_fit(&story, max_delay);
        }
        SEEN.lock().unwrap().clear();
    }
    assert!(needed_faults.len() == FAULTS.len() && timed_stories > 5, "{needed_faults:?}, {timed_stories}");
}
