//! Tables and plain definitions.

use std::collections::HashMap;

use indexmap::IndexSet;
use specwalk_core::sheet::is_remark;
use specwalk_core::{Diagnostic, names};

use super::Checker;
use super::expression::{Typer, Typing, is_two_state};
use crate::domain::Form;
use crate::expr::{Expr, Time, VarId};
use crate::spec::{Role, Row, Table, TableKind};
use crate::syntax::{Definition, File, Grid, Line, Name, Span, parse_expression, plain, tags};

const MAX_ROWS: usize = 5_000;

const GUARDS: &[&str] = &["event", "events", "condition", "conditions", "guard", "trigger", "when"];
const VALUES: &[&str] = &["value", "to", "result", "new value", "new mode", "next", "target"];
const MODES: &[&str] = &["mode", "modes", "from", "old mode", "source"];
const TAGS: &[&str] = &["tag", "tags", "req", "requirement", "requirements", "id", "row"];

struct Columns {
    /// The column, and the mode class that it is about.
    modes: Option<(usize, VarId)>,
    guard: usize,
    value: usize,
    tags: Vec<usize>,
}

impl Checker {
    pub(super) fn define(&mut self, file: &File, definitions: &[Definition]) {
        let grids = file.tables.iter().map(|grid| (&grid.name, Ok(grid)));
        let mut all: Vec<_> = grids.chain(definitions.iter().map(|d| (&d.name, Err(d)))).collect();
        all.sort_by_key(|(name, _)| name.span.start);
        let mut defined: HashMap<VarId, &Span> = HashMap::new();
        for (name, body) in all {
            let variable = self.defined(name, &mut defined);
            let Some(variable) = self.keep(variable) else { continue };
            let table = match body {
                Ok(grid) => self.table(variable, grid),
                Err(definition) => self.definition(variable, definition),
            };
            if let Some(table) = self.keep(table) {
                self.push_table(table);
            }
        }
        for (id, variable) in self.spec.variables[..file.variables.len()].iter().enumerate() {
            if variable.role != Role::Monitored && !defined.contains_key(&id) {
                let name = &variable.name;
                let help = match variable.role {
                    Role::Mode => format!("add `transitions {name}`"),
                    _ => {
                        format!("add `conditions {name}`, `events {name}` or `define {name} = ...`")
                    }
                };
                let error =
                    self.error("undefined", &variable.span, format!("nothing defines `{name}`"));
                self.errors.push(error.help(help));
            }
        }
    }

    pub(super) fn push_table(&mut self, mut table: Table) {
        let reads = table.rows.iter().flat_map(|row| row.guard.reads().chain(row.value.reads()));
        table.reads = reads.collect::<IndexSet<_>>().into_iter().collect();
        number_namesakes(&mut table.rows);
        self.spec.variables[table.variable].table = Some(self.spec.tables.len());
        self.spec.tables.push(table);
    }

