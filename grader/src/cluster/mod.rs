//! Judging on many machines, through a NATS JetStream server. docs/cluster.md is the guide.
//!
//! A [`Coordinator`] is an executor of the coach's engine, and keeps calling the roll. Each [`Worker`] answers with
//! what it is, and the next call names the workers that may take from each of the coordinator's queues. Job requests
//! go out and reports come back through one work-queue stream, and files go through the object store. A worker is a
//! client of its own engine.
//!
//! The async runtime lives on one thread of `link`, which starts only when a server is named.

mod access;
mod coordinator;
mod info;
mod link;
mod store;
mod wire;
mod worker;

pub use self::access::{Access, Secret};
pub use self::coordinator::Coordinator;
pub use self::worker::{Notice, Worker};
