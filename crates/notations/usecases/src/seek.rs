//! Every way in which a use case can come to be executed.
//!
//! What an execution can do depends only on its use case and on what its caller fixes. That pair
//! is a *context*. There are no more contexts than sites and starts, so a search over them
//! settles each question exactly, without following paths.

use std::collections::HashMap;

use specwalk_core::{Limit, Options};
use specwalk_logic::Term;

use crate::logic::{Literal, Logic, Solved};
use crate::model::*;

pub type ContextId = usize;

pub struct Context {
    pub case: CaseId,
    /// The caller and the site on a shortest chain from a start; `None` for a start.
    pub from: Option<(ContextId, SiteId)>,
    /// Where that chain starts.
    pub root: ContextId,
    pub calls: Vec<(SiteId, ContextId)>,
}

impl Context {
    pub fn entry(&self) -> Option<SiteId> {
        self.from.map(|(_, site)| site)
    }
}

pub struct Reach<'a> {
    pub system: &'a System,
    pub options: &'a Options,
    pub logics: Vec<Logic>,
    /// Nearest to an actor first.
    pub contexts: Vec<Context>,
    pub contexts_of: Vec<Vec<ContextId>>,
    /// The context that each site leads to, if it can be reached.
    pub site_contexts: Vec<Option<ContextId>>,
    /// When each site is reached, and each relationship exercised, in an execution of its caller.
    pub site_terms: Vec<Term>,
    pub relation_terms: Vec<Term>,
    /// Set if a budget ran out, so that there may be more contexts.
    pub doubt: Option<Limit>,
}

impl<'a> Reach<'a> {
    pub fn new(system: &'a System, options: &'a Options) -> Self {
        let mut logics: Vec<Logic> =
            system.cases.iter().map(|case| Logic::new(case, &[])).collect();
        for &id in &system.awaiting {
            let outcomes = system.cases[id].outcomes().filter_map(|(group, site)| {
                let site = &system.sites[site];
                let index = certain_outcome(&mut logics[site.callee], &site.fixed, options)?;
                Some(State { group, index })
            });
            let certain: Vec<State> = outcomes.collect();
            logics[id] = Logic::new(&system.cases[id], &certain);
        }
        let mut site_terms = vec![Term::TRUE; system.sites.len()];
        let mut ways = vec![Vec::new(); system.relations.len()];
        for &(site, term) in logics.iter().flat_map(|logic| &logic.sites) {
            site_terms[site] = term;
            if let SiteKind::Relation(relation) = system.sites[site].kind {
                ways[relation].push(term);
            }
        }
        let relation_terms = (system.relations.iter().zip(ways))
            .map(|(relation, ways)| logics[relation.base].terms.or(ways))
            .collect();
        let (contexts, contexts_of) = (Vec::new(), vec![Vec::new(); system.cases.len()]);
        let mut reach = Self {
            system,
            options,
            logics,
            contexts,
            contexts_of,
            site_contexts: vec![None; system.sites.len()],
            site_terms,
            relation_terms,
            doubt: None,
        };
        reach.search();
        reach
    }

    fn search(&mut self) {
        let system = self.system;
        let mut known = HashMap::new();
        let mut enter = |reach: &mut Self, case: CaseId, from: Option<(ContextId, SiteId)>| {
            let entry = from.map(|(_, site)| site);
            let skipped = system.skipped_parent(case, entry);
            let context = known.entry((case, system.fixed(entry), skipped));
            *context.and_modify(|_| crate::reached("known context")).or_insert_with(|| {
                reach.contexts_of[case].push(reach.contexts.len());
                let root =
                    from.map_or(reach.contexts.len(), |(caller, _)| reach.contexts[caller].root);
                reach.contexts.push(Context { case, from, root, calls: Vec::new() });
                reach.contexts.len() - 1
            })
        };
        // A use case that inherits its actor needs no start of its own: its parent can choose it.
        for (id, case) in system.cases.iter().enumerate() {
            if case.open || system.starting(id).next().is_some() {
                enter(self, id, None);
            }
        }
        let mut next = 0;
        while let Some(context) = self.contexts.get(next) {
            if let Some(limit) = self.options.monitor.stopped() {
                self.doubt = Some(limit);
                return;
            }
            let (case, entry) = (context.case, context.entry());
            let sites: Vec<SiteId> = (system.inherited(case, entry))
                .chain(self.logics[case].sites.iter().map(|&(site, _)| site))
                .collect();
            for site in sites {
                match self.solve(next, &[(self.site_terms[site], true)]) {
                    Solved::Found(_) => {
                        let callee = enter(self, system.sites[site].callee, Some((next, site)));
                        self.contexts[next].calls.push((site, callee));
                        self.site_contexts[site] = Some(callee);
                    }
                    Solved::Impossible => {}
                    Solved::Unknown(limit) => self.doubt = Some(limit),
                }
            }
            next += 1;
        }
    }

    /// The state of each group with which `literals` have their values in a context.
    pub fn solve(&mut self, context: ContextId, literals: &[Literal]) -> Solved<Vec<usize>> {
        let context = &self.contexts[context];
        self.logics[context.case].solve(self.system.fixed(context.entry()), literals, self.options)
    }

    /// The context nearest to an actor in which `case` can give `literals` their values.
    pub fn find(&mut self, case: CaseId, literals: &[Literal]) -> Solved<ContextId> {
        if let Some(limit) = self.options.monitor.stopped() {
            return Solved::Unknown(limit);
        }
        let mut doubt = self.doubt.clone();
        for index in 0..self.contexts_of[case].len() {
            let context = self.contexts_of[case][index];
            match self.solve(context, literals) {
                Solved::Found(_) => return Solved::Found(context),
                // What fails with no state fixed fails everywhere.
                Solved::Impossible
                    if self.system.fixed(self.contexts[context].entry()).is_empty() =>
                {
                    crate::reached("impossible with nothing fixed");
                    return Solved::Impossible;
                }
                Solved::Impossible => crate::reached("impossible for one caller"),
                Solved::Unknown(limit) => doubt = Some(limit),
            }
        }
        doubt.map_or(Solved::Impossible, Solved::Unknown)
    }

    /// The contexts from `last` back to a start, each with what it must do: `literals` for the
    /// last, and the call to the next for the others.
    pub fn chain(
        &self,
        last: ContextId,
        literals: &[Literal],
    ) -> impl Iterator<Item = (ContextId, Vec<Literal>)> {
        std::iter::successors(Some((last, literals.to_vec())), |&(context, _)| {
            let (caller, site) = self.contexts[context].from?;
            Some((caller, vec![(self.site_terms[site], true)]))
        })
    }
}

/// The outcome of a call, if it is proved to have no other.
fn certain_outcome(callee: &mut Logic, fixed: &[State], options: &Options) -> Option<usize> {
    let fails = callee.fails;
    let never = |&outcome: &bool| {
        matches!(callee.solve(fixed, &[(fails, !outcome)], options), Solved::Impossible)
    };
    [false, true].into_iter().find(never).map(usize::from)
}
