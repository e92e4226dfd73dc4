//! An executable model, as the rest of specwalk sees it.

use std::path::PathBuf;

use specwalk_core::{
    Action, Diagnostic, Error, Layout, Machine, Model, Options, Picture, Reader, Report, Result,
    Source, Test, Values,
};

use crate::code::{Program, SiteKind};
use crate::cover::{self, Analysis};
use crate::run::trace::Trace;
use crate::schema::{Body, Dialect, State};
use crate::session::Session;
use crate::{compile, picture, read, settings};

/// Enough for the deepest nesting that the parsers accept, with no optimisation.
const LOADING_STACK: usize = 16 << 20;

struct Executable {
    program: Program,
    warnings: Vec<Diagnostic>,
    reader: Reader,
}

pub fn load(paths: &[PathBuf], reader: &Reader, _: &Options) -> Result<Box<dyn Model>> {
    stacker::maybe_grow(LOADING_STACK, 2 * LOADING_STACK, || {
        let (schema, mut diagnostics) = read::read(paths, reader)?;
        let program = compile::compile(schema, &mut diagnostics);
        let warnings = Error::on_errors(diagnostics)?;
        Ok(Box::new(Executable { program, warnings, reader: reader.clone() }) as Box<dyn Model>)
    })
}

impl Executable {
    fn stats(&self) -> Values {
        let schema = &self.program.schema;
        let in_oal = self.program.codes.iter().flatten().count();
        let statements =
            self.program.sites.iter().filter(|site| matches!(site.kind, SiteKind::Statement));
        let mut stats = vec![
            ("classes", schema.classes.len()),
            ("associations", schema.associations.len()),
            ("states", schema.states.len()),
            ("bodies", in_oal),
            ("statements", statements.count()),
        ];
        if in_oal < schema.bodies.len() {
            stats.push(("bodies_left_out", schema.bodies.len() - in_oal));
        }
        stats.into_iter().map(|(name, count)| (name.to_owned(), count.into())).collect()
    }

    fn searching_is_not_offered(what: &str) -> Error {
        Diagnostic::error("option", format!("an xtUML model has no bounded state space, so {what}"))
            .help("write tests as OAL functions, and measure them with `specwalk cover MODEL --call FUNCTION`")
            .into()
    }
}

impl Model for Executable {
    fn sources(&self) -> Vec<Source> {
        self.program.schema.sources.clone()
    }

    fn layout(&self) -> Layout {
        Layout::Named
    }

    fn demands_refusals(&self) -> bool {
        false
    }

    fn check(&self, invariants: &[Source], _: &Options) -> Result<Report> {
        if !invariants.is_empty() {
            return Err(Self::searching_is_not_offered("`--invariant` cannot be checked"));
        }
        let (schema, mut diagnostics) = (&self.program.schema, self.warnings.clone());
        for (id, body) in schema.all::<Body>().filter(|(_, body)| body.dialect != Dialect::Oal) {
            let message = format!(
                "`{}` is {}, and is left out",
                schema.body_name(id),
                body.dialect.description()
            );
            diagnostics.push(schema.warning("dialect", body.span, message));
        }
        let reachable = schema.reachable_states();
        for (id, state) in schema.all::<State>().filter(|(id, _)| !reachable.contains(id)) {
            let (name, machine) = (&state.name, schema.machine_name(schema[id].machine));
            diagnostics.push(schema.warning(
                "unreachable-state",
                state.span,
                format!("no transitions lead `{machine}` to `{name}`"),
            ));
        }
        let mut was_dead = false;
        for site in
            self.program.sites.iter().filter(|site| matches!(site.kind, SiteKind::Statement))
        {
            if let Some(why) = site.dead.as_ref().filter(|_| !was_dead) {
                diagnostics.push(schema.warning(
                    "dead-code",
                    site.span,
                    format!("this is never run: {why}"),
                ));
            }
            was_dead = site.dead.is_some();
        }
        Ok(Report { stats: self.stats(), diagnostics, ..Report::default() })
    }

    fn generate(&self, criteria: &[&str], keep: Vec<Test>, options: &Options) -> Result<Report> {
        let report = cover::generate(&self.program, criteria, keep, &self.reader, options)?;
        Ok(Report { stats: self.stats(), ..report })
    }

    fn cover(&self, criteria: &[&str], tests: Vec<Test>, options: &Options) -> Result<Report> {
        let report = cover::report(&self.program, criteria, tests, &self.reader, options)?;
        Ok(Report { stats: self.stats(), ..report })
    }

    fn path(&self, _: &Source, _: Option<&Test>, _: &Options) -> Result<Report> {
        Err(Self::searching_is_not_offered("no path is searched for"))
    }

    fn pictures(&self, _: &[Test], _: &Options) -> Result<Vec<Picture>> {
        Ok(picture::pictures(&self.program.schema))
    }

    fn actions(&self) -> Vec<Action> {
        self.program.schema.actions()
    }

    fn start(&self, given: &Values, options: &Options) -> Result<Box<dyn Machine + '_>> {
        Ok(Box::new(Session::start(&self.program, given, Trace::default(), options)?))
    }

    fn own_tests(&self, options: &Options) -> Result<Vec<Test>> {
        Ok(settings::script(options)?.into_iter().collect())
    }

    fn script(&self, options: &Options) -> Result<Option<Test>> {
        settings::script(options)
    }

    /// A report keeps no counts, so its tests are run again.
    fn render(&self, format: &str, report: &Report, options: &Options) -> Result<Vec<u8>> {
        let criteria: Vec<&str> = report.criteria.keys().map(String::as_str).collect();
        let analysis =
            Analysis::new(&self.program, &criteria, &report.tests, &self.reader, options)?;
        match format {
            "lcov" => Ok(cover::lcov(&analysis).into_bytes()),
            "annotated" => Ok(cover::annotated(&analysis).into_bytes()),
            _ => Err(Error::new("option", format!("this model cannot be written as `{format}`"))),
        }
    }
}
