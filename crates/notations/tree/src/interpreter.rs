//! The plain interpreter: whether a row is allowed, and what it should give.
//!
//! It evaluates the model's expressions, never the solver's terms. Only a row with free cells needs
//! a search for the rest of its values, and the row that this finds is evaluated like any other.

use specwalk_core::{Error, Limit, Options, Result, Value, Values, names, show_value};
use specwalk_covering::{Answer, Blame, Explainer, FREE, Oracle, Pick, Row, picks};

use crate::expression::{Meaning, TRUE, evaluate};
use crate::lane::Lane;
use crate::model::{Expectation, Expected, Tree};
use crate::outline::{Class, Parameter, only, typed};

/// The one thing that a test does.
pub const ACTION: &str = "run";

pub struct Interpreter<'a> {
    pub tree: &'a Tree,
    pub options: Options,
    /// For rows with free cells: an oracle for the last faults that were met.
    oracle: Option<(Vec<Pick>, Oracle<'a>, Explainer)>,
    /// The last row that was accepted, and its results.
    pub row: Row,
    pub results: Values,
}

pub enum Judgement {
    Allowed,
    Forbidden(String),
    Unknown(Limit),
}

impl<'a> Interpreter<'a> {
    pub fn new(tree: &'a Tree, options: &Options) -> Self {
        Self {
            tree,
            options: options.clone(),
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

    /// Why a row with no free cell is forbidden, if it is.
    fn objection(&self, row: &[u16]) -> Option<String> {
        let tree = self.tree;
        let meanings = evaluate(&tree.expressions, &tree.outline, row);
        let broken = tree.parts.rules.iter().find(|rule| meanings[rule.holds] != TRUE)?;
        Some(format!("ruled out by {}", broken.cite()))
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
            return self.objection(row).map_or(Judgement::Allowed, Judgement::Forbidden);
        }
        let lane = Lane(tree.outline.faults(row).first().copied());
        let ((oracle, explainer), picks) = (self.oracle(row), picks(row));
        match oracle.feasible(&picks) {
            Answer::Yes => {
                oracle.complete(&picks).inspect(|whole| self.vouch_for(whole));
                Judgement::Allowed
            }
            Answer::No => {
                Judgement::Forbidden(reason(tree, &explainer.blame(oracle, &picks), lane))
            }
            Answer::Unknown => Judgement::Unknown(oracle.limit()),
        }
    }

    /// Fails, as a bug of ours, if an engine has found a full row that no test may have.
    pub fn confirm(&self, row: &[u16]) -> Result<()> {
        let outline = &self.tree.outline;
        let several =
            || Lane::of(outline, row).is_none().then(|| "a test with several faults".to_owned());
        let Some(objection) = self.objection(row).or_else(several) else { return Ok(()) };
        let row = outline.show(picks(row));
        Err(Error::bug(format!("the engine gave the row `{row}`, which is {objection}")))
    }

    /// Ends the command as a bug of ours if an engine has found a row that breaks a constraint.
    pub fn vouch_for(&self, row: &[u16]) {
        if let Some(objection) = self.objection(row) {
            self.options.monitor.report_bug(format!("the engine gave a row that is {objection}"));
        }
    }

    /// A result parameter's value, if the inputs of an allowed row leave it only one.
    pub fn result(&mut self, row: &[u16], parameter: u16) -> Option<u16> {
        let count = self.tree.outline.parameter(parameter).values.len() as u16;
        let (oracle, chosen) = (self.oracle(row).0, picks(row));
        let with = |value: u16| [&chosen[..], &[(parameter, value)]].concat();
        only((0..count).filter(|&value| oracle.feasible(&with(value)) != Answer::No))
    }

    /// What an allowed row should give. A result that depends on a free cell is left out.
    pub fn expected(&mut self, row: &[u16]) -> Values {
        let (tree, outline, mut results) = (self.tree, &self.tree.outline, Values::new());
        for at in outline.results() {
            let Parameter { name, values, .. } = outline.parameter(at);
            results.extend(
                self.result(row, at).map(|v| (name.clone(), typed(&values[v as usize].name))),
            );
        }
        let meanings = evaluate(&tree.expressions, outline, row);
        let mut settled: Vec<&String> = Vec::new();
        for line in &tree.parts.expectations {
            let open = is_open(line, &meanings);
            if settled.contains(&&line.name) || !open && meanings[line.condition] != TRUE {
                continue;
            }
            settled.push(&line.name);
            let value = match &line.value {
                _ if open => None,
                Expected::Literal(value) => Some(value.clone()),
                &Expected::Chosen(p) => outline.class((p, row[p as usize])).map(|c| typed(&c.name)),
                &Expected::Computed(id) => meanings[id].and_then(number),
            };
            results.extend(value.map(|value| (line.name.clone(), value)));
        }
        results
    }

    /// Whether the last row has no such result because it lacks an input.
    pub fn leaves_open(&self, name: &str) -> bool {
        let (outline, name) = (&self.tree.outline, names::fold(name));
        let is_it = |known: &String| names::fold(known) == name;
        let is_free = |parameter: u16| self.row[parameter as usize] == FREE;
        let meanings = evaluate(&self.tree.expressions, outline, &self.row);
        let mut lines = self.tree.parts.expectations.iter().filter(|line| is_it(&line.name));
        let depends = lines.any(|line| {
            is_open(line, &meanings) || matches!(line.value, Expected::Chosen(p) if is_free(p))
        });
        let is_result = outline.results().any(|p| is_it(&outline.parameter(p).name));
        !self.results.keys().any(is_it) && (depends || is_result && outline.inputs().any(is_free))
    }
}

/// Whether a line's condition or arithmetic reads a free cell.
fn is_open(line: &Expectation, meanings: &[Option<Meaning>]) -> bool {
    meanings[line.condition].is_none()
        || matches!(line.value, Expected::Computed(id) if meanings[id].is_none())
}

fn number(meaning: Meaning) -> Option<Value> {
    let Meaning::Number(ratio) = meaning else { return None };
    Some(match i64::try_from(*ratio.numer()) {
        Ok(whole) if ratio.is_integer() => whole.into(),
        _ => (*ratio.numer() as f64 / *ratio.denom() as f64).into(),
    })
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
