//! Schedules of the model `faulty-names`.

#![cfg_attr(fuzzing, no_main)]

schedfuzz_harness::fuzz_target!(schedfuzz_faulty::Namesakes);
