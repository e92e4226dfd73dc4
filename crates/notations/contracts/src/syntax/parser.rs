//! Declarations and use cases. After an error, reading goes on at the next clause.

use specwalk_core::{Diagnostic, Source, names};

use super::lexer::{Lexeme, Token, lex};
use super::{Declaration, Domain, Expr, File, Kind, Name, Span, UseCase};

pub(super) struct Parser<'a> {
    pub source: &'a Source,
    lexemes: Vec<Lexeme<'a>>,
    position: usize,
    pub depth: usize,
    errors: Vec<Diagnostic>,
}

/// The error has been recorded.
pub(super) struct Failed;
pub(super) type Parsed<T> = Result<T, Failed>;

const CLAUSES: [&str; 3] = ["pre", "post", "returns"];
const ITEMS: [&str; 5] = ["UC", "invariant", "type", "var", "const"];
const MAX_ERRORS: usize = 50;
const MAX_ENTITIES: usize = 100_000;

/// What could be read, and the errors in the rest.
pub(crate) fn parse_file(source: &Source) -> (File, Vec<Diagnostic>) {
    let (mut parser, mut file) = (Parser::new(source), File::default());
    while parser.peek(0).token != Token::End && parser.errors.len() < MAX_ERRORS {
        let start = parser.position;
        if parser.item(&mut file).is_err() {
            parser.position = parser.position.max(start + 1).min(parser.lexemes.len() - 1);
            parser.skip_to(&ITEMS);
        }
    }
    (file, parser.errors)
}

pub(crate) fn parse_expression(source: &Source) -> Result<Expr, Vec<Diagnostic>> {
    let mut parser = Parser::new(source);
    let whole = parser.expression().and_then(|expr| match parser.peek(0).token {
        Token::End => Ok(expr),
        _ => parser.expected("`and`, `or` or the end"),
    });
    whole.map_err(|Failed| parser.errors)
}

impl<'a> Parser<'a> {
    fn new(source: &'a Source) -> Self {
        Self { source, lexemes: lex(source.text()), position: 0, depth: 0, errors: Vec::new() }
    }

    fn item(&mut self, file: &mut File) -> Parsed<()> {
        self.depth = 0;
        if self.eat("{") {
            return self.block(file);
        } else if self.eat("UC") {
            file.use_cases.push(self.use_case()?);
        } else if self.eat("invariant") {
            file.invariants.push(self.expression()?);
        } else if self.eat("const") {
            let name = self.name("the constant's name")?;
            self.expect("=")?;
            file.declarations.push(Declaration::Constant(name, self.sum()?));
        } else if self.eat("type") {
            let name = self.name("the type's name")?;
            self.expect("=")?;
            file.declarations.push(Declaration::Type(name, self.domain()?));
        } else if self.eat("var") {
            let name = self.name("the variable's name")?;
            let parameters =
                if self.eat("(") { self.list(")", Self::type_of_entity)? } else { vec![] };
            self.expect(":")?;
            let domain = self.domain()?;
            let initial = if self.eat("=") || self.eat(":=") { Some(self.sum()?) } else { None };
            file.declarations.push(Declaration::Variable { name, parameters, domain, initial });
        } else {
            let word = self.peek(0).text;
            let error = self.unexpected("`UC`, `invariant`, a declaration or a `{` block");
            let error = match self.is_any(&CLAUSES) {
                true => error.help("a use case has one of each clause; join conditions with `and`"),
                false if self.peek(1).text == "(" => error.help("is an `and` missing before it?"),
                false => error.suggest(word, ITEMS.iter().chain(&CLAUSES).chain(&["and", "or"])),
            };
            return self.fail(error);
        }
        Ok(())
    }

