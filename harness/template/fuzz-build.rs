//! Sends libFuzzer's tracing of comparisons to a function that does nothing.
//!
//! It helps to guess magic bytes, which a schedule does not have, and it costs more than the model does.

use std::env::var;

/// The targets that are made by `fuzz_target!` of the harness, which defines `schedfuzz_ignore`.
const SUFFIX: &str = "sched.rs";

const CALLBACKS: &str = "cmp1 cmp2 cmp4 cmp8 const_cmp1 const_cmp2 const_cmp4 const_cmp8 switch pc_indir";

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=fuzz_targets");
    let cfg = |name: &str| var(format!("CARGO_CFG_{name}")).ok();
    if cfg("FUZZING").is_none()
        || cfg("TARGET_OS").as_deref() != Some("linux")
        || !matches!(cfg("TARGET_ARCH").as_deref(), Some("x86_64" | "aarch64"))
    {
        return Ok(());
    }
    for entry in std::fs::read_dir("fuzz_targets")? {
        let file = entry?.file_name().to_string_lossy().into_owned();
        let Some(target) = file.strip_suffix(".rs").filter(|_| file.ends_with(SUFFIX)) else { continue };
        for callback in CALLBACKS.split(' ') {
            let symbol = format!("__sanitizer_cov_trace_{callback}");
            println!(
                "cargo::rustc-link-arg-bin={target}=-Wl,--wrap={symbol},--defsym=__wrap_{symbol}=schedfuzz_ignore"
            );
        }
    }
    Ok(())
}
