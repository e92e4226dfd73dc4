//! Classification trees, and PICT's and ACTS's models.
//!
//! Every reader gives one checked tree: an outline of parameters with constraints over them. The
//! criteria, the interpreter and the outputs know no reader.

mod acts;
mod check;
mod combinations;
mod expression;
mod formula;
mod generate;
mod hidden;
mod interpreter;
mod measure;
mod model;
mod outline;
pub mod pict;
mod picture;
mod plan;
mod project;
mod records;
mod scan;
mod search;
mod submodels;
mod suite;
mod text;
mod tree;
mod workbook;

use specwalk_core::{Command, Criterion, Format, Notation, Setting};

const WORKBOOK: &str = "xlsx";

const MEASURING: &[Command] = &[Command::Generate, Command::Cover, Command::Graph, Command::Run];
const WRITING: &[Command] = &[Command::Generate, Command::Cover];

const CRITERIA: &[Criterion] = &[
    Criterion { name: plan::EACH_VALUE, summary: "every value", default: false },
    Criterion {
        name: plan::PAIRWISE,
        summary: "every pair of valid values, and every fault",
        default: true,
    },
    Criterion {
        name: plan::T_WISE,
        summary: "as pairwise, for tuples of `--strength` values (3)",
        default: false,
    },
    Criterion {
        name: plan::ALL_COMBINATIONS,
        summary: "every test with at most one fault",
        default: false,
    },
];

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

/// For `.tree` and ACTS files, whose values all become nodes before they are counted.
const MAX_MEBIBYTES: u64 = 2;

/// The notations that this crate reads.
pub static NOTATIONS: &[Notation] = &[
    Notation {
        name: "tree",
        summary: "inputs and configurations as a classification tree",
        extensions: &["tree", "xls", "xlsx", "xlsm", "ods"],
        claims_folder: project::claims,
        several_files: false,
        criteria: CRITERIA,
        settings: &[STRENGTH, EFFORT, COMBINE_FAULTS],
        formats: &[
            AS_WORKBOOK,
            Format { name: "bpelunit", summary: "a BPELUnit test suite", commands: WRITING },
            Format { name: "bpts", summary: "the same, by its file extension", commands: WRITING },
        ],
        starter: Some(include_str!("starter.tree")),
        load: |paths, reader, _| Ok(Box::new(project::open(&paths[0], reader)?)),
    },
    Notation {
        name: "pict",
        summary: "a model for Microsoft's PICT",
        extensions: &["pict"],
        claims_folder: |_| false,
        several_files: false,
        criteria: CRITERIA,
        settings: &[STRENGTH, EFFORT, CASE_SENSITIVE],
        formats: &[AS_WORKBOOK],
        starter: None,
        load: |paths, reader, options| {
            let case_sensitive = options.settings.flag(CASE_SENSITIVE.name);
            let syntax = pict::Syntax { case_sensitive, ..pict::Syntax::default() };
            Ok(Box::new(
                pict::parse(&reader.text(&paths[0])?, syntax).map_err(pict::Failure::into_error)?,
            ))
        },
    },
    Notation {
        name: "acts",
        summary: "a text model for NIST's ACTS",
        extensions: &["acts"],
        claims_folder: |_| false,
        several_files: false,
        criteria: CRITERIA,
        settings: &[STRENGTH, EFFORT],
        formats: &[AS_WORKBOOK],
        starter: None,
        load: |paths, reader, _| {
            Ok(Box::new(acts::parse(&reader.text_up_to(&paths[0], MAX_MEBIBYTES)?)?))
        },
    },
];
