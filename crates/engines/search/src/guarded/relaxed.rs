//! The planners' relaxation, in which nothing that was true is ever lost. It estimates how far a
//! goal is, and which commands help. It guides search, and no verdict rests on it.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use specwalk_logic::{Node, Term, Var};

use super::code::{Code, Cube, OpId};
use super::machine::Machine;
use super::program::{Goal, Program, Way};
use super::tuning;

/// An and-or graph of conditions and the commands that bring them about.
#[derive(Default)]
pub struct Relaxed {
    kinds: Vec<Kind>,
    children: Vec<Vec<usize>>,
    parents: Vec<Vec<u32>>,
    /// How many children each node waits for.
    needs: Vec<u32>,
    literals: Vec<Literal>,
    goals: FxHashMap<usize, usize>,
    size: u64,
}

#[derive(Clone, Copy)]
enum Kind {
    All,
    Any,
    /// Costs one step more than its guard.
    Command(usize),
    /// Free if it holds, and otherwise brought about by any child.
    Literal(usize),
}

struct Literal {
    node: usize,
    holds: Cube,
    /// How far a comparison is from holding, and the most that one move can close of that.
    gap: Option<(OpId, i128)>,
}

/// What reaching each node costs from one state.
pub struct Costs<'a> {
    graph: &'a Relaxed,
    costs: Vec<u32>,
    /// The child that settled each node.
    best: Vec<u32>,
}

const UNREACHED: u32 = u32::MAX;

struct Builder<'a> {
    graph: Relaxed,
    program: &'a mut Program,
    machine: &'a mut Machine,
    conditions: FxHashMap<(Term, bool), usize>,
    commands: FxHashMap<usize, usize>,
    /// Literals whose achievers are still to be found.
    pending: Vec<(usize, Term, bool)>,
    rewritten: usize,
}

impl Relaxed {
    pub fn new(
        program: &mut Program,
        machine: &mut Machine,
        all: &[Goal],
        goals: &[usize],
    ) -> Self {
        let (graph, conditions, commands, pending, rewritten) = Default::default();
        let mut builder =
            Builder { graph, program, machine, conditions, commands, pending, rewritten };
        for &goal in goals {
            let way = |way: &Way| {
                let condition = builder.program.without_choices(way.condition);
                builder.rough(condition)
            };
            let ways = all[goal].ways.iter().map(way).collect();
            let node = builder.node(Kind::Any, ways);
            builder.graph.goals.insert(goal, node);
        }
        while let Some((literal, atom, sign)) = builder.pending.pop() {
            builder.add_achievers(literal, atom, sign);
        }
        let mut graph = builder.graph;
        graph.parents = vec![Vec::new(); graph.kinds.len()];
        for (node, children) in graph.children.iter().enumerate() {
            children.iter().for_each(|&child| graph.parents[child].push(node as u32));
            let all = matches!(graph.kinds[node], Kind::All);
            graph.needs.push(if all { children.len() as u32 } else { 1 });
            graph.size += 1 + children.len() as u64;
        }
        graph
    }

    /// The work of one evaluation.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Settles nodes from the cheapest, as Dijkstra's algorithm does, up to the goal `until`.
    pub fn costs(&self, code: &Code, state: &[u64], until: Option<usize>) -> Costs<'_> {
        let nodes = self.kinds.len();
        let mut found = Costs { graph: self, costs: vec![UNREACHED; nodes], best: vec![0; nodes] };
        let (mut needs, mut sums) = (self.needs.clone(), vec![0u32; nodes]);
        let mut free: Vec<usize> = (0..nodes).filter(|&node| needs[node] == 0).collect();
        for literal in self.literals.iter().filter(|l| code.holds(&l.holds, state, &[])) {
            needs[literal.node] = 0;
            free.push(literal.node);
        }
        // Many nodes cost the same, so a list for each cost is far quicker than a heap.
        let (mut dearer, mut cost) = (BTreeMap::<u32, Vec<usize>>::new(), 0);
        let mut due = Vec::new();
        let last = until.map(|goal| self.goals[&goal]);
        loop {
            let Some(node) = free.pop().or_else(|| due.pop()) else {
                let Some(cheapest) = dearer.pop_first() else { return found };
                (cost, due) = cheapest;
                due.sort_unstable_by(|a, b| b.cmp(a));
                continue;
            };
            found.costs[node] = cost;
            if Some(node) == last {
                return found;
            }
            for parent in self.parents[node].iter().map(|&parent| parent as usize) {
                let Some(left) = needs[parent].checked_sub(1) else { continue };
                (needs[parent], sums[parent]) = (left, sums[parent].saturating_add(cost));
                if left == 0 {
                    found.best[parent] = node as u32;
                    let total = sums[parent].saturating_add(self.step_cost(parent, code, state));
                    match total.min(UNREACHED - 1) {
                        total if total == cost => free.push(parent),
                        total => dearer.entry(total).or_default().push(parent),
                    }
                }
            }
        }
    }

    fn step_cost(&self, node: usize, code: &Code, state: &[u64]) -> u32 {
        match self.kinds[node] {
            Kind::All | Kind::Any => 0,
            Kind::Command(_) => 1,
            Kind::Literal(index) => self.literals[index].gap.map_or(0, |(gap, stride)| {
                let gap = code.value(gap, state, &[]).abs() - 1;
                (gap * tuning::STRIDE_COST / stride).clamp(0, 1 << 24) as u32
            }),
        }
    }
}

