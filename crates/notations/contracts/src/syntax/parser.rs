//! Declarations and use cases. After an error, reading goes on at the next clause.

use specwalk_core::{Diagnostic, Source, Value, names};
use specwalk_syntax::{Cursor, Tokens};

use super::lexer::{Token, lex};
use super::{
    DataType, Declaration, Definition, Domain, Expr, File, Form, Kind, Name, Parameter, Role, Span,
    UseCase,
};

pub(super) struct Parser<'a> {
    source: &'a Source,
    pub tokens: Tokens<'a, Token>,
    errors: Vec<Diagnostic>,
    /// Whether `in` ends the value of a `let` here, and so is no operator.
    pub in_ends_let: bool,
    /// Whether this is the initial state, where names may stand side by side.
    pub in_block: bool,
}

pub(super) type Parsed<T> = Result<T, Box<Diagnostic>>;

const CLAUSES: [&str; 5] = ["pre", "post", "returns", "assume", "let"];
const ITEMS: [&str; 6] = ["UC", "invariant", "type", "var", "const", "def"];
/// At the start of a line, these end even an expression that is not complete.
const RESERVED: [&str; 5] = ["UC", "invariant", "pre", "post", "returns"];
/// Later errors mostly follow from the first ones.
const MAX_ERRORS: usize = 50;
/// A series is written out as it is read, so it is limited here.
const MAX_ENTITIES: usize = 100_000;

/// What could be read, and the errors in the rest.
pub(crate) fn parse_file(source: &Source) -> (File, Vec<Diagnostic>) {
    let (mut parser, mut file) = (Parser::new(source), File::default());
    while !parser.at_end() && parser.errors.len() < MAX_ERRORS {
        let start = parser.tokens.at;
        if let Err(error) = parser.item(&mut file) {
            parser.errors.push(*error);
            parser.skip(usize::from(parser.tokens.at == start));
            parser.skip_to(&ITEMS);
        }
    }
    (file, parser.errors)
}

pub(crate) fn parse_expression(source: &Source) -> Result<Expr, Vec<Diagnostic>> {
    let mut parser = Parser::new(source);
    let whole = parser.expression();
    let whole = whole.and_then(|expr| parser.expect_end("`and`, `or` or the end").map(|()| expr));
    whole.map_err(|error| vec![*error])
}

impl<'a> Parser<'a> {
    fn new(source: &'a Source) -> Self {
        Self {
            source,
            tokens: lex(source.text()),
            errors: Vec::new(),
            in_ends_let: false,
            in_block: false,
        }
    }

    fn item(&mut self, file: &mut File) -> Parsed<()> {
        (self.tokens.depth, self.in_block) = (0, self.is("{"));
        if self.eat("{") {
            return self.block(file);
        } else if self.eat("def") {
            let name = self.name("the definition's name")?;
            let parameters = if self.eat("(") { self.parameters()? } else { Vec::new() };
            self.expect("=")?;
            file.definitions.push(Definition { name, parameters, body: self.expression()?.into() });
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
            file.declarations.push(Declaration::Type(name, self.data_type()?));
        } else if self.eat("var") {
            let name = self.name("the variable's name")?;
            let parameters =
                if self.eat("(") { self.list(")", Self::type_of_entity)? } else { vec![] };
            self.expect(":")?;
            let data_type = self.data_type()?;
            let initial = if self.eat("=") || self.eat(":=") { Some(self.sum()?) } else { None };
            file.declarations.push(Declaration::Variable { name, parameters, data_type, initial });
        } else {
            let word = self.peek(0).text;
            let error = self.expected("`UC`, `invariant`, a declaration or a `{` block");
            let error = match self.is_any(&CLAUSES) {
                true => error
                    .help("a use case has one `post` and one `returns`; join effects with `and`"),
                false if self.is("else") => error.help("only a `pre` clause names a refusal"),
                false if self.peek(1).text == "(" => error.help("is an `and` missing before it?"),
                false => error.suggest(word, ITEMS.iter().chain(&CLAUSES).chain(&["and", "or"])),
            };
            return Err(error.into());
        }
        Ok(())
    }

