//! Checks the checker, the fuzzer and the shrinker against answers that are found another way.

mod cases;
mod generate;
mod generated;
mod graph;
mod limits;
mod maze;
mod naive;
mod protocols;
mod referee;
mod search;
mod storage;
mod threads;
