//! Results go to stdout or a file, and messages to stderr.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use specwalk::report::{self, Style};
use specwalk::{
    Command, Diagnostic, Error, Layout, Options, Report, Result, Spec, Status, Test,
    write_atomically,
};

use crate::args::Output;
use crate::progress;

/// Where and how a command's report is written. Made first, so that bad options cost no work.
pub struct Destination<'a> {
    spec: &'a Spec,
    command: Command,
    format: &'static str,
    file: Option<PathBuf>,
    verbose: bool,
}

impl<'a> Destination<'a> {
    pub fn new(
        spec: &'a Spec,
        command: Command,
        Output { format, output: file }: Output,
        inputs: &[PathBuf],
        verbose: bool,
    ) -> Result<Self> {
        file.iter().try_for_each(|file| protect_model(file, spec, inputs))?;
        let suggested = file.as_deref().and_then(|file| spec.format_for(file, command));
        let is_model = |file: &&Path| {
            file.is_file() && specwalk::notations().any(|n| n.has_extension_of(file))
        };
        if let Some(file) = file.as_deref().filter(|_| suggested.is_none()).filter(is_model) {
            return Err(is_a_model(file));
        }
        let is_unknown = file.as_deref().and_then(Path::extension).is_some_and(|own| own != "gv");
        if command == Command::Graph && is_unknown && format.as_deref().or(suggested).is_none() {
            return Err(Error::new("option", "a picture is written as `.dot` or `.svg`"));
        }
        let name = format.as_deref().or(suggested).unwrap_or(spec.formats(command)[0]);
        Ok(Self { spec, command, format: spec.format(name, command)?, file, verbose })
    }

    pub fn write(&self, report: &Report, options: &Options) -> Result<Status> {
        let to_screen = self.format == "text" && self.file.is_none();
        let style = Style { colour: to_screen && colour(&io::stdout()), verbose: self.verbose };
        let bytes = self.spec.render(report, self.command, self.format, style, options)?;
        if !to_screen {
            tell(&report.diagnostics, report.layout, self.verbose);
        }
        // A model too broken to give a suite must not cost the user the suite that they had.
        let failed = self.command == Command::Generate && report.is_spoilt();
        match &self.file {
            None => print(bytes)?,
            Some(file) if failed => say(&format!("{} was not written\n", file.display())),
            Some(file) => {
                write_atomically(file, &bytes)?;
                let size = [Command::Generate, Command::Run]
                    .contains(&self.command)
                    .then(|| report::size_line(report));
                let size = size.map(|line| format!(": {line}")).unwrap_or_default();
                say(&format!("wrote {}{size}\n", file.display()));
            }
        }
        Ok(report.status())
    }
}

pub fn is_a_model(file: &Path) -> Error {
    Error::new("option", format!("`{}` is a model, and is not overwritten", file.display()))
}

/// Refuses to write over `inputs`, or any file that the model was read from.
pub fn protect_model(file: &Path, spec: &Spec, inputs: &[PathBuf]) -> Result<()> {
    let (sources, binary) = (spec.model().sources(), spec.model().binary_files());
    let sources = sources.iter().map(|source| Path::new(source.name()));
    protect(file, inputs.iter().chain(&binary).map(PathBuf::as_path).chain(sources))
}

/// Refuses to write over a file that the command reads.
pub fn protect<'p>(file: &Path, inputs: impl IntoIterator<Item = &'p Path>) -> Result<()> {
    let Ok(real) = file.canonicalize() else { return Ok(()) };
    if inputs.into_iter().any(|input| input.canonicalize().is_ok_and(|input| input == real)) {
        return Err(Error::new(
            "option",
            format!("`{}` is an input, and is not overwritten", file.display()),
        ));
    }
    Ok(())
}

/// Writes a file that the user will own, and so never replaces one.
pub fn create(file: &Path, bytes: &[u8]) -> Result<()> {
    expect_new(file).and_then(|()| write_atomically(file, bytes))
}

pub fn expect_new(file: &Path) -> Result<()> {
    if file.is_file() {
        let error = Diagnostic::error("file", format!("`{}` exists already", file.display()));
        return Err(error.help("name another file with `-o`").into());
    }
    Ok(())
}

/// Whether `-o` names a folder, which need not exist yet.
pub fn is_folder(path: &Path) -> bool {
    path.is_dir()
        || !path.exists() && (path.extension().is_none() || path.to_string_lossy().ends_with('/'))
}

pub fn make_folder_for(file: &Path) -> Result<()> {
    let folder = file.parent().unwrap_or(file);
    std::fs::create_dir_all(folder)
        .map_err(|cause| Error::new("file", format!("cannot make `{}`: {cause}", folder.display())))
}

/// The tests of a JSON suite that is about to gain more. It need not exist yet.
pub fn suite_to_extend(spec: &Spec, file: &Path, options: &Options) -> Result<Vec<Test>> {
    if !file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
        return Err(Error::new("option", "tests are saved in a `.json` file"));
    }
    if file.exists() { spec.read_tests(&[file.to_owned()], options) } else { Ok(Vec::new()) }
}

/// Writes to stdout. A reader that has gone, as `head` does, is no fault.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<()> {
    progress::clear();
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::new("file", format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Writes to stderr. If that fails, there is nowhere left to say so.
pub fn say(text: &str) {
    progress::clear();
    let _ = io::stderr().write_all(text.as_bytes());
}

pub fn tell(diagnostics: &[Diagnostic], layout: Layout, verbose: bool) {
    say(&report::diagnostics(
        diagnostics,
        layout,
        Style { colour: colour(&io::stderr()), verbose },
    ));
}

pub fn unusable(Error(diagnostics): Error, json: bool, verbose: bool) {
    tell(&diagnostics, Layout::default(), verbose);
    if json {
        let _ = print(report::json(&Report { diagnostics, ..Report::default() }, Command::Check));
    }
}

fn colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}
