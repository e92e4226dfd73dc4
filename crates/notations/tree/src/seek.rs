//! Finding one test that meets a condition. The solver knows every number of a range.

use specwalk_core::{Diagnostic, Limit, Options, Witness};
use specwalk_covering::{Blame, Pick};
use specwalk_logic::{Answer, Solver, Term, Var};

use crate::formula::Formulas;
use crate::inputs::{Inputs, Numbers};
use crate::model::Tree;
use crate::nearby::{Nearby, Rules};

/// Looks among the tests that keep the constraints.
pub struct Seeker<'a> {
    pub tree: &'a Tree,
    pub formulas: Formulas<'a>,
    solver: Solver,
    rules: Rules,
    /// The first test that was found with no fault.
    base: Option<Inputs>,
    /// For each parameter that has faults, that a test has none of them.
    valid: Vec<(u16, Term)>,
    /// That a test has at most one fault.
    pub one_fault: Term,
    pub options: Options,
}

impl<'a> Seeker<'a> {
    pub fn new(tree: &'a Tree, options: &Options) -> Self {
        let mut formulas = tree.formulas();
        let faults = tree.outline.inputs().zip(formulas.faults());
        let faults: Vec<(u16, Term)> = faults.filter(|&(_, fault)| fault != Term::FALSE).collect();
        let terms = &mut formulas.terms;
        let count = terms.sum(0, faults.iter().map(|&(_, fault)| (1, fault)));
        let one_fault = terms.le(count, Term::TRUE);
        let valid = faults.into_iter().map(|(p, fault)| (p, terms.not(fault))).collect();
        let mut solver = Solver::new(options);
        let rules = tree.constraints.iter().chain(&tree.ties).copied();
        rules.clone().for_each(|term| solver.assert(term));
        let (rules, options) = (Rules::new(terms, rules), options.clone());
        Self { tree, formulas, solver, rules, base: None, valid, one_fault, options }
    }

    /// That a test has no fault, unless in these parameters.
    pub fn no_fault_but(&mut self, parameters: &[u16]) -> Term {
        let others = self.valid.iter().filter(|(parameter, _)| !parameters.contains(parameter));
        self.formulas.terms.and(others.map(|&(_, valid)| valid))
    }

    /// That a test has these classes and numbers.
    pub fn having(&mut self, picks: &[Pick], numbers: &Numbers) -> Vec<Term> {
        let classes = picks.iter().map(|&(parameter, class)| (parameter, i64::from(class)));
        let scales = self.tree.outline.scales();
        let numbers = scales.filter_map(|(p, scale)| Some((scale.column, *numbers.get(&p)?)));
        let terms = &mut self.formulas.terms;
        let equation = |(var, value): (u16, i64)| {
            let (var, value) = (terms.var(Var(var.into())), terms.constant(value));
            terms.eq(var, value)
        };
        classes.chain(numbers).map(equation).collect()
    }

    /// A test with at most one fault, and if possible with none.
    pub fn find(&mut self, goal: Term) -> Result<Option<Inputs>, Limit> {
        let valid = self.no_fault_but(&[]);
        match self.solve(&[goal, valid]) {
            Ok(Some(inputs)) => Ok(Some(inputs)),
            answer if valid == Term::TRUE => answer,
            _ => self.solve(&[goal, self.one_fault]),
        }
    }

    pub fn solve(&mut self, goals: &[Term]) -> Result<Option<Inputs>, Limit> {
        if let Some(Nearby::Found(values)) = self.base.as_ref().map(|base| self.nearby(base, goals))
        {
            return Ok(Some(self.inputs(|var| values[var.0 as usize])));
        }
        let inputs = match self.solver.solve(&self.formulas.terms, goals) {
            Answer::Sat(found) => self.inputs(|var| found.value(var)),
            Answer::Unsat(_) => return Ok(None),
            Answer::Unknown(limit) => return Err(limit),
        };
        if self.base.is_none() && self.tree.outline.faults(&inputs.row).is_empty() {
            self.base = Some(inputs.clone());
        }
        Ok(Some(inputs))
    }