    /// Entities or the initial state: the first line tells which.
    fn block(&mut self, file: &mut File) -> Parsed<()> {
        let open = self.lexemes[self.position - 1].span.clone();
        let entities = [",", ":", ".."].contains(&self.peek(1).text)
            || self.peek(1).token == Token::Word && file.entities.is_empty();
        while !self.eat("}") {
            let next_block = entities && self.is("{");
            if self.peek(0).token == Token::End || self.at_keyword(&ITEMS[..2]) || next_block {
                let error =
                    self.unexpected("`}`").related(self.source.place(open), "to close this");
                self.errors.push(error);
                return Ok(());
            }
            let start = self.position;
            let line = match entities {
                true => self.entities(&mut file.entities),
                false => self.expression().map(|expr| file.initial.push(expr)),
            };
            if line.is_err() {
                if self.peek(0).token == Token::End || self.errors.len() >= MAX_ERRORS {
                    return line;
                }
                self.position = self.position.max(start + 1);
                while !self.peek(0).starts_line && !self.is("}") {
                    self.advance();
                }
                self.depth = 0;
            }
            while self.eat(",") || self.eat(";") {}
        }
        Ok(())
    }

    fn entities(&mut self, entities: &mut Vec<(Name, Name)>) -> Parsed<()> {
        let mut all = Vec::new();
        loop {
            let first = self.name("an entity's name")?;
            if self.eat("..") {
                let last = self.name("the last name of the series")?;
                all.extend(self.series(&first, &last, entities.len() + all.len())?);
            } else {
                all.push(first);
            }
            if !self.eat(",") {
                break;
            }
        }
        self.expect(":")?;
        let kind = self.name("the entities' type")?;
        entities.extend(all.into_iter().map(|name| (name, kind.clone())));
        Ok(())
    }

    /// `c1..c20`.
    fn series(&mut self, first: &Name, last: &Name, before: usize) -> Parsed<Vec<Name>> {
        let span = first.span.start..last.span.end;
        let [stem, other] =
            [first, last].map(|n| n.text.trim_end_matches(|c: char| c.is_ascii_digit()));
        let ends =
            (first.text[stem.len()..].parse::<usize>(), last.text[other.len()..].parse::<usize>());
        match ends {
            (Ok(from), Ok(to)) if stem == other && from <= to => {
                if to - from >= MAX_ENTITIES.saturating_sub(before) {
                    let most = names::thousands(MAX_ENTITIES as u128);
                    return self.fail(self.error(
                        "limit",
                        format!("a model may have {most} entities"),
                        span,
                    ));
                }
                let width = first.text.len() - stem.len();
                let name = |n| Name { text: format!("{stem}{n:0width$}"), span: span.clone() };
                Ok((from..=to).map(name).collect())
            }
            _ => self.fail(self.error("syntax", "a series counts up, as in `c1..c20`", span)),
        }
    }

    fn use_case(&mut self) -> Parsed<UseCase> {
        let name = self.name("the use case's name")?;
        let parameters = if self.eat("(") { self.parameters()? } else { Vec::new() };
        let mut use_case =
            UseCase { name, parameters, tags: vec![], pre: None, post: None, returns: None };
        let mut seen = [false; 3];
        loop {
            if self.peek(0).token == Token::Tag {
                use_case.tags.push(names::compose(&self.advance().text[1..]));
                self.eat(",");
                continue;
            }
            let Some(clause) = (0..3).find(|&index| !seen[index] && self.eat(CLAUSES[index]))
            else {
                return Ok(use_case);
            };
            (seen[clause], self.depth) = (true, 0);
            self.eat(":");
            let expr = self.expression().ok();
            if expr.is_none() {
                self.skip_to(&[&ITEMS[..], &CLAUSES].concat());
            }
            *[&mut use_case.pre, &mut use_case.post, &mut use_case.returns][clause] = expr;
        }
    }

    /// `a, b : T; c : U)`, after the opening bracket.
    pub fn parameters(&mut self) -> Parsed<Vec<(Name, Domain)>> {
        let groups = self.list(")", |this| {
            let mut all = vec![this.name("a parameter's name")?];
            while this.eat(",") {
                all.push(this.name("a parameter's name")?);
            }
            this.expect(":")?;
            let domain = this.domain()?;
            Ok(all.into_iter().map(move |name| (name, domain.clone())))
        })?;
        Ok(groups.into_iter().flatten().collect())
    }

    /// `ACCOUNT`, or `a : ACCOUNT`.
    fn type_of_entity(&mut self) -> Parsed<Name> {
        let name = self.name("a type")?;
        if self.eat(":") { self.name("a type") } else { Ok(name) }
    }

