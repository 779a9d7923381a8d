//! Schedules of the key-value store on Raft.

#![cfg_attr(fuzzing, no_main)]

schedfuzz_harness::fuzz_target!(schedfuzz::raft_kv::RaftKvModel);
