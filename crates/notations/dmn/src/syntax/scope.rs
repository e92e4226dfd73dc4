//! What the names in an expression mean.

use std::collections::BTreeSet;
use std::ops::Range;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use specwalk_core::names::tidy;
use specwalk_core::{Result, Source, names};

use super::typing::Typed;
use crate::expr::Expr;
use crate::feel::{self, Fault, Parsed, Vocabulary};
use crate::model::{Decision, Input};
use crate::value::Kind;

#[derive(Clone)]
pub enum Meaning {
    Value(Typed),
    /// An input whose type must come from its use.
    Untyped,
    Structure,
    Unsupported(String),
    /// A decision whose errors were reported.
    Broken,
}

#[derive(Clone)]
struct Binding {
    /// The decision's position in the file.
    decision: usize,
    /// True for a name that only Camunda gives: a decision's id, or an output's own name.
    alias: bool,
    meaning: Meaning,
}

#[derive(Clone, Default)]
pub struct Scope {
    pub vocabulary: Vocabulary,
    pub inputs: IndexMap<String, Input>,
    /// Whether the model declares its inputs, so that an unknown name is a mistake.
    pub strict: bool,
    /// The decisions that may be read, if not all.
    pub visible: Option<FxHashSet<usize>>,
    /// Inputs and components that are no simple value, or not yet.
    aside: IndexMap<String, Meaning>,
    results: IndexMap<String, Vec<Binding>>,
    closed: bool,
}

impl Scope {
    pub fn set_aside(&mut self, name: String, meaning: Meaning) {
        self.aside.entry(name).or_insert(meaning);
    }

    /// The names that no decision can read, under which a test may still give a value.
    pub fn unread(&self) -> BTreeSet<String> {
        let is_unread = |(_, meaning): &(_, &Meaning)| {
            matches!(meaning, Meaning::Untyped | Meaning::Unsupported(_))
        };
        self.aside.iter().filter(is_unread).map(|(name, _)| name.clone()).collect()
    }

