//! A checked model, whichever notation it was written in.

use std::path::Path;

use specwalk_core::{Diagnostic, Error, Place, Result, Source, Value, Values};
use specwalk_covering::{Group, Row, Space};

use crate::expression::{Expression, Id};
use crate::formula::{Encoding, Formulas};
use crate::outline::Outline;
use crate::project::assemble::Project;

/// How much of a constraint a reason quotes.
const QUOTED: usize = 100;

pub struct Tree {
    pub outline: Outline,
    /// Its constraints are the terms of `parts.rules`, in their order.
    pub space: Space,
    /// What `parts` refers to.
    pub expressions: Vec<Expression>,
    encodings: Vec<Encoding>,
    pub parts: Parts,
}

#[derive(Default)]
pub struct Parts {
    pub title: String,
    pub sources: Vec<Source>,
    pub warnings: Vec<Diagnostic>,
    pub rules: Vec<Rule>,
    pub cases: Vec<Case>,
    /// For each name, the first one whose condition holds decides.
    pub expectations: Vec<Expectation>,
    /// What holds for templates unless a chosen class says otherwise.
    pub data: Values,
    pub strength: Option<usize>,
    /// Parameters that are combined more thoroughly than the rest.
    pub groups: Vec<Group>,
    /// PICT's strength for a single parameter.
    pub orders: Vec<(u16, usize)>,
    /// PICT's sub-models, each with its strength if it has one.
    pub submodels: Vec<(Vec<u16>, Option<usize>)>,
    /// Whether each fault is combined with the valid values, as PICT and ACTS do.
    pub combine_faults: bool,
    /// Whether a test is named by all of its values, as the paper's generator does.
    pub long_names: bool,
    pub project: Option<Project>,
}

pub struct Rule {
    /// True in the tests that keep the rule, and false in the others.
    pub holds: Id,
    pub text: String,
    pub place: Place,
    /// True if it only says where a classification applies.
    pub structural: bool,
}

impl Rule {
    pub fn new(holds: Id, text: &str, place: Place) -> Self {
        let text = specwalk_core::names::tidy(text);
        Self { holds, text, place, structural: false }
    }

    /// ``` `forbid a and b` (line 7) ```.
    pub fn cite(&self) -> String {
        let quoted = &self.text[..self.text.floor_char_boundary(QUOTED)];
        let cut = if quoted.len() < self.text.len() { "…" } else { "" };
        match &self.place.cell {
            Some(cell) => format!("`{quoted}{cut}` (cell {cell})"),
            None => format!("`{quoted}{cut}` (line {})", self.place.line),
        }
    }
}

/// A hand-picked test, which may leave cells free.
pub struct Case {
    pub name: String,
    pub row: Row,
    pub place: Place,
}

pub struct Expectation {
    pub name: String,
    pub value: Expected,
    pub condition: Id,
    pub place: Place,
}

pub enum Expected {
    Literal(Value),
    /// The value of a parameter.
    Chosen(u16),
    Computed(Id),
}

impl Tree {
    /// `read` adds the parts that refer to the outline, or else errors.
    pub fn new(
        outline: Outline,
        mut parts: Parts,
        read: impl FnOnce(&mut Formulas, &mut Parts, &mut Vec<Diagnostic>),
    ) -> Result<Self> {
        let (mut formulas, mut errors) = (Formulas::new(&outline), Vec::new());
        read(&mut formulas, &mut parts, &mut errors);
        Error::on_errors(errors)?;
        for parameter in &outline.parameters {
            let Some(under @ (above, value)) = parameter.under else { continue };
            let (applies, chosen) = (
                formulas.picks(parameter.node),
                formulas.add(Expression::Among(above, vec![value])),
            );
            parts.rules.push(Rule {
                holds: formulas.add(Expression::Agree(applies, chosen)),
                text: format!("{} applies under {}", parameter.name, outline.show([under])),
                place: outline.nodes[parameter.node].place.clone(),
                structural: true,
            });
        }
        let constraints = parts.rules.iter().map(|rule| formulas.term(rule.holds, true)).collect();
        let Formulas { terms, expressions, encodings, .. } = formulas;
        Ok(Self { outline, space: Space::new(terms, constraints), expressions, encodings, parts })
    }

    pub fn formulas(&self) -> Formulas<'_> {
        let (expressions, encodings) = (self.expressions.clone(), self.encodings.clone());
        Formulas {
            outline: &self.outline,
            terms: self.space.terms().clone(),
            expressions,
            encodings,
        }
    }

    /// The constraints with these numbers, for a reason.
    pub fn cite(&self, rules: &[usize]) -> String {
        const CITED: usize = 8;
        let cite = |&rule: &usize| self.parts.rules[rule].cite();
        let mut cited: Vec<String> = rules.iter().take(CITED).map(cite).collect();
        cited.extend((rules.len() > CITED).then(|| format!("{} more", rules.len() - CITED)));
        match cited.split_last() {
            Some((last, first)) if !first.is_empty() => format!("{} and {last}", first.join(", ")),
            _ => cited.concat(),
        }
    }
}

/// The name of a model's file or folder, with no extension.
pub fn title(path: &str) -> String {
    let path = Path::new(path);
    path.file_stem().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}
