//! Damaged input may be refused, but must neither panic nor hang.

use specwalk_fuzz::{Rng, rounds};

use crate::{BOOKSTORE, LAMP, load_files, options, zoo};

const OAL: &str = "create object instance k of Keeper; create object instance a of Animal; create object instance l of Lion;
    create object instance p of Pen; create object instance s of Shift; relate k to p across R3 using s;
    relate l to a across R4; relate k to a across R1; relate k to k across R2.'trains'; i = 0; v[1][2] = 0.5;
    while i < Limits::most and not empty k i = i + 1; a.spot.marks[i] = v[1][2] * i / 2; end while;
    select many all related by k->Animal[R1]->Lion[R4] where selected.noise() != \"\" or k.load % 2 == a.keeper;
    for each x in all | l generate Animal1:feed(grams: -i) to x; if i > 1 break; elif true continue; end if; end for;
    create event instance e of Visit1 to Visit creator; t = TIM::timer_start_recurring(microseconds: 9, event_inst: e);
    Keeper::swap(a: i, b: s.hours); LOG::LogInfo(message: a.noise() + STRING::itoa(i: Scale::weigh())); ::admit();
    unrelate k from p across R3 using s; delete object instance s; delete object instance k; return;";

const STUB: &str = "Scale::weigh=1";

fn mutate(rng: &mut Rng, text: &str) -> String {
    specwalk_fuzz::damage(text, "::¦end¦self¦@noparse", rng)
}

#[test]
fn damaged_models_options_and_exclusions_never_panic() {
    let rounds = rounds(1_500);
    let criteria: Vec<&str> =
        specwalk_xtuml::NOTATIONS[0].criteria.iter().map(|own| own.name).collect();
    let mut ran = 0;
    for seed in 0..rounds {
        let mut rng = Rng::with_seed(seed);
        let (text, entry) = match seed % 5 {
            0 => (mutate(&mut rng, LAMP), ("init", "L".to_owned())),
            1 => (mutate(&mut rng, BOOKSTORE), ("call", "census".to_owned())),
            2 => (mutate(&mut rng, &zoo(OAL)), ("call", "main".to_owned())),
            3 => (zoo(&mutate(&mut rng, OAL)), ("call", "main".to_owned())),
            _ => (
                BOOKSTORE.to_owned(),
                ("call", mutate(&mut rng, "sign_in(email: \"a, b\", n = [1, {\"x\": 2}])")),
            ),
        };
        let exclusions = mutate(&mut rng, "# why\nanav:*R1 is ?mpty\n  Never.\n");
        let Ok(model) = load_files(&[("m/model.xtuml", &text), ("skip.txt", &exclusions)]) else {
            continue;
        };
        let stub = if seed % 10 == 2 { mutate(&mut rng, STUB) } else { STUB.to_owned() };
        let mut settings =
            vec![(entry.0, entry.1.as_str()), ("max-steps", "3000"), ("max-depth", "50")];
        settings.extend((seed % 5 == 4).then_some(("exclude", "skip.txt")));
        settings.extend(matches!(seed % 5, 2 | 3).then_some(("stub", stub.as_str())));
        let options = options(&settings);
        model.check(&[], &options).unwrap();
        model.pictures(&[], &options).unwrap();
        let script = model.own_tests(&options);
        if let Ok(report) = script.and_then(|tests| model.cover(&criteria, tests, &options)) {
            model.render(["lcov", "annotated"][rng.usize(..2)], &report, &options).unwrap();
            ran += 1;
        }
    }
    assert!(ran > rounds / 50, "only {ran} of the damaged models ran");
}
