//! `cargo fuzz run sched`, with any parameters in `SCHEDFUZZ_PARAMS`.

#![cfg_attr(fuzzing, no_main)]

schedfuzz_harness::fuzz_target!(protocol::ElectionModel);
