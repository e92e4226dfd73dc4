//! Arithmetic on cells. A result is a new variable, kept as near to its operands' result as their
//! cells tell: an odd cell leaves less than one cell of slack on each side.

use bigdecimal::{ToPrimitive, Zero};
use specwalk_logic::decimal::Ratio;
use specwalk_logic::{Relation, Term};

use super::{Encoding, Origin, Symbol};
use crate::arithmetic::Operator::{self, Add, Divide, Multiply, Power, Subtract};
use crate::expr::Expr;
use crate::temporal::DAY;
use crate::value::{Datum, Kind};

/// These keep every term below the engine's 2^100.
const MAX_FACTOR: i128 = 1 << 36;
const MAX_PRODUCT_EDGE: i128 = 1 << 48;
/// Each step of a power is a product, and more than three are too slow to solve.
const MAX_UNROLLED_POWER: u8 = 4;

impl Encoding {
    pub(super) fn arithmetic(&mut self, operator: Operator, pair: &[Expr; 2]) -> Symbol {
        self.is_exact = false;
        let (a, b) = (self.symbol(&pair[0]), self.symbol(&pair[1]));
        let Some((left, right)) = a.kind.zip(b.kind) else { return self.null() };
        if [left, right].contains(&Kind::Compound) {
            return self.unknown(Kind::Compound, &[a, b], None);
        }
        let Some(kind) = operator.result(left, right) else { return self.null() };
        let amounts = pair.each_ref().map(|operand| operand.constant().and_then(Datum::amount));
        let [x, y] = amounts.map(|amount| {
            let ratio = Ratio::parse(&amount?.to_plain_string())?;
            let (n, d) = (ratio.numerator(), ratio.denominator());
            (n.abs().max(d) <= MAX_FACTOR).then_some((n, d))
        });
        let whole_days = amounts
            .iter()
            .flatten()
            .any(|amount| (*amount % bigdecimal::BigDecimal::from(DAY)).is_zero());
        let in_one_unit = match kind.local() {
            Kind::Text | Kind::Time => false,
            Kind::Date | Kind::DateTime if [left, right].contains(&Kind::Months) => false,
            Kind::Date => whole_days && amounts[usize::from(left == Kind::Date)].is_some(),
            _ => true,
        };
        let scalable = matches!(kind, Kind::Number | Kind::Duration);
        let numbers = left == Kind::Number && right == Kind::Number;
        let exponent = amounts[1].filter(|amount| amount.is_integer()).and_then(ToPrimitive::to_u8);
        match (operator, x, y) {
            (Add, ..) if in_one_unit => self.linear(kind, &[(1, a), (1, b)], 1),
            (Subtract, ..) if in_one_unit => self.linear(kind, &[(1, a), (-1, b)], 1),
            (Multiply, Some((n, d)), _) if scalable && left == Kind::Number => {
                self.linear(kind, &[(n, b)], d)
            }
            (Multiply, _, Some((n, d))) if scalable && right == Kind::Number => {
                self.linear(kind, &[(n, a)], d)
            }
            (Divide, _, Some((0, _))) => self.null(),
            (Divide, _, Some((n, d))) if scalable && right == Kind::Number => {
                self.linear(kind, &[(d * n.signum(), a)], n.abs())
            }
            (Divide, _, Some((n, d))) if kind == Kind::Number => self.ratio(a, left, n, d),
            (Multiply | Divide, ..) if numbers => self.product(a, b, operator == Divide),
            (Power, ..) if let Some(exponent @ 1..=MAX_UNROLLED_POWER) = exponent => {
                (1..exponent).fold(a, |power, _| self.product(power, a, false))
            }
            _ => {
                crate::reached("unknown result");
                self.has_unknowns = true;
                let fails = match operator {
                    Divide => self.terms.eq(b.cell, Term::FALSE),
                    Power => self.fresh(0, 1).1,
                    _ => Term::FALSE,
                };
                self.result(kind, &[a, b], fails, |_, _| Term::TRUE)
            }
        }
    }

    /// The sum of multiples of `parts`, divided by `divisor`, which is positive.
    pub(super) fn linear(&mut self, kind: Kind, parts: &[(i128, Symbol)], divisor: i128) -> Symbol {
        let operands: Vec<Symbol> = parts.iter().map(|&(_, symbol)| symbol).collect();
        let total =
            self.terms.sum(0, parts.iter().map(|&(factor, operand)| (factor, operand.cell)));
        let (low, high) = self.terms.bounds(total);
        if divisor == 1
            && operands.iter().all(|operand| operand.exact)
            && high.max(-low) < self.grid.edge(kind)
        {
            crate::reached("exact sum");
            let null = self.terms.or(operands.iter().map(|operand| operand.null));
            return self.new_symbol(Some(kind), null, total, true);
        }
        self.is_exact = false;
        crate::reached("bounded sum");
        self.result(kind, &operands, Term::FALSE, |this, result| {
            let mut slacks = vec![(divisor, this.odd(result))];
            slacks
                .extend(parts.iter().map(|&(factor, operand)| (factor.abs(), this.slack(operand))));
            let slack = this.terms.sum(0, slacks);
            let error = this.terms.sum(0, [(divisor, result.cell), (-1, total)]);
            // Beyond the edge, a cell bounds its values on one side only.
            let sides = [1, -1].map(|sign| {
                let mut open = vec![this.reaches(result, kind, sign)];
                for &(factor, operand) in parts.iter().filter(|(factor, _)| *factor != 0) {
                    open.push(this.reaches(
                        operand,
                        operand.kind.unwrap_or(kind),
                        -sign * factor.signum(),
                    ));
                }
                this.within(error, slack, sign, open)
            });
            let sign = match *parts {
                [(1, a), (-1, b)] => this.sign_of_difference(result, a, b),
                _ => Term::TRUE,
            };
            this.terms.and(sides.into_iter().chain([sign]))
        })
    }

