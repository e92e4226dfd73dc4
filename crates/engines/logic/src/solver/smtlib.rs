//! A solver's queries as an SMT-LIB script over Booleans and unbounded integers.

use rustc_hash::FxHashSet;

use super::query::{Answer, Objective};
use crate::{Node, Term, Terms};

/// SMT-LIB's own division rounds down, and leaves a zero divisor open.
const PRELUDE: &str = "(reset)
(define-fun quot ((a Int) (b Int)) Int (ite (= b 0) 0 (ite (>= a 0) (div a b) (- (div (- a) b)))))
(define-fun rest ((a Int) (b Int)) Int (ite (= b 0) a (ite (>= a 0) (mod a b) (- (mod (- a) b)))))
";

#[derive(Default)]
pub struct Script {
    text: String,
    defined: FxHashSet<Term>,
    asserted: usize,
}

impl Script {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn query(
        &mut self,
        terms: &Terms,
        asserted: &[Term],
        assumptions: &[Term],
        objectives: &[Objective],
        answer: &Answer,
    ) {
        if self.text.is_empty() {
            self.text += PRELUDE;
        }
        let objectives = objectives.iter().map_while(|&objective| match objective {
            Objective::Minimize(term) => Some(("minimize", term)),
            Objective::Maximize(term) => Some(("maximize", term)),
            Objective::Prefer(..) => None,
        });
        let (senses, wanted): (Vec<&str>, Vec<Term>) = objectives.unzip();
        let fresh = &asserted[std::mem::replace(&mut self.asserted, asserted.len())..];
        self.define(terms, [fresh, assumptions, &wanted].concat());

        let assert = |&term: &Term| format!("(assert {})\n", boolean(terms, term));
        self.text.extend(fresh.iter().map(assert));
        self.text += "(push 1)\n";
        self.text.extend(assumptions.iter().map(assert));
        for (sense, &term) in senses.iter().zip(&wanted) {
            self.text += &format!("({sense} {})\n", integer(terms, term));
        }
        self.text += &match answer {
            Answer::Sat(found) if !wanted.is_empty() => {
                let names = words(wanted.iter().map(|&term| integer(terms, term)));
                let values = words(found.eval_all(terms, &wanted).iter().map(i128::to_string));
                format!("(check-sat) ; sat\n(get-value ({names})) ; {values}\n")
            }
            Answer::Sat(_) => "(check-sat) ; sat\n".to_owned(),
            Answer::Unsat(_) => "(check-sat) ; unsat\n".to_owned(),
            Answer::Unknown(_) => "(check-sat) ; unknown\n".to_owned(),
        };
        self.text += "(pop 1)\n";
    }

    fn define(&mut self, terms: &Terms, mut pending: Vec<Term>) {
        let mut missing = Vec::new();
        while let Some(term) = pending.pop() {
            if self.defined.insert(term) {
                missing.push(term);
                pending.extend(terms.operands(term));
            }
        }
        missing.sort_unstable();
        self.text.extend(missing.into_iter().map(|term| definition(terms, term)));
    }
}

fn definition(terms: &Terms, term: Term) -> String {
    let (int, flag) = (|a| integer(terms, a), |a| boolean(terms, a));
    let (name, is_flag) = (format!("t{}", term.0), is_boolean(terms, term));
    let sort = if is_flag { "Bool" } else { "Int" };
    let body = match *terms.node(term) {
        Node::Const(_) => return String::new(),
        Node::Var(var) => {
            let comment = terms.variable(var).name.replace(char::is_control, " ");
            let declaration = format!("(declare-const {name} {sort}) ; {comment}\n");
            let (low, high) = terms.bounds(term);
            let range = format!("(assert (<= {} {name} {}))\n", numeral(low), numeral(high));
            return if is_flag { declaration } else { declaration + &range };
        }
        Node::Not(a) => format!("(not {})", flag(a)),
        Node::And(ref all) => format!("(and {})", words(all.iter().copied().map(flag))),
        Node::Or(ref all) => format!("(or {})", words(all.iter().copied().map(flag))),
        Node::Ite(c, a, b) if is_flag => format!("(ite {} {} {})", flag(c), flag(a), flag(b)),
        Node::Ite(c, a, b) => format!("(ite {} {} {})", flag(c), int(a), int(b)),
        Node::Eq(a, b) if is_boolean(terms, a) && is_boolean(terms, b) => {
            format!("(= {} {})", flag(a), flag(b))
        }
        Node::Eq(a, b) => format!("(= {} {})", int(a), int(b)),
        Node::Le(a, b) => format!("(<= {} {})", int(a), int(b)),
        Node::Sum(constant, ref parts) => {
            let parts =
                parts.iter().map(|&(factor, a)| format!("(* {} {})", numeral(factor), int(a)));
            format!("(+ {} {})", numeral(constant), words(parts))
        }
        Node::Mul(a, b) => format!("(* {} {})", int(a), int(b)),
        Node::Div(a, b) => format!("(quot {} {})", int(a), int(b)),
        Node::Rem(a, b) => format!("(rest {} {})", int(a), int(b)),
    };
    format!("(define-fun {name} () {sort} {body})\n")
}

fn is_boolean(terms: &Terms, term: Term) -> bool {
    let arithmetic =
        matches!(terms.node(term), Node::Sum(..) | Node::Mul(..) | Node::Div(..) | Node::Rem(..));
    terms.bounds(term) == (0, 1) && !arithmetic
}

fn boolean(terms: &Terms, term: Term) -> String {
    match terms.as_constant(term) {
        Some(value) => (value != 0).to_string(),
        None if is_boolean(terms, term) => format!("t{}", term.0),
        None => format!("(distinct t{} 0)", term.0),
    }
}

fn integer(terms: &Terms, term: Term) -> String {
    match terms.as_constant(term) {
        Some(value) => numeral(value),
        None if is_boolean(terms, term) => format!("(ite t{} 1 0)", term.0),
        None => format!("t{}", term.0),
    }
}

fn numeral(value: i128) -> String {
    if value < 0 { format!("(- {})", value.unsigned_abs()) } else { value.to_string() }
}

fn words(all: impl Iterator<Item = String>) -> String {
    all.collect::<Vec<_>>().join(" ")
}
