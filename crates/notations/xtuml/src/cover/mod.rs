//! Coverage: what the criteria ask for, what tests earn, and the reports on both.

mod annotated;
mod exclusions;
mod generate;
mod hints;
mod lcov;
mod measure;
mod requirements;
mod subset;
mod tables;

use specwalk_core::{
    Criterion, Limit, Options, Reader, Report, Requirement, Result, Test, Verdict, names,
};
use specwalk_logic::mcdc::Variant;

pub use self::annotated::annotated;
use self::exclusions::Exclusion;
pub use self::generate::generate;
pub use self::lcov::lcov;
use self::measure::{Measurement, Way};
use self::requirements::{Demand, Need};
use crate::code::Program;
use crate::run::trace::MAX_EVALUATIONS;
use crate::settings;

const fn criterion(name: &'static str, default: bool, summary: &'static str) -> Criterion {
    Criterion { name, summary, default }
}

pub const CRITERIA: &[Criterion] = &[
    criterion("statement", true, "every statement is run"),
    criterion("decision", true, "every if, elif, while and where is true, and false"),
    criterion("condition", false, "every condition of a decision is true, and false"),
    criterion("mcdc", false, "every condition changes its decision on its own"),
    criterion("anav", true, "every conditional step of a navigation finds something, and nothing"),
    criterion("iter", true, "every for each is skipped, and entered"),
    criterion("states", false, "every state is reached"),
    criterion("transitions", false, "every transition is taken"),
];

/// The demands of some criteria, each with what the tests did about it.
pub struct Analysis<'p> {
    program: &'p Program,
    tests: &'p [Test],
    measurement: Measurement,
    findings: Vec<Finding>,
    exclusions: Vec<Exclusion>,
    variant: Variant,
}

struct Finding {
    demand: Demand,
    ways: Vec<Way>,
    verdict: Verdict,
    /// The index of the exclusion that takes it out of the totals.
    excluded: Option<usize>,
}

impl Finding {
    /// The tests that cover it with no help from another.
    fn tests(&self) -> Vec<usize> {
        let alone = |[a, b]: &Way| {
            let both = a
                .iter()
                .filter(|own| b.binary_search_by_key(&own.test, |other| other.test).is_ok());
            both.map(|own| own.test).collect::<Vec<_>>()
        };
        let mut tests: Vec<usize> = self.ways.iter().flat_map(alone).collect();
        tests.sort_unstable();
        tests.dedup();
        tests
    }

    fn is_waived(&self) -> bool {
        self.excluded.is_some() || matches!(self.verdict, Verdict::Infeasible { .. })
    }
}

impl<'p> Analysis<'p> {
    pub fn new(
        program: &'p Program,
        criteria: &[&str],
        tests: &'p [Test],
        reader: &Reader,
        options: &Options,
    ) -> Result<Self> {
        let (variant, mut exclusions) =
            (settings::variant(options)?, exclusions::read(reader, options)?);
        let measurement = measure::measure(program, tests, options)?;
        let finding = |demand: Demand| {
            let ways = measurement.ways(program, demand.need, variant);
            let first = ways.iter().filter_map(|[a, b]| Some(*a.first()?.max(b.first()?))).min();
            let verdict = match (first, &demand.infeasible) {
                (Some(first), _) => Verdict::covered(&tests[first.test].name, first.step),
                (None, Some(reason)) => Verdict::Infeasible { reason: reason.clone() },
                (None, None) if measurement.overflowed(demand.need) => {
                    let budget = names::count(MAX_EVALUATIONS, "distinct evaluation");
                    Verdict::Undecided(Limit::new(
                        budget + " of one decision in a test",
                        "smaller tests",
                    ))
                }
                (None, None) => {
                    Verdict::Missed { hint: Some(hints::hint(program, &measurement, &demand)) }
                }
            };
            let open = matches!(verdict, Verdict::Missed { .. } | Verdict::Undecided(_));
            let excluded = exclusions::claim(&mut exclusions, &demand.id, open);
            Finding { demand, ways, verdict, excluded }
        };
        let findings = requirements::demands(program, criteria).into_iter().map(finding).collect();
        Ok(Self { program, tests, measurement, findings, exclusions, variant })
    }

