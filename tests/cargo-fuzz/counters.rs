//! Schedules of the model `faulty`.

#![cfg_attr(fuzzing, no_main)]

schedfuzz_harness::fuzz_target!(schedfuzz_faulty::Counters);