impl Costs<'_> {
    /// `None` if even the relaxation cannot reach the goal.
    pub fn of(&self, goal: usize) -> Option<u32> {
        Some(self.costs[*self.graph.goals.get(&goal)?]).filter(|&cost| cost != UNREACHED)
    }

    /// The length of a relaxed plan for a goal, and the commands that help: its own, and any that
    /// bring about at once what it needs. A part of the goal that holds already, but that this plan
    /// would undo, has come too early, and adds to the length.
    pub fn plan(
        &self,
        goal: usize,
        machine: &Machine,
        state: &[u64],
    ) -> Option<(u32, FxHashSet<usize>)> {
        self.of(goal)?;
        let (mut length, mut commands) = (0u32, FxHashSet::default());
        let mut alternatives = Vec::new();
        let (mut seen, mut pending) = (FxHashSet::default(), vec![self.graph.goals[&goal]]);
        while let Some(node) = pending.pop() {
            if self.costs[node] == 0 || !seen.insert(node) {
                continue;
            }
            length = length.saturating_add(self.graph.step_cost(node, &machine.code, state));
            match self.graph.kinds[node] {
                Kind::All => pending.extend(&self.graph.children[node]),
                _ => pending.push(self.best[node] as usize),
            }
            match self.graph.kinds[node] {
                Kind::Command(command) => drop(commands.insert(command)),
                Kind::Literal(_) if self.costs[node] == 1 => {
                    alternatives.extend(&self.graph.children[node]);
                }
                _ => {}
            }
        }
        let way = self.best[self.graph.goals[&goal]] as usize;
        for &part in self.graph.children[way].iter().filter(|&&part| self.costs[part] == 0) {
            if let (Kind::All, Kind::Literal(index)) =
                (self.graph.kinds[way], self.graph.kinds[part])
                && commands
                    .iter()
                    .any(|&own| machine.spoils(own, &self.graph.literals[index].holds))
            {
                length = length.saturating_add(tuning::REDOING_COST);
            }
        }
        for node in alternatives.into_iter().filter(|&node: &usize| self.costs[node] == 1) {
            if let Kind::Command(command) = self.graph.kinds[node] {
                commands.insert(command);
            }
        }
        Some((length, commands))
    }
}

