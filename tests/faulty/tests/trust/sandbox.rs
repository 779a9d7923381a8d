//! Running the command in a folder of its own.

use serde_json::Value;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

/// A fair loop of the model `faulty`, in which the tests know the line of every piece.
pub const LOOP: &str = r#"(
    format: 1,
    model: "faulty",
    params: (
        defect: Loop,
        processes: 2,
        at: 1,
        rarity: 2,
    ),
    properties: ["safe", "finishes"],
    start: {
        "ticket": 1,
    },
    steps: [
        Count(process: 0),
        Count(process: 1),
        Count(process: 0),
        Idle(1),
    ],
    loop_start: 3,
    outcome: Loop("finishes"),
)
"#;

/// The text of a trace with these pieces.
pub fn trace(model: &str, params: &str, steps: &str, outcome: &str) -> String {
    let properties = if model.starts_with("faulty") { "\"safe\"" } else { "" };
    format!(
        "(format: 1, model: {model:?},\nparams: ({params}),\nproperties: [{properties}], start: {{}},\n\
         steps: [{steps}],\noutcome: {outcome})"
    )
}

/// Runs `case` for all `cases` at once, so that their waits for the watchdog overlap.
pub fn together<T: Send>(cases: impl IntoIterator<Item = T>, case: impl Fn(T) + Sync) {
    std::thread::scope(|scope| cases.into_iter().for_each(|it| _ = scope.spawn(|| case(it))));
}

pub struct Sandbox {
    folder: tempfile::TempDir,
    timeout: &'static str,
}

impl Sandbox {
    /// The watchdog here waits for longer than any slow machine needs.
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), timeout: "5m" }
    }

    /// For a model that is known to hang.
    pub fn impatient() -> Self {
        Self { timeout: "1s", ..Self::new() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// The files directly in `folder` whose names contain `part`, as paths from the sandbox.
    pub fn files(&self, folder: &str, part: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path(folder)).into_iter().flatten().flatten();
        let names = entries.map(|entry| entry.file_name().into_string().unwrap());
        let mut paths: Vec<_> =
            names.filter(|it| it.contains(part)).map(|it| format!("{folder}/{it}")).collect();
        paths.sort();
        paths
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.folder.path()).env("SCHEDFUZZ_STEP_TIMEOUT", self.timeout);
        command.env_remove("SCHEDFUZZ_PARAMS").stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Starts the command with `arguments` as a shell splits them, after the shell has run `setup`.
    pub fn spawn(&self, setup: &str, arguments: &str) -> Child {
        let script = format!("set -e\n{setup}\nexec \"$0\" {arguments}");
        self.command("sh").args(["-c", &script, env!("CARGO_BIN_EXE_faulty")]).spawn().unwrap()
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.run_after("", arguments)
    }

    pub fn run_after(&self, setup: &str, arguments: &str) -> Ran {
        Ran::of(self.spawn(setup, arguments), arguments)
    }

    /// The JSON of a command that must exit with `status`.
    #[track_caller]
    pub fn json(&self, arguments: &str, status: i32) -> Value {
        self.run(&format!("{arguments} --json")).exits(status).json()
    }
}

pub fn signal(child: &Child, name: &str) {
    let sent = Command::new("sh").args(["-c", &format!("kill -s {name} {}", child.id())]).status();
    assert!(sent.unwrap().success());
}

/// A command that has ended.
#[derive(Debug)]
pub struct Ran {
    what: String,
    status: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Ran {
    pub fn of(child: Child, what: &str) -> Self {
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            what: what.into(),
            status: output.status.code(),
            out: text(output.stdout),
            err: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}\n{}{}", self.what, self.out, self.err);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        let said = self.out.contains(words) || self.err.contains(words);
        assert!(said, "`{}` does not say `{words}`:\n{}{}", self.what, self.out, self.err);
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }

    /// The file in the report's line `trace: ...`.
    #[track_caller]
    pub fn trace(&self) -> &str {
        let mut lines = self.out.lines().chain(self.err.lines());
        lines.find_map(|line| line.trim().strip_prefix("trace: ")).expect("a trace is named")
    }
}
