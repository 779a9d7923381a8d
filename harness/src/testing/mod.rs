//! `cargo test` and `cargo fuzz` for any model, in a line each.

mod corpus;
mod judge;
mod libfuzzer;
mod target;

pub use corpus::{Corpus, Snapshot};
pub use judge::{judge_state, judge_step, start_with};
#[doc(hidden)]
pub use libfuzzer::LibFuzzer;
#[doc(hidden)]
pub use target::Target;
pub(crate) use target::{PARAMS_VARIABLE, setup_from_environment};

#[doc(hidden)]
pub use insta;

/// Defines the test `corpus`, which replays every trace in `corpus/` against its snapshot in `snapshots/`.
///
/// The arguments are a [`Catalog`](crate::Catalog), and the folder that holds those two, relative to
/// the crate. It fails for an empty corpus, a trace that does not end as it records, a trace without a
/// snapshot and a snapshot without a trace.
#[macro_export]
macro_rules! corpus_test {
    ($catalog:expr, $root:expr) => {
        #[test]
        fn corpus() {
            $crate::assert_corpus!($catalog, ::std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join($root));
        }
    };
}

/// The body of [`corpus_test!`], for the folder at any path.
#[macro_export]
macro_rules! assert_corpus {
    ($catalog:expr, $root:expr) => {
        // insta finds its workspace and its settings from the crate that its macro is expanded in.
        $crate::testing::Corpus::at($root).assert(&$catalog, |name, text| {
            $crate::testing::insta::assert_snapshot!(name, text);
        })
    };
}

/// Defines a test that runs a model on random bytes from [bolero](https://docs.rs/bolero), which must be
/// a dev-dependency. An optional last argument gives parameters, as in `"processes=3"`.
///
/// A failure is shrunk and saved in `traces/`.
#[macro_export]
macro_rules! bolero_test {
    ($name:ident, $model:ty $(, $params:expr)?) => {
        #[test]
        fn $name() {
            let params: &[&str] = &[$($params)?];
            let target = $crate::testing::Target::for_tests($crate::catalog::AnyModel::of::<$model>(), &params.concat());
            ::bolero::check!()
                .with_iterations(1000)
                // The schedule has been shrunk already, and better than its bytes can be.
                .with_shrink_time(::std::time::Duration::ZERO)
                // Without a generator, bolero gives at most 64 bytes.
                .with_generator(::bolero::produce::<Vec<u8>>().with().len(0usize..=1024))
                .for_each(|input| target.assert(input));
            target.finish();
        }
    };
}

/// Makes the file a cargo-fuzz target for a model. The crate must depend on `libfuzzer-sys`, and the file
/// must begin with `#![cfg_attr(fuzzing, no_main)]`.
///
/// The target is seeded from the `corpus/` beside the crate, and reads parameters from `SCHEDFUZZ_PARAMS`.
#[macro_export]
macro_rules! fuzz_target {
    ($model:ty) => {
        #[cfg(not(fuzzing))]
        fn main() {
            eprintln!("run this with `cargo fuzz run {}`", env!("CARGO_BIN_NAME"));
        }

        #[cfg(fuzzing)]
        ::libfuzzer_sys::fuzz_target!(
            init: $crate::testing::LibFuzzer::init($crate::catalog::AnyModel::of::<$model>(), env!("CARGO_MANIFEST_DIR")),
            |input: &[u8]| $crate::testing::LibFuzzer::run(input)
        );

        #[cfg(fuzzing)]
        ::libfuzzer_sys::fuzz_mutator!(|buffer: &mut [u8], size: usize, most: usize, seed: u32| {
            $crate::testing::LibFuzzer::mutate(buffer, size, most, seed)
                .unwrap_or_else(|| ::libfuzzer_sys::fuzzer_mutate(buffer, size, most))
        });

        #[cfg(fuzzing)]
        ::libfuzzer_sys::fuzz_crossover!(|first: &[u8], second: &[u8], out: &mut [u8], seed: u32| {
            $crate::testing::LibFuzzer::crossover(first, second, out, seed)
        });
    };
}
