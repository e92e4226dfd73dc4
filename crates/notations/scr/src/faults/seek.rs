//! For each fault, a step in which its table has another value, or a proof that no run has one.

use std::collections::VecDeque;

use specwalk_core::Result;
use specwalk_coverage::faults::{FaultId, Hunt, Seeker, Sought, Trial};

use super::mutants::FaultyTables;
use crate::goal::Goal;
use crate::reach::{Prover, Search, Vector};

/// How many of the latest vectors are tried for a fault before the solver is asked.
const RECENT_VECTORS: usize = 64;

pub struct FaultSeeker<'a>(pub &'a FaultyTables<'a>);

impl<'a> Seeker<FaultyTables<'a>> for FaultSeeker<'a> {
    fn seek(&self, hunt: &mut Hunt<FaultyTables<'a>>) -> Result<()> {
        let (faulty, mut open) = (self.0, hunt.open());
        for fault in open.split_off(open.partition_point(|&fault| fault < faulty.mutants.len())) {
            let moves = vec![faulty.starts[fault - faulty.mutants.len()].infection.clone()];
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
        let reads = faults.iter().flat_map(|&fault| faulty.mutants[fault].differs.reads());
        let slice =
            reach.slice(table.roots().into_iter().chain(reads.map(|read| read.0)).collect());
        let (mut prover, mut recent) = (Prover::new(reach, &slice), VecDeque::<Vector>::new());
        let mut all = Vec::new();
        for &fault in faults {
            let goal = Goal::of(&faulty.mutants[fault].differs, true);
            if reach.options.monitor.stopped().is_some() {
                break;
            }
            if let Some(known) =
                recent.iter().find(|known| goal.holds(&known.run.state, &known.new))
            {
                all.push((fault, Sought::Found(self.trial(known))));
                continue;
            }
            let sought = match prover.find(&goal) {
                Search::Found(vector) => {
                    let trial = self.trial(&vector);
                    recent.truncate(RECENT_VECTORS - 1);
                    recent.push_front(vector);
                    Sought::Found(trial)
                }
                Search::Impossible if prover.is_contradiction(&goal) => Sought::NoFault,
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
        let (reach, last) = (self.0.reach, vector.last(self.0.reach.spec));
        match self.0.by_runs {
            true => self
                .0
                .trial(reach.start.clone(), vector.run.moves().cloned().chain([last]).collect()),
            false => self.0.trial(vector.run.state.clone(), vec![last]),
        }
    }
}
