//! The interpreter as a machine, for replay and for `simulate`.

use specwalk_core::{
    Call, Choice, Diagnostic, Error, Machine, Outcome, Question, Result, Value, names,
};
use specwalk_covering::{FREE, Row};

use crate::criteria::{Criteria, PAIRWISE, Tuples};
use crate::interpreter::{ACTION, Interpreter, Judgement, inputs};
use crate::{arrays, picture};

impl Machine for Interpreter<'_> {
    fn value(&self, name: &str) -> Option<Value> {
        let outline = &self.tree.outline;
        let is_it = |known: &String| known == name || names::fold(known) == names::fold(name);
        let alike = || self.results.iter().find(|(known, _)| is_it(known)).map(|(_, value)| value);
        let result = self.results.get(name).or_else(alike);
        let parameter = || {
            let parameter = outline.parameter_named(name)?;
            let class =
                self.row.get(parameter as usize).and_then(|&v| outline.class((parameter, v)));
            Some(class.map_or(Value::Null, |class| class.value.clone()))
        };
        let is_declared = || self.tree.parts.expectations.iter().any(|e| is_it(&e.name));
        result.cloned().or_else(|| is_declared().then_some(Value::Null)).or_else(parameter)
    }

    /// The rows of a first pairwise array.
    fn choices(&self) -> Vec<Choice> {
        let tree = self.tree;
        let tuples = Tuples::new(tree, PAIRWISE, 2, &[]).or_else(|_| Tuples::each_value(tree));
        let tuples = tuples.into_iter().collect();
        let criteria =
            Criteria { tuples, all_combinations: false, combine_faults: false, effort: 0.0 };
        let rows = arrays::rows(tree, &criteria, &[], &[], &self.options).unwrap_or_default().rows;
        let shown = |row: &Row| {
            tree.outline.chosen(row).map(|(pick, _)| tree.outline.show([pick])).collect()
        };
        let choice = |(_, row): &(_, Row)| Choice {
            call: Call::new(ACTION, inputs(tree, row)),
            accepted: true,
            exercises: shown(row),
        };
        rows.iter().map(choice).collect()
    }

    fn ask(&self, call: &Call) -> Result<Option<Question>> {
        let (outline, mut row) = (&self.tree.outline, self.read(&call.inputs)?);
        let Some(next) = outline.inputs().find(|&p| row[p as usize] == FREE) else {
            return Ok(None);
        };
        let (parameter, mut judge) = (outline.parameter(next), Self::new(self.tree, &self.options));
        let mut answers = Vec::new();
        for (value, class) in (0..).zip(&parameter.values) {
            row[next as usize] = value;
            if outline.faults(&row).len() <= 1
                && !matches!(judge.judge(&row), Judgement::Forbidden(_))
            {
                answers.push(class.value.clone());
            }
        }
        let (input, text) = (parameter.name.clone(), format!("which {}?", parameter.name));
        // With no answer left, the step itself says why.
        Ok((!answers.is_empty()).then_some(Question { input, text, answers }))
    }

    fn step(&mut self, call: &Call) -> Result<Outcome> {
        if call.action != ACTION {
            let error =
                Diagnostic::error("unknown-action", format!("unknown action `{}`", call.action));
            return Err(error.help(format!("this model's one action is `{ACTION}`")).into());
        }
        let row = self.read(&call.inputs)?;
        match self.judge(&row) {
            Judgement::Allowed => {}
            Judgement::Forbidden(reason) => {
                let refusal = Some(format!("it is {reason}"));
                return Ok(Outcome { refusal, ..Outcome::default() });
            }
            Judgement::Unknown(limit) => {
                let message = format!("this test cannot be completed or ruled out: {limit}");
                return Err(Error::new("limit", message));
            }
        }
        (self.results, self.row) = (self.expected(&row), row);
        let (values, elements) = (self.results.clone(), self.elements());
        Ok(Outcome { accepted: true, values, elements, ..Outcome::default() })
    }

    fn elements(&self) -> Vec<String> {
        let chosen = (!self.row.is_empty()).then(|| self.tree.outline.chosen(&self.row));
        chosen.into_iter().flatten().map(|(_, class)| picture::id(class.node)).collect()
    }
}
