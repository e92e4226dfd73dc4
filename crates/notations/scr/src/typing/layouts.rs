//! The layouts in which tables are published, each turned into one line for each case.

use specwalk_core::names;

use super::Checker;
use super::expression::Typing;
use super::table::{Columns, MODES, VALUES};
use crate::expr::VarId;
use crate::syntax::{Ast, Edge, Grid, Line, Node, Span, TableKind, parse_expression};

/// A table with a line for each case.
pub struct Cases {
    pub headings: Vec<String>,
    pub columns: Columns,
    /// Each with its guard, if no one cell spells it.
    pub lines: Vec<(Line, Option<Ast>)>,
}

/// What a cell says of its column's condition.
#[derive(Clone, Copy)]
enum Mark {
    Becomes(Edge),
    Is(bool),
    Either,
}

impl Checker {
    /// `lines` are those of `grid` below its `header`.
    pub(super) fn cases(
        &self,
        variable: VarId,
        grid: &Grid,
        header: &Line,
        lines: &[Line],
    ) -> Typing<Cases> {
        let (tags, own) = self.sort_columns(header);
        let headings = header.cells.iter().map(|cell| self.text(cell)).collect();
        let is_bottom = |line: &&Line| {
            let label =
                own.first().map(|&first| self.heading(&line.cells[first])).unwrap_or_default();
            label.trim_end_matches(['=', ':', ' ', '\'', '’', '′']) == self.spec.name(variable)
        };
        // In our own layout, the name could also be a mode, or a row's whole condition.
        let usual = self.columns(variable, grid.kind, header);
        let is_usual = usual.as_ref().is_ok_and(|columns| {
            let last = &lines[lines.len() - 1];
            columns
                .modes
                .is_none_or(|(column, class)| self.modes(class, &last.cells[column]).is_ok())
        });
        if let Some(bottom) = lines.last().filter(is_bottom).filter(|_| !is_usual && own.len() > 1)
        {
            return self.values_along_the_bottom(
                variable,
                header,
                &lines[..lines.len() - 1],
                bottom,
            );
        }
        let is_marked =
            |&column: &usize| lines.iter().all(|line| self.mark(&line.cells[column]).is_some());
        let error = match usual {
            Ok(columns) => {
                let lines = lines.iter().map(|line| (line.clone(), None)).collect();
                return Ok(Cases { headings, columns, lines });
            }
            Err(error) => error,
        };
        let Some((&value, before)) = own.split_last() else { return Err(error) };
        let has_modes = before
            .first()
            .is_some_and(|first| grid.kind == TableKind::Transitions || !is_marked(first));
        let conditions = &before[usize::from(has_modes)..];
        if !conditions.iter().any(is_marked) || self.is_headed(&header.cells[conditions[0]], VALUES)
        {
            return Err(error);
        }
        let class = match grid.kind {
            TableKind::Transitions => Some(variable),
            _ => has_modes
                .then(|| self.mode_class(variable, &header.cells[before[0]]))
                .transpose()?,
        };
        let heads = conditions.iter().map(|&column| {
            Ok((column, parse_expression(&self.spec.source, header.cells[column].clone())?))
        });
        let heads: Vec<(usize, Ast)> = heads.collect::<Typing<_>>()?;
        let case =
            |line: &Line| Ok((line.clone(), Some(self.marked_guard(grid.kind, &heads, line)?)));
        let columns = Columns {
            modes: class.map(|class| (before[0], class)),
            guard: conditions[0],
            value,
            tags,
        };
        Ok(Cases { headings, columns, lines: lines.iter().map(case).collect::<Typing<_>>()? })
    }

    /// Modes down the side, and in each cell the condition or event for the value below it.
    fn values_along_the_bottom(
        &self,
        variable: VarId,
        header: &Line,
        body: &[Line],
        bottom: &Line,
    ) -> Typing<Cases> {
        let (tags, own) = self.sort_columns(header);
        let side = &header.cells[own[0]];
        let has_modes = body.iter().any(|line| !line.cells[own[0]].is_empty());
        let class = has_modes.then(|| self.mode_class(variable, side)).transpose()?;
        let (mut lines, mut modes) =
            (Vec::new(), body.first().unwrap_or(bottom).cells[own[0]].clone());
        for line in body {
            if !line.cells[own[0]].is_empty() {
                modes = line.cells[own[0]].clone();
            }
            for &column in &own[1..] {
                let guard = &line.cells[column];
                if !matches!(self.keyword(guard).as_deref(), Some("never" | "false")) {
                    let case = [modes.clone(), guard.clone(), bottom.cells[column].clone()];
                    let cells =
                        case.into_iter().chain(tags.iter().map(|&tag| line.cells[tag].clone()));
                    lines.push((Line { cells: cells.collect(), ..line.clone() }, None));
                }
            }
        }
        if lines.is_empty() {
            return Err(self
                .error("syntax", &bottom.span, "no cell above gives any of these values")
                .into());
        }
        let first = class.map_or(MODES[0], |class| self.spec.name(class));
        let tag_headings = tags.iter().map(|&tag| self.text(&header.cells[tag]));
        let headings =
            [first, "when", "value"].map(String::from).into_iter().chain(tag_headings).collect();
        let (modes, tags) = (class.map(|class| (0, class)), (3..3 + tags.len()).collect());
        Ok(Cases { headings, columns: Columns { modes, guard: 1, value: 2, tags }, lines })
    }

    /// The events of a line, when its other conditions hold. `heads` are the columns' conditions.
    fn marked_guard(&self, kind: TableKind, heads: &[(usize, Ast)], line: &Line) -> Typing<Ast> {
        let (mut events, mut states) = (Vec::new(), Vec::new());
        let made = |node| Ast::unwritten(node, line.cells[heads[0].0].start);
        for (column, condition) in heads {
            let (cell, boxed) = (&line.cells[*column], Box::new(condition.clone()));
            match self.mark(cell) {
                Some(Mark::Becomes(edge)) if kind != TableKind::Conditions => {
                    events.push(made(Node::Event(edge, boxed)))
                }
                Some(Mark::Is(true)) => states.push(*boxed),
                Some(Mark::Is(false)) => states.push(made(Node::Not(boxed))),
                Some(Mark::Either) => {}
                _ => {
                    let edges = if kind == TableKind::Conditions { "" } else { "`@T`, `@F`, " };
                    return Err(self
                        .error("syntax", cell, format!("expected {edges}`t`, `f` or `-`"))
                        .into());
                }
            }
        }
        let all = |mut parts: Vec<Ast>| match parts.len() {
            0 => made(Node::Truth(true)),
            1 => parts.remove(0),
            _ => made(Node::And(parts)),
        };
        Ok(match (events.is_empty(), states.is_empty()) {
            (true, _) => all(states),
            (false, true) => all(events),
            (false, false) => made(Node::When(Box::new(all(events)), Box::new(all(states)))),
        })
    }

    fn mark(&self, cell: &Span) -> Option<Mark> {
        Some(match names::fold(&self.text(cell)).as_str() {
            "@t" => Mark::Becomes(Edge::Rises),
            "@f" => Mark::Becomes(Edge::Falls),
            "t" | "true" => Mark::Is(true),
            "f" | "false" => Mark::Is(false),
            "" | "-" | "–" | "—" => Mark::Either,
            _ => return None,
        })
    }
}