    fn counted(&self) -> impl Iterator<Item = &Finding> + Clone {
        self.findings.iter().filter(|finding| finding.excluded.is_none())
    }

    fn logic_note(&self, criteria: &[&str], options: &Options) -> Option<String> {
        let mode = match options.settings.flag("short-circuit") {
            true => "`and` and `or` short-circuit",
            false => "`and` and `or` do not short-circuit, as in Verifier",
        };
        if !criteria.contains(&"mcdc") {
            return criteria.contains(&"condition").then(|| mode.to_owned());
        }
        let all = self.counted().filter(|own| matches!(own.demand.need, Need::Pair { .. }));
        let mut kinds = [(Variant::Masking, "masking"), (Variant::UniqueCause, "unique-cause")];
        kinds.sort_by_key(|(variant, _)| *variant != self.variant);
        let [(_, own), (variant, other)] = kinds;
        let covered = all.filter(|own| {
            !self.measurement.ways(self.program, own.demand.need, variant).is_empty()
        });
        Some(format!("MC/DC is {own} ({other} would cover {}); {mode}", covered.count()))
    }
}

pub fn report(
    program: &Program,
    criteria: &[&str],
    mut tests: Vec<Test>,
    reader: &Reader,
    options: &Options,
) -> Result<Report> {
    for test in &mut tests {
        test.given = settings::completed(&test.given, options)?;
    }
    let analysis = Analysis::new(program, criteria, &tests, reader, options)?;
    let mut report = Report::new(criteria, Vec::new());
    report.diagnostics.clone_from(&analysis.measurement.diagnostics);
    report.diagnostics.extend(exclusions::unused(&analysis.exclusions, criteria));
    let subset = (tests.len() > 1).then(|| subset::smallest(&analysis, 0, options));
    report.notes.extend(subset.as_ref().map(|subset| subset.note(&tests)));
    // The findings of the tests that are dropped stay in the report.
    let Some(subset) = subset.filter(|_| options.settings.flag("minimize")) else {
        return Ok(fill(report, &analysis, criteria, options));
    };
    let kept: Vec<Test> = subset.tests.iter().map(|&index| tests[index].clone()).collect();
    Ok(fill(report, &Analysis::new(program, criteria, &kept, reader, options)?, criteria, options))
}

fn fill(mut report: Report, analysis: &Analysis, criteria: &[&str], options: &Options) -> Report {
    let mut covers = vec![Vec::new(); analysis.tests.len()];
    for finding @ Finding { demand, verdict, .. } in analysis.counted() {
        finding.tests().into_iter().for_each(|test| covers[test].push(demand.id.clone()));
        let requirement = Requirement::new(demand.criterion, &demand.text, verdict.clone());
        let (id, elements) = (demand.id.clone(), demand.elements.clone());
        report.add(
            Requirement { id, elements, ..requirement }
                .at(analysis.program.schema.place(demand.span)),
        );
    }
    let mut tests = analysis.tests.to_vec();
    for (test, covers) in tests.iter_mut().zip(covers) {
        test.data.insert("covers".to_owned(), covers.into());
    }
    report.set_tests(tests);
    report.tables = tables::tables(analysis, criteria);
    report.notes.extend(analysis.logic_note(criteria, options));
    if let excluded @ 1.. = analysis.findings.len() - report.requirements.len() {
        report.notes.push(format!(
            "the totals leave out {}",
            names::count(excluded, "excluded requirement")
        ));
    }
    if let foreign @ 1.. = analysis.program.codes.iter().filter(|code| code.is_none()).count() {
        report.notes.push(format!(
            "the totals leave out {} that cannot be run as OAL",
            names::count(foreign, "action")
        ));
    }
    report
}