    fn domain(&mut self) -> Parsed<Domain> {
        if self.eat("{") {
            if self.is("}") {
                return self.expected("a value's name");
            }
            return Ok(Domain::Enumeration(self.list("}", |this| this.name("a value's name"))?));
        }
        if !matches!(self.peek(0).token, Token::Word | Token::Number)
            && !self.is("-")
            && !self.is("(")
        {
            return self.expected("a type");
        }
        match (self.sum()?, self.eat("..")) {
            (low, true) => Ok(Domain::Range(low.into(), self.sum()?.into())),
            (Expr { kind: Kind::Name(text), span }, false) => {
                Ok(Domain::Named(Name { text, span }))
            }
            _ => self.expected("`..`"),
        }
    }

    /// Items with commas or semicolons between them, up to `close`.
    pub fn list<T>(
        &mut self,
        close: &str,
        item: impl Fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.eat(",") && !self.eat(";") && !self.is(close) {
                return self.expected(&format!("`,` or `{close}`"));
            }
        }
        Ok(items)
    }

    pub fn name(&mut self, what: &str) -> Parsed<Name> {
        if self.peek(0).token != Token::Word || self.at_clause() {
            return self.expected(what);
        }
        let lexeme = self.advance();
        Ok(Name { text: names::compose(lexeme.text), span: lexeme.span })
    }

    /// Whether the next word starts a clause or a use case, and so ends whatever was being read.
    pub fn at_clause(&self) -> bool {
        self.at_keyword(&CLAUSES) || self.at_keyword(&ITEMS[..2])
    }

    /// A word is a keyword if it starts its line, and is not used as a name would be.
    fn at_keyword(&self, words: &[&str]) -> bool {
        let (word, next) = (self.peek(0), self.peek(1));
        let is_name = next.text == "(" && next.span.start == word.span.end
            || [",", ":", "=", ":=", "/=", ")"].contains(&next.text);
        word.starts_line && !is_name && self.is_any(words)
    }

    fn skip_to(&mut self, words: &[&str]) {
        while self.peek(0).token != Token::End && !self.at_keyword(words) {
            self.advance();
        }
    }

    pub fn peek(&self, ahead: usize) -> &Lexeme<'a> {
        &self.lexemes[(self.position + ahead).min(self.lexemes.len() - 1)]
    }

    pub fn advance(&mut self) -> Lexeme<'a> {
        let lexeme = self.peek(0).clone();
        self.position = (self.position + 1).min(self.lexemes.len() - 1);
        lexeme
    }

    /// From `start` to the end of the last token that was read.
    pub fn since(&self, start: usize) -> Span {
        start..self.lexemes[self.position.saturating_sub(1)].span.end.max(start)
    }

    pub fn is(&self, text: &str) -> bool {
        self.peek(0).text.eq_ignore_ascii_case(text)
    }

    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.is(text))
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.is(text);
        self.position += usize::from(found);
        found
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    pub fn expected<T>(&mut self, what: &str) -> Parsed<T> {
        self.fail(self.unexpected(what))
    }

    fn unexpected(&self, what: &str) -> Diagnostic {
        let Lexeme { token, text, span, .. } = self.peek(0);
        let found = match token {
            Token::End => "the text ends here".to_owned(),
            _ => format!("found `{}`", text.chars().take(40).collect::<String>().escape_debug()),
        };
        let error = self.error("syntax", format!("expected {what}, but {found}"), span.clone());
        match *text {
            "&" | "∧" => error.help("write `and`"),
            "|" | "∨" => error.help("write `or`"),
            "!" | "¬" => error.help("write `not`"),
            "<" | "<=" | ">" | ">=" => {
                error.help("comparisons do not chain: write `a < b and b < c`")
            }
            "=" => error.help("to assign, write `x := x + 1`"),
            "/" => error.help("a comment starts with `#`"),
            "." => error.help("numbers are whole: count in the smallest unit, such as cents"),
            "\0" => error.help("if the file is in UTF-16, give `--encoding utf-16le`"),
            _ => error,
        }
    }

    pub fn error(&self, code: &str, message: impl Into<String>, span: Span) -> Diagnostic {
        Diagnostic::error(code, message).at(self.source.place(span))
    }

    pub fn fail<T>(&mut self, error: Diagnostic) -> Parsed<T> {
        self.errors.push(error);
        Err(Failed)
    }
}
