//! The plain interpreter: whether a row is allowed, and what it should give.

use specwalk_core::{
    Call, Choice, Diagnostic, Error, Limit, Machine, Options, Outcome, Question, Result, Value,
    Values, names, show_value,
};
use specwalk_covering::{Answer, Blame, Explainer, FREE, Oracle, Pick, Row, picks};
use specwalk_logic::{Term, Var};

use crate::outline::{Class, only, typed};
use crate::plan::{Demand, Lane, PAIRWISE, Plan};
use crate::tree::{Expected, Tree};
use crate::{generate, picture};

/// The one thing that a test does.
pub const ACTION: &str = "run";

pub struct Interpreter<'a> {
    tree: &'a Tree,
    options: Options,
    /// The terms of the constraints and expectations, in an order of evaluation, and their values.
    cone: Vec<Term>,
    values: Vec<i128>,
    /// The parameters that each expectation reads.
    reads: Vec<Vec<Var>>,
    /// For rows with free cells: an oracle for the last faults that were met.
    oracle: Option<(Vec<Pick>, Oracle<'a>, Explainer)>,
    /// The last row that was accepted, and its results.
    pub row: Row,
    results: Values,
}

pub enum Judgement {
    Allowed,
    Forbidden(String),
    Unknown(Limit),
}

impl<'a> Interpreter<'a> {
    pub fn new(tree: &'a Tree, options: &Options) -> Self {
        let terms = tree.space.terms();
        let roots = tree.parts.expectations.iter().map(|expectation| match expectation.value {
            Expected::Computed(n) => {
                vec![expectation.condition, n.numerator, n.denominator, n.defined]
            }
            _ => vec![expectation.condition],
        });
        let roots: Vec<Vec<Term>> = roots.collect();
        Self {
            tree,
            options: options.clone(),
            cone: terms.cone(roots.concat().into_iter().chain(tree.space.constraints().to_vec())),
            values: vec![0; terms.size()],
            reads: roots.into_iter().map(|own| terms.support(own)).collect(),
            oracle: None,
            row: Vec::new(),
            results: Values::new(),
        }
    }

    /// The row that a test's inputs name. What they leave out stays free.
    pub fn read(&self, inputs: &Values) -> Result<Row> {
        let outline = &self.tree.outline;
        let mut row = vec![FREE; outline.parameters.len()];
        for (name, value) in inputs.iter().filter(|(_, value)| !value.is_null()) {
            let found = outline.parameter_named(name).filter(|&p| !outline.parameter(p).result);
            let (parameter, value) =
                (found.ok_or_else(|| outline.unknown_parameter(name))?, show_value(value));
            let value = outline
                .value_named(parameter, &value)
                .ok_or_else(|| outline.unknown_value(parameter, &value))?;
            if std::mem::replace(&mut row[parameter as usize], value) != FREE {
                return Err(Error::new("duplicate", format!("`{name}` is given twice")));
            }
        }
        outline.infer(&mut row);
        Ok(row)
    }

    fn evaluate(&mut self, row: &[u16]) {
        let (terms, values) = (self.tree.space.terms(), &mut self.values);
        let cell = |var: Var| Some(row[var.0 as usize]).filter(|&v| v != FREE).unwrap_or(0).into();
        for &term in &self.cone {
            values[term.0 as usize] = terms.eval_node(term, cell, |part| values[part.0 as usize]);
        }
    }

    fn value_of(&self, term: Term) -> i128 {
        self.values[term.0 as usize]
    }

    /// An oracle for the tests that have the row's faults and no others.
    fn oracle(&mut self, row: &[u16]) -> (&mut Oracle<'a>, &mut Explainer) {
        let (tree, faults) = (self.tree, self.tree.outline.faults(row));
        self.oracle.take_if(|(known, ..)| *known != faults);
        let (_, oracle, explainer) = self.oracle.get_or_insert_with(|| {
            let allows = |pick| faults.contains(&pick) || !tree.outline.is_fault(pick);
            let oracle = Oracle::new(&tree.space, allows, &self.options);
            (faults, oracle, Explainer::default())
        });
        (oracle, explainer)
    }

