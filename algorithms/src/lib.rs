//! The algorithms that come with schedfuzz.

pub mod dijkstra;
pub mod ssmutex;
