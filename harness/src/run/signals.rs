//! Stopping one thread for good where the whole process would die: at a stack overflow, at an abort, and in a
//! step that allocates without end. The watchdog can then report the run.
#![allow(unsafe_code, reason = "no library lets a handler keep a thread that has overflowed its stack")]

use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

thread_local! {
    /// Where this thread notes a fatal signal. It is null outside watched model code.
    static CRASH: Cell<*const Crash> = const { Cell::new(std::ptr::null()) };
}

/// The signal that has stopped a thread, or 0.
#[derive(Debug, Default)]
pub struct Crash(AtomicI32);

/// While this lives, a fatal signal stops this thread alone.
pub struct Catching<'a>(*const Crash, PhantomData<&'a Crash>);

impl Crash {
    pub fn catch(&self) -> Catching<'_> {
        Catching(CRASH.replace(self), PhantomData)
    }

    /// What has happened, if anything has.
    pub fn cause(&self) -> Option<&'static str> {
        match self.0.load(Relaxed) {
            0 => None,
            signal_hook::consts::SIGABRT => Some("it aborts, as after an allocation that fails"),
            _ => Some("its stack overflows, as in an endless recursion, or unsafe code misuses memory"),
        }
    }
}

impl Drop for Catching<'_> {
    fn drop(&mut self) {
        CRASH.set(self.0);
    }
}

pub use system::{Thread, install};

/// libFuzzer and the sanitizers must see fatal signals themselves, to keep the input and say what is wrong.
#[cfg(all(target_os = "linux", target_env = "gnu", target_arch = "x86_64", not(fuzzing)))]
#[path = "signals_linux.rs"]
mod system;

/// Here a thread cannot be stepped out of the allocator, so none is stopped.
#[cfg(not(all(target_os = "linux", target_env = "gnu", target_arch = "x86_64", not(fuzzing))))]
mod system {
    pub fn install() {}

    #[derive(Debug)]
    pub struct Thread;

    impl Thread {
        pub fn current() -> Self {
            Self
        }

        pub fn stop(&self) {}
    }
}
