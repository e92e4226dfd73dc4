//! Taking what was parsed as a condition or a number, and comparing it.

use specwalk_core::names::fold;
use specwalk_core::{Diagnostic, Result};
use specwalk_logic::Term;

use super::{Dialect, Item, Meaning, Number, Parser, Truth, decimal};
use crate::formula::{Relation, ranks};
use crate::outline::{Kind, Node};
use crate::scan::Span;

impl Parser<'_, '_, '_> {
    pub(super) fn compare(
        &mut self,
        left: &Item,
        relation: Relation,
        right: &Item,
    ) -> Result<Truth> {
        let outline = self.formulas.outline;
        let equality = matches!(relation, Relation::Equal | Relation::Unequal);
        let is_numeric = |parameter: u16| {
            let values = &outline.parameter(parameter).values;
            values.iter().all(|class| class.fault || decimal(&class.name).is_some())
        };
        let equal = match (self.parameter_of(left), self.parameter_of(right), &left.0, &right.0) {
            _ if !equality => None,
            (Some(parameter), _, _, Meaning::Text(name)) => {
                Some(self.has(parameter, name, right.1)?)
            }
            (_, Some(parameter), Meaning::Text(name), _) => {
                Some(self.has(parameter, name, left.1)?)
            }
            (Some(a), Some(b), ..) if !is_numeric(a) || !is_numeric(b) => Some(self.alike(a, b)),
            (.., &Meaning::Truth(a), _) | (.., &Meaning::Truth(a)) => {
                let other = if matches!(left.0, Meaning::Truth(_)) { right } else { left };
                let other = self.truth_of(other)?;
                Some(a.same(&mut self.formulas.terms, other))
            }
            // A number that is none of the values is a slip of the pen.
            (Some(parameter), None, ..)
                if self.dialect == Dialect::Tree
                    && decimal(right.1.text()).is_some()
                    && outline.value_named(parameter, right.1.text()).is_none() =>
            {
                let error = outline.unknown_value(parameter, right.1.text());
                return Err(error.at(right.1.place()).into());
            }
            _ => None,
        };
        Ok(match equal {
            Some(equal) if relation == Relation::Equal => equal,
            Some(equal) => equal.negated(),
            None => {
                let (a, b) = (self.number(left)?, self.number(right)?);
                a.compare(&mut self.formulas.terms, relation, b)
            }
        })
    }

    fn has(&mut self, parameter: u16, name: &str, span: Span) -> Result<Truth> {
        let outline = self.formulas.outline;
        let mut classes: Vec<&Node> = outline.classes_named(parameter, name).collect();
        if classes.iter().any(|class| class.name == name) {
            classes.retain(|class| class.name == name);
        }
        // A subcategory may have a value of its own name, and then means them all.
        let Some(&first) = classes.first() else {
            return Err(outline.unknown_value(parameter, name).at(span.place()).into());
        };
        if classes.iter().any(|class| !first.values.contains(&class.values.start)) {
            let message = format!("`{}` has several `{name}`", outline.parameter(parameter).name);
            let parent = first.parent.map_or("", |parent| &outline.nodes[parent].name);
            let help = format!("name its subcategory too, as in `{parent}.{name}`");
            return Err(span.error("ambiguous-name", message).help(help).into());
        }
        let holds = self.formulas.such(parameter, |value| first.values.contains(&(value as u16)));
        let applies = self.formulas.applies(parameter);
        Ok(Truth::where_defined(&mut self.formulas.terms, applies, holds))
    }

    /// That two classifications have values of one name.
    fn alike(&mut self, a: u16, b: u16) -> Truth {
        let outline = self.formulas.outline;
        let [x, y] = [a, b].map(|parameter| -> Vec<String> {
            outline.parameter(parameter).values.iter().map(|class| fold(&class.name)).collect()
        });
        let [x, y] = ranks([&x, &y]);
        let (x, y) = (self.formulas.table(a, &x), self.formulas.table(b, &y));
        let both = [self.formulas.applies(a), self.formulas.applies(b)];
        let terms = &mut self.formulas.terms;
        let (defined, equal) = (terms.and(both), terms.eq(x, y));
        Truth::where_defined(terms, defined, equal)
    }

    pub(super) fn parameter_of(&self, item: &Item) -> Option<u16> {
        let Meaning::Node(node) = item.0 else { return None };
        let node = &self.formulas.outline.nodes[node];
        (node.kind == Kind::Classification).then_some(node.parameter)
    }

    pub(super) fn truth(&mut self, item: Item) -> Result<Truth> {
        self.truth_of(&item)
    }

    fn truth_of(&mut self, item @ Item(meaning, span): &Item) -> Result<Truth> {
        let outline = self.formulas.outline;
        let mistyped = || span.error("type", format!("`{}` is not a condition", span.text()));
        let holds = match (meaning, self.parameter_of(item)) {
            (&Meaning::Truth(truth), _) => return Ok(truth),
            (Meaning::Text(word), _) if word == "true" => Term::TRUE,
            (Meaning::Text(word), _) if word == "false" => Term::FALSE,
            (&Meaning::Node(node), _) if outline.nodes[node].kind == Kind::Class => {
                self.formulas.picks(node)
            }
            (_, Some(parameter)) => {
                let own = outline.parameter(parameter);
                let has = |name| outline.value_named(parameter, name).is_some();
                let switches = [("true", "false"), ("yes", "no"), ("on", "off")];
                let valid = own.values.iter().filter(|class| !class.fault).count();
                match switches.into_iter().find(|&(on, off)| valid == 2 && has(on) && has(off)) {
                    Some((on, _)) => return self.has(parameter, on, *span),
                    None if own.under.is_some() => self.formulas.applies(parameter),
                    None => {
                        let example = format!("{} = {}", own.name, own.values[0].name);
                        return Err(mistyped()
                            .help(format!("compare it, as in `{example}`"))
                            .into());
                    }
                }
            }
            _ => return Err(mistyped().into()),
        };
        Ok(Truth::plain(&mut self.formulas.terms, holds))
    }

    pub(super) fn number(&mut self, item @ Item(meaning, span): &Item) -> Result<Number> {
        let mistyped = || span.error("type", format!("`{}` is not a number", span.text()));
        let parameter = match (meaning, self.parameter_of(item)) {
            (&Meaning::Number(number), _) => return Ok(number),
            (_, parameter) => parameter.ok_or_else(mistyped)?,
        };
        let outline = self.formulas.outline;
        let values = &outline.parameter(parameter).values;
        let name = |value: usize| &outline.nodes[values[value].node].name;
        let numbers: Vec<_> = (0..values.len()).map(|value| decimal(name(value))).collect();
        if let Some(odd) = (0..values.len()).find(|&v| numbers[v].is_none() && !values[v].fault) {
            let error: Diagnostic = mistyped().help(format!("it has the value `{}`", name(odd)));
            return Err(error.into());
        }
        let unit = numbers.iter().flatten().map(|number| number.1).max().unwrap_or(1);
        let scale = |number: &Option<(i128, i128)>| number.map_or(0, |(n, own)| n * (unit / own));
        Ok(Number {
            numerator: self
                .formulas
                .table(parameter, &numbers.iter().map(scale).collect::<Vec<_>>()),
            denominator: self.formulas.terms.constant(unit),
            defined: self.formulas.such(parameter, |value| numbers[value].is_some()),
        })
    }
}