    /// A row with free cells is allowed if valid values can fill them.
    pub fn judge(&mut self, row: &[u16]) -> Judgement {
        let tree = self.tree;
        if !row.contains(&FREE) {
            self.evaluate(row);
            let broken = tree.parts.rules.iter().position(|rule| self.value_of(rule.holds) == 0);
            return broken.map_or(Judgement::Allowed, |rule| {
                Judgement::Forbidden(reason(
                    tree,
                    &Blame { constraints: vec![rule], bans: false },
                    Lane::VALID,
                ))
            });
        }
        let lane = Lane(tree.outline.faults(row).first().copied());
        let ((oracle, explainer), picks) = (self.oracle(row), picks(row));
        match oracle.feasible(&picks) {
            Answer::Yes => Judgement::Allowed,
            Answer::No => {
                Judgement::Forbidden(reason(tree, &explainer.blame(oracle, &picks), lane))
            }
            Answer::Unknown => Judgement::Unknown(oracle.limit()),
        }
    }

    /// Fails, as a bug of ours, if an engine has found a row that no test may have.
    pub fn confirm(&mut self, row: &[u16]) -> Result<()> {
        let outline = &self.tree.outline;
        let objection = match self.judge(row) {
            Judgement::Forbidden(reason) => reason,
            _ if outline.faults(row).len() > 1 => "a test with several faults".to_owned(),
            _ => return Ok(()),
        };
        let row = outline.show(picks(row));
        Err(Error::bug(format!("the engine gave the row `{row}`, which is {objection}")))
    }

    /// The values that a free parameter may still take.
    fn possible(&mut self, row: &[u16], parameter: u16) -> Vec<u16> {
        let count = self.tree.outline.parameter(parameter).values.len() as u16;
        let (oracle, chosen) = (self.oracle(row).0, picks(row));
        let fits = |&value: &u16| {
            oracle.feasible(&[&chosen[..], &[(parameter, value)]].concat()) != Answer::No
        };
        (0..count).filter(fits).collect()
    }

    /// A result parameter's value, if the inputs of an allowed row leave it only one.
    pub fn result(&mut self, row: &[u16], parameter: u16) -> Option<u16> {
        only(self.possible(row, parameter).into_iter())
    }

    /// What an allowed row should give. A result that depends on a free cell is left out.
    pub fn expected(&mut self, row: &[u16]) -> Values {
        let (outline, mut results) = (&self.tree.outline, Values::new());
        for (at, parameter) in (0..).zip(&outline.parameters).filter(|(_, own)| own.result) {
            let value =
                self.result(row, at).map(|value| typed(&parameter.values[value as usize].name));
            results.extend(value.map(|value| (parameter.name.clone(), value)));
        }
        if !self.reads.is_empty() {
            self.evaluate(row);
        }
        let mut settled: Vec<&String> = Vec::new();
        for (expectation, reads) in self.tree.parts.expectations.iter().zip(&self.reads) {
            let open = reads.iter().any(|var| row[var.0 as usize] == FREE);
            if settled.contains(&&expectation.name)
                || !open && self.value_of(expectation.condition) == 0
            {
                continue;
            }
            settled.push(&expectation.name);
            let value = match &expectation.value {
                _ if open => None,
                Expected::Literal(value) => Some(value.clone()),
                &Expected::Chosen(p) => outline.class((p, row[p as usize])).map(|c| typed(&c.name)),
                Expected::Computed(number) => (self.value_of(number.defined) != 0).then(|| {
                    fraction(self.value_of(number.numerator), self.value_of(number.denominator))
                }),
            };
            results.extend(value.map(|value| (expectation.name.clone(), value)));
        }
        results
    }

    /// Whether the last row has no such result because it lacks an input.
    pub fn leaves_open(&self, name: &str) -> bool {
        let (outline, name) = (&self.tree.outline, names::fold(name));
        let is_it = |known: &String| names::fold(known) == name;
        let is_free = |parameter: u16| self.row[parameter as usize] == FREE;
        let mut lines = self.tree.parts.expectations.iter().zip(&self.reads);
        let depends = lines.any(|(line, reads)| {
            is_it(&line.name)
                && (reads.iter().any(|var| is_free(var.0 as u16))
                    || matches!(line.value, Expected::Chosen(parameter) if is_free(parameter)))
        });
        let is_result = outline.parameters.iter().any(|own| own.result && is_it(&own.name));
        !self.results.keys().any(is_it) && (depends || is_result && outline.inputs().any(is_free))
    }
}

fn fraction(numerator: i128, denominator: i128) -> Value {
    match i64::try_from(numerator / denominator) {
        Ok(whole) if numerator % denominator == 0 => whole.into(),
        _ => (numerator as f64 / denominator as f64).into(),
    }
}

