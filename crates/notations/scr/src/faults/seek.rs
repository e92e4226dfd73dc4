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
            let wrong = &faulty.starts[fault - faulty.mutants.len()];
            let (table, moves) = (
                faulty.reach.spec.variables[wrong.variable].table,
                vec![wrong.infection.clone().into()],
            );
            hunt.settle(
                fault,
                Sought::Found(faulty.trial(faulty.reach.start.clone(), table, moves)),
            )?;
        }
        let grace = faulty.reach.options.monitor.grace();
        for (fault, sought) in self.seek_all(&open).into_iter().flat_map(|(found, _)| found) {
            let is_wanted = hunt.is_open(fault) && grace.ended().is_none();
            if is_wanted || !matches!(sought, Sought::Found(_)) {
                hunt.settle(fault, sought)?;
            }
        }
        Ok(())
    }
}

/// What was found for each fault of a table, and the solver's queries if they are recorded.
type OfTable<'a> = (Vec<(FaultId, Sought<FaultyTables<'a>>)>, String);

impl<'a> FaultSeeker<'a> {
    /// The queries about every fault, even one that a walk would meet first.
    pub fn smtlib(&self) -> String {
        let all = Vec::from_iter(0..self.0.mutants.len());
        self.seek_all(&all).into_iter().map(|(_, smtlib)| smtlib).collect()
    }

    fn seek_all(&self, faults: &[FaultId]) -> Vec<OfTable<'a>> {
        let table = |&fault: &FaultId| self.0.mutants[fault].table;
        let by_table: Vec<&[FaultId]> = faults.chunk_by(|a, b| table(a) == table(b)).collect();
        self.0
            .reach
            .each_table("tables searched for faults", &by_table, |faults| self.seek_each(faults))
    }

    /// The faults are of one table.
    fn seek_each(&self, faults: &[FaultId]) -> OfTable<'a> {
        let (faulty, reach) = (self.0, self.0.reach);
        if reach.is_stopped() {
            return OfTable::default();
        }
        let index = faulty.mutants[faults[0]].table;
        let (table, slice) = (&reach.spec.tables[index], reach.slice(faulty.reads(index)));
        let (mut prover, mut recent) =
            (Prover::for_tests(reach, &slice), VecDeque::<Vector>::new());
        let mut all = Vec::new();
        for &fault in faults {
            if reach.is_stopped() {
                break;
            }
            let ways = &faulty.mutants[fault].ways;
            let shows =
                |known: &&Vector| ways.iter().any(|way| way.holds(&known.run.state, &known.new));
            if let Some(known) = recent.iter().find(shows) {
                all.push((fault, Sought::Found(self.trial(index, known))));
                continue;
            }
            let goals: Vec<Goal> = ways.iter().map(|way| Goal::of(way, true)).collect();
            let sought = match find_any(&mut prover, &goals) {
                Search::Found(vector) => {
                    let trial = self.trial(index, &vector);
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
        (all, prover.smtlib())
    }

    fn trial(&self, table: usize, vector: &Vector) -> Trial<FaultyTables<'a>> {
        let (faulty, reach) = (self.0, self.0.reach);
        match faulty.by_runs {
            true => faulty.trial(reach.start.clone(), Some(table), vector.listed(reach.spec)),
            false => faulty.trial(
                vector.run.state.clone(),
                Some(table),
                vec![vector.last(reach.spec).into()],
            ),
        }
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
