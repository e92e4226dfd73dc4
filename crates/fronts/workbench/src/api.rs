//! What the page can ask for. A model or a call that is wrong is an ordinary answer, with `problems`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};
use specwalk::export::{Export, TARGETS, target_named};
use specwalk::report::{self, Style};
use specwalk::{
    Call, Command, Diagnostic, Error, Layout, Options, Reader, Result, Spec, notation_for,
};

use crate::jobs::Suite;
use crate::{Workbench, simulate};

pub(crate) enum Reply {
    Json(Value),
    File(Vec<u8>),
}

/// Each call reads the fields that it needs.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Request {
    pub model: PathBuf,
    /// The text that is not yet saved, by file.
    edits: BTreeMap<PathBuf, String>,
    file: PathBuf,
    files: Vec<PathBuf>,
    text: String,
    version: String,
    job: String,
    criteria: Vec<String>,
    settings: BTreeMap<String, String>,
    invariant: Option<String>,
    format: String,
    /// The simulation so far, and then what to do next: a call, one as typed, or a goal to reach.
    pub calls: Vec<Call>,
    pub call: Option<Call>,
    pub typed: Option<String>,
    pub goal: Option<String>,
    /// Names the pictures that the page has already.
    pub drawn: String,
}

/// Work that starts with a keystroke or a click, and has no button to stop it.
const PATIENCE: Duration = Duration::from_secs(10);
/// A larger file would make the editor crawl.
const MAX_EDITED_BYTES: usize = 1 << 20;

pub(crate) fn call(
    workbench: &Workbench,
    name: &str,
    body: &[u8],
) -> std::result::Result<Reply, (StatusCode, String)> {
    let request: Request = serde_json::from_slice(body)
        .map_err(|cause| (StatusCode::BAD_REQUEST, cause.to_string()))?;
    let (folder, jobs) = (&workbench.folder, &workbench.jobs);
    let mut paths = [&request.model, &request.file]
        .into_iter()
        .chain(request.edits.keys())
        .chain(&request.files);
    if let Some(outside) = paths.find(|path| !folder.holds(path)) {
        return Err((
            StatusCode::FORBIDDEN,
            format!("`{}` is outside the open folder", outside.display()),
        ));
    }
    let answer = match name {
        "models" => folder.models().map(|models| {
            let models: Vec<Value> = models
                .iter()
                .map(|(path, n)| json!({"path": path.to_string_lossy(), "notation": n.name}))
                .collect();
            json!({"models": models, "onDisk": folder.is_on_disk()})
        }),
        "open" => open(workbench, &request),
        "read" => read(workbench, &request),
        "stamp" => Ok(json!({"stamp": folder.stamp(&request.files)})),
        "save" => save(workbench, &request),
        "load" => request.load(workbench, false).map(|_| json!({})),
        "check" => check(workbench, &request),
        "generate" => generate(workbench, &request),
        "progress" => Ok(json!({"progress": jobs.progress(&request.job)})),
        "cancel" => {
            jobs.cancel(&request.job);
            Ok(json!({}))
        }
        "simulate" => request
            .load(workbench, true)
            .and_then(|(spec, options)| simulate::simulate(&spec, &request, &options)),
        "keep" => request
            .load(workbench, true)
            .and_then(|(spec, options)| simulate::keep(folder, &spec, &request, &options)),
        "download" => match download(workbench, &request) {
            Ok(bytes) => return Ok(Reply::File(bytes)),
            Err(error) => Err(error),
        },
        _ => return Err((StatusCode::NOT_FOUND, format!("there is no `{name}`"))),
    };
    Ok(Reply::Json(answer.unwrap_or_else(
        |Error(all)| json!({"failed": true, "problems": problems(&all, Layout::default())}),
    )))
}

impl Request {
    fn reader(&self, workbench: &Workbench) -> Reader {
        self.edits.iter().fold(workbench.folder.reader.clone(), |reader, (file, text)| {
            reader.with_text(file, text)
        })
    }

    /// With `limited`, work on the model stops after [`PATIENCE`].
    fn load(&self, workbench: &Workbench, limited: bool) -> Result<(Spec, Options)> {
        let mut options =
            Options { monitor: workbench.jobs.start(&self.job), ..Options::default() };
        if limited {
            options.monitor = options.monitor.with_time_limit(PATIENCE);
        }
        self.settings.iter().for_each(|(name, value)| _ = options.settings.set(name, value));
        Ok((
            Spec::load(std::slice::from_ref(&self.model), None, self.reader(workbench), &options)?,
            options,
        ))
    }
}

pub(crate) fn problems(diagnostics: &[Diagnostic], layout: Layout) -> Vec<Value> {
    const MAX_PROBLEMS: usize = 200;
    let problem = |d: &Diagnostic| {
        let steps = d.witness.iter().flat_map(|witness| &witness.steps);
        let calls: Vec<Call> = steps.clone().map(specwalk::Step::call).collect();
        let witness: Vec<String> =
            steps.map(|step| layout.call(&step.action, &step.inputs)).collect();
        json!({"severity": d.severity, "message": d.message, "help": d.help, "place": d.place, "witness": witness, "calls": calls})
    };
    let mut sorted: Vec<&Diagnostic> = diagnostics.iter().collect();
    sorted.sort_by_key(|diagnostic| diagnostic.severity);
    sorted.into_iter().take(MAX_PROBLEMS).map(problem).collect()
}