    /// That `a - b` has the sign that comparing them gives, which the slack alone would blur.
    fn sign_of_difference(&mut self, difference: Symbol, a: Symbol, b: Symbol) -> Term {
        if a.exact || b.exact || [a.kind, b.kind] != [Some(Kind::Number); 2] {
            return Term::TRUE;
        }
        crate::reached("sign of a difference");
        let agree = [Relation::AtMost, Relation::AtLeast].map(|relation| {
            let by_difference = relation.term(&mut self.terms, difference.cell, Term::FALSE);
            let by_order = self.order(relation, a, b);
            self.terms.eq(by_difference, by_order)
        });
        self.terms.and(agree)
    }

    /// A duration divided by a constant one of `n / d` seconds or months.
    fn ratio(&mut self, duration: Symbol, kind: Kind, n: i128, d: i128) -> Symbol {
        crate::reached("ratio of durations");
        let factor = d * n.signum() * self.grid.scale(Kind::Number) / self.grid.scale(kind);
        if factor.abs() > MAX_FACTOR {
            return self.result(Kind::Number, &[duration], Term::FALSE, |_, _| Term::TRUE);
        }
        self.linear(Kind::Number, &[(factor, duration)], n.abs())
    }

    /// `a * b`, or `a / b` as the number that gives `a` when multiplied by `b`.
    fn product(&mut self, a: Symbol, b: Symbol, divide: bool) -> Symbol {
        crate::reached("product");
        let kind = Kind::Number;
        let by_zero = if divide { self.terms.eq(b.cell, Term::FALSE) } else { Term::FALSE };
        self.result(kind, &[a, b], by_zero, |this, result| {
            if this.grid.edge(kind) > MAX_PRODUCT_EDGE {
                return Term::TRUE;
            }
            let (given, found) = ((a.cell, this.slack(a)), (result.cell, this.odd(result)));
            let (factor, product) = if divide { (found, given) } else { (given, found) };
            let other = (b.cell, this.slack(b));
            let open = [a, b].map(|operand| this.at_edge(operand, kind));
            // A product beyond the edge is still bounded on its other side.
            let beyond = |sign| {
                if divide { this.at_edge(result, kind) } else { this.reaches(result, kind, sign) }
            };
            let beyond = [1, -1].map(beyond);
            let (scale, terms) = (this.grid.scale(kind), &mut this.terms);
            let [x, y] = [(factor, other), (other, factor)].map(|((cell, _), (_, loose))| {
                let size = terms.abs(cell);
                terms.ite(loose, size, Term::FALSE)
            });
            let both = terms.and([factor.1, other.1]);
            let slack = terms.sum(0, [(scale, product.1), (1, x), (1, y), (1, both)]);
            let exact = terms.mul(factor.0, other.0);
            let error = terms.sum(0, [(scale, product.0), (-1, exact)]);
            let sides = [(1, beyond[0]), (-1, beyond[1])].map(|(sign, beyond)| {
                this.within(error, slack, sign, vec![open[0], open[1], beyond])
            });
            let near = this.terms.and(sides);
            let fact = this.terms.or([by_zero, near]);
            this.products.insert(fact, [a.cell, b.cell]);
            fact
        })
    }

    /// Unless one of `open` holds, `sign * error` is above `-slack`, or both are zero.
    fn within(&mut self, error: Term, slack: Term, sign: i128, open: Vec<Term>) -> Term {
        let terms = &mut self.terms;
        let (open, unguided) = (terms.or(open), terms.not(self.guided));
        let room = terms.sum(0, [(sign, error), (1, slack)]);
        let strict = terms.lt(Term::FALSE, slack);
        let either = [terms.le(strict, room), terms.and([open, unguided])];
        terms.or(either)
    }

    fn slack(&mut self, symbol: Symbol) -> Term {
        let both = [self.odd(symbol), self.terms.not(self.guided)];
        self.terms.and(both)
    }

    /// A new value of which nothing is known but `fact`. It is null where it `fails`.
    fn result(
        &mut self,
        kind: Kind,
        operands: &[Symbol],
        fails: Term,
        fact: impl FnOnce(&mut Self, Symbol) -> Term,
    ) -> Symbol {
        let edge = self.grid.edge(kind);
        let (low, high) = if kind == Kind::Text { self.grid.range(kind) } else { (-edge, edge) };
        let (var, cell) = self.fresh(low, high);
        let null = self.terms.or(operands.iter().map(|operand| operand.null).chain([fails]));
        let result = self.new_symbol(Some(kind), null, cell, false);
        let related =
            [fact(self, result)].into_iter().chain(operands.iter().map(|operand| operand.cell));
        self.origins.insert(var, Origin::Result(related.collect()));
        result
    }
}