/// Why something is impossible in a lane, in the model's words.
pub fn reason(tree: &Tree, blame: &Blame, lane: Lane) -> String {
    let other = if lane == Lane::VALID { "" } else { "other " };
    let tests = format!("in tests with no {other}fault value");
    match (tree.cite(&blame.constraints), blame.bans) {
        (cited, _) if cited.is_empty() => format!("impossible {tests}"),
        (cited, true) => format!("ruled out by {cited} {tests}"),
        (cited, false) => format!("ruled out by {cited}"),
    }
}

/// A row's inputs, by their first names.
pub fn inputs(tree: &Tree, row: &[u16]) -> Values {
    let input = |(pick, class): (Pick, &Class)| {
        (tree.outline.parameter(pick.0).name.clone(), class.value.clone())
    };
    tree.outline.chosen(row).map(input).collect()
}

impl Machine for Interpreter<'_> {
    fn state(&self) -> Values {
        Values::new()
    }

    fn value(&self, name: &str) -> Option<Value> {
        let outline = &self.tree.outline;
        let is_it = |known: &String| known == name || names::fold(known) == names::fold(name);
        let result = self
            .results
            .get(name)
            .or_else(|| self.results.iter().find(|r| is_it(r.0)).map(|r| r.1));
        let parameter = || {
            let parameter = outline.parameter_named(name)?;
            let class =
                self.row.get(parameter as usize).and_then(|&v| outline.class((parameter, v)));
            Some(class.map_or(Value::Null, |class| class.value.clone()))
        };
        let is_declared = || self.tree.parts.expectations.iter().any(|e| is_it(&e.name));
        result.cloned().or_else(|| is_declared().then_some(Value::Null)).or_else(parameter)
    }

    /// The rows of a first pairwise array.
    fn choices(&self) -> Vec<Choice> {
        let tree = self.tree;
        let demand = Demand::new(tree, PAIRWISE, 2, &[]).or_else(|_| Demand::each_value(tree));
        let demands = demand.into_iter().collect();
        let plan = Plan { demands, all_combinations: false, combine_faults: false, effort: 0.0 };
        let rows = generate::rows(tree, &plan, &[], &[], &self.options).unwrap_or_default().rows;
        let choice = |(_, row): &(_, Row)| Choice {
            call: Call::new(ACTION, inputs(tree, row)),
            accepted: true,
            exercises: tree
                .outline
                .chosen(row)
                .map(|(pick, _)| tree.outline.show([pick]))
                .collect(),
        };
        rows.iter().map(choice).collect()
    }

    fn ask(&self, call: &Call) -> Result<Option<Question>> {
        let (outline, mut row) = (&self.tree.outline, self.read(&call.inputs)?);
        let Some(next) = outline.inputs().find(|&p| row[p as usize] == FREE) else {
            return Ok(None);
        };
        let (parameter, mut judge) = (outline.parameter(next), Self::new(self.tree, &self.options));
        let mut answers = Vec::new();
        for (value, class) in (0..).zip(&parameter.values) {
            row[next as usize] = value;
            if outline.faults(&row).len() <= 1
                && !matches!(judge.judge(&row), Judgement::Forbidden(_))
            {
                answers.push(class.value.clone());
            }
        }
        let (input, text) = (parameter.name.clone(), format!("which {}?", parameter.name));
        // With no answer left, the step itself says why.
        Ok((!answers.is_empty()).then_some(Question { input, text, answers }))
    }

    fn step(&mut self, call: &Call) -> Result<Outcome> {
        if call.action != ACTION {
            let error =
                Diagnostic::error("unknown-action", format!("unknown action `{}`", call.action));
            return Err(error.help(format!("this model's one action is `{ACTION}`")).into());
        }
        let row = self.read(&call.inputs)?;
        match self.judge(&row) {
            Judgement::Allowed => {}
            Judgement::Forbidden(reason) => {
                return Ok(Outcome {
                    refusal: Some(format!("it is {reason}")),
                    ..Outcome::default()
                });
            }
            Judgement::Unknown(limit) => {
                return Err(Error::new(
                    "limit",
                    format!("this test cannot be completed or ruled out: {limit}"),
                ));
            }
        }
        (self.results, self.row) = (self.expected(&row), row);
        let (values, elements) = (self.results.clone(), self.elements());
        Ok(Outcome { accepted: true, values, elements, ..Outcome::default() })
    }

    fn elements(&self) -> Vec<String> {
        let chosen = (!self.row.is_empty()).then(|| self.tree.outline.chosen(&self.row));
        chosen.into_iter().flatten().map(|(_, class)| picture::id(class.node)).collect()
    }
}
