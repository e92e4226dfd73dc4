//! What each command asks of the library.

use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use specwalk::{
    Command, Diagnostic, Error, Options, Report, Result, Settings, Spec, Status, Updated, is_json,
    names,
};

use crate::args::{self, Cli, Job};
use crate::guard::Guard;
use crate::options::{Output, open, open_with_suites, start_threads};
use crate::output::{self, Destination};
use crate::{interrupt, simulate};

pub fn run(cli: Cli, settings: Settings) -> Result<Status> {
    let verbose = cli.verbose;
    match cli.command {
        Job::Check { paths, invariant, output, input } => {
            let (spec, options) = open(&paths, &input, settings)?;
            interrupt::watch(&options)?;
            let to = Destination::new(&spec, Command::Check, output, verbose)?;
            let invariants: Vec<&str> = invariant.iter().map(String::as_str).collect();
            to.write(&spec.check(&invariants, &options)?, &options)
        }
        Job::Generate { paths, criteria, extend, update, max_length, output, input } => {
            let (spec, mut options) = open(&paths, &input, settings)?;
            interrupt::watch(&options)?;
            options.max_length = max_length.map(usize::from);
            if let Some(suite) = update {
                return update_suite(&spec, &criteria.names(), suite, output, &options, verbose);
            }
            let keep =
                if extend.is_empty() { Vec::new() } else { spec.read_tests(&extend, &options)? };
            let guard = Guard { extended: &extend, ..Guard::new(spec.reader()) };
            let rewritten = output.output.clone().filter(|file| guard.extends(file));
            let to = Destination::guarded(&spec, Command::Generate, output, guard, verbose)?;
            let report = spec.extend(&criteria.names(), keep, &options)?;
            let old = rewritten.iter().chain(&extend).take(1);
            // The process ends next, and to free a large report would keep the user waiting.
            let report = ManuallyDrop::new(old.fold(report, |new, old| spec.replacing(old, new)));
            to.write(&report, &options)
        }
        Job::Cover { paths, criteria, driver, base_url, fail_under, output, input } => {
            let (spec, options, suites) = open_with_suites(&paths, &input, settings)?;
            interrupt::watch(&options)?;
            let to = Destination::new(&spec, Command::Cover, output, verbose)?;
            let binding = driver
                .map(|file| spec.binding(&file, base_url.as_deref(), &options))
                .transpose()?;
            let mut report =
                spec.cover_files(&criteria.names(), suites, binding.as_ref(), &options)?;
            if let Some(percent) = fail_under {
                report.fail_under(percent);
            }
            to.write(&report, &options)
        }
        Job::Simulate { paths, input } => {
            let (spec, options) = open(&paths, &input, settings)?;
            simulate::run(&spec, &options)
        }
        Job::Path { paths, goal, output, input } => {
            let (spec, options) = open(&paths, &input, settings)?;
            interrupt::watch(&options)?;
            let to = Destination::new(&spec, Command::Path, output, verbose)?;
            to.write(&spec.path(&goal, None, &options)?, &options)
        }
        Job::Graph { paths, criteria, output, input } => {
            let (spec, options, suites) = open_with_suites(&paths, &input, settings)?;
            interrupt::watch(&options)?;
            let to = Destination::new(&spec, Command::Graph, output, verbose)?;
            to.write(&spec.illustration(&criteria.names(), suites, &options)?, &options)
        }
        Job::Run(run) => crate::run::run(*run, settings, verbose),
        Job::Adapter { paths, lang, openapi, output, input } => {
            let (spec, options) = open(&paths, &input, settings)?;
            match openapi {
                Some(document) => crate::run::draft(&spec, &document, output.as_deref(), &options),
                None => crate::run::adapter(&spec, &lang.unwrap_or_default(), output.as_deref()),
            }
        }
        Job::Export(job) => crate::export::run(job),
        Job::Instrument(job) => crate::xtuml::instrument(job),
        Job::Serve(serve) => crate::serve::run(serve),
        Job::Lsp { .. } => {
            start_threads(None)?;
            specwalk_lsp::serve().map(|()| Status::Fine)
        }
        Job::Init { notation: None, .. } => output::print(starters()).map(|()| Status::Fine),
        Job::Init { notation: Some(notation), output } => init(&notation, output),
        Job::Pict { words } => crate::pict::exit(&words),
        Job::Schema => output::print(format!("{:#}\n", Report::schema())).map(|()| Status::Fine),
        Job::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut args::command(), "specwalk", &mut script);
            output::print(script).map(|()| Status::Fine)
        }
    }
}

/// With no other destination, a suite that specwalk wrote is rewritten in place.
fn update_suite(
    spec: &Spec,
    criteria: &[&str],
    suite: PathBuf,
    mut output: Output,
    options: &Options,
    verbose: bool,
) -> Result<Status> {
    if !is_json(&suite) {
        return Err(Error::new("option", "`--update` takes a suite that was saved as `.json`"));
    }
    let suites = std::slice::from_ref(&suite);
    let old = spec.read_tests(suites, options)?;
    if output.output.is_none() && output.format.is_none() {
        if spec.reader().suite(&suite)?.notation.is_empty() {
            let message = format!("`{}` was written by hand, and is not replaced", suite.display());
            return Err(Diagnostic::error("option", message).help("name a file with `-o`").into());
        }
        output.output = Some(suite.clone());
    }
    let guard = Guard { extended: suites, ..Guard::new(spec.reader()) };
    let to = Destination::guarded(spec, Command::Generate, output, guard, verbose)?;
    let Updated { report, changes } = spec.update(criteria, old, options)?;
    if !report.is_spoilt() {
        output::say(&(changes.join("\n") + "\n"));
    }
    to.write(&spec.replacing(&suite, report), options)
}

fn starters() -> String {
    let notations = specwalk::notations().filter(|notation| notation.starter.is_some());
    let list: String = notations.map(|n| format!("  {:<12} {}\n", n.name, n.summary)).collect();
    format!("`specwalk init NOTATION` writes a commented model to start from:\n\n{list}")
}

fn init(name: &str, file: Option<PathBuf>) -> Result<Status> {
    let notation = specwalk::notation_named(name)?;
    let (Some(starter), Some(extension)) = (notation.starter, notation.extensions.first()) else {
        let message =
            format!("`{}` files are made by another tool, so there is no starter", notation.name);
        let others = specwalk::notations().filter(|n| n.starter.is_some()).map(|n| n.name);
        return Err(Diagnostic::error("option", message)
            .help(format!("use {}", names::list(others, "or")))
            .into());
    };
    let file = file.unwrap_or_else(|| format!("model.{extension}").into());
    if file == Path::new("-") {
        return output::print(starter).map(|()| Status::Fine);
    }
    if !notation.has_extension_of(&file) {
        crate::extension::expect(&file, extension)?;
    }
    output::create(&file, starter.as_bytes())?;
    output::say(&format!("wrote {0}; try `specwalk generate {0}`\n", file.display()));
    Ok(Status::Fine)
}
