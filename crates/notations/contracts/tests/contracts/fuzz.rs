//! Damaged files give an error with a place, or a model that works: never a panic.

use specwalk_fuzz::{Rng, damage};

use super::*;

const PIECES: &str = ":=¦ implies ¦ forall¦ count¦\npre ¦\npost ¦\nUC ¦\nvar ";

#[test]
fn damaged_models_never_panic() {
    let mut options = Options::default();
    (options.budget.states, options.budget.conflicts, options.max_nodes) = (300, 300, Some(10));
    let (samples, mut usable) = ([LENDING, FILES, GRIPPER, NOTATIONS[0].starter.unwrap()], 0);
    for seed in 0..rounds(100) * 2 {
        let text =
            damage(samples[seed as usize % samples.len()], PIECES, &mut Rng::with_seed(seed));
        match try_load(&text) {
            Err(error) => assert!(error.0.iter().all(|d| d.place.is_some()), "{error}\n{text}"),
            Ok(model) => {
                usable += 1;
                let criteria = model.default_criteria(&options).unwrap();
                let suite = model.generate(&criteria, Vec::new(), &options).unwrap();
                model.pictures(&suite.tests, &options).unwrap();
            }
        }
    }
    assert!(usable > 0);
}
