//! Terms and lemmas in the model's own names.

use indexmap::IndexSet;
use specwalk_core::names;
use specwalk_logic::decimal::Ratio;
use specwalk_logic::{Node, Term};

use super::program::{Program, Sort};
use super::proof::Lemma;
use super::tuning;

impl Program {
    /// `lemmas` as one clause, unless one is too long to be of help.
    pub fn describe(&self, lemmas: &[Lemma]) -> Option<String> {
        let noun = self.command_noun;
        let (mut told, mut kept) = (Vec::new(), Vec::new());
        let lemmas: IndexSet<Lemma> = lemmas.iter().copied().collect();
        let shown = if lemmas.len() > tuning::SHOWN_LEMMAS { 1 } else { tuning::SHOWN_LEMMAS };
        for &lemma in lemmas.iter().take(shown) {
            match lemma {
                Lemma::Kept(term) => kept.push(self.condition(term, true, false)),
                _ => told.push(self.lemma(lemma)),
            }
        }
        if kept.iter().any(|text| text.len() > tuning::SHOWN_BYTES) {
            return None;
        }
        let (holds, it) = if kept.len() > 1 { ("hold", "them") } else { ("holds", "it") };
        let all = names::list(&kept, "and");
        told.extend(
            kept.first().map(|_| format!("{all} {holds} at the start and every {noun} keeps {it}")),
        );
        Some(match lemmas.len().saturating_sub(shown) {
            0 => told.join(", and "),
            more => format!(
                "{} (and {} more such invariants)",
                told.join(", and "),
                names::thousands(more as u128)
            ),
        })
    }

    fn lemma(&self, lemma: Lemma) -> String {
        let noun = self.command_noun;
        let show = |atom, sign| self.condition(atom, sign, false);
        match lemma {
            Lemma::Never((atom, sign)) => match *self.terms.node(atom) {
                Node::Var(var) if !self.is_number(var) => {
                    let never = |value: Term| value == Term((!sign).into());
                    let none = self.commands.iter().all(|c| c.value_of(var).is_none_or(never));
                    let which = if none { "" } else { " that can run" };
                    let (start, verb) =
                        if sign { ("is false", "sets") } else { ("holds", "clears") };
                    format!(
                        "`{}` {start} at the start and no {noun}{which} {verb} it",
                        show(atom, true)
                    )
                }
                _ => {
                    format!("`{}` holds at the start and every {noun} keeps it", show(atom, !sign))
                }
            },
            Lemma::Apart((a, true), (b, true)) => {
                format!("`{}` and `{}` never hold together", show(a, true), show(b, true))
            }
            Lemma::Apart((a, true), (b, false)) | Lemma::Apart((b, false), (a, true)) => {
                format!("`{}` always implies `{}`", show(a, true), show(b, true))
            }
            Lemma::Apart((a, false), (b, false)) => {
                format!("one of `{}` and `{}` always holds", show(a, true), show(b, true))
            }
            Lemma::Kept(term) => format!("`{}` always holds", show(term, true)),
        }
    }

    fn condition(&self, term: Term, sign: bool, nested: bool) -> String {
        match *self.terms.node(term) {
            Node::Const(value) => ((value != 0) == sign).to_string(),
            Node::Not(inner) => self.condition(inner, !sign, nested),
            ref node @ (Node::And(ref all) | Node::Or(ref all)) => {
                let word = if matches!(node, Node::And(_)) == sign { " and " } else { " or " };
                let text = shortened(all.iter().map(|&a| self.condition(a, sign, true)), word);
                if nested { format!("({text})") } else { text }
            }
            Node::Eq(a, b) | Node::Le(a, b) => {
                let flipped = self.terms.as_constant(a).is_some();
                let (left, right) = if flipped { (b, a) } else { (a, b) };
                let operator = match (self.terms.node(term), sign, flipped) {
                    (Node::Eq(..), true, _) => "=",
                    (Node::Eq(..), false, _) => "/=",
                    (_, true, false) => "<=",
                    (_, true, true) => ">=",
                    (_, false, false) => ">",
                    (_, false, true) => "<",
                };
                let places = self.places([left, right]);
                let name = self.named(left, right);
                let right = name.unwrap_or_else(|| self.number(right, places));
                format!("{} {operator} {right}", self.number(left, places))
            }
            Node::Var(var) if matches!(self.sorts.get(var.0 as usize), Some(Sort::Fact)) => {
                format!("{}{}", if sign { "" } else { "not " }, self.terms.variable(var).name)
            }
            _ => {
                let value = Term(sign.into());
                let places = self.places([term]);
                let name = self.named(term, value).unwrap_or_else(|| self.number(value, places));
                format!("{} = {name}", self.number(term, places))
            }
        }
    }

