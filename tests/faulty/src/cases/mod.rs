//! Small models on which a checker easily gives a wrong answer. Each has the right one in its header.

mod address_param;
mod alias_moves;
mod applies_drawn_missed;
mod converges_each;
mod defects;
mod equal_but_for_history;
mod first_out_of_bounds;
mod flatten_params;
mod guarded_start;
mod hang_after_choice;
mod hash_set;
mod idle_timer;
mod lock_order;
mod lone_timer;
mod map_in_message;
mod may_and_must;
mod mute_leader;
mod named_tasks;
mod never_reported;
mod no_final_crash;
mod odd_reports;
mod parameter_clash;
mod renumber_at_start;
mod renumber_fairness;
mod renumber_swaps;
mod replicated_log;
mod restart_choice;
mod retransmission;
mod retry_livelock;
mod shrink_leaves_assumptions;
mod skipped_field;
mod skipped_in_move;
mod tagged_message;
mod task_collision;
mod trigger_in_step;
mod two_musts;
mod two_requests;
mod wide_subset;
mod witness_at_start;
mod wrong_kind;

use schedfuzz_harness::{Catalog, Network, models};

pub fn catalog() -> Catalog {
    models![
        address_param::Case,
        alias_moves::Case,
        applies_drawn_missed::Case,
        converges_each::Case,
        defects::Defects,
        Network<equal_but_for_history::Case>,
        Network<first_out_of_bounds::Case>,
        flatten_params::Case,
        guarded_start::GuardedStart,
        Network<hash_set::Case>,
        Network<idle_timer::Case>,
        lock_order::LockOrder,
        Network<lone_timer::LoneTimer>,
        Network<map_in_message::Case>,
        Network<may_and_must::Case>,
        never_reported::Case,
        Network<parameter_clash::Case>,
        Network<renumber_at_start::Case>,
        Network<renumber_fairness::Case>,
        Network<renumber_swaps::Case>,
        Network<replicated_log::Case>,
        Network<restart_choice::Case>,
        Network<retry_livelock::Case>,
        shrink_leaves_assumptions::Case,
        skipped_field::Case,
        Network<tagged_message::Case>,
        Network<task_collision::Case>,
        Network<trigger_in_step::Case>,
        Network<two_musts::Case>,
        two_requests::Case,
        wide_subset::WideSubset,
        Network<witness_at_start::Case>,
        wrong_kind::Case,
        Network<mute_leader::Case>,
        named_tasks::Case,
        odd_reports::Case,
        Network<retransmission::Case>,
        skipped_in_move::Case,
        Network<no_final_crash::Case>,
        Network<hang_after_choice::Case>,
    ]
}
