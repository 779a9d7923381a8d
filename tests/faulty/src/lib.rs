//! Models that are wrong on purpose. The parameters `defect` and `place` say how and where.

mod counters;
mod defect;
mod namesakes;
mod ping;

pub use counters::Counters;
pub use namesakes::Namesakes;
pub use ping::Ping;

use schedfuzz_harness::{Catalog, Network, models};

/// The faulty models.
pub fn catalog() -> Catalog {
    models![Counters, Network<Ping>, Namesakes]
}
