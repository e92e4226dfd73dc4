//! Asks the solver for inputs, and believes only those that the interpreter confirms.
//!
//! A query goes through these stages, until one settles it:
//!
//! 1. A *guided* query on a small budget, in which each cell is its middle value.
//! 2. A refutation that leaves out products of variables, which are slow to solve.
//! 3. Random restarts of the guided query.
//! 4. The guided query, and then the refutation, in full.
//!
//! What is neither confirmed nor refuted is undecided. Where the terms are exact, inputs that the
//! interpreter does not confirm are specwalk's own bug.

use bigdecimal::{BigDecimal, RoundingMode};
use specwalk_core::{Budget, Limit, Options, Value, names};
use specwalk_logic::{Answer, Assignment, Objective, Solver, Term};

use crate::PLACES;
use crate::decimal::unit;
use crate::encode::Encoding;
use crate::expr::Expr;
use crate::interpreter::{Run, allows};
use crate::model::Definitions;
use crate::temporal::{self, DAY};
use crate::value::{Kind, Scalar};

/// What a query may spend on making its inputs read well. It is small, since any inputs will do.
const PREFERENCE_CONFLICTS: u64 = 2_000;
/// The random restarts of one query: two at each size of value, up to 2^16.
const RESTARTS: usize = 32;

/// Something that must hold, with its words.
#[derive(Clone)]
pub struct Part {
    pub term: Term,
    pub text: String,
}

#[derive(Clone)]
pub enum Found {
    Inputs(Vec<Scalar>),
    /// With the reason.
    Impossible(String),
    Unknown(Limit),
}

/// The interpreter's judgement of a run.
pub type Confirm<'c> = &'c dyn Fn(&Run) -> bool;

pub struct Search<'a> {
    pub definitions: &'a Definitions,
    pub options: &'a Options,
    pub encoding: Encoding,
    /// The value of each input where nothing is asked of it.
    pub baseline: Vec<Scalar>,
    small_budget: Options,
}

/// A query, with what it rests on.
#[derive(Clone)]
struct Query {
    facts: Vec<Term>,
    parts: Vec<Term>,
    inputs: Vec<usize>,
}

impl<'a> Search<'a> {
    pub fn new(definitions: &'a Definitions, claims: &[Expr], options: &'a Options) -> Self {
        let conflicts = options.budget.conflicts.min(PREFERENCE_CONFLICTS);
        let mut search = Self {
            definitions,
            options,
            encoding: Encoding::new(definitions, claims),
            baseline: Vec::new(),
            small_budget: Options {
                budget: Budget { conflicts, ..options.budget },
                ..options.clone()
            },
        };
        let plain = |input: usize| {
            let query = search.query(&[], [search.encoding.inputs[input].symbol.cell]);
            match search.solve(&query, &search.preferences(&query), &search.small_budget) {
                Answer::Sat(found) => search.encoding.input_value(input, &found),
                _ => Scalar::Null,
            }
        };
        let baseline = (0..definitions.inputs.len()).map(plain).collect();
        search.baseline = search.round(Run::new(definitions, baseline), &|_| true).inputs;
        search
    }

    /// Inputs for which all `parts` hold and, if that can be, no decision fails.
    pub fn find(&self, parts: &[Part], confirm: Confirm) -> Found {
        let query = self.query(parts, []);
        let run = match self.settle(&query, parts, confirm) {
            Ok(run) => run,
            Err(found) => return found,
        };
        let sounder = (run.faults() > 0).then(|| {
            crate::reached("search for fewer faults");
            let faults = &self.encoding.faults;
            let whole = self.query(parts, faults.iter().copied());
            let sound = faults.iter().map(|&fault| Objective::Prefer(fault, 0));
            let preferences: Vec<Objective> = sound.chain(self.preferences(&whole)).collect();
            let Answer::Sat(found) = self.guided(&whole, &preferences) else {
                return None;
            };
            self.confirmed(&whole, &found, &self.baseline, confirm)
                .filter(|other| other.faults() < run.faults())
        });
        Found::Inputs(self.round(sounder.flatten().unwrap_or(run), confirm).inputs)
    }

