//! Schedules of the model `faulty-network`.

#![cfg_attr(fuzzing, no_main)]

schedfuzz_harness::fuzz_target!(schedfuzz_harness::Network<schedfuzz_faulty::Ping>);