    /// The name of a constant, as a value of a variable that has names for them.
    fn named(&self, variable: Term, value: Term) -> Option<String> {
        let &Node::Var(var) = self.terms.node(variable) else { return None };
        let index = self.terms.as_constant(value)? - i128::from(self.terms.variable(var).low);
        match self.sorts.get(var.0 as usize)? {
            Sort::Named(names) => names.get(usize::try_from(index).ok()?).cloned(),
            Sort::Decimal { nullable: true, .. } if index == 0 => Some("null".to_owned()),
            _ => None,
        }
    }

    /// The decimal places of the variables in `terms`, if they all have the same and none is
    /// multiplied by another. Otherwise 0: numbers are then shown as the whole ones that they are.
    fn places(&self, terms: impl IntoIterator<Item = Term>) -> u32 {
        let mut all =
            self.terms.cone(terms).into_iter().filter_map(|term| match *self.terms.node(term) {
                Node::Const(_) | Node::Sum(..) => None,
                _ => Some(self.places_of(term)),
            });
        let first = all.next().unwrap_or(0);
        if all.all(|places| places == first) { first } else { 0 }
    }

    fn places_of(&self, term: Term) -> u32 {
        let &Node::Var(var) = self.terms.node(term) else { return 0 };
        match self.sorts.get(var.0 as usize) {
            Some(Sort::Decimal { places, .. }) => *places,
            _ => 0,
        }
    }

    /// `term`, with its point moved so many `places` to the left.
    fn number(&self, term: Term, places: u32) -> String {
        let operand = |term| match self.terms.node(term) {
            Node::Const(_) | Node::Var(_) if self.places_of(term) <= places => {
                self.number(term, places)
            }
            _ => format!("({})", self.number(term, places)),
        };
        let decimal =
            |value| Ratio::new(value, 10i128.pow(places)).map_or(String::new(), |r| r.to_string());
        match *self.terms.node(term) {
            Node::Const(value) => decimal(value),
            Node::Var(var) => match self.places_of(term) - places {
                0 => self.terms.variable(var).name.clone(),
                more => format!("{} * {}", 10i128.pow(more), self.terms.variable(var).name),
            },
            Node::Sum(constant, ref parts) => {
                let parts = parts.iter().map(|&(factor, a)| match factor {
                    1 => operand(a),
                    -1 => format!("-{}", operand(a)),
                    _ => format!("{factor} * {}", operand(a)),
                });
                let constant = (constant != 0).then(|| decimal(constant));
                shortened(parts.chain(constant), " + ").replace("+ -", "- ")
            }
            Node::Mul(a, b) => format!("{} * {}", operand(a), operand(b)),
            Node::Div(a, b) => format!("{} / {}", operand(a), operand(b)),
            Node::Rem(a, b) => format!("{} mod {}", operand(a), operand(b)),
            Node::Ite(a, b, c) => {
                format!(
                    "if {} then {} else {}",
                    self.condition(a, true, false),
                    operand(b),
                    operand(c)
                )
            }
            _ => self.condition(term, true, false),
        }
    }
}

fn shortened(parts: impl Iterator<Item = String>, joint: &str) -> String {
    let mut parts: Vec<String> = parts.take(tuning::SHOWN_OPERANDS + 1).collect();
    if parts.len() > tuning::SHOWN_OPERANDS {
        parts[tuning::SHOWN_OPERANDS] = "…".to_owned();
    }
    parts.join(joint)
}