    fn defined<'f>(&self, name: &'f Name, defined: &mut HashMap<VarId, &'f Span>) -> Typing<VarId> {
        let Name { text, span } = name;
        let Some(&variable) = self.spec.by_name.get(text) else {
            let error = self.error("unknown-name", span, format!("`{text}` is not declared"));
            return Err(error.suggest(text, self.spec.variables.iter().map(|v| &v.name)).into());
        };
        if self.spec.is_input(variable) {
            let message = format!("`{text}` is monitored, so the environment sets it");
            return Err(self.error("type", span, message).into());
        }
        match defined.insert(variable, span) {
            None => Ok(variable),
            Some(first) => {
                let error = self.error("duplicate", span, format!("`{text}` is defined twice"));
                Err(error.related(self.spec.place(first), "first here").into())
            }
        }
    }

    /// A condition has a row for each of its values, so that both are tested.
    fn definition(&mut self, variable: VarId, definition: &Definition) -> Typing<Table> {
        let ast = &definition.value;
        self.mention(ast);
        let (spec, text) = (&self.spec, self.text(&ast.span));
        let mut typer = Typer::new(spec, &spec.source, ast, false);
        let value = typer.value(ast, spec.domain(variable))?;
        let row = |name: String, guard: Expr, value: Expr, cells: [&str; 2]| Row {
            name,
            modes: Vec::new(),
            is_default: cells[0] == "otherwise",
            // The second row evaluates nothing that the first has not.
            divides_by_zero: if cells[0] == "otherwise" {
                Expr::FALSE
            } else {
                divides_by_zero(&guard, &value)
            },
            guard,
            value,
            tags: definition.tags.clone(),
            cells: cells.map(String::from).into(),
            guard_text: cells[0].to_owned(),
            span: definition.name.span.start..ast.span.end,
            guard_span: ast.span.clone(),
            value_span: ast.span.clone(),
        };
        let name = spec.name(variable);
        let rows = match spec.domain(variable).form {
            Form::Bool => vec![
                row(format!("{name} = true"), value.clone(), Expr::TRUE, [&text, "true"]),
                row(
                    format!("{name} = false"),
                    value.negated(),
                    Expr::FALSE,
                    ["otherwise", "false"],
                ),
            ],
            _ => vec![row(name.to_owned(), Expr::TRUE, value, ["true", &text])],
        };
        Ok(Table {
            variable,
            kind: TableKind::Definition,
            mode_class: None,
            columns: vec!["condition".to_owned(), "value".to_owned()],
            rows,
            reads: Vec::new(),
            span: definition.name.span.clone(),
        })
    }

    fn table(&mut self, variable: VarId, grid: &Grid) -> Typing<Table> {
        let Name { text: name, span } = &grid.name;
        if grid.kind == TableKind::Transitions
            && !matches!(self.spec.domain(variable).form, Form::Values(_))
        {
            let error = self.error("type", span, format!("`{name}` is no mode class"));
            return Err(error.help(format!("use `events {name}`")).into());
        }
        let Some((header, lines)) = grid.lines.split_first().filter(|(_, rows)| !rows.is_empty())
        else {
            return Err(self
                .error("syntax", span, "this table needs a header and a row below it")
                .into());
        };
        if lines.len() > MAX_ROWS {
            return Err(self
                .error("limit", span, format!("a table has at most {MAX_ROWS} rows"))
                .into());
        }
        let columns = self.columns(variable, grid.kind, header)?;
        let mode_class = columns.modes.map(|(_, class)| class);
        self.used.extend(mode_class.map(|class| self.spec.name(class).to_owned()));
        let mut table = Table {
            variable,
            kind: grid.kind,
            mode_class,
            columns: header.cells.iter().map(|cell| self.text(cell)).collect(),
            rows: Vec::new(),
            reads: Vec::new(),
            span: span.clone(),
        };
        let mut modes = None;
        for line in lines {
            if let Some((column, class)) = columns.modes {
                // An empty cell repeats the one above, as in a printed table.
                if !line.cells[column].is_empty() || modes.is_none() {
                    let listed = self.modes(class, &line.cells[column]);
                    modes = Some(self.keep(listed).unwrap_or(vec![0]));
                }
            }
            let row = self.row(&table, &columns, line, modes.clone().unwrap_or_default());
            table.rows.extend(row);
        }
        self.fill_otherwise(&mut table);
        Ok(table)
    }

    fn columns(&self, variable: VarId, kind: TableKind, header: &Line) -> Typing<Columns> {
        let spec = &self.spec;
        let heading =
            |column: usize| names::compose(self.text(&header.cells[column]).trim_matches('*'));
        let is =
            |column: usize, words: &[&str]| words.contains(&names::fold(&heading(column)).as_str());
        let is_class = |&id: &VarId| matches!(spec.domain(id).form, Form::Values(_));
        let class = |column: usize| spec.by_name.get(&heading(column)).copied().filter(is_class);
        let is_aside = |column: usize| is_remark(&heading(column)) && class(column).is_none();
        let all = 0..header.cells.len();
        let tags: Vec<usize> = all.clone().filter(|&c| is(c, TAGS) && class(c).is_none()).collect();
        let mut rest: Vec<usize> = all.filter(|&c| !tags.contains(&c) && !is_aside(c)).collect();

        let guard = rest.iter().position(|&column| is(column, GUARDS)).map(|at| rest.remove(at));
        let value = rest.iter().rposition(|&column| is(column, VALUES));
        let value = value.or(rest.len().checked_sub(1)).map(|at| rest.remove(at));
        let (Some(guard), Some(value), 0 | 1) = (guard, value, rest.len()) else {
            return Err(self.bad_header(kind, header));
        };
        let modes = match (kind, rest.first()) {
            (TableKind::Transitions, None) => return Err(self.bad_header(kind, header)),
            (TableKind::Transitions, Some(&column)) => Some((column, variable)),
            (_, None) => None,
            (_, Some(&column)) => {
                let is_mode = |&id: &VarId| id != variable && spec.variables[id].role == Role::Mode;
                let classes: Vec<VarId> = (0..spec.variables.len()).filter(is_mode).collect();
                let only = (classes.len() == 1 && is(column, MODES)).then(|| classes[0]);
                let class = class(column).or(only).ok_or_else(|| {
                    let message = format!("`{}` is no mode class", heading(column));
                    self.error("unknown-name", &header.cells[column], message)
                        .help("head this column with the name of a mode class, or leave it out")
                        .suggest(&heading(column), classes.iter().map(|&class| spec.name(class)))
                })?;
                Some((column, class))
            }
        };
        Ok(Columns { modes, guard, value, tags })
    }

    fn bad_header(&self, kind: TableKind, header: &Line) -> Box<Diagnostic> {
        let wanted = match kind {
            TableKind::Transitions => "| from | event | to |",
            TableKind::Events => "| MODE CLASS | event | value |",
            _ => "| MODE CLASS | condition | value |",
        };
        let error = self.error("header", &header.span, format!("expected the header `{wanted}`"));
        error.help("it may also have a `tag` and a `note` column").into()
    }

    fn modes(&self, class: VarId, cell: &Span) -> Typing<Vec<i64>> {
        let Form::Values(values) = &self.spec.domain(class).form else { return Ok(Vec::new()) };
        let text = names::compose(&self.text(cell));
        if !values.contains(&text)
            && ["*", "\\*", "-", "any", "all"].contains(&text.to_lowercase().as_str())
        {
            return Ok((0..values.len() as i64).collect());
        }
        let words = text.split([',', ' ', '{', '}']);
        let words = words.filter(|word| !word.is_empty() && !word.eq_ignore_ascii_case("or"));
        let position = |word: &str| {
            values.iter().position(|value| value == word).map(|at| at as i64).ok_or_else(|| {
                let message = format!("`{}` has no mode `{word}`", self.spec.name(class));
                let help = format!("use {}", names::list(values.iter(), "or"));
                self.error("unknown-name", cell, message)
                    .help(help)
                    .suggest(word, values.iter())
                    .into()
            })
        };
        let modes = words.map(position).collect::<Typing<IndexSet<i64>>>()?;
        if modes.is_empty() {
            let around = cell.start.saturating_sub(1)..cell.end + 1;
            return Err(self.error("syntax", &around, "expected a mode, or `*` for all").into());
        }
        Ok(modes.into_iter().collect())
    }

    fn row(
        &mut self,
        table: &Table,
        columns: &Columns,
        line: &Line,
        modes: Vec<i64>,
    ) -> Option<Row> {
        let (guard_span, value_span) = (&line.cells[columns.guard], &line.cells[columns.value]);
        let [guard, value] = [true, false].map(|is_guard| {
            let cell =
                self.cell(table, &modes, if is_guard { guard_span } else { value_span }, is_guard);
            self.keep(cell)
        });
        let (guard, value) = (guard?, value?);
        let (name, result) = (self.spec.name(table.variable), self.text(value_span));
        let listed = table.mode_class.map(|class| {
            let domain = self.spec.domain(class);
            modes.iter().map(|&mode| domain.show(mode)).collect::<Vec<_>>().join(", ")
        });
        let assignment =
            if result.len() <= 24 { format!("{name} = {result}") } else { name.to_owned() };
        let tagged = columns.tags.iter().flat_map(|&column| tags(&self.text(&line.cells[column])));
        Some(Row {
            name: match listed {
                Some(from) if table.kind == TableKind::Transitions => {
                    format!("{name}: {from} -> {result}")
                }
                Some(modes) => format!("{assignment} in {modes}"),
                None => assignment,
            },
            modes,
            is_default: !table.has_memory()
                && matches!(self.keyword(guard_span).as_deref(), Some("otherwise" | "else")),
            divides_by_zero: divides_by_zero(&guard, &value),
            guard,
            value,
            tags: tagged.chain(line.tags.iter().cloned()).collect(),
            cells: line.cells.iter().map(|cell| self.text(cell)).collect(),
            guard_text: self.text(guard_span),
            span: line.span.clone(),
            guard_span: guard_span.clone(),
            value_span: value_span.clone(),
        })
    }

    fn cell(&mut self, table: &Table, modes: &[i64], span: &Span, is_guard: bool) -> Typing<Expr> {
        let two_state = table.has_memory();
        match self.keyword(span).as_deref() {
            Some("never" | "false") if is_guard => return Ok(Expr::FALSE),
            Some("otherwise" | "else") if is_guard && !two_state => return Ok(Expr::TRUE),
            _ if span.is_empty() => {
                let wanted = match (is_guard, two_state) {
                    (true, true) => "an event",
                    (true, false) => "a condition, such as `true`",
                    _ => "a value",
                };
                let around = span.start.saturating_sub(1)..span.end + 1;
                return Err(self
                    .error("syntax", &around, format!("this cell needs {wanted}"))
                    .into());
            }
            _ => {}
        }
        let ast = parse_expression(&self.spec.source, span.clone())?;
        self.mention(&ast);
        let spec = &self.spec;
        let mut typer = Typer::new(spec, &spec.source, &ast, two_state)
            .in_modes(table.mode_class.map(|class| (class, modes)));
        if !is_guard {
            return typer.value(&ast, spec.domain(table.variable));
        }
        let guard = typer.guard(&ast)?;
        let guard = typer.checked(guard, &ast)?;
        if two_state && !is_two_state(spec, &ast) && !ast.names().is_empty() {
            let message = "this row reads only the old state, so it fires a step late";
            let finding = Diagnostic::warning("no-event", message).at(spec.place(span)).help(
                "write `@T(...)` for the moment that it becomes true, `x'` for a new value, or \
                 `_x` if the old value is meant",
            );
            self.spec.warnings.push(finding);
            self.late_rows.push((self.spec.warnings.len() - 1, guard.clone()));
        }
        Ok(guard)
    }

    /// A cell's text in lower case, unless it is one of the model's names.
    fn keyword(&self, cell: &Span) -> Option<String> {
        let text = self.text(cell);
        (!self.spec.declares(&text)).then(|| text.to_lowercase())
    }

    /// `otherwise` holds in the row's modes where no other row does.
    fn fill_otherwise(&self, table: &mut Table) {
        let others: Vec<(Vec<i64>, Expr)> = table
            .rows
            .iter()
            .filter(|row| !row.is_default)
            .map(|row| (row.modes.clone(), row.guard.negated()))
            .collect();
        for row in table.rows.iter_mut().filter(|row| row.is_default) {
            let within = table.mode_class.map(|class| {
                Expr::or(
                    row.modes.iter().map(|&mode| self.spec.equals(class, Time::New, mode, false)),
                )
            });
            let shared = |modes: &[i64]| {
                modes.is_empty() || modes.iter().any(|mode| row.modes.contains(mode))
            };
            let unmet =
                others.iter().filter(|(modes, _)| shared(modes)).map(|(_, unmet)| unmet.clone());
            row.guard = Expr::and(within.into_iter().chain(unmet));
            row.divides_by_zero = Expr::and([row.value.divides_by_zero(), row.guard.clone()]);
        }
    }

    fn text(&self, span: &Span) -> String {
        plain(&self.spec.source.text()[span.clone()])
    }
}

fn divides_by_zero(guard: &Expr, value: &Expr) -> Expr {
    Expr::or([guard.divides_by_zero(), Expr::and([value.divides_by_zero(), guard.clone()])])
}

fn number_namesakes(rows: &mut [Row]) {
    let mut seen: HashMap<String, usize> = HashMap::new();
    for row in rows {
        let count = seen.entry(row.name.clone()).or_default();
        *count += 1;
        if *count > 1 {
            row.name += &format!(" #{count}");
        }
    }
}
