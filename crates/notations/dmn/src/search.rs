//! Looks for inputs, and believes only those that the interpreter confirms.
//!
//! A query goes through these stages, until one settles it:
//!
//! 1. The table's [space](crate::space) and a little [steering](crate::steer). A small model that the
//!    solver finds easy leaves this out, since the solver's inputs and reasons read better.
//! 2. A *guided* query on a small budget, in which each cell is its middle value.
//! 3. A refutation that leaves out products of variables, which are slow to solve.
//! 4. Much more steering.
//! 5. Random restarts of the guided query.
//! 6. The guided query, and then the refutation, in full.
//!
//! What is neither confirmed nor refuted is undecided. Where the terms are exact, inputs that the
//! interpreter does not confirm are specwalk's own bug.

use bigdecimal::{BigDecimal, RoundingMode, Zero};
use specwalk_core::{Budget, Limit, Options, Value, names};
use specwalk_logic::{Answer, Assignment, Objective, Solver, Term};

use crate::PLACES;
use crate::decimal::unit;
use crate::encode::Encoding;
use crate::expr::Expr;
use crate::interpreter::Run;
use crate::model::Definitions;
use crate::steer::{self, Guide, Steering, Target};
use crate::temporal::{self, DAY};
use crate::value::{Datum, Kind};

/// What a query may spend on making its inputs read well. It is small, since any inputs will do.
const PREFERENCE_CONFLICTS: u64 = 2_000;
/// The random restarts of one query: two at each size of value, up to 2^16.
const RESTARTS: usize = 32;

/// The tries at steering before the solver is asked, and after its quick stages have failed.
pub const QUICK_TRIES: usize = 24;
pub const MORE_TRIES: usize = if cfg!(test) { 30 } else { 400 };
/// Those for a goal that would otherwise be undecided, and how often they may be in vain.
const LAST_TRIES: usize = 20 * MORE_TRIES;
const LONG_SEARCHES: u32 = 3;
/// An odd number that spreads the seeds of successive searches.
const SEED_STRIDE: u64 = 0x9e37_79b9_7f4a_7c15;
/// The terms of a model above which a query takes the solver far longer than steering does.
const LARGE_MODEL: usize = 2_000;

/// Something that must hold, with its words.
#[derive(Clone)]
pub struct Part {
    pub term: Term,
    pub text: String,
}