    /// One quick try, in which the inputs that `parts` do not read stay as in `base`.
    pub fn attempt(&self, parts: &[Part], base: &[Scalar], confirm: Confirm) -> Option<Run> {
        let query = self.query(parts, []);
        let Answer::Sat(found) = self.guided(&query, &self.preferences(&query)) else {
            return None;
        };
        Some(self.round(self.confirmed(&query, &found, base, confirm)?, confirm))
    }

    /// Whether a quick proof shows that `parts` never hold together.
    pub fn is_refuted(&self, parts: &[Part]) -> bool {
        let query = self.without_products(&self.query(parts, []));
        let answer =
            self.solver(&query, &self.small_budget).solve(&self.encoding.terms, &query.parts);
        matches!(answer, Answer::Unsat(_))
    }

    /// A run in which `parts` hold and `distance` is as small as it can be.
    pub fn nearest(&self, parts: &[Part], distance: Term, confirm: Confirm) -> Result<Run, Limit> {
        let query = self.query(parts, [distance]);
        let objectives = [Objective::Minimize(distance)];
        match self.solve(&query, &objectives, self.options) {
            Answer::Sat(found) => self.confirmed(&query, &found, &self.baseline, confirm),
            Answer::Unknown(limit) => return Err(limit),
            Answer::Unsat(_) => None,
        }
        .ok_or_else(|| self.imprecise())
    }

    /// What always holds of the terms beneath `roots`, but for what is slow to solve.
    pub fn givens(&self, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
        let query = self.without_products(&self.query(&[], roots));
        [query.facts, query.parts].concat()
    }

    fn settle(&self, query: &Query, parts: &[Part], confirm: Confirm) -> Result<Run, Found> {
        let confirmed = |found: &Assignment| self.confirmed(query, found, &self.baseline, confirm);
        let mut guided = self.guided(query, &self.preferences(query));
        if let Answer::Sat(found) = &guided
            && let Some(run) = confirmed(found)
        {
            return Ok(run);
        }
        let linear = self.without_products(query);
        self.refute(&linear, parts).inspect_err(|_| crate::reached("refuted without products"))?;
        // A try costs far more where there are products.
        let stride = if linear.facts.len() < query.facts.len() { 4 } else { 1 };
        let mut rng = fastrand::Rng::with_seed(self.options.seed);
        let restarts = if matches!(guided, Answer::Unsat(_)) { 0 } else { RESTARTS };
        for round in (0..restarts).step_by(stride) {
            crate::reached("random restart");

            match self.guided(query, &self.restart(query, round / 2, &mut rng)) {
                Answer::Sat(found) if let Some(run) = confirmed(&found) => return Ok(run),
                answer @ Answer::Sat(_) => guided = answer,
                _ => {}
            }
        }
        if matches!(guided, Answer::Unknown(_)) {
            crate::reached("full guided query");
            guided = self.solve(query, &[], self.options);
        }
        if matches!(guided, Answer::Unsat(_)) {
            crate::reached("full refutation");
            guided = self.refute(query, parts)?;
        }
        match guided {
            Answer::Sat(found) if let Some(run) = confirmed(&found) => Ok(run),
            Answer::Unknown(limit) => Err(Found::Unknown(limit)),
            _ => Err(Found::Unknown(self.imprecise())),
        }
    }

    /// Fails with the reason if the query has no solution.
    fn refute(&self, query: &Query, parts: &[Part]) -> Result<Answer, Found> {
        let (terms, mut solver) = (&self.encoding.terms, self.solver(query, self.options));
        match solver.solve(terms, &query.parts) {
            Answer::Unsat(core) => {
                let core = solver.minimal_core(terms, core);
                Err(Found::Impossible(self.reason(&core, parts, &query.inputs)))
            }
            answer => Ok(answer),
        }
    }

