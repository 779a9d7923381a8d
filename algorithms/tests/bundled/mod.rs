//! The engines on a bundled model, with settings as they are typed.

use schedfuzz_harness::catalog::{AnyModel, Catalog};
use schedfuzz_harness::check::{CheckOptions, CheckReport, CheckVerdict};
use schedfuzz_harness::fuzz::FuzzOptions;
use schedfuzz_harness::run::Control;
use schedfuzz_harness::trace::{Setup, Verified};

/// A model's name, and the catalog that has it.
pub struct Bundled(pub &'static str, pub fn() -> Catalog);

impl Bundled {
    fn model(&self) -> AnyModel {
        *self.1().find(self.0).unwrap()
    }

    fn check(&self, settings: &str) -> CheckReport {
        let setup = Setup::parse(settings).unwrap();
        (self.model().check)(&setup, &CheckOptions::default(), &Control::default()).unwrap()
    }

    /// The report of a search of every state, which must pass.
    #[track_caller]
    pub fn proof(&self, settings: &str) -> CheckReport {
        let report = self.check(settings);
        assert!(matches!(report.verdict, CheckVerdict::Pass), "{settings}: {:?}", report.verdict);
        report
    }

    /// A shortest counterexample, which must exist.
    #[track_caller]
    pub fn counterexample(&self, settings: &str) -> Verified {
        match self.check(settings).verdict {
            CheckVerdict::Violation(found) => *found,
            other => panic!("{settings}: {other:?}"),
        }
    }

    /// The first failure in so many runs, shrunk.
    pub fn fuzz(&self, settings: &str, runs: u64) -> Option<Verified> {
        let (model, control) = (self.model(), Control::default());
        let options = FuzzOptions { runs: Some(runs), ..FuzzOptions::default() };
        let report = (model.fuzz)(&Setup::parse(settings).unwrap(), &options, &control).unwrap();
        assert!(!report.failures.is_empty() || report.gap.is_none(), "{settings}: {:?}", report.gap);
        report.failures.first().map(|raw| (model.shrink)(&raw.trace, &control, &mut |_| ()).unwrap())
    }
}
