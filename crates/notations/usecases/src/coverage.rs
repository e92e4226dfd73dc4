//! What tests cover, found by replaying them. Nothing here knows the solver.

use std::collections::HashMap;

use indexmap::IndexMap;
use specwalk_core::{Diagnostic, Options, Result, Test};

use crate::criteria::{Goal, Target};
use crate::machine::Simulator;
use crate::model::UseCases;
use crate::run::Path;
use crate::system::*;

/// A test and a step in it.
pub type Witness = (usize, usize);

/// The first step that did each thing.
#[derive(Default)]
pub struct Coverage {
    associations: HashMap<AssociationId, Witness>,
    relations: HashMap<RelationId, Witness>,
    executions: HashMap<CaseId, Executions>,
    pub findings: Vec<Diagnostic>,
}

#[derive(Default)]
struct Executions {
    combinations: IndexMap<Vec<bool>, Witness>,
    paths: HashMap<Path, Witness>,
}

impl Coverage {
    pub fn of(model: &UseCases, tests: &[Test], options: &Options) -> Result<Self> {
        let mut coverage = Self::default();
        for (number, test) in tests.iter().enumerate() {
            options.monitor.progress("tests replayed", number as u64, Some(tests.len() as u64));
            let mut machine =
                Simulator::new(model, &test.given).map_err(|e| e.or_at(test.place.as_deref()))?;
            machine.tells = false;
            for step in 0..test.steps.len() {
                if let (_, Some(finding)) = test.replay_step(step, &mut machine)? {
                    coverage.findings.push(finding);
                    break;
                }
                coverage.record(&model.system, &machine, (number, step));
            }
        }
        Ok(coverage)
    }

    fn record(&mut self, system: &System, machine: &Simulator, witness: Witness) {
        if let Some(association) = machine.association {
            self.associations.entry(association).or_insert(witness);
        }
        for execution in &machine.last.executions {
            for relation in execution.relations(system) {
                self.relations.entry(relation).or_insert(witness);
            }
            let seen = self.executions.entry(execution.case).or_default();
            if !seen.paths.contains_key(&execution.path) {
                seen.paths.insert(execution.path.clone(), witness);
                seen.combinations.entry(execution.combination(system)).or_insert(witness);
            }
        }
    }

    pub fn witness(&self, goal: &Goal) -> Option<Witness> {
        let seen = self.executions.get(&goal.case);
        let found = match &goal.target {
            Target::Start(association) => self.associations.get(association),
            Target::Relation(relation) => self.relations.get(relation),
            Target::Execution => seen?.combinations.values().next(),
            Target::Scenario(path) => seen?.paths.get(path),
            Target::Combination(wanted) => {
                let meets = |row: &[bool]| wanted.iter().all(|&(at, taken)| row[at] == taken);
                seen?.combinations.iter().find(|(row, _)| meets(row)).map(|(_, witness)| witness)
            }
        };
        found.copied()
    }
}
