//! Classification trees, and the models of PICT, ACTS and CTWedge.
//!
//! Every reader gives one checked tree: an outline of parameters with constraints over them. The
//! criteria, the interpreter and the outputs know no reader.
//!
//! A classification that applies under one value has a hidden *idle* value, tied to its parent by a
//! constraint. Tests fall into *lanes*: one with no fault, and one for each fault.
//!
//! Each module uses only those before it:
//!
//! 1. `outline`, `inputs`, `expression`, `formula`, `points`, `project` and `model`: the checked model.
//! 2. `lane`, `criteria` and `syntax`: what a job asks for, and the readers.
//! 3. `nearby`, `seek` and `completer`: finding one test.
//! 4. `interpreter`, `suite` and `picture`: what a test means, and how it is shown.
//! 5. `submodels`, `arrays`, `combinations` and `leftovers`: finding many tests.
//! 6. `machine`, `check`, `walk`, `tuples`, `boundaries`, `plan`, `commands` and `pict`: the commands.

mod arrays;
mod boundaries;
mod check;
mod combinations;
mod commands;
mod completer;
mod criteria;
mod expression;
mod formula;
mod inputs;
mod interpreter;
mod lane;
mod leftovers;
mod machine;
mod model;
mod nearby;
mod outline;
pub mod pict;
mod picture;
mod plan;
mod points;
mod project;
mod records;
mod scan;
mod seek;
mod submodels;
mod suite;
mod syntax;
mod tuning;
mod tuples;
mod walk;

use specwalk_core::{Command, Format, Notation, Setting};

pub use crate::syntax::pict::symbols::symbols as pict_symbols;
pub use crate::syntax::text::symbols::symbols;

const WORKBOOK: &str = "xlsx";

const MEASURING: &[Command] = &[Command::Generate, Command::Cover, Command::Graph, Command::Run];
const WRITING: &[Command] = &[Command::Generate, Command::Cover];

const STRENGTH: Setting = Setting {
    name: "strength",
    value: Some("N[:A,B,C]"),
    summary: "Cover every tuple of N values (1 to 6), of all classifications or of those named",
    commands: MEASURING,
};
const EFFORT: Setting = Setting {
    name: "effort",
    value: Some("LEVEL"),
    summary: "How long to search for fewer tests: first (not at all), low, normal, high or max",
    commands: &[Command::Generate, Command::Graph, Command::Run],
};
const COMBINE_FAULTS: Setting = Setting {
    name: "combine-faults",
    value: None,
    summary: "Combine each fault with the valid values, as PICT does, instead of testing it once",
    commands: MEASURING,
};
const CASE_SENSITIVE: Setting = Setting {
    name: "case-sensitive",
    value: None,
    summary: "Tell names apart by case, as PICT's /c does",
    commands: Command::ALL,
};

const AS_WORKBOOK: Format =
    Format { name: WORKBOOK, summary: "a classification workbook", commands: WRITING };

const TREE: Notation = Notation {
    name: "tree",
    summary: "inputs and configurations as a classification tree",
    extensions: &["tree", "xls", "xlsx", "xlsm", "ods", "mm"],
    claims_folder: syntax::claims,
    several_files: false,
    criteria: criteria::CRITERIA,
    settings: &[STRENGTH, EFFORT, COMBINE_FAULTS],
    formats: &[
        AS_WORKBOOK,
        Format { name: "bpelunit", summary: "a BPELUnit test suite", commands: WRITING },
        Format { name: "bpts", summary: "the same, by its file extension", commands: WRITING },
    ],
    starter: Some(include_str!("starter.tree")),
    load: |paths, reader, _| Ok(Box::new(syntax::open(&paths[0], reader)?)),
};

const ACTS: Notation = Notation {
    name: "acts",
    summary: "a model for NIST's ACTS, as text or XML",
    extensions: &["acts", "xml"],
    claims_folder: |_| false,
    settings: &[STRENGTH, EFFORT],
    formats: &[AS_WORKBOOK],
    starter: None,
    load: |paths, reader, _| Ok(Box::new(syntax::acts::open(&paths[0], reader)?)),
    ..TREE
};

const CTWEDGE: Notation = Notation {
    name: "ctwedge",
    summary: "a model for CTWedge",
    extensions: &["ctw"],
    load: |paths, reader, _| {
        let source = reader.text_up_to(&paths[0], syntax::MAX_MEBIBYTES)?;
        Ok(Box::new(syntax::ctwedge::parse(&source)?))
    },
    ..ACTS
};

const PICT: Notation = Notation {
    name: "pict",
    summary: "a model for Microsoft's PICT",
    extensions: &["pict"],
    settings: &[STRENGTH, EFFORT, CASE_SENSITIVE],
    load: |paths, reader, options| {
        let case_sensitive = options.settings.flag(CASE_SENSITIVE.name);
        let marks = pict::Syntax { case_sensitive, ..pict::Syntax::default() };
        let tree = syntax::pict::model::parse(&reader.text(&paths[0])?, marks);
        Ok(Box::new(tree.map_err(pict::Failure::into_error)?))
    },
    ..ACTS
};

/// The notations that this crate reads.
pub static NOTATIONS: &[Notation] = &[TREE, PICT, ACTS, CTWEDGE];
