//! Panics as values: those of the model's code, and those of the harness.

use super::pulse::give_up;
use super::{Failure, aside, supervise};
use crate::model::{Draw, DynModel, Error, Halted, NoOption, Overflow, params};
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::path::Path;
use std::sync::Once;

/// A panic that the hook has seen.
struct Seen {
    message: String,
    location: Option<String>,
    is_internal: bool,
}

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    /// Since the innermost `catch` began.
    static SEEN: RefCell<Vec<Seen>> = const { RefCell::new(Vec::new()) };
}

/// Whether a panic in `file` is the harness's own. Those in what a model calls are the model's misuse of it.
fn is_internal(file: &Path) -> bool {
    let source = Path::new(file!()).ancestors().nth(2).expect("this file is in a folder of the source");
    let for_models = ["model", "shared_memory", "network/io.rs", "linearizability", "network/view.rs"];
    file.strip_prefix(source).is_ok_and(|file| !for_models.iter().any(|part| file.starts_with(part)))
}

/// Notes a panic. False if the process is about to abort.
fn note(info: &PanicHookInfo) -> bool {
    let file = Path::new(info.location().map_or("", |location| location.file()));
    // A destructor has panicked while an earlier panic unwinds. This is the runtime's last panic, which cannot.
    if file.ends_with("core/src/panicking.rs")
        && let Some(Seen { message, location, .. }) = SEEN.take().into_iter().next()
    {
        let failure = Failure::Panic { message, location };
        give_up(failure.clone());
        eprintln!("{}", blame("a step", &failure));
        return false;
    }
    let (message, location) = (message_of(info.payload()), info.location().map(ToString::to_string));
    SEEN.with_borrow_mut(|seen| seen.push(Seen { message, location, is_internal: is_internal(file) }));
    true
}

fn message_of(payload: &(dyn Any + Send)) -> String {
    let text =
        payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
    text.unwrap_or("a panic without a message").into()
}

/// Runs `body`, and catches whatever unwinds from it. A panic is not printed, and one of the harness becomes
/// an [`Error`]. Panics elsewhere reach the previous hook.
pub fn catch<T>(body: impl FnOnce() -> T) -> Result<T, Box<dyn Any + Send>> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        // libFuzzer's hook aborts, so it must not see the panics that are caught here.
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !CATCHING.get() || !note(info) {
                previous(info);
            }
        }));
    });
    let outer = CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(body));
    CATCHING.set(outer);
    result.map_err(with_location)
}

#[cold]
fn with_location(payload: Box<dyn Any + Send>) -> Box<dyn Any + Send> {
    let is_ours = payload.is::<NoOption>() || payload.is::<Halted>() || payload.is::<Overflow>();
    match SEEN.take().pop().filter(|_| !is_ours && !payload.is::<Error>() && !payload.is::<Failure>()) {
        Some(Seen { message, location, is_internal: true }) => {
            Box::new(Error::internal(format!("a panic at {}: {message}", location.unwrap_or_default())))
        }
        Some(Seen { message, location, .. }) => Box::new(Failure::Panic { message, location }),
        None => payload,
    }
}

/// Runs `body`, and turns a panic of the model into a failure. What is the harness's own unwinds on.
pub fn guard<T>(body: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    catch(body).unwrap_or_else(|payload| Err(failure_of(payload)))
}

#[cold]
fn failure_of(payload: Box<dyn Any + Send>) -> Failure {
    if payload.is::<Error>() || payload.is::<Overflow>() {
        panic::resume_unwind(payload);
    } else if let Some(NoOption(name)) = payload.downcast_ref() {
        Failure::NoStart(name)
    } else if payload.is::<Halted>() {
        Failure::Hang
    } else {
        let plain = || Failure::Panic { message: message_of(&*payload), location: None };
        payload.downcast_ref().cloned().unwrap_or_else(plain)
    }
}

/// The error for what has unwound past every guard.
pub fn internal_error(payload: &(dyn Any + Send)) -> Error {
    match payload.downcast_ref() {
        Some(failure) => blame("a method that is part of no step", failure),
        None => payload
            .downcast_ref()
            .cloned()
            .unwrap_or_else(|| Error::internal(format!("a panic: {}", message_of(payload)))),
    }
}

/// `model` with its parameters checked and the rest derived. A panic counts as a refusal.
pub fn prepare(model: &DynModel) -> Result<DynModel, Error> {
    guard(|| Ok(params::prepare(model))).map_err(|failure| blame("`prepare`", &failure))?
}

/// [`prepare`] under the watchdog, for parameters that come from a user.
///
/// It also tries `draw`, which shrinking and seeding call later without a way to report on it.
pub fn prepared(model: DynModel) -> Result<DynModel, Error> {
    let work = move || {
        let model = prepare(&model)?;
        let tried = guard(|| {
            model.drawn(&mut Draw::new(&|_| true, &mut |_| None));
            Ok(params::check_recordable(&model))
        });
        tried.map_err(|failure| blame("`draw`", &failure))?.map(|()| model)
    };
    supervise(&[], || aside(work), || ())?.expect("no run is watched")
}

/// The error for a `failure` in a `place` of the model that is part of no run.
pub fn blame(place: &str, failure: &Failure) -> Error {
    Error::new(match failure {
        Failure::Panic { message, location: Some(location) } => {
            format!("the model panics in {place}, at {location}: {message}")
        }
        _ => format!("the model panics in {place}"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Pid, Set};

    #[test]
    fn a_panic_of_the_harness_is_an_internal_error_with_its_text() {
        let work = || guard(|| -> Result<(), Failure> { panic!("a broken promise") });
        let error = supervise(&[], work, || ()).unwrap_err();
        assert!(error.is_internal() && error.cause().contains("a broken promise"), "{error}");
        assert!(error.cause().contains("guard.rs"), "{error}");
    }

    #[test]
    fn a_panic_in_what_a_model_calls_is_the_models() {
        assert!(matches!(guard(|| Ok(Set::of(Pid(64)))), Err(Failure::Panic { location: Some(_), .. })));
    }
}
