//! Steps and time to the first failure, on one thread.

use crate::measure::{Effort, Measured, median};
use crate::table::{self, count, ratio, time};
use crate::tools::{FUZZED_SIZE, Tools};

const SEEDS: usize = 21;
const SHRUNK_SEEDS: usize = 9;
const STRATEGIES: [&str; 7] = ["mix", "uniform", "swarm", "pct", "pos", "sleep", "feedback"];
/// A fault is deep if Stateright needs more steps than this.
const DEEP: f64 = 10_000.0;
/// Stateright's cap is in steps: this many for each second that the others get.
const STATERIGHT_RATE: u64 = 5_000_000;

/// The seconds that one try of `cargo fuzz` may take.
const LIBFUZZER_CAP: u64 = 60;

/// The seeded faults of TQGMX: the name, the property that is hunted, and the order of the queue.
const FAULTS: &[(&str, &str, &str)] = &[
    ("no-group-check", "safety", "fcfs"),
    ("no-stale-check", "inv8", "fcfs"),
    ("no-initial-announce", "liveness", "fcfs"),
    ("no-forward", "liveness", "fcfs"),
    ("no-self-park", "liveness", "fcfs"),
    ("no-token-drain", "liveness", "fcfs"),
    ("no-reannounce", "liveness", "low-id"),
    // These were written after the strategies had been tuned.
    ("keep-older-parked", "liveness", "fcfs"),
    ("stale-if-equal", "safety", "fcfs"),
    ("self-park-once", "liveness", "fcfs"),
    ("drain-one", "liveness", "fcfs"),
    ("forward-three", "liveness", "fcfs"),
];
/// Stateright's model has this many of the faults, from the first on.
const IN_STATERIGHT: usize = 7;

/// The failures of other models: the name, the model, the property and the parameters.
const OTHERS: &[(&str, &str, &str, &str)] = &[
    ("SSMutex, double execution", "ssmutex", "mutex", "daemon=distributed start=clean"),
    ("Paxos, 3 processes", "paxos", "agreement", "processes=3 proposers=2 fault=broken-promise"),
    ("Paxos, 5 processes", "paxos", "agreement", "processes=5 proposers=2 fault=broken-promise"),
    (
        "Raft, 3 processes",
        "raft-election",
        "election-safety",
        "processes=3 fault=volatile-vote crashes=1 timeouts=2",
    ),
    (
        "Raft, 5 processes",
        "raft-election",
        "election-safety",
        "processes=5 fault=volatile-vote crashes=1 timeouts=2",
    ),
];

/// The models that have a cargo-fuzz target.
const WITH_TARGET: [&str; 2] = ["tqgmx", "ssmutex"];

struct Bug {
    name: &'static str,
    model: &'static str,
    property: &'static str,
    params: String,
    /// The arguments of Stateright's model, if it has this bug.
    stateright: Option<String>,
}

fn bugs() -> impl Iterator<Item = Bug> {
    let seeded = FAULTS.iter().enumerate().map(|(index, &(name, property, priority))| {
        let params = format!("{FUZZED_SIZE} priority={priority} fault={name}");
        let stateright = (index < IN_STATERIGHT).then(|| format!("{params} properties={property}"));
        Bug { name, model: "tqgmx", property, params: format!("{params} coterie=majority"), stateright }
    });
    let others = OTHERS.iter().map(|&(name, model, property, params)| Bug {
        name,
        model,
        property,
        params: params.into(),
        stateright: None,
    });
    seeded.chain(others)
}

/// The median effort over the seeds. If most tries reach the cap, it is the least that those spent.
fn hunt(mut attempt: impl FnMut(usize) -> Effort) -> Effort {
    let (mut tries, mut capped) = (Vec::new(), Vec::new());
    // libFuzzer takes seed 0 to mean a random one.
    for seed in 1..=SEEDS {
        let effort = attempt(seed);
        tries.push(effort);
        capped.extend((!effort.failed).then_some(effort));
        if capped.len() > SEEDS / 2 {
            return capped.into_iter().min_by(|a, b| a.steps.total_cmp(&b.steps)).expect("a capped try");
        }
    }
    let middle = |of: fn(&Effort) -> f64| {
        median(tries.iter().map(|effort| if effort.failed { of(effort) } else { f64::INFINITY }))
    };
    Effort { steps: middle(|effort| effort.steps), seconds: middle(|effort| effort.seconds), failed: true }
}

struct Row {
    name: &'static str,
    /// In the order of `STRATEGIES`.
    strategies: [Effort; STRATEGIES.len()],
    libfuzzer: Option<Effort>,
    stateright: Option<Effort>,
    /// What the mix's first failures were shrunk to.
    lengths: Vec<f64>,
}

