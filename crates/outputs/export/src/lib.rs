//! Writes a suite as tests in the user's own framework, and skeletons for the code that connects
//! tests to a system. It knows no notation.

mod context;
mod identifier;
mod literal;
mod marker;
mod template;
mod workbook;

use std::path::Path;

use specwalk_core::{Action, Diagnostic, Model, Reader, Report, Result, Source, names};

use crate::context::Context;
use crate::identifier::Scope;
pub use crate::workbook::workbook;

/// A built-in value of `--to`.
pub struct Target {
    pub name: &'static str,
    /// The usual name of the file, with `{}` for the suite's name.
    file: &'static str,
    /// `None` for a table.
    pub template: Option<&'static str>,
    /// The file that the tests call, which the user owns, and the template of its first version.
    driver: Option<(&'static str, &'static str)>,
}

impl Target {
    pub fn extension(&self) -> &'static str {
        self.file.rsplit('.').next().unwrap_or_default()
    }
}

macro_rules! target {
    ($name:literal, $file:literal, $template:literal $(, $path:literal, $driver:literal)?) => {
        Target {
            name: $name,
            file: $file,
            template: Some(include_str!(concat!("../templates/tests/", $template))),
            driver: target!(@driver $($path, $driver)?),
        }
    };
    (@driver) => { None };
    (@driver $path:literal, $driver:literal) => {
        Some(($path, include_str!(concat!("../templates/drivers/", $driver))))
    };
}

pub const TARGETS: &[Target] = &[
    target!("pytest", "test_{}.py", "pytest.py.j2", "{}_driver.py", "python.py.j2"),
    target!("rust", "{}.rs", "rust.rs.j2", "{}_driver/mod.rs", "rust.rs.j2"),
    target!("junit5", "{Name}Test.java", "junit5.java.j2", "{Name}Driver.java", "java.java.j2"),
    target!("vitest", "{}.test.mjs", "vitest.mjs.j2", "{}_driver.mjs", "node.mjs.j2"),
    target!("c", "test_{}.c", "c.c.j2", "{}_driver.h", "c.h.j2"),
    target!("gherkin", "{}.feature", "gherkin.feature.j2"),
    target!("dmn-tck", "{}-test-01.xml", "dmn-tck.xml.j2"),
    Target { name: "csv", file: "{}.csv", template: None, driver: None },
    Target { name: "xlsx", file: "{}.xlsx", template: None, driver: None },
];

/// The values of `--lang`, each with its file's extension and its template.
pub const LANGUAGES: &[(&str, &str, &str)] = &[
    ("python", "py", include_str!("../templates/adapters/python.py.j2")),
    ("rust", "rs", include_str!("../templates/adapters/rust.rs.j2")),
    ("node", "mjs", include_str!("../templates/adapters/node.js.j2")),
];

/// The manifest that a Rust adapter needs.
pub const RUST_MANIFEST: &str = include_str!("../templates/adapters/manifest.toml");

/// A suite, ready to be written.
pub struct Export<'a> {
    report: &'a Report,
    context: Context<'a>,
    reader: Reader,
}

pub fn target_named(name: &str) -> Result<&'static Target> {
    let known = || TARGETS.iter().map(|target| target.name);
    let unknown = || {
        let error = Diagnostic::error("option", format!("unknown target `{name}`"));
        error.help(format!("use {}", names::list(known(), "or"))).suggest(name, known()).into()
    };
    TARGETS.iter().find(|target| target.name.eq_ignore_ascii_case(name)).ok_or_else(unknown)
}

impl<'a> Export<'a> {
    /// `name` goes into the names of files and classes.
    pub fn new(report: &'a Report, name: &str) -> Self {
        Self { report, context: Context::of_suite(report, name), reader: Reader::default() }
    }

    /// Sets what reads the files that templates include.
    pub fn with_reader(self, reader: Reader) -> Self {
        Self { reader, ..self }
    }

    /// Takes each action's name with a template that replaces its default call.
    pub fn with_scenarios(mut self, scenarios: &[(String, Source)]) -> Result<Self> {
        template::fill_scenarios(&mut self.context, scenarios, &self.reader)?;
        self.context.split_for_compilers();
        Ok(self)
    }

    /// A Java package, such as `org.example.shop`.
    pub fn in_package(mut self, package: Option<&str>) -> Result<Self> {
        let is_name = |part: &str| {
            part.starts_with(unicode_ident::is_xid_start)
                && part.chars().all(unicode_ident::is_xid_continue)
        };
        if let Some(wrong) = package.filter(|package| !package.split('.').all(is_name)) {
            return Err(
                Diagnostic::error("option", format!("`{wrong}` is not a package's name")).into()
            );
        }
        self.context.package = package.map(str::to_owned);
        Ok(self)
    }

    /// Tells the templates where the tests will be, since Java names a class after its file.
    pub fn written_to(mut self, file: &Path) -> Self {
        self.context.file = file.file_stem().map(|stem| stem.to_string_lossy().into_owned());
        self
    }

    pub fn file_name(&self, target: &Target) -> String {
        self.named(target.file)
    }

    /// The TCK's format has no actions, states or refusals.
    pub fn suits(&self, target: &Target) -> bool {
        target.name != "dmn-tck" || ["", "dmn"].contains(&self.report.notation.as_str())
    }

    pub fn to(&self, target: &Target) -> Result<Vec<u8>> {
        match (target.template, target.name) {
            _ if !self.suits(target) => {
                let notation = &self.report.notation;
                let message =
                    format!("`dmn-tck` takes a suite of a `dmn` model, not a `{notation}` one");
                Err(Diagnostic::error("option", message).into())
            }
            (Some(text), name) => {
                template::render(&Source::new(name, text), &self.context, &self.reader)
                    .map(String::into_bytes)
            }
            (None, "xlsx") => workbook::xlsx(self.report),
            (None, _) => Ok(workbook::tests_sheet(self.report).csv().into_bytes()),
        }
    }

    /// Fills the user's own template. It may include others from its folder.
    pub fn fill(&self, template: &Source) -> Result<String> {
        template::render(template, &self.context, &self.reader)
    }

    /// The driver's path from the tests' folder, and a first version of it.
    pub fn driver(&self, target: &Target) -> Result<Option<(String, String)>> {
        let Some((path, text)) = target.driver else { return Ok(None) };
        Ok(Some((
            self.named(path),
            template::render(&Source::new("driver", text), &self.context, &self.reader)?,
        )))
    }

    fn named(&self, pattern: &str) -> String {
        pattern.replace("{}", &self.context.id).replace("{Name}", &self.context.class)
    }
}

/// The name of a driver's method for each action, in Python and in JavaScript.
pub fn method_names(actions: &[Action]) -> Vec<[String; 2]> {
    let mut scope = Scope::new();
    let identifiers = actions.iter().map(|action| scope.name(&action.name, "action"));
    identifiers.map(|identifier| [identifier.id, identifier.camel]).collect()
}

/// An adapter that speaks the protocol, with one method an action. `language` is in [`LANGUAGES`].
pub fn adapter(name: &str, model: &dyn Model, language: &str) -> Result<String> {
    let Some((_, _, text)) =
        LANGUAGES.iter().find(|(known, ..)| known.eq_ignore_ascii_case(language))
    else {
        let help = format!("use {}", names::list(LANGUAGES.iter().map(|(name, ..)| name), "or"));
        return Err(Diagnostic::error("option", format!("unknown language `{language}`"))
            .help(help)
            .into());
    };
    template::render(
        &Source::new("adapter", *text),
        &Context::of_model(name, &model.actions(), model.layout(), model.shapes()),
        &Reader::default(),
    )
}