fn open(workbench: &Workbench, request: &Request) -> Result<Value> {
    let reader = &workbench.folder.reader;
    let notation = notation_for(&request.model, reader)?;
    let mut files = vec![request.model.clone()];
    if reader.is_folder(&request.model) {
        files = reader.files_below(&request.model)?;
        files.sort_by_key(|file| !notation.has_extension_of(file));
    }
    let loaded = request.load(workbench, true).ok();
    let defaults = loaded.and_then(|(spec, options)| spec.model().default_criteria(&options));
    let criteria = notation.criteria.iter().map(|criterion| {
        let chosen =
            defaults.as_ref().map_or(criterion.default, |names| names.contains(&criterion.name));
        json!({"name": criterion.name, "summary": criterion.summary, "chosen": chosen})
    });
    let settings =
        notation.settings.iter().filter(|setting| setting.commands.contains(&Command::Generate));
    let settings =
        settings.map(|s| json!({"name": s.name, "summary": s.summary, "value": s.value}));
    let files: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
    Ok(
        json!({"files": files, "criteria": criteria.collect::<Value>(), "settings": settings.collect::<Value>()}),
    )
}

fn read(workbench: &Workbench, request: &Request) -> Result<Value> {
    let version = workbench.folder.version(&request.file);
    Ok(match workbench.folder.reader.text(&request.file) {
        Ok(source) if source.text().len() <= MAX_EDITED_BYTES => {
            json!({"version": version, "text": source.text()})
        }
        Ok(_) => json!({"version": version, "why": "This file is too large to edit here."}),
        Err(_) if !workbench.folder.reader.is_file(&request.file) => {
            json!({"version": version, "why": "This file is gone."})
        }
        Err(_) => {
            json!({"version": version, "why": "This file is not plain text. Edit it in its own program."})
        }
    })
}

/// Only a model's own files can be written, so that the page cannot plant a script.
fn save(workbench: &Workbench, request: &Request) -> Result<Value> {
    let notation = notation_for(&request.model, &workbench.folder.reader)?;
    let is_part = notation.has_extension_of(&request.file)
        || request.file.extension().is_some_and(|e| e == "xml");
    if !is_part || !request.file.starts_with(&request.model) && request.model != Path::new(".") {
        return Err(Error::new(
            "file",
            format!("`{}` is not a file of this model", request.file.display()),
        ));
    }
    let saved = workbench.folder.save(&request.file, &request.text, &request.version)?;
    Ok(json!({"saved": saved, "version": workbench.folder.version(&request.file)}))
}

fn check(workbench: &Workbench, request: &Request) -> Result<Value> {
    let (spec, options) = request.load(workbench, true)?;
    let mut found = spec.check(&Vec::from_iter(request.invariant.as_deref()), &options)?;
    let problems = problems(&std::mem::take(&mut found.diagnostics), found.layout);
    Ok(json!({"problems": problems, "stats": report::stats_line(&found), "notes": found.notes}))
}

fn generate(workbench: &Workbench, request: &Request) -> Result<Value> {
    let (spec, options) = request.load(workbench, false)?;
    let report =
        spec.generate(&request.criteria.iter().map(String::as_str).collect::<Vec<_>>(), &options)?;
    if options.monitor.stopped().is_some() {
        return Ok(json!({"cancelled": true}));
    }
    let html = spec.view(&report, Command::Generate, &options, report::html::fragment)?;

    let export = Export::new(&report, spec.name());
    let mut downloads = Vec::new();
    for format in spec.formats(Command::Generate).into_iter().chain(["svg"]) {
        downloads.push(json!({"format": format, "file": format!("{}.{}", spec.name(), specwalk::extension_of(format))}));
    }
    for target in TARGETS.iter().filter(|target| export.suits(target)) {
        let format = format!("export to {}", target.name);
        downloads.push(json!({"format": format, "file": export.file_name(target)}));
        downloads.extend(export.driver(target)?.map(
            |(file, _)| json!({"format": format!("driver for {}", target.name), "file": file}),
        ));
    }
    let options = Options { monitor: Default::default(), ..options };
    workbench.jobs.keep(&request.job, Suite { spec, report, options });
    Ok(json!({"html": html, "downloads": downloads}))
}

fn download(workbench: &Workbench, request: &Request) -> Result<Vec<u8>> {
    let suite = workbench
        .jobs
        .suite(&request.job)
        .ok_or_else(|| Error::new("suite", "generate the suite again first"))?;
    let Suite { spec, report, options } = &*suite;
    let export = || Export::new(report, spec.name());
    match request.format.split(' ').collect::<Vec<_>>()[..] {
        ["export", _, target] => export().to(target_named(target)?),
        ["driver", _, target] => {
            Ok(export().driver(target_named(target)?)?.unwrap_or_default().1.into())
        }
        ["svg"] => spec.render(report, Command::Graph, "svg", Style::default(), options),
        _ => spec.render(report, Command::Generate, &request.format, Style::default(), options),
    }
}