    /// Entities or the initial state: the first line tells which.
    fn block(&mut self, file: &mut File) -> Parsed<()> {
        let open = self.previous().span.clone();
        let entities = [",", ":", ".."].contains(&self.peek(1).text)
            || self.peek(1).kind == Token::Word && file.entities.is_empty();
        while !self.eat("}") {
            let next_block = entities && self.is("{");
            if self.at_end() || self.at_keyword(&ITEMS[..2]) || next_block {
                let error = self.expected("`}`").related(self.source.place(open), "to close this");
                self.errors.push(error);
                return Ok(());
            }
            let start = self.tokens.at;
            let line = match entities {
                true => self.entities(&mut file.entities),
                false => self.expression().map(|expr| file.initial.push(expr)),
            };
            if let Err(error) = line {
                if self.at_end() || self.errors.len() + 1 >= MAX_ERRORS {
                    return Err(error);
                }
                self.errors.push(*error);
                self.skip(usize::from(self.tokens.at == start));
                while !self.peek(0).starts_line && !self.is("}") {
                    self.advance();
                }
                self.tokens.depth = 0;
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
                    return Err(self.error_at(
                        "limit",
                        format!("a model may have {most} entities"),
                        span,
                    ));
                }
                let width = first.text.len() - stem.len();
                let name = |n| Name { text: format!("{stem}{n:0width$}"), span: span.clone() };
                Ok((from..=to).map(name).collect())
            }
            _ => Err(self.error_at("syntax", "a series counts up, as in `c1..c20`", span)),
        }
    }

    fn use_case(&mut self) -> Parsed<UseCase> {
        let name = self.name("the use case's name")?;
        let parameters = if self.eat("(") { self.parameters()? } else { Vec::new() };
        let (tags, lets, assume, pre, post, returns) = Default::default();
        let mut use_case = UseCase { name, parameters, tags, lets, assume, pre, post, returns };
        loop {
            if self.peek(0).kind == Token::Tag {
                use_case.tags.push(names::compose(&self.advance().text[1..]));
                self.eat(",");
                continue;
            }
            let is_repeated = self.is("post") && use_case.post.is_some()
                || self.is("returns") && use_case.returns.is_some();
            if is_repeated || !self.is_any(&CLAUSES) {
                return Ok(use_case);
            }
            self.tokens.depth = 0;
            if let Err(error) = self.clause(&mut use_case) {
                self.errors.push(*error);
                self.skip_to(&[&ITEMS[..], &CLAUSES].concat());
            }
        }
    }

    fn clause(&mut self, use_case: &mut UseCase) -> Parsed<()> {
        let keyword = self.advance().text.to_ascii_lowercase();
        self.eat(":");
        match keyword.as_str() {
            "let" => {
                let name = self.name("a name")?;
                self.expect("=")?;
                use_case.lets.push((name, self.expression()?));
            }
            "assume" => use_case.assume.push(self.expression()?),
            "pre" => use_case.pre.push((self.expression()?, self.refusal()?)),
            "post" => use_case.post = Some(self.expression()?),
            _ => use_case.returns = Some(self.expression()?),
        }
        Ok(())
    }

    /// `else NotFound`, `else "no such key"` or `else 404`.
    fn refusal(&mut self) -> Parsed<Option<Value>> {
        if !self.eat("else") {
            return Ok(None);
        }
        if let Ok(number) = self.peek(0).text.parse::<u64>() {
            self.advance();
            return Ok(Some(number.into()));
        }
        let name = self.name_or_text("the refusal's name, or a whole number")?;
        Ok(Some(super::unquoted(&name.text).into()))
    }

    /// `a, b : T; new c : U)`, after the opening bracket.
    pub fn parameters(&mut self) -> Parsed<Vec<Parameter>> {
        let groups = self.list(")", |this| {
            let has_role = this.peek(1).kind == Token::Word;
            let mut roles = [("new", Role::New), ("out", Role::Out)].into_iter();
            let role = roles
                .find(|(word, _)| has_role && this.eat(word))
                .map_or(Role::Sent, |found| found.1);
            let all = this.separated(",", |this| this.name("a parameter's name"))?;
            this.expect(":")?;
            let data_type = this.data_type()?;
            Ok(all.into_iter().map(move |name| Parameter {
                name,
                data_type: data_type.clone(),
                role,
            }))
        })?;
        Ok(groups.into_iter().flatten().collect())
    }

    /// `ACCOUNT`, or `a : ACCOUNT`.
    fn type_of_entity(&mut self) -> Parsed<Name> {
        let name = self.name("a type")?;
        if self.eat(":") { self.name("a type") } else { Ok(name) }
    }

    /// `T`, `T?` or `list of T max 3`.
    fn data_type(&mut self) -> Parsed<DataType> {
        if self.is("list") && self.is_at(1, "of") {
            self.skip(2);
            let domain = self.domain()?;
            if !self.eat("max") {
                let help = "say how long a list can get in tests, as in `list of 0..9 max 3`";
                return Err(self.mismatch("`max`").help(help).into());
            }
            return Ok(DataType { domain, form: Form::List(self.sum()?.into()) });
        }
        let domain = self.domain()?;
        Ok(DataType { domain, form: if self.eat("?") { Form::Optional } else { Form::One } })
    }

    fn domain(&mut self) -> Parsed<Domain> {
        if self.eat("{") {
            if self.is("}") {
                return Err(self.expected("a value's name"));
            }
            return Ok(Domain::Enumeration(
                self.list("}", |this| this.name_or_text("a value's name"))?,
            ));
        }
        if !matches!(self.peek(0).kind, Token::Word | Token::Number)
            && !self.is("-")
            && !self.is("(")
        {
            return Err(self.expected("a type"));
        }
        match (self.sum()?, self.eat("..")) {
            (low, true) => Ok(Domain::Range(low.into(), self.sum()?.into())),
            (Expr { kind: Kind::Name(text), span }, false) => {
                Ok(Domain::Named(Name { text, span }))
            }
            _ => Err(self.expected("`..`")),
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
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
        }
        Ok(items)
    }

    pub fn name(&mut self, what: &str) -> Parsed<Name> {
        if self.peek(0).kind != Token::Word || self.at_keyword(&RESERVED) {
            return Err(self.expected(what));
        }
        let lexeme = self.advance();
        Ok(Name { text: names::compose(lexeme.text), span: lexeme.span })
    }

    /// Text gets one spelling, whichever escapes were typed.
    pub fn name_or_text(&mut self, what: &str) -> Parsed<Name> {
        if self.peek(0).kind != Token::Text {
            return self.name(what);
        }
        let Ok(text) = self.peek(0).text.parse::<Value>() else {
            let error = self.error("syntax", "this text is not written as in JSON".into());
            return Err(error.help(r#"write a backslash as `\\`, and a tab as `\t`"#).into());
        };
        Ok(Name { text: text.to_string(), span: self.advance().span })
    }

    /// A word is a keyword if it starts its line, and is not used as a name would be.
    fn at_keyword(&self, words: &[&str]) -> bool {
        let (word, next) = (self.peek(0), self.peek(1));
        let is_name = next.text == "(" && next.span.start == word.span.end
            || [",", ":", "=", ":=", "/=", ")", "'"].contains(&next.text);
        word.starts_line && !is_name && self.is_any(words)
    }

    fn skip_to(&mut self, words: &[&str]) {
        while !self.at_end() && !self.at_keyword(words) {
            self.advance();
        }
    }

    pub fn error_at(&self, code: &str, message: impl Into<String>, span: Span) -> Box<Diagnostic> {
        Box::new(Diagnostic::error(code, message).at(self.source.place(span)))
    }
}

impl<'a> Cursor<'a> for Parser<'a> {
    type Kind = Token;
    type Error = Box<Diagnostic>;

    fn tokens(&self) -> &Tokens<'a, Token> {
        &self.tokens
    }

    fn tokens_mut(&mut self) -> &mut Tokens<'a, Token> {
        &mut self.tokens
    }

    fn error(&self, code: &str, message: String) -> Self::Error {
        self.error_at(code, message, self.peek(0).span.clone())
    }

    fn spells(token: &specwalk_syntax::Token<Token>, text: &str) -> bool {
        token.text.eq_ignore_ascii_case(text)
    }

    fn expected(&self, what: &str) -> Self::Error {
        let error = *self.mismatch(what);
        Box::new(match self.peek(0).text {
            "&" | "∧" => error.help("write `and`"),
            "|" | "∨" => error.help("write `or`"),
            "!" | "¬" => error.help("write `not`"),
            "<" | "<=" | ">" | ">=" => {
                error.help("comparisons do not chain: write `a < b and b < c`")
            }
            "=" => error.help("to assign, write `x := x + 1`"),
            "/" => error.help("a comment starts with `#`"),
            "." => error.help("a decimal has digits on both sides of its point, as in `0.5`"),
            "'" | "“" | "„" | "‘" => {
                error.help(r#"text takes straight double quotes, as in `"a"`"#)
            }
            text if text.starts_with('"') && self.peek(0).kind == Token::Unknown => {
                error.help("this text has no closing quote")
            }
            "\0" => error.help("if the file is in UTF-16, give `--encoding utf-16le`"),
            _ => error,
        })
    }
}
