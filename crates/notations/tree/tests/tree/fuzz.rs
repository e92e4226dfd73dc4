//! A damaged workbook gets an answer or an error, never a panic. The fuzz targets take only text.

use specwalk_fuzz::{Rng, damage, rounds};

use super::*;

#[test]
fn damaged_workbooks_never_panic() {
    let options = settings(&[("effort", "first")]);
    let mut usable = 0;
    for seed in 0..rounds(300) / 5 {
        let grid = damage(workbook::CLEAN, "X¦(fault)¦Applies under:", &mut Rng::with_seed(seed));
        let Ok(model) = workbook::read(&grid) else { continue };
        let suite = model.generate(&["pairwise"], Vec::new(), &options).unwrap();
        assert_eq!(suite.summary.tally.undecided + suite.summary.tally.missed, 0, "{grid}");
        usable += 1;
    }
    assert!(usable > 0);
}
