//! Trees, starts and schedules of SSMutex.

#![cfg_attr(fuzzing, no_main)]

schedfuzz_harness::fuzz_target!(schedfuzz_harness::Shared<schedfuzz::ssmutex::SsMutex>);