    /// A test that meets `goals`, if one is soon found. `old` meets most of them.
    pub fn adapt(&mut self, old: &Inputs, goals: &[Term]) -> Option<Inputs> {
        match self.nearby(old, goals) {
            Nearby::Found(values) => Some(self.inputs(|var| values[var.0 as usize])),
            Nearby::NotFound => None,
            Nearby::TooWide => self.solve(goals).ok()?,
        }
    }

    fn nearby(&self, old: &Inputs, goals: &[Term]) -> Nearby {
        // A class that is no range has the highest number.
        let terms = &self.formulas.terms;
        let mut values: Vec<i64> = terms.variables().iter().map(|variable| variable.high).collect();
        values.iter_mut().zip(&old.row).for_each(|(value, &class)| *value = class.into());
        for (parameter, scale) in self.tree.outline.scales() {
            if let Some(&number) = old.numbers.get(&parameter) {
                values[usize::from(scale.column)] = number;
            }
        }
        self.rules.nearby(terms, &values, goals, &self.options)
    }

    /// The test that has these values of the solver's variables.
    fn inputs(&self, value: impl Fn(Var) -> i64) -> Inputs {
        let outline = &self.tree.outline;
        let vars = 0..outline.parameters.len() as u32;
        let mut inputs = Inputs::from(Vec::from_iter(vars.map(|var| value(Var(var)) as u16)));
        for (parameter, scale) in outline.scales() {
            if scale.interval(inputs.row[parameter as usize]).is_some() {
                inputs.numbers.insert(parameter, value(Var(scale.column.into())));
            }
        }
        self.tree.vouch_for(&inputs, &self.options);
        inputs
    }

    /// `finding` with a test that shows it, if some test meets `goal`.
    pub fn show(&mut self, goal: Term, finding: Diagnostic) -> Option<Diagnostic> {
        match self.find(goal) {
            Ok(inputs) => Some(finding.witness(self.witness(&inputs?))),
            Err(limit) => {
                let message = format!("it is not known whether {}: {limit}", finding.message);
                Some(Diagnostic::undecided(&finding.code, message).at(finding.place))
            }
        }
    }

    pub fn witness(&self, inputs: &Inputs) -> Witness {
        Witness { values: inputs.values(&self.tree.outline), steps: Vec::new() }
    }

    /// What keeps a test from meeting `goals`. Its bans are those of `faults`.
    pub fn blame(&mut self, goals: &[Term], faults: Term) -> Blame {
        let (terms, constraints) = (&self.formulas.terms, &self.tree.constraints[..]);
        let mut solver = Solver::new(&self.options);
        goals.iter().chain(&self.tree.ties).for_each(|&term| solver.assert(term));
        let all = [constraints, &[faults]].concat();
        let core = match solver.solve(terms, &all) {
            Answer::Unsat(core) => solver.minimal_core(terms, core),
            _ => all,
        };
        let mut rules: Vec<usize> =
            core.iter().filter_map(|term| constraints.iter().position(|c| c == term)).collect();
        rules.sort_unstable();
        rules.dedup();
        Blame { constraints: rules, bans: core.contains(&faults) && faults != Term::TRUE }
    }

    /// Why no test with at most one fault meets `goal`.
    pub fn why_not(&mut self, goal: Term) -> String {
        let blame = self.blame(&[goal], self.one_fault);
        match (self.tree.cite(&blame.constraints), blame.bans) {
            (cited, false) if cited.is_empty() => "no combination of values meets it".to_owned(),
            (cited, true) if cited.is_empty() => "it needs two faults in one test".to_owned(),
            (cited, false) => format!("ruled out by {cited}"),
            (cited, true) => format!("ruled out by {cited} in tests with at most one fault"),
        }
    }
}
