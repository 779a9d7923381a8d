//! Random schedules, and the saved ones in `corpus/`.

use protocol::ElectionModel;
use schedfuzz_harness::{bolero_test, corpus_test, models};

bolero_test!(random_schedules, ElectionModel);
corpus_test!(models![ElectionModel], ".");
