//! An executable model, as the rest of specwalk sees it.

use std::path::PathBuf;

use specwalk_core::{
    Action, Diagnostic, Error, Job, Machine, Model, Options, Picture, Reader, Report, Result,
    Source, Test, Values,
};

use crate::code::{Program, SiteKind};
use crate::interpreter::trace::Trace;
use crate::report::{self, Analysis};
use crate::session::Session;
use crate::{check, compile, picture, settings, syntax};

/// Enough for the deepest nesting that the parsers accept, with no optimisation.
const LOADING_STACK: usize = 16 << 20;

struct Executable {
    program: Program,
    warnings: Vec<Diagnostic>,
    reader: Reader,
}

pub fn load(paths: &[PathBuf], reader: &Reader, _: &Options) -> Result<Box<dyn Model>> {
    stacker::maybe_grow(LOADING_STACK, 2 * LOADING_STACK, || {
        let (schema, mut diagnostics) = syntax::read(paths, reader)?;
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
        specwalk_core::stats(stats)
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

    fn demands_refusals(&self) -> bool {
        false
    }

    fn check(&self, invariants: &[Source], _: &Options) -> Result<Report> {
        if !invariants.is_empty() {
            return Err(Self::searching_is_not_offered("`--invariant` cannot be checked"));
        }
        let diagnostics = [self.warnings.clone(), check::warnings(&self.program)].concat();
        Ok(Report { stats: self.stats(), diagnostics, ..Report::default() })
    }

    fn measure(&self, job: Job) -> Result<Report> {
        Ok(Report { stats: self.stats(), ..report::report(&self.program, job, &self.reader)? })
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
        let job =
            Job { criteria: &criteria, tests: report.tests.clone(), generates: false, options };
        let analysis = Analysis::new(&self.program, job, &self.reader)?;
        match format {
            "lcov" => Ok(report::lcov(&analysis).into_bytes()),
            "annotated" => Ok(report::annotated(&analysis).into_bytes()),
            _ => Err(Error::new("option", format!("this model cannot be written as `{format}`"))),
        }
    }
}