fn measure(tools: &Tools, Bug { name, model, property, params, stateright }: Bug, cap: u64) -> Row {
    eprintln!("hunting {name}");
    let mut lengths = Vec::new();
    let strategies = STRATEGIES.map(|strategy| {
        hunt(|seed| {
            let words = format!(
                "fuzz {model} --json --threads 1 --only {property} --strategy {strategy} --seed {seed} --time {cap}s"
            );
            let run = Measured::once(&mut tools.schedfuzz(&words, &params), &[0, 1]);
            let effort = Effort::reported(&run);
            if effort.failed && strategy == "mix" && lengths.len() < SHRUNK_SEEDS {
                lengths.push(run.number("length"));
            }
            effort
        })
    });
    let libfuzzer = WITH_TARGET.contains(&model).then(|| {
        hunt(|seed| {
            let words = format!("-seed={seed} -max_total_time={LIBFUZZER_CAP} -print_funcs=0");
            Effort::of_libfuzzer(&mut tools.libfuzzer(model, &words, &format!("{params} --only {property}")))
        })
    });
    let stateright = stateright.map(|params| {
        hunt(|seed| {
            let words = format!("checker=simulation seed={seed} steps={} {params}", cap * STATERIGHT_RATE);
            Effort::reported(&Measured::once(&mut tools.stateright(&words), &[0, 1]))
        })
    });
    Row { name, strategies, libfuzzer, stateright, lengths }
}

pub fn run(tools: &Tools) {
    let cap = std::env::var("CAP").map_or(1, |text| text.parse().expect("CAP is a number of seconds"));
    let rows: Vec<_> =
        bugs().filter(|bug| tools.wants(bug.name)).map(|bug| measure(tools, bug, cap)).collect();
    print_medians("steps", &rows, |effort| count(effort.steps));
    print_medians("time", &rows, |effort| time(effort.seconds));
    println!("\nA figure after `>` is a lower bound: most tries reached the cap of {cap} s.");
    print_ratios(&rows);
}

fn print_medians(what: &str, rows: &[Row], show: fn(Effort) -> String) {
    let columns = [&["fault"], &STRATEGIES[..], &["cargo fuzz", "Stateright"]].concat();
    table::begin(&format!("bugs: median {what} to the first failure, {SEEDS} seeds"), &columns);
    let cell = |effort: Effort| format!("{}{}", if effort.failed { "" } else { "> " }, show(effort));
    for row in rows {
        let efforts = row.strategies.into_iter().map(Some).chain([row.libfuzzer, row.stateright]);
        let cells = efforts.map(|effort| effort.map_or("-".into(), cell));
        table::row(&[row.name.into()].into_iter().chain(cells).collect::<Vec<_>>());
    }
}

fn print_ratios(rows: &[Row]) {
    let shrunk = format!("shrunk length, median of {SHRUNK_SEEDS}");
    table::begin(
        "bugs: the mix beside the others",
        &[
            "fault",
            "Stateright / mix, steps",
            "Stateright / mix, time",
            "mix / uniform, steps",
            "cargo fuzz / mix, steps",
            &shrunk,
        ],
    );
    let (mut deep, mut worst) = (Vec::new(), 0.0_f64);
    for Row { name, strategies: [mix, uniform, ..], libfuzzer, stateright, lengths } in rows {
        let gains = stateright.map(|theirs| [theirs.steps / mix.steps, theirs.seconds / mix.seconds]);
        deep.extend(gains.filter(|_| stateright.is_some_and(|theirs| theirs.steps > DEEP)));
        worst = worst.max(mix.steps / uniform.steps);
        let [steps, seconds] = gains.map_or(["-".into(), "-".into()], |gains| gains.map(ratio));
        let guided = libfuzzer.map_or("-".into(), |theirs| ratio(theirs.steps / mix.steps));
        let length = if lengths.is_empty() { "-".into() } else { count(median(lengths.iter().copied())) };
        table::row(&[name.to_string(), steps, seconds, ratio(mix.steps / uniform.steps), guided, length]);
    }
    println!("\nThe worst ratio of the mix to uniform is {}.", ratio(worst));
    if !deep.is_empty() {
        let mean =
            |at: usize| (deep.iter().map(|gains| gains[at].ln()).sum::<f64>() / deep.len() as f64).exp();
        println!(
            "Over the {} faults that take Stateright more than {} steps, the geometric mean of its effort over \
             the mix's is {} in steps and {} in time.",
            deep.len(),
            count(DEEP),
            ratio(mean(0)),
            ratio(mean(1)),
        );
    }
}
