//! The signal handler that stops a thread.
//!
//! A recursion that allocates overflows inside `malloc`, which then holds a lock that other threads need to free
//! memory. So a thread that is in a library goes on, one instruction at a time, until it is back in this program.

use super::{CRASH, Relaxed};
use libc::{SIGABRT, SIGBUS, SIGSEGV, SIGTRAP, c_int};
use std::cell::Cell;
use std::sync::OnceLock;

/// Asks a thread to stop. It does nothing by default, and hardly anybody uses it.
const STOP: c_int = libc::SIGURG;
const SIGNALS: [c_int; 5] = [STOP, SIGSEGV, SIGBUS, SIGABRT, SIGTRAP];

/// The processor's flag for a trap after each instruction.
const SINGLE_STEP: i64 = 1 << 8;
const PAGE: usize = 4096;

static PREVIOUS: OnceLock<[libc::sigaction; SIGNALS.len()]> = OnceLock::new();

thread_local! {
    /// The signal for which this thread is on its way out of a library.
    static LEAVING: Cell<Option<c_int>> = const { Cell::new(None) };
}

unsafe extern "C" {
    /// The linker puts these before and after this program's code.
    static __ehdr_start: u8;
    static etext: u8;
}

type Handler = extern "C" fn(c_int, &libc::siginfo_t, &mut libc::ucontext_t);

pub fn install() {
    // SAFETY: zeros are a valid `sigaction`, and `handle` has the form that `SA_SIGINFO` asks for.
    let replace = |signal| unsafe {
        let [mut action, mut previous]: [libc::sigaction; 2] = std::mem::zeroed();
        action.sa_sigaction = handle as Handler as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART;
        // The stack for signals has room for one at a time.
        libc::sigfillset(&mut action.sa_mask);
        libc::sigaction(signal, &action, &mut previous);
        previous
    };
    PREVIOUS.get_or_init(|| SIGNALS.map(replace));
}

extern "C" fn handle(signal: c_int, info: &libc::siginfo_t, context: &mut libc::ucontext_t) {
    // SAFETY: a `Catching` on this thread's stack borrows what the pointer leads to.
    let Some(crash) = (unsafe { CRASH.get().as_ref() }) else { return pass_on(signal) };
    let (registers, leaving) = (&mut context.uc_mcontext.gregs, LEAVING.get());
    let program = (&raw const __ehdr_start).addr()..(&raw const etext).addr();
    let goes_on = !program.contains(&(registers[libc::REG_RIP as usize] as usize))
        && match signal {
            STOP => true,
            SIGTRAP => leaving.is_some(),
            SIGSEGV => {
                leaving != Some(SIGSEGV) && lend_guard_page(info, registers[libc::REG_RSP as usize] as usize)
            }
            _ => false,
        };
    if goes_on {
        registers[libc::REG_EFL as usize] |= SINGLE_STEP;
        return LEAVING.set(if signal == SIGTRAP { leaving } else { Some(signal) });
    }
    crash.0.store(leaving.unwrap_or(signal), Relaxed);
    loop {
        // SAFETY: it has no precondition, and a handler may call it.
        unsafe { libc::pause() };
    }
}

/// Lets the stack grow by the page that guards its end, if that is where the fault is.
fn lend_guard_page(fault: &libc::siginfo_t, stack: usize) -> bool {
    // SAFETY: a fault has an address, and no value lives in a guard page.
    unsafe {
        let page = fault.si_addr().map_addr(|address| address / PAGE * PAGE);
        fault.si_addr().addr().abs_diff(stack) < PAGE / 4
            && libc::mprotect(page, PAGE, libc::PROT_READ | libc::PROT_WRITE) == 0
    }
}

/// Leaves a signal that is not the model's to the handler that was there before.
fn pass_on(signal: c_int) {
    let (Some(previous), Some(at @ 1..)) = (PREVIOUS.get(), SIGNALS.iter().position(|it| *it == signal))
    else {
        return;
    };
    // SAFETY: a handler may call these.
    unsafe {
        libc::sigaction(signal, &previous[at], std::ptr::null_mut());
        // A fault strikes again by itself.
        if matches!(signal, SIGABRT | SIGTRAP) {
            libc::raise(signal);
        }
    }
}

/// A thread that lives for as long as this is kept.
#[derive(Debug)]
pub struct Thread(libc::pthread_t);

impl Thread {
    pub fn current() -> Self {
        // SAFETY: it has no precondition.
        Self(unsafe { libc::pthread_self() })
    }

    /// Stops it for good, if it is still in model code.
    pub fn stop(&self) {
        // SAFETY: the thread takes this value out of its pulse, under a lock, before it can end.
        unsafe { libc::pthread_kill(self.0, STOP) };
    }
}
