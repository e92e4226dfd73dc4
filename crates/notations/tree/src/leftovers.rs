//! Tests for what the arrays leave over in a model with ranges, since it needs other numbers than
//! the points. The solver finds them, and packs several goals into each.

use specwalk_core::Limit;
use specwalk_covering::{FREE, Pick, Row};
use specwalk_logic::Term;

use crate::inputs::{Inputs, Numbers};
use crate::seek::Seeker;
use crate::tuning::{MAX_PACKED_CONDITIONS, PACKING_TRIES};

pub struct Goal {
    pub picks: Vec<Pick>,
    pub condition: Term,
    /// Which faults its test may have.
    pub faults: Term,
}

/// A test, and what it must keep when it is solved again.
struct Draft {
    inputs: Inputs,
    pins: Row,
    terms: Vec<Term>,
    conditions: usize,
}

/// Tests that meet each of the goals that can be met, unless a budget ran out.
pub fn tests(seeker: &mut Seeker, goals: Vec<Goal>) -> (Vec<Inputs>, Option<Limit>) {
    let (mut drafts, mut undecided) = (Vec::<Draft>::new(), None);
    for goal in goals {
        if let Some(limit) = seeker.options.monitor.stopped() {
            undecided = Some(limit);
            break;
        }
        let mut terms = seeker.having(&goal.picks, &Numbers::new());
        terms.extend([goal.condition, goal.faults]);
        if let Some(draft) = drafts.iter_mut().find(|draft| draft.meets(&goal)) {
            draft.keep(&goal, terms);
            continue;
        }
        let alone = seeker.solve(&terms).map_err(|limit| undecided = Some(limit));
        let Ok(Some(inputs)) = alone else { continue };

        let roomy = drafts.iter_mut().rev().filter(|draft| draft.has_room(&goal));
        let joined = roomy.take(PACKING_TRIES).find_map(|draft| {
            draft.inputs = seeker.adapt(&draft.inputs, &[&draft.terms[..], &terms].concat())?;
            Some(draft)
        });
        match joined {
            Some(draft) => draft.keep(&goal, terms),
            None => {
                let mut draft = Draft {
                    pins: vec![FREE; inputs.row.len()],
                    inputs,
                    terms: vec![],
                    conditions: 0,
                };
                draft.keep(&goal, terms);
                drafts.push(draft);
            }
        }
    }
    (drafts.into_iter().map(|draft| draft.inputs).collect(), undecided)
}

impl Draft {
    /// As far as that shows without the solver.
    fn meets(&self, goal: &Goal) -> bool {
        goal.condition == Term::TRUE
            && goal.picks.iter().all(|&(p, class)| self.inputs.row[p as usize] == class)
            && self.terms.contains(&goal.faults)
    }

    fn has_room(&self, goal: &Goal) -> bool {
        (goal.condition == Term::TRUE || self.conditions < MAX_PACKED_CONDITIONS)
            && goal.picks.iter().all(|&(p, class)| [FREE, class].contains(&self.pins[p as usize]))
    }

    fn keep(&mut self, goal: &Goal, terms: Vec<Term>) {
        goal.picks.iter().for_each(|&(parameter, class)| self.pins[parameter as usize] = class);
        self.conditions += usize::from(goal.condition != Term::TRUE);
        self.terms.extend(terms);
        self.terms.sort_unstable();
        self.terms.dedup();
    }
}
