//! Every two quorums intersect.

use super::system::{System, set};
use crate::tqgmx::{Coterie, Tqgmx};
use schedfuzz_harness::{Algorithm, Set};
use std::collections::HashSet;

#[test]
fn coteries_intersect_at_every_size() {
    for coterie in [Coterie::Majority, Coterie::Grid, Coterie::Singleton, Coterie::ProjectivePlane] {
        for processes in 1..=64 {
            // The answers count up through every quorum of a grid or a plane, and stride through the majorities.
            let (params, mut turn) = (Tqgmx { processes: Some(processes), coterie, ..Tqgmx::default() }, 0);
            let mut answer = |size: u64| {
                turn += 1;
                turn * (size / 128).max(1) % size
            };
            let starts = (0..128_u32.div_ceil(processes)).map(|_| System::start(params.clone(), &mut answer));
            let quorums: HashSet<_> =
                starts.flat_map(|system| system.nodes).map(|node| node.quorum).collect();
            assert!(quorums.len() > 1 || coterie == Coterie::Singleton || processes < 4);
            for &quorum in &quorums {
                assert!(
                    (quorum - Set::all(processes as usize)).is_empty(),
                    "{coterie:?} of {processes}: {quorum}"
                );
                let apart = quorums.iter().find(|other| (**other & quorum).is_empty());
                assert_eq!(apart, None, "{coterie:?} of {processes}: {quorum}");
            }
        }
    }
}

#[test]
fn bad_quorums_are_refused() {
    let prepare = |processes, quorums: &[&[u16]]| {
        Tqgmx { processes, quorums: quorums.iter().copied().map(set).collect(), ..Tqgmx::default() }.prepare()
    };
    let refusal = |processes, quorums| prepare(processes, quorums).unwrap_err();
    assert_eq!(prepare(None, &[&[0, 1], &[1, 2], &[0, 2]]), Ok(()));
    assert!(refusal(None, &[&[0, 1], &[1, 2], &[2]]).contains("do not intersect"));
    assert!(refusal(None, &[&[]]).contains("do not intersect"));
    assert!(refusal(None, &[&[0], &[0, 2]]).contains("out of range"));
    assert!(refusal(Some(3), &[&[0], &[0]]).contains("one for each"));
}
