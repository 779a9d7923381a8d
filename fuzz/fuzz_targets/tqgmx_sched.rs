//! Schedules of TQGMX.

#![cfg_attr(fuzzing, no_main)]

schedfuzz_harness::fuzz_target!(schedfuzz::tqgmx::TqgmxModel);
