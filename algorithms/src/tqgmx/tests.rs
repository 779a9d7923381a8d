//! Each claim fails when it should. These tests see only the protocol and its public types.

mod corrupted;
mod coteries;
mod formulas;
mod literal;
mod preconditions;
mod system;
