//! One defect of the model's own code, chosen by `kind`, strikes in state 3.
//! Right answer: each is reported as a faulty model, with a trace that replays. But growth is no verdict, and
//! a violation stands though its explanation panics.
use schedfuzz_harness::prelude::*;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Defects {
    kind: String,
}
static CALLS: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);
struct Bomb;
impl Drop for Bomb {
    fn drop(&mut self) {
        panic!("second panic, in drop")
    }
}
properties! { FINE = invariant("fine"); }

impl Algorithm for Defects {
    const NAME: &str = "defects";
    const PROPERTIES: &[Property] = PROPERTIES;
    fn processes(&self) -> usize {
        1
    }
}
impl Model for Defects {
    type State = (u8, Vec<u32>);
    type Move = u8;
    fn start(&self, _: &mut Choose) -> Self::State {
        assert!(self.kind != "start", "in start");
        (0, vec![])
    }
    fn moves(&self, s: &Self::State, moves: &mut Moves<u8>) {
        assert!(s.0 < 3 || self.kind != "guard", "in guard");
        moves.must(Pid(0), 1)
    }
    fn step(&self, s: &mut Self::State, _: &[u8], _: &mut Check) {
        match self.kind.as_str() {
            _ if s.0 < 3 => s.0 += 1,
            "step" => panic!("in step"),
            "double" => {
                let _bomb = Bomb;
                panic!("first panic")
            }
            "hash" => s.1 = (0..8).collect::<std::collections::HashSet<u32>>().into_iter().collect(),
            "global" => s.1 = vec![CALLS.fetch_add(1, std::sync::atomic::Ordering::Relaxed)],
            "grow" => s.1.extend([u32::MAX; 4096]),
            "hang" => loop {
                std::thread::sleep(std::time::Duration::from_secs(1))
            },
            _ => {}
        }
    }
    fn check(&self, s: &Self::State, check: &mut Check) {
        assert!(s.0 < 3 || self.kind != "invariant", "in invariant");
        check.holds(FINE, s.0 < 3 || self.kind != "why", || panic!("in why"));
    }
}