#[derive(Clone)]
pub enum Found {
    Inputs(Vec<Datum>),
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
    pub guide: Guide<'a>,
    /// With the value of each input where nothing is asked of it.
    pub baseline: Run,
    pub is_large: bool,
    small_budget: Options,
    /// How often it has steered.
    searches: std::cell::Cell<u64>,
    /// How many more may fail that have the [`LAST_TRIES`].
    long_searches: std::cell::Cell<u32>,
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
        let guide = Guide::new(definitions, claims, &options.monitor);
        let encoding = Encoding::new(definitions, claims, &guide.spaces);
        let plain = definitions.inputs.values().map(|input| steer::plain(&input.domain));
        let mut search = Self {
            definitions,
            options,
            // By the seed, the random tests send models small enough for brute force this way too.
            is_large: encoding.terms.size() > LARGE_MODEL || cfg!(test) && options.seed == 1,
            encoding,
            guide,
            baseline: Run { inputs: plain.collect(), ..Run::default() },
            searches: 0.into(),
            long_searches: LONG_SEARCHES.into(),
            small_budget: Options {
                budget: Budget { conflicts, ..options.budget },
                ..options.clone()
            },
        };
        let preferred = |(input, usual): (usize, &Datum)| {
            let query = search.query(&[], [search.encoding.inputs[input].symbol.cell]);
            match search.solve(&query, &search.preferences(&query), &search.small_budget) {
                Answer::Sat(found) => search.encoding.input_value(input, &found, usual),
                _ => usual.clone(),
            }
        };
        let baseline = search.baseline.inputs.iter().enumerate().map(preferred).collect();
        search.baseline = search.round(Run::new(definitions, baseline), &|_| true);
        search
    }

    /// Inputs for which all `parts` hold and, if that can be, no decision fails.
    pub fn find(&self, parts: &[Part], target: &Target, confirm: Confirm) -> Found {
        if let Some(limit) = self.options.monitor.stopped() {
            return Found::Unknown(limit);
        }
        if self.is_large && self.guide.rules_out(target) {
            return Found::Impossible(reason(parts.iter().map(|part| part.text.clone()).collect()));
        }
        let is_hard = self.is_large || self.encoding.is_hard();
        if is_hard && let Some(run) = self.steered(target, QUICK_TRIES, self.is_large, confirm) {
            return Found::Inputs(self.round(run, confirm).inputs);
        }
        self.ask_solver(parts, target, confirm)
    }

    /// As [`find`](Self::find), once the cheap means have failed.
    pub fn ask_solver(&self, parts: &[Part], target: &Target, confirm: Confirm) -> Found {
        let query = self.query(parts, []);
        let run = match self.settle(&query, parts, target, confirm) {
            Ok(run) => run,
            Err(found) => return found,
        };
        let sounder = (run.faults() > 0 && !self.is_large).then(|| {
            crate::reached("search for fewer faults");
            let faults = &self.encoding.faults;
            let whole = self.query(parts, faults.iter().copied());
            let sound = faults.iter().map(|&fault| Objective::Prefer(fault, 0));
            let preferences: Vec<Objective> = sound.chain(self.preferences(&whole)).collect();
            let Answer::Sat(found) = self.guided(&whole, &preferences) else {
                return None;
            };
            self.confirmed(&whole, &found, &self.baseline.inputs, confirm)
                .filter(|other| other.faults() < run.faults())
        });
        Found::Inputs(self.round(sounder.flatten().unwrap_or(run), confirm).inputs)
    }

    /// Steering from the baseline. Each search has a seed of its own.
    pub fn steering(&self) -> Steering<'_, 'a> {
        self.steering_from(self.baseline.clone())
    }

    pub fn steering_from(&self, run: Run) -> Steering<'_, 'a> {
        self.searches.set(self.searches.get() + 1);
        self.guide.start(run, self.options.seed ^ self.searches.get().wrapping_mul(SEED_STRIDE))
    }

    /// A run in which no more decisions fail than in the baseline, or else any if they `may_fail`.
    pub fn steered(
        &self,
        target: &Target,
        tries: usize,
        may_fail: bool,
        confirm: Confirm,
    ) -> Option<Run> {
        let (mut steering, failing) = (self.steering(), std::cell::OnceCell::new());
        let is_sound = |run: &Run| {
            let is_met = confirm(run);
            let is_sound = is_met && run.faults() <= self.baseline.faults();
            if is_met && !is_sound && may_fail {
                failing.get_or_init(|| run.clone());
            }
            is_sound
        };
        if steering.meet(target, tries, usize::MAX, &is_sound) {
            crate::reached("steered");
            return Some(steering.finish());
        }
        failing.into_inner()
    }

    /// One quick try, in which the inputs that `parts` do not read stay as in `base`.
    pub fn attempt(&self, parts: &[Part], base: &[Datum], confirm: Confirm) -> Option<Run> {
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
            Answer::Sat(found) => self.confirmed(&query, &found, &self.baseline.inputs, confirm),
            Answer::Unknown(limit) => return Err(limit),
            Answer::Unsat(_) => None,
        }
        .ok_or_else(|| self.imprecise())
    }

    fn settle(
        &self,
        query: &Query,
        parts: &[Part],
        target: &Target,
        confirm: Confirm,
    ) -> Result<Run, Found> {
        let confirmed =
            |found: &Assignment| self.confirmed(query, found, &self.baseline.inputs, confirm);
        let mut guided = self.guided(query, &self.preferences(query));
        if let Answer::Sat(found) = &guided
            && let Some(run) = confirmed(found)
        {
            return Ok(run);
        }
        let linear = self.without_products(query);
        self.refute(&linear, parts).inspect_err(|_| crate::reached("refuted without products"))?;
        if let Some(run) = self.steered(target, MORE_TRIES, true, confirm) {
            return Ok(run);
        }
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
            _ if let Some(run) = self.steered_at_length(target, confirm) => Ok(run),
            Answer::Unknown(limit) => Err(Found::Unknown(limit)),
            _ => Err(Found::Unknown(self.imprecise())),
        }
    }

    /// To put a sum of products exactly on a boundary takes whole numbers that happen to fit.
    fn steered_at_length(&self, target: &Target, confirm: Confirm) -> Option<Run> {
        self.long_searches.set(self.long_searches.get().checked_sub(1)?);
        let run = self.steered(target, LAST_TRIES, true, confirm)?;
        self.long_searches.set(self.long_searches.get() + 1);
        Some(run)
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
        base: &[Datum],
        confirm: Confirm,
    ) -> Option<Run> {
        let mut inputs = base.to_vec();
        for &input in &query.inputs {
            inputs[input] = self.encoding.input_value(input, found, &base[input]);
        }
        // Between two strings that the model names there may be none, and an input with no value
        // that its type allows is null against the solver's belief.
        let is_in_its_cell = |(input, value): (usize, &Datum)| match query.inputs.contains(&input) {
            true => {
                *value == Datum::Null
                    || self.encoding.grid.cell(value).0
                        == found.eval(&self.encoding.terms, self.encoding.inputs[input].symbol.cell)
            }
            false => *value != Datum::Null,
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

    fn run(&self, inputs: Vec<Datum>) -> Option<Run> {
        let mut typed = self.definitions.inputs.values().zip(&inputs);
        let allowed = typed.all(|(input, value)| input.domain.allows(value));
        allowed.then(|| Run::new(self.definitions, inputs))
    }

    /// Gives each quantity as few digits as will do.
    fn round(&self, mut run: Run, confirm: Confirm) -> Run {
        for input in 0..run.inputs.len() {
            let Datum::Quantity(kind, amount) = run.inputs[input].clone() else { continue };
            let steps: Vec<BigDecimal> = match kind {
                Kind::Number if amount.is_integer() => continue,
                Kind::Number => (0..=self.encoding.grid.places).map(unit).collect(),
                Kind::Date | Kind::Months => continue,
                _ => [DAY, 3600, 60, 1].map(BigDecimal::from).into(),
            };
            let coarser = steps.iter().take_while(|&step| !(&amount % step).is_zero());
            let mut candidates = coarser.flat_map(|step| {
                [RoundingMode::Up, RoundingMode::Down]
                    .map(|mode| (&amount / step).with_scale_round(0, mode) * step)
            });
            let rounded = candidates.find_map(|candidate| {
                let mut inputs = run.inputs.clone();
                inputs[input] = Datum::Quantity(kind, temporal::normalize(kind, candidate)?);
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
            let allowed = names::list(input.domain.allowed.iter().map(|tests| &tests.text), "and");
            texts.push(format!("`{name}` is {allowed}, as its type demands"));
        }
        reason(texts)
    }

    /// The solver's cells allow it, but no value in them that was tried does.
    pub fn imprecise(&self) -> Limit {
        let places = names::count(self.encoding.grid.places as usize, "decimal place");
        Limit::new(format!("tries at {places}"), &format!("--{PLACES}"))
    }
}

fn reason(texts: Vec<String>) -> String {
    match &texts[..] {
        [only] => format!("it never happens that {only}"),
        _ => format!("these never hold together: {}", texts.join("; ")),
    }
}
