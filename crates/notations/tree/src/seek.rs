//! Finding one test that meets a condition.

use specwalk_core::{Diagnostic, Limit, Options, Witness};
use specwalk_covering::Row;
use specwalk_logic::{Answer, Solver, Term, Var};

use crate::expression::Expression;
use crate::formula::Formulas;
use crate::interpreter::{Interpreter, inputs};
use crate::model::Tree;

/// Looks among the tests that keep the constraints and have at most one fault.
pub struct Seeker<'a> {
    pub tree: &'a Tree,
    pub formulas: Formulas<'a>,
    solver: Solver,
    one_fault: Term,
    options: &'a Options,
}

impl<'a> Seeker<'a> {
    pub fn new(tree: &'a Tree, options: &'a Options) -> Self {
        let mut formulas = tree.formulas();
        let faults = formulas.faults();
        let count = formulas.terms.sum(0, faults.into_iter().map(|fault| (1, fault)));
        let one_fault = formulas.terms.le(count, Term::TRUE);
        let mut solver = Solver::new(options);
        tree.space.constraints().iter().chain([&one_fault]).for_each(|&term| solver.assert(term));
        Self { tree, formulas, solver, one_fault, options }
    }

    /// Prefers a test with no fault.
    pub fn find(&mut self, goal: Term) -> Result<Option<Row>, Limit> {
        let Some(any) = self.solve(&[goal])? else { return Ok(None) };
        if self.tree.outline.faults(&any).is_empty() {
            return Ok(Some(any));
        }
        let has_fault = self.formulas.add(Expression::HasFault);
        let valid = self.formulas.term(has_fault, false);
        Ok(self.solve(&[goal, valid]).ok().flatten().or(Some(any)))
    }

    fn solve(&mut self, goals: &[Term]) -> Result<Option<Row>, Limit> {
        let vars = 0..self.tree.outline.parameters.len() as u32;
        match self.solver.solve(&self.formulas.terms, goals) {
            Answer::Sat(found) => {
                let row: Row = vars.map(|var| found.value(Var(var)) as u16).collect();
                Interpreter::new(self.tree, self.options).vouch_for(&row);
                Ok(Some(row))
            }
            Answer::Unsat(_) => Ok(None),
            Answer::Unknown(limit) => Err(limit),
        }
    }

    /// `finding` with a test that shows it, if some test meets `goal`.
    pub fn show(&mut self, goal: Term, finding: Diagnostic) -> Option<Diagnostic> {
        match self.find(goal) {
            Ok(row) => Some(finding.witness(self.witness(&row?))),
            Err(limit) => {
                let message = format!("it is not known whether {}: {limit}", finding.message);
                Some(Diagnostic::undecided(&finding.code, message).at(finding.place))
            }
        }
    }

    pub fn witness(&self, row: &[u16]) -> Witness {
        Witness { values: inputs(self.tree, row), steps: Vec::new() }
    }

    /// Why no test meets `goal`.
    pub fn why_not(&mut self, goal: Term) -> String {
        let (terms, constraints) = (&self.formulas.terms, self.tree.space.constraints());
        let mut solver = Solver::new(self.options);
        solver.assert(goal);
        let all = [constraints, &[self.one_fault]].concat();
        let core = match solver.solve(terms, &all) {
            Answer::Unsat(core) => solver.minimal_core(terms, core),
            _ => all,
        };
        let mut rules: Vec<usize> =
            core.iter().filter_map(|term| constraints.iter().position(|c| c == term)).collect();
        rules.sort_unstable();
        rules.dedup();
        let needs_faults = core.contains(&self.one_fault) && self.one_fault != Term::TRUE;
        match (self.tree.cite(&rules), needs_faults) {
            (cited, false) if cited.is_empty() => "no combination of values meets it".to_owned(),
            (cited, true) if cited.is_empty() => "it needs two faults in one test".to_owned(),
            (cited, false) => format!("ruled out by {cited}"),
            (cited, true) => format!("ruled out by {cited} in tests with at most one fault"),
        }
    }
}
