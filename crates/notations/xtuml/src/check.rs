//! The defects that show without running a model: bodies left out, and what nothing can reach.

use specwalk_core::Diagnostic;

use crate::code::{Program, SiteKind};
use crate::model::{Body, Dialect, State};

pub fn warnings(program: &Program) -> Vec<Diagnostic> {
    let (schema, mut warnings) = (&program.schema, Vec::new());
    for (id, body) in schema.all::<Body>().filter(|(_, body)| body.dialect != Dialect::Oal) {
        let (name, why) = (schema.body_name(id), body.dialect.description());
        warnings.push(schema.warning(
            "dialect",
            body.span,
            format!("`{name}` is {why}, and is left out"),
        ));
    }
    let reachable = schema.reachable_states();
    for (_, state) in schema.all::<State>().filter(|(id, _)| !reachable.contains(id)) {
        let (name, machine) = (&state.name, schema.machine_name(state.machine));
        let message = format!("no transitions lead `{machine}` to `{name}`");
        warnings.push(schema.warning("unreachable-state", state.span, message));
    }
    let mut was_dead = false;
    for site in program.sites.iter().filter(|site| matches!(site.kind, SiteKind::Statement)) {
        if !was_dead && let Some(why) = &site.dead {
            warnings.push(schema.warning(
                "dead-code",
                site.span,
                format!("this is never run: {why}"),
            ));
        }
        was_dead = site.dead.is_some();
    }
    warnings
}