    /// A guided solution on a small budget. Products are slow to solve, so it first fixes one
    /// operand of each, at values that suit the rest of the query.
    fn guided(&self, query: &Query, preferences: &[Objective]) -> Answer {
        let encoding = &self.encoding;
        let products: Vec<&[Term; 2]> =
            query.facts.iter().filter_map(|fact| encoding.products.get(fact)).collect();
        if products.is_empty() {
            return self.solve(query, preferences, &self.small_budget);
        }
        crate::reached("one operand fixed");
        let mut terms = encoding.terms.clone();
        for side in [1, 0] {
            let (_, inputs) = encoding.context(products.iter().map(|operands| operands[side]));
            let cells: Vec<Term> =
                inputs.iter().map(|&input| encoding.inputs[input].symbol.cell).collect();
            let mut theirs_first = preferences.to_vec();
            theirs_first.sort_by_key(|preference| !cells.contains(&preference.term()));
            let rough = match self.solve(
                &self.without_products(query),
                &theirs_first,
                &self.small_budget,
            ) {
                Answer::Sat(rough) => rough,
                other => return other,
            };
            let mut solver = self.solver(query, &self.small_budget);
            for cell in cells {
                let value = terms.constant(rough.eval(&encoding.terms, cell));
                solver.assert(terms.eq(cell, value));
            }
            query.parts.iter().chain([&encoding.guided]).for_each(|&term| solver.assert(term));
            if let found @ Answer::Sat(_) = solver.optimize(&terms, &[], &self.preferences(query)) {
                return found;
            }
        }
        Answer::Unknown(self.small_budget.budget.conflicts_limit())
    }

    fn query(&self, parts: &[Part], more: impl IntoIterator<Item = Term>) -> Query {
        let asked = parts.iter().map(|part| part.term);
        let (facts, inputs) = self.encoding.context(asked.clone().chain(more));
        let allowed = inputs.iter().map(|&input| self.encoding.inputs[input].allowed);
        Query {
            facts,
            parts: asked.chain(allowed).filter(|&term| term != Term::TRUE).collect(),
            inputs,
        }
    }

    /// The same query, in which products of two variables may give anything.
    fn without_products(&self, query: &Query) -> Query {
        let mut query = query.clone();
        query.facts.retain(|fact| !self.encoding.products.contains_key(fact));
        query
    }

    fn solver(&self, query: &Query, options: &Options) -> Solver {
        let mut solver = Solver::new(options);
        query.facts.iter().for_each(|&fact| solver.assert(fact));
        solver
    }

    fn solve(&self, query: &Query, preferences: &[Objective], options: &Options) -> Answer {
        let mut solver = self.solver(query, options);
        let all = query.parts.iter().copied().chain([self.encoding.guided]);
        all.for_each(|term| solver.assert(term));
        solver.optimize(&self.encoding.terms, &[], preferences)
    }

    fn preferences(&self, query: &Query) -> Vec<Objective> {
        query
            .inputs
            .iter()
            .flat_map(|&input| self.encoding.inputs[input].preferences.clone())
            .collect()
    }

    /// Preferences that lead away from a solution that did not work: to values of about `2^size`.
    fn restart(&self, query: &Query, size: usize, rng: &mut fastrand::Rng) -> Vec<Objective> {
        let preference = |&input: &usize| {
            let encoded = &self.encoding.inputs[input];
            let (low, high) = self.encoding.terms.bounds(encoded.symbol.cell);
            let near = match rng.choice(&encoded.marks) {
                Some(&mark) if rng.bool() => mark,
                _ => 0,
            };
            let sign = if rng.u8(..8) == 0 { -1 } else { 1 };
            let cell = near + sign * encoded.unit * rng.i128(1 << size..2 << size);
            let cell = if (low..=high).contains(&cell) { cell } else { rng.i128(low..=high) };
            Objective::Prefer(encoded.symbol.cell, cell)
        };
        query.inputs.iter().map(preference).collect()
    }