impl Builder<'_> {
    fn node(&mut self, kind: Kind, children: Vec<usize>) -> usize {
        self.graph.kinds.push(kind);
        self.graph.children.push(children);
        self.graph.kinds.len() - 1
    }

    fn rough(&mut self, term: Term) -> usize {
        let term = self.program.without_inputs(term);
        self.condition(term, true)
    }

    fn condition(&mut self, term: Term, sign: bool) -> usize {
        if let Some(&node) = self.conditions.get(&(term, sign)) {
            return node;
        }
        let kind = |all| if all == sign { Kind::All } else { Kind::Any };
        let node = match self.program.terms.node(term).clone() {
            Node::Const(value) => self.node(kind(value != 0), Vec::new()),
            Node::Not(inner) => self.condition(inner, !sign),
            ref node @ (Node::And(ref all) | Node::Or(ref all)) => {
                let children = all.iter().map(|&inner| self.condition(inner, sign)).collect();
                self.node(kind(matches!(node, Node::And(_))), children)
            }
            _ => {
                let index = self.graph.literals.len();
                let node = self.node(Kind::Literal(index), Vec::new());
                let holds = self.machine.code.cube(self.program, term, sign);
                self.graph.literals.push(Literal { node, holds, gap: None });
                self.pending.push((index, term, sign));
                node
            }
        };
        self.conditions.insert((term, sign), node);
        node
    }

    fn command(&mut self, command: usize) -> usize {
        if let Some(&node) = self.commands.get(&command) {
            return node;
        }
        let guard = self.rough(self.program.commands[command].guard);
        let node = self.node(Kind::Command(command), vec![guard]);
        self.commands.insert(command, node);
        node
    }

    fn add_achievers(&mut self, literal: usize, atom: Term, sign: bool) {
        let (node, mut stride) = (self.graph.literals[literal].node, 0);
        let wanted = self.program.equation(atom).map(|(_, value)| value);
        let size = self.program.terms.cone([atom]).len();
        for var in self.program.reads([atom]) {
            for command in self.machine.writers[var.0 as usize].clone() {
                let Some(value) = self.program.commands[command].value_of(var) else { continue };
                let when = match wanted.zip(self.program.terms.as_constant(value)) {
                    Some((wanted, value)) => Term(((wanted == value) == sign).into()),
                    None if self.rewritten > tuning::REWRITTEN_TERMS => Term::TRUE,
                    None => {
                        self.rewritten += size;
                        self.helps((atom, sign), var, value, &mut stride)
                    }
                };
                if when != Term::FALSE {
                    let mut achiever = self.command(command);
                    if when != Term::TRUE {
                        let both = vec![achiever, self.rough(when)];
                        achiever = self.node(Kind::All, both);
                    }
                    self.graph.children[node].push(achiever);
                }
            }
        }
        let is_order = matches!(self.program.terms.node(atom), Node::Le(..));
        if stride > 0
            && (sign || is_order)
            && let Some(difference) = self.program.difference(atom)
        {
            let gap = self.program.terms.sum(-i128::from(!sign), [(1, difference)]);
            let gap = self.machine.code.op(self.program, gap);
            // The ranges often allow a far longer stride than any move makes.
            let at_first = self.machine.code.value(gap, &self.machine.initial, &[]).abs();
            if !self.machine.code.holds(
                &self.graph.literals[literal].holds,
                &self.machine.initial,
                &[],
            ) {
                stride = stride.min(at_first / tuning::FEWEST_STRIDES + 1);
            }
            self.graph.literals[literal].gap = Some((gap, stride));
        }
    }

    /// When giving `value` to `var` brings a literal nearer. Raises `stride` to how much nearer.
    fn helps(
        &mut self,
        (atom, sign): (Term, bool),
        var: Var,
        value: Term,
        stride: &mut i128,
    ) -> Term {
        let terms = &mut self.program.terms;
        if matches!(terms.node(atom), Node::Var(_)) {
            let after = terms.substitute(value, |v| (v == var).then_some(Term((!sign).into())));
            return terms.literal(after, sign);
        }
        if let Node::Ite(condition, then, otherwise) = *terms.node(value) {
            let cases = [(then, true), (otherwise, false)].map(|(value, taken)| {
                let helps = self.helps((atom, sign), var, value, stride);
                let parts = [self.program.terms.literal(condition, taken), helps];
                self.program.terms.and(parts)
            });
            return self.program.terms.or(cases);
        }
        let after = terms.substitute(atom, |v| (v == var).then_some(value));
        if after == atom || after == Term((!sign).into()) {
            return Term::FALSE;
        }
        let (Some(old), Some(new)) =
            (self.program.difference(atom), self.program.difference(after))
        else {
            return Term::TRUE;
        };
        let change = self.program.terms.sub(new, old);
        let (low, high) = self.program.terms.bounds(change);
        let most = match (self.program.terms.node(atom), sign) {
            (Node::Le(..), true) => -low,
            (Node::Le(..), false) => high,
            _ => high.max(-low),
        };
        *stride = most.max(*stride);
        Term((most > 0).into())
    }
}
