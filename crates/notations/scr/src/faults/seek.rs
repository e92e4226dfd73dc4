//! For each fault, a step in which its table has another value, or a proof that no run has one.

use std::collections::VecDeque;

use specwalk_core::Result;
use specwalk_coverage::faults::{FaultId, Hunt, Seeker, Sought, Trial};

use super::mutants::FaultyTables;
use crate::expr::Expr;
use crate::goal::Goal;
use crate::jump::Stretch;
use crate::reach::{Prover, Search, Vector};

/// How many of the latest vectors are tried for a fault before the solver is asked.
const RECENT_VECTORS: usize = 64;

pub struct FaultSeeker<'a>(pub &'a FaultyTables<'a>);

impl<'a> Seeker<FaultyTables<'a>> for FaultSeeker<'a> {
    fn seek(&self, hunt: &mut Hunt<FaultyTables<'a>>) -> Result<()> {
        let (faulty, mut open) = (self.0, hunt.open());
        for fault in open.split_off(open.partition_point(|&fault| fault < faulty.mutants.len())) {
            let moves = vec![faulty.starts[fault - faulty.mutants.len()].infection.clone().into()];
            hunt.settle(fault, Sought::Found(faulty.trial(faulty.reach.start.clone(), moves)))?;
        }
        let same_table =
            |&a: &FaultId, &b: &FaultId| faulty.mutants[a].table == faulty.mutants[b].table;
        let by_table: Vec<&[FaultId]> = open.chunk_by(same_table).collect();
        let results = faulty.reach.each_table(&by_table, |faults| self.seek_each(faults));
        for (fault, sought) in results.into_iter().flatten() {
            if hunt.is_open(fault) || !matches!(sought, Sought::Found(_)) {
                hunt.settle(fault, sought)?;
            }
        }
        Ok(())
    }
}

impl<'a> FaultSeeker<'a> {
    /// The faults are of one table.
    fn seek_each(&self, faults: &[FaultId]) -> Vec<(FaultId, Sought<FaultyTables<'a>>)> {
        let (faulty, reach) = (self.0, self.0.reach);
        let table = &reach.spec.tables[faulty.mutants[faults[0]].table];
        // A mutant may read what the model's table, being constant there, does not.
        let reads =
            faults.iter().flat_map(|&fault| &faulty.mutants[fault].ways).flat_map(Expr::reads);
        let slice =
            reach.slice(table.roots().into_iter().chain(reads.map(|read| read.0)).collect());
        let (mut prover, mut recent) =
            (Prover::for_tests(reach, &slice), VecDeque::<Vector>::new());
        let mut all = Vec::new();
        for &fault in faults {
            if reach.options.monitor.stopped().is_some() {
                break;
            }
            let ways = &faulty.mutants[fault].ways;
            let shows =
                |known: &&Vector| ways.iter().any(|way| way.holds(&known.run.state, &known.new));
            if let Some(known) = recent.iter().find(shows) {
                all.push((fault, Sought::Found(self.trial(known))));
                continue;
            }
            let goals: Vec<Goal> = ways.iter().map(|way| Goal::of(way, true)).collect();
            let sought = match find_any(&mut prover, &goals) {
                Search::Found(vector) => {
                    let trial = self.trial(&vector);
                    recent.truncate(RECENT_VECTORS - 1);
                    recent.push_front(vector);
                    Sought::Found(trial)
                }
                Search::Impossible if goals.iter().all(|goal| prover.is_contradiction(goal)) => {
                    Sought::NoFault
                }
                Search::Impossible => {
                    let name = reach.spec.name(table.variable);
                    let reason = format!("no run reaches a step in which it would change `{name}`");
                    Sought::Impossible { reason }
                }
                Search::Unknown(limit) => Sought::OutOfBudget(limit),
            };
            all.push((fault, sought));
        }
        all
    }

    fn trial(&self, vector: &Vector) -> Trial<FaultyTables<'a>> {
        let (faulty, last) = (self.0, vector.last(self.0.reach.spec).into());
        if !faulty.by_runs {
            return faulty.trial(vector.run.state.clone(), vec![last]);
        }
        let mut moves = Vec::new();
        for stretch in vector.run.stretches() {
            match moves.last_mut() {
                Some(Stretch { first, times, .. })
                    if first.is_empty() && stretch.first.is_empty() =>
                {
                    *times += stretch.times
                }
                _ if stretch.first.is_empty() => moves.push(stretch.clone()),
                _ => moves.extend(stretch.moves().map(Stretch::from)),
            }
        }
        moves.push(last);
        faulty.trial(faulty.reach.start.clone(), moves)
    }
}

fn find_any(prover: &mut Prover, goals: &[Goal]) -> Search {
    let mut result = Search::Impossible;
    for goal in goals {
        match prover.find(goal) {
            found @ Search::Found(_) => return found,
            unknown @ Search::Unknown(_) => result = unknown,
            Search::Impossible => {}
        }
    }
    result
}
