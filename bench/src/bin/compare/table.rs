//! Markdown tables, printed a row at a time so that a long benchmark shows its progress.

use std::borrow::Borrow;

pub fn begin(title: &str, columns: &[impl Borrow<str>]) {
    println!("\n## {title}\n");
    row(columns);
    row(&vec!["---"; columns.len()]);
}

pub fn row(cells: &[impl Borrow<str>]) {
    println!("| {} |", cells.join(" | "));
}

/// A whole number with its digits in groups of three.
pub fn count(number: f64) -> String {
    let digits = format!("{number:.0}");
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

pub fn time(seconds: f64) -> String {
    match seconds {
        ..0.01 => format!("{:.2} ms", seconds * 1e3),
        ..0.1 => format!("{:.0} ms", seconds * 1e3),
        _ => format!("{seconds:.2} s"),
    }
}

pub fn memory(mebibytes: f64) -> String {
    format!("{} MiB", count(mebibytes))
}

pub fn ratio(ratio: f64) -> String {
    format!("{ratio:.2}x")
}
