//! Choices, time, disks, failures, roles and clients, on one protocol that does what its parameters say.

mod choices;
mod clients;
mod failures;
mod generated;
mod referee;
mod script;
mod time;