    /// Names the results of the decision at `position` in the file.
    pub fn define<'n>(
        &mut self,
        position: usize,
        name: &'n str,
        aliases: impl Iterator<Item = &'n str>,
        defined: std::result::Result<(usize, &Decision), Option<&str>>,
    ) {
        let unsupported = |what: &str| Meaning::Unsupported(what.to_owned());
        let mut parts = Vec::new();
        let whole = match defined {
            Err(why) => why.map_or(Meaning::Broken, unsupported),
            Ok((index, decision)) => {
                let list = decision.table().is_some_and(|table| table.policy.gives_list());
                for (output, (name, kind)) in decision.results().into_iter().enumerate() {
                    let value = Meaning::Value((Expr::Output(index, output), kind));
                    parts.push((name, if list { unsupported("a list") } else { value }));
                }
                match &parts[..] {
                    [(_, only)] => only.clone(),
                    _ if list => unsupported("a list"),
                    _ => Meaning::Structure,
                }
            }
        };
        parts.retain(|(name, _)| !name.is_empty());
        let mut bind = |name: String, alias, meaning: &Meaning| {
            let binding = Binding { decision: position, alias, meaning: meaning.clone() };
            self.results.entry(name).or_default().push(binding);
        };
        for (known_as, alias) in
            [(name, false)].into_iter().chain(aliases.map(|known_as| (known_as, true)))
        {
            bind(tidy(known_as), alias, &whole);
            for (part, meaning) in &parts {
                bind(format!("{}.{part}", tidy(known_as)), alias, meaning);
            }
        }
        for (part, meaning) in &parts {
            bind((*part).to_owned(), true, meaning);
        }
    }

    /// Ends the reading, and gives the inputs.
    pub fn close(&mut self) -> IndexMap<String, Input> {
        (self.visible, self.closed) = (None, true);
        self.inputs.clone()
    }

    /// Reads a Boolean expression that the user gives beside the model.
    pub fn claim(&self, source: &Source) -> Result<Expr> {
        let mut scope = self.clone();
        feel::expression(source.text(), &self.vocabulary)
            .and_then(|syntax| scope.expect(&syntax, Some(Kind::Boolean)))
            .map(|(expr, _)| expr)
            .map_err(|Fault(diagnostic, span)| diagnostic.at(source.place(span)).into())
    }

    /// Whether `name` means nothing yet, but may become an input.
    pub fn is_open(&self, name: &str) -> bool {
        let untyped = |prefix: &str| matches!(self.aside.get(prefix), Some(Meaning::Untyped));
        let clashes = |input: &String| prefixes(input).any(|prefix| prefix == name);
        !self.closed
            && matches!(self.lookup(name), None | Some(Meaning::Untyped))
            && (!self.strict || prefixes(name).any(untyped))
            && prefixes(name)
                .all(|prefix| matches!(self.lookup(prefix), None | Some(Meaning::Untyped)))
            && !self.results.get(name).is_some_and(|all| all.iter().any(|binding| !binding.alias))
            && !self.inputs.keys().any(clashes)
    }

    /// Makes an input of an open name.
    pub fn infer(&mut self, name: &str, kind: Kind, whole: bool) {
        let path = name.split('.').map(String::from).collect();
        let input = Input { path, kind, whole, allowed: Vec::new(), declared: false };
        self.inputs.insert(name.to_owned(), input);
    }

    pub fn resolve(&self, name: &str, span: &Range<usize>) -> Parsed<Typed> {
        let known = prefixes(name).rev().find_map(|prefix| Some((prefix, self.lookup(prefix)?)));
        let unknown = |message: String| Fault::new("unknown-name", message, span);
        Err(match known {
            Some((prefix, Meaning::Value(typed))) if prefix == name => return Ok(typed),
            Some((_, Meaning::Broken)) => unknown(String::new()),
            Some((prefix, Meaning::Value(_))) => {
                Fault::unsupported(&format!("the property `{}`", &name[prefix.len() + 1..]), span)
            }
            Some((prefix, Meaning::Unsupported(what))) => {
                Fault::unsupported(&format!("reading `{prefix}`, which is {what},"), span)
            }
            Some((prefix, Meaning::Structure)) if prefix == name => {
                Fault::unsupported(&format!("the structure `{name}` as a value"), span)
                    .help("name one of its components, after a dot")
            }
            Some((prefix, Meaning::Untyped)) => {
                unknown(format!("`{prefix}` has no type")).help("give its variable a `typeRef`")
            }
            None if prefixes(name).any(|prefix| self.results.contains_key(prefix)) => {
                unknown(format!("`{name}` comes from a decision that this one does not require"))
                    .help("draw an information requirement between them")
            }
            _ => {
                let all = self.inputs.keys().chain(self.results.keys());
                unknown(format!("unknown name `{name}`")).help(match names::closest(name, all) {
                    Some(close) => format!("did you mean `{close}`?"),
                    None => "a string needs quotes, and an input needs a type".to_owned(),
                })
            }
        })
    }

    fn lookup(&self, name: &str) -> Option<Meaning> {
        let input = self.inputs.get_full(name);
        let visible = |binding: &&Binding| {
            self.visible.as_ref().is_none_or(|all| all.contains(&binding.decision))
                && !(binding.alias && input.is_some_and(|(.., input)| input.declared))
        };
        let mut bindings: Vec<&Binding> =
            self.results.get(name).into_iter().flatten().filter(visible).collect();
        bindings.sort_by_key(|binding| binding.alias);
        match bindings[..] {
            [first, ..] if first.alias && bindings.iter().any(|b| b.decision != first.decision) => {
                Some(Meaning::Unsupported("an output of several decisions".to_owned()))
            }
            [first, ..] => Some(first.meaning.clone()),
            [] => input
                .map(|(index, _, input)| Meaning::Value((Expr::Input(index), Some(input.kind))))
                .or_else(|| self.aside.get(name).cloned()),
        }
    }
}

/// `a`, `a.b` and `a.b.c`.
fn prefixes(name: &str) -> impl DoubleEndedIterator<Item = &str> {
    /// Twice as deep as a type may be. Each prefix is looked up, so more would only cost time.
    const MAX_DOTS: usize = 64;
    let dots: Vec<_> = name.match_indices('.').take(MAX_DOTS).map(|(at, _)| &name[..at]).collect();
    dots.into_iter().chain([name])
}
