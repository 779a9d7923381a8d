//! The folders of the harness import one way.

use std::path::Path;

/// A folder may use only those of earlier layers.
const LAYERS: [&[&str]; 9] = [
    &["model"],
    &["linearizability"],
    &["shared_memory", "network"],
    &["run"],
    &["trace"],
    &["fuzz", "shrink", "check", "render"],
    &["catalog"],
    &["testing"],
    &["cli"],
];

fn layer(folder: &str) -> Option<usize> {
    LAYERS.iter().position(|folders| folders.contains(&folder))
}

/// The folders that `code`, which is in `folder`, uses but may not.
fn forbidden<'a>(folder: &str, code: &'a str) -> Vec<&'a str> {
    let own = layer(folder).unwrap_or_else(|| panic!("`{folder}` is in no layer"));
    let lines = code.lines().filter(|line| !line.trim_start().starts_with("//"));
    let paths = lines.flat_map(|line| line.split(" crate::").skip(1).chain(line.split("(crate::").skip(1)));
    let used = paths.filter_map(|path| path.split(|c: char| !c.is_alphanumeric() && c != '_').next());
    // A name that is no folder is a re-export, which would hide where it comes from.
    used.filter(|used| *used != folder && layer(used).is_none_or(|other| other >= own)).collect()
}

#[test]
fn every_folder_imports_only_from_earlier_layers() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files =
        walkdir::WalkDir::new(&source).min_depth(2).into_iter().map(|entry| entry.unwrap().into_path());
    let files: Vec<_> = files.filter(|path| path.extension().is_some_and(|it| it == "rs")).collect();
    assert!(files.len() > 50);
    for path in files {
        let folder = path.strip_prefix(&source).unwrap().iter().next().unwrap().to_str().unwrap();
        let code = std::fs::read_to_string(&path).unwrap();
        assert_eq!(forbidden(folder, &code), [""; 0], "in {}", path.display());
    }
}

#[test]
fn imports_from_later_layers_and_from_siblings_are_noticed() {
    assert_eq!(forbidden("run", "use crate::model::Pid;\nuse crate::trace::Trace;"), ["trace"]);
    assert_eq!(forbidden("shrink", "    let x = f(crate::check::check);"), ["check"]);
}
