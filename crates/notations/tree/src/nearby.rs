//! Finding a test by changing a few values of another. Most goals concern one part of a large
//! model, and the solver then need not look at the rest. It proves nothing.

use std::collections::BTreeSet;

use specwalk_core::{Budget, Options};
use specwalk_logic::{Answer, Node, Solver, Term, Terms, Var};

use crate::tuning::{MAX_LINKS, NEARBY_CONFLICTS, NEARBY_PARTS};

/// The constraints and ties of a model, by the variables that they read.
pub struct Rules {
    all: Vec<(Term, Vec<Var>)>,
    readers: Vec<Vec<usize>>,
}

impl Rules {
    pub fn new(terms: &Terms, rules: impl Iterator<Item = Term>) -> Self {
        let all: Vec<_> = rules.map(|rule| (rule, terms.support([rule]))).collect();
        let mut readers = vec![Vec::new(); terms.variables().len()];
        for (index, (_, reads)) in all.iter().enumerate() {
            reads.iter().for_each(|var| readers[var.0 as usize].push(index));
        }
        Self { all, readers }
    }

    /// Values that keep the rules, as `old` do, and that meet `goals` too.
    pub fn nearby(&self, terms: &Terms, old: &[i64], goals: &[Term], options: &Options) -> Nearby {
        let conjuncts = |&goal: &Term| match terms.node(goal) {
            Node::And(parts) => parts.to_vec(),
            _ => vec![goal],
        };
        let goals: Vec<Term> = goals.iter().flat_map(conjuncts).collect();
        let truths = terms.eval_all(&goals, |var| old[var.0 as usize]);
        let unmet = goals.iter().zip(truths).filter(|(_, truth)| *truth == 0);
        let free = self.around(terms.support(unmet.map(|(&goal, _)| goal)));
        if free.len() * NEARBY_PARTS > old.len() {
            return Nearby::TooWide;
        }
        let touched: BTreeSet<usize> = free.iter().flat_map(|&var| self.reading(var)).collect();
        let roots: Vec<Term> =
            touched.into_iter().map(|rule| self.all[rule].0).chain(goals).collect();
        let (excerpt, roots) =
            terms.excerpt(&roots, |var| (!free.contains(&var)).then(|| old[var.0 as usize]));
        if excerpt.overflowed() {
            return Nearby::TooWide;
        }
        let conflicts = options.budget.conflicts.min(NEARBY_CONFLICTS);
        let options = Options { budget: Budget { conflicts, ..options.budget }, ..options.clone() };
        let Answer::Sat(found) = Solver::new(&options).solve(&excerpt, &roots) else {
            return Nearby::NotFound;
        };
        let mut new = old.to_vec();
        for var in free {
            new[var.0 as usize] = found.get(var).unwrap_or(old[var.0 as usize]);
        }
        Nearby::Found(new)
    }

    /// `vars`, those that share a rule with them, and theirs: a number's neighbour has a class too.
    /// A variable that very many rules read, or a rule that reads very many, would bring in the
    /// whole model, and so brings in none.
    fn around(&self, vars: Vec<Var>) -> BTreeSet<Var> {
        let mut all = BTreeSet::from_iter(vars);
        for _ in 0..2 {
            let narrow = all.iter().filter(|&&var| self.reading(var).len() <= MAX_LINKS);
            let reads = narrow.flat_map(|&var| self.reading(var)).map(|rule| &self.all[rule].1);
            let more: Vec<&Var> =
                reads.filter(|reads| reads.len() <= MAX_LINKS).flatten().collect();
            all.extend(more);
        }
        all
    }

    fn reading(&self, var: Var) -> impl ExactSizeIterator<Item = usize> {
        self.readers[var.0 as usize].iter().copied()
    }
}

pub enum Nearby {
    Found(Vec<i64>),
    NotFound,
    /// The goals concern so much of the model that it was not tried.
    TooWide,
}
