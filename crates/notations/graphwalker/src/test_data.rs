//! `--test-sets`: variables that the test code sets, as it can with GraphWalker's `setData`.
//!
//! Such a variable is an input of each step that reads it. Before the step's scripts run, it takes
//! one of the declared values, or keeps the one that it has.

use rustc_hash::FxHashMap;
use specwalk_core::{Diagnostic, Error, Options, Result, Source};

use crate::model::{Graph, ID, Variable};
use crate::script::{self, Expr, Js, Names, Role};
use crate::syntax::Text;

/// The interpreter may have to try every combination of the values that one step reads.
const MAX_COMBINATIONS: usize = 4096;

/// A shell takes the quotes off text, so a bare word is text.
struct Words;

impl Names for Words {
    fn resolve(&mut self, name: &str, _: &Text) -> Result<Option<Expr>> {
        Ok(Some(Expr::Literal(Js::Text(name.into()))))
    }
}

/// Gives `variables` the values that the options declare.
pub(crate) fn declare(variables: &mut [Variable], options: &Options) -> Result<()> {
    for declaration in options.settings.all(crate::TEST_SETS) {
        let fail = |why: &str| {
            Diagnostic::error("option", format!("cannot read `--test-sets {declaration}`: {why}"))
        };
        let (name, list) = declaration.split_once('=').unwrap_or((declaration, ""));
        let (name, values) = (name.trim(), values(list).unwrap_or_default());
        if values.is_empty() {
            return Err(fail("it needs a list of values, as in `ready=true,false`").into());
        }
        let is_meant = |variable: &Variable| variable.name == name || variable.bare == name;
        if !variables.iter().any(is_meant) {
            let known = variables.iter().map(|variable| &variable.bare);
            return Err(fail("no script has that variable").suggest(name, known).into());
        }
        for variable in variables.iter_mut().filter(|variable| is_meant(variable)) {
            if variable.name == ID {
                return Err(fail("steps use the input `id` for their element").into());
            }
            variable.test_values.extend(values.iter().cloned());
        }
    }
    Ok(())
}

fn values(list: &str) -> Option<Vec<Js>> {
    let text = Text::new(list, &Source::new("--test-sets", list), 0..list.len());
    let script = script::parse(&text, Role::Action, &mut Words).ok()?;
    script
        .expr
        .statements()
        .into_iter()
        .map(|value| value.eval(&mut Vec::new(), None).ok())
        .collect()
}

/// Gives each element its inputs. Those that share an action get the same, as a driver needs.
pub(crate) fn add_inputs(graph: &mut Graph) -> Result<()> {
    let mut inputs = FxHashMap::<String, Vec<usize>>::default();
    for element in &graph.elements {
        let scripts = element.guard.iter().chain(&element.actions);
        for variable in scripts.flat_map(|script| script.expr.uses().read) {
            if !graph.variables[variable].test_values.is_empty() {
                inputs.entry(element.action.clone()).or_default().push(variable);
            }
        }
    }
    for element in &mut graph.elements {
        element.inputs = inputs.get(&element.action).cloned().unwrap_or_default();
        element.inputs.sort_unstable();
        element.inputs.dedup();
        let sizes =
            element.inputs.iter().map(|&input| graph.variables[input].test_values.len() + 1);
        if sizes.fold(1, usize::saturating_mul) > MAX_COMBINATIONS {
            let message = format!(
                "`{}` reads more than 4,096 combinations of values that the test sets",
                element.label
            );
            return Err(Error::new("limit", message).or_at(Some(&element.place)));
        }
    }
    Ok(())
}