    fn confirmed(
        &self,
        query: &Query,
        found: &Assignment,
        base: &[Scalar],
        confirm: Confirm,
    ) -> Option<Run> {
        let mut inputs = base.to_vec();
        for &input in &query.inputs {
            inputs[input] = self.encoding.input_value(input, found);
        }
        // Between two strings that the model names there may be none, and an input with no value
        // that its type allows is null against the solver's belief.
        let is_in_its_cell = |(input, value): (usize, &Scalar)| match query.inputs.contains(&input)
        {
            true => {
                *value == Scalar::Null
                    || self.encoding.grid.cell(value).0
                        == found.eval(&self.encoding.terms, self.encoding.inputs[input].symbol.cell)
            }
            false => *value != Scalar::Null,
        };
        let run = self.run(inputs.clone()).filter(confirm);
        if run.is_none() && self.encoding.is_exact && inputs.iter().enumerate().all(is_in_its_cell)
        {
            let inputs = Value::from_iter(self.definitions.witness(None, &inputs));
            self.options
                .monitor
                .report_bug(format!("the solver and the interpreter disagree on {inputs}"));
        }
        run
    }

    fn run(&self, inputs: Vec<Scalar>) -> Option<Run> {
        let mut typed = self.definitions.inputs.values().zip(&inputs);
        let allowed = typed.all(|(input, value)| allows(&input.allowed, value, &Run::default()));
        allowed.then(|| Run::new(self.definitions, inputs))
    }

    /// Gives each quantity as few digits as will do.
    fn round(&self, mut run: Run, confirm: Confirm) -> Run {
        for input in 0..run.inputs.len() {
            let Scalar::Quantity(kind, amount) = run.inputs[input].clone() else { continue };
            let steps: Vec<BigDecimal> = match kind {
                Kind::Number => (0..=self.encoding.grid.places).map(unit).collect(),
                Kind::Date | Kind::Months => continue,
                _ => [DAY, 3600, 60, 1].map(BigDecimal::from).into(),
            };
            let coarser = steps.iter().take_while(|&step| !(&amount / step).is_integer());
            let mut candidates = coarser.flat_map(|step| {
                [RoundingMode::Up, RoundingMode::Down]
                    .map(|mode| (&amount / step).with_scale_round(0, mode) * step)
            });
            let rounded = candidates.find_map(|candidate| {
                let mut inputs = run.inputs.clone();
                inputs[input] = Scalar::Quantity(kind, temporal::normalize(kind, candidate)?);
                self.run(inputs)
                    .filter(|rounded| rounded.faults() <= run.faults() && confirm(rounded))
            });
            run = rounded.inspect(|_| crate::reached("rounded")).unwrap_or(run);
        }
        run
    }

    fn reason(&self, core: &[Term], parts: &[Part], inputs: &[usize]) -> String {
        let needed = parts.iter().filter(|part| core.contains(&part.term));
        let mut texts: Vec<String> = needed.map(|part| part.text.clone()).collect();
        for &input in
            inputs.iter().filter(|&&input| core.contains(&self.encoding.inputs[input].allowed))
        {
            let (name, input) = self.definitions.inputs.get_index(input).expect("it was encoded");
            let allowed = names::list(input.allowed.iter().map(|tests| &tests.text), "and");
            texts.push(format!("`{name}` is {allowed}, as its type demands"));
        }
        match &texts[..] {
            [only] => format!("it never happens that {only}"),
            _ => format!("these never hold together: {}", texts.join("; ")),
        }
    }

    /// The solver's cells allow it, but no value in them that was tried does.
    pub fn imprecise(&self) -> Limit {
        let places = names::count(self.encoding.grid.places as usize, "decimal place");
        Limit::new(format!("tries at {places}"), &format!("--{PLACES}"))
    }
}
