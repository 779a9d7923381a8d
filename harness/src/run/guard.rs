//! Panics in model code, as values.

use super::{Failure, aside, supervise};
use crate::model::{Algorithm, Draw, Error, NoOption, params};
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static LOCATION: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// The payload with which a start unwinds to stop just short of code that is known to hang.
pub(super) struct Halt;

/// Runs `body`, and catches a panic without printing it. Panics elsewhere reach the previous hook.
pub fn catch<T>(body: impl FnOnce() -> T) -> Result<T, Box<dyn Any + Send>> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        // libFuzzer's hook aborts, so it must not see the panics that are caught here.
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| match CATCHING.get() {
            true => LOCATION.set(info.location().map(ToString::to_string)),
            false => previous(info),
        }));
    });
    let outer = CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(body));
    CATCHING.set(outer);
    result
}

/// Runs `body`, and turns a panic into a failure.
pub fn guard<T>(body: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    catch(body).unwrap_or_else(|payload| Err(failure_of(payload.as_ref())))
}

/// Checks `algorithm`'s parameters and derives the rest. A panic counts as a refusal.
pub fn prepare<A: Algorithm>(algorithm: &mut A) -> Result<(), Error> {
    guard(|| Ok(params::prepare(algorithm))).map_err(|failure| blame("prepare", &failure))?
}

/// [`prepare`] under the watchdog, for parameters that come from a user.
///
/// It also tries `draw`, which shrinking and seeding call later without a way to report on it.
pub fn prepared<A: Algorithm>(mut algorithm: A) -> Result<A, Error> {
    let work = move || {
        prepare(&mut algorithm)?;
        let tried = guard(|| {
            algorithm.clone().draw(&mut Draw::new(&|_| true, &mut |_| None));
            Ok(())
        });
        tried.map(|()| algorithm).map_err(|failure| blame("draw", &failure))
    };
    supervise(&[], || aside(work), || ())?.expect("no run is watched")
}

/// The error for a `failure` in a `method` of the model that is part of no run.
pub fn blame(method: &str, failure: &Failure) -> Error {
    Error::new(match failure {
        Failure::Panic { message, location: Some(location) } => {
            format!("the model panics in `{method}`, at {location}: {message}")
        }
        _ => format!("the model panics in `{method}`"),
    })
}

#[cold]
fn failure_of(payload: &(dyn Any + Send)) -> Failure {
    if let Some(NoOption(name)) = payload.downcast_ref() {
        return Failure::NoStart(name);
    }
    if payload.is::<Halt>() {
        return Failure::Hang;
    }
    let text =
        payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
    Failure::Panic { message: text.unwrap_or("a panic without a message").into(), location: LOCATION.take() }
}
