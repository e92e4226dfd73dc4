//! Parses the textual syntax. BridgePoint writes one definition to a file; this also accepts
//! several, and any definition inside its package, so that a small model fits in one file.

use specwalk_core::MAX_NESTING;
use specwalk_syntax::Cursor;

use super::ast::{
    AttributeForm, Declaration, Half, Item, Name, Parameter, Path, Signature, TypeForm, TypeName,
};
use super::{Scopes, lexer};
use crate::model::{MAX_ELEMENTS, Schema, ScopeId, Span};
use crate::syntax::token::{self, Kind, Language, Parsed, Token, scan};

type Marks<'a> = Vec<(&'a str, Option<Name<'a>>)>;

pub fn parse<'a>(
    (file, source): (u32, &'a str),
    schema: &mut Schema,
    scopes: &mut Scopes,
) -> Parsed<Vec<Declaration<'a>>> {
    let tokens = scan(source, Span::new(file, 0..source.len()), lexer::token)?;
    let mut parser = Parser::new(tokens, Definitions { schema, scopes, declarations: Vec::new() });
    while !parser.at_end() {
        parser.declaration(ScopeId::ROOT)?;
    }
    Ok(parser.language.declarations)
}

type Parser<'a, 's> = token::Parser<'a, Definitions<'a, 's>>;

/// What the parser has read so far.
struct Definitions<'a, 's> {
    schema: &'s mut Schema,
    scopes: &'s mut Scopes,
    declarations: Vec<Declaration<'a>>,
}

impl Language for Definitions<'_, '_> {
    const WHOLE: &'static str = "file";
    const IGNORES_CASE: bool = false;
}

impl<'a> Parser<'a, '_> {
    fn declaration(&mut self, owner: ScopeId) -> Parsed<()> {
        let marks = self.marks()?;
        let mut declare = |parser: &mut Self, name, item| {
            parser.language.declarations.push(Declaration {
                owner,
                name,
                marks: marks.clone(),
                item,
            });
        };
        if self.is_at(1, ":") || self.is("unique") {
            let (name, item) = self.attribute()?;
            declare(self, name, item);
            return self.expect(";");
        }
        let is_member =
            ["state", "event", "operation", "transition"].iter().any(|w| self.is_at(1, w));
        let class_based = is_member && self.eat("class");
        let keyword = self.advance();
        let word = if keyword.kind == Kind::Word { keyword.text } else { "" };
        let (name, item) = match word {
            "within" => {
                let path = self.path()?;
                let names = path.within.iter().chain([&path.name.text]);
                let scope = names.fold(owner, |scope, name| {
                    self.language.scopes.get(self.language.schema, scope, name)
                });
                self.expect("is")?;
                self.members(scope, path.name, &[])?;
                return self.expect(";");
            }
            "package" | "component" | "class" | "interface" | "external" | "provided"
            | "required" => return self.container(owner, keyword, &mut declare),
            "constant" => {
                self.expect("group")?;
                return self.constants(owner);
            }
            "preferred" | "identifier" | "exception" => {
                while !self.eat(";") {
                    if self.advance().kind == Kind::End {
                        return Err(self.expected("`;`"));
                    }
                }
                return Ok(());
            }
            "type" if self.is_at(1, ";") => {
                self.skip(2);
                return Ok(());
            }
            "type" => (self.name()?, self.data_type()?),
            "function" | "public" => {
                self.eat("function");
                (self.name()?, Item::Function(self.routine("function")?))
            }
            "bridge" => (self.name()?, Item::Bridge(self.routine("bridge")?)),
            "operation" | "deferred" => {
                let mut deferred = None;
                if word == "deferred" {
                    deferred = self.list(Self::name)?.pop();
                    self.expect("operation")?;
                }
                let (name, signature) = (self.name()?, self.routine("operation")?);
                (name, Item::Operation { signature, class_based, deferred })
            }
            "message" => {
                let (name, mut signature) = (self.name()?, self.signature()?);
                let to_provider = self.either("to", "from")?;
                self.expect("provider")?;
                signature.body = self.body(&["message"])?;
                (name, Item::Message { signature, to_provider })
            }
            "relationship" => (self.name()?, self.relationship()?),
            "satisfaction" => {
                self.expect("is")?;
                let (first, _, second) = (self.path()?, self.either("-(o-", "-o)-")?, self.path()?);
                (keyword, Item::Satisfaction([first, second]))
            }
            "state" if self.is("model") || self.is("machine") => {
                (keyword, self.matrix(class_based)?)
            }
            "state" => {
                let (name, _) = (self.name()?, self.parameters()?);
                (name, Item::State { class_based, body: self.body(&["state"])? })
            }
            "event" => (self.name()?, Item::Event { class_based, parameters: self.parameters()? }),
            "transition" => {
                let (from, (), event) = (self.name()?, self.expect("[")?, self.path()?);
                self.expect_all(&["]", "=>"])?;
                let (to, _, body) = (self.name()?, self.parameters()?, self.body(&["transition"])?);
                (from, Item::Transition { class_based, event, to, body })
            }
            _ => {
                self.tokens.at -= usize::from(keyword.kind != Kind::End);
                return Err(
                    self.expected("a declaration, such as `package`, `class` or `function`")
                );
            }
        };
        declare(self, name, item);
        self.expect(";")
    }

    /// Something that holds other declarations, or a mention of one.
    fn container(
        &mut self,
        owner: ScopeId,
        keyword: Token<'a>,
        declare: &mut impl FnMut(&mut Self, Name<'a>, Item<'a>),
    ) -> Parsed<()> {
        let is_port = matches!(keyword.text, "provided" | "required");
        if is_port {
            self.expect("port")?;
        }
        let name = self.name()?;
        let interface = if self.eat("implements") { Some(self.path()?) } else { None };
        let is_reference = self.is("is")
            && self.peek(1).kind != Kind::Mark
            && (self.is_at(2, "::") || self.is_at(2, ";"));
        let item = match keyword.text {
            _ if is_port => Item::Port { provided: keyword.text == "provided", interface },
            word if self.is(";") => Item::Announced(word),
            word if is_reference => match (self.advance(), word, self.path()?) {
                (_, "class", path) => Item::ImportedClass(path),
                (_, "component", path) => Item::ComponentReference(path),
                (_, _, path) => Item::PackageReference(path),
            },
            "class" => Item::Class,
            "interface" => Item::Interface,
            "external" => Item::Entity,
            _ => Item::Package,
        };
        let scope = self.language.scopes.get(self.language.schema, owner, name.text);
        self.language.schema[scope].is_component |= keyword.text == "component" && !is_reference;
        declare(self, name, item);
        if !is_reference && self.eat("is") {
            self.members(scope, name, &[if is_port { "port" } else { keyword.text }])?;
        }
        self.expect(";")
    }

    fn members(&mut self, scope: ScopeId, name: Name<'a>, closing: &[&str]) -> Parsed<()> {
        if self.open.len() >= MAX_NESTING {
            return Err((name.span, format!("definitions nest more than {MAX_NESTING} deep")));
        }
        self.open.push(name.text);
        while !self.is("end") || self.is_at(1, ":") {
            self.declaration(scope)?;
        }
        self.advance();
        self.expect_all(closing)?;
        self.open.pop();
        Ok(())
    }

    fn marks(&mut self) -> Parsed<Marks<'a>> {
        let mut marks = Vec::new();
        while self.peek(0).kind == Kind::Mark {
            let argument = |parser: &mut Self| {
                let value = parser.literal()?;
                if parser.eat("=") { parser.literal() } else { Ok(value) }
            };
            let name = self.advance().text;
            let arguments = if self.is("(") { self.list(argument)? } else { Vec::new() };
            marks.push((name, arguments.first().copied()));
            self.expect(";")?;
        }
        Ok(marks)
    }

    fn attribute(&mut self) -> Parsed<(Name<'a>, Item<'a>)> {
        let unique = !self.is_at(1, ":") && self.eat("unique");
        let name = self.name()?;
        self.expect(":")?;
        let reference = |parser: &mut Self| parser.separated(".", Self::name);
        let references = if self.eat("referential") { Some(self.list(reference)?) } else { None };
        let ty = self.type_name()?;
        let kind = match references {
            Some(references) => AttributeForm::Referential(references),
            None if self.is("is") => AttributeForm::Derived(self.body(&[])?),
            None if self.eat("=") => AttributeForm::Stored(self.literal()?.text),
            None if unique => AttributeForm::Unique,
            None => AttributeForm::Stored(""),
        };
        Ok((name, Item::Attribute { ty, kind }))
    }

    fn constants(&mut self, owner: ScopeId) -> Parsed<()> {
        let group = self.name()?;
        let owner = self.language.scopes.get(self.language.schema, owner, group.text);
        self.expect("is")?;
        while !self.eat("end") {
            let (marks, name, ()) = (self.marks()?, self.name()?, self.expect(":")?);
            let (ty, (), value) = (self.type_name()?, self.expect("=")?, self.literal()?.text);
            self.expect(";")?;
            let item = Item::Constant { ty, value };
            self.language.declarations.push(Declaration { owner, name, marks, item });
        }
        self.expect_all(&["constant", "group", ";"])
    }

    fn data_type(&mut self) -> Parsed<Item<'a>> {
        self.expect("is")?;
        if self.eat("enum") {
            let enumerator = |parser: &mut Self| Ok((parser.marks()?, parser.name()?).1.text);
            return Ok(Item::Enumeration(self.list(enumerator)?));
        }
        if self.eat("structure") {
            let mut members = Vec::new();
            while !self.is("end") || self.is_at(1, ":") {
                members.push(self.parameter()?);
                self.expect(";")?;
            }
            self.expect_all(&["end", "structure"])?;
            return Ok(Item::Structure(members));
        }
        let base = self.type_name()?;
        if self.eat("range") {
            self.literal()?;
            self.expect("..")?;
            self.literal()?;
        }
        Ok(Item::Alias(base))
    }

    fn relationship(&mut self) -> Parsed<Item<'a>> {
        self.expect("is")?;
        if self.is_at(1, "is_a") {
            let (supertype, _) = (self.name()?, self.advance());
            return Ok(Item::Subtypes { supertype, subtypes: self.list(Self::name)? });
        }
        let (first, (), second) = (self.half()?, self.expect(",")?, self.half()?);
        let mut link = None;
        if self.eat("using") {
            let many = !self.eat("one") && self.eat("many");
            link = Some((self.name()?, many));
        }
        Ok(Item::Association { halves: [first, second], link })
    }

    fn half(&mut self) -> Parsed<Half<'a>> {
        let (from, conditional) = (self.name()?, self.either("conditionally", "unconditionally")?);
        let phrase = self.name()?.text;
        let phrase = if phrase == "relates" && self.eat("to") { "" } else { phrase };
        Ok(Half { from, conditional, phrase, many: self.either("many", "one")?, to: self.name()? })
    }

    fn matrix(&mut self, class_based: bool) -> Parsed<Item<'a>> {
        let word = self.advance().text;
        self.expect("is")?;
        let (mut events, mut rows) = (Vec::new(), Vec::new());
        if self.eat("|") {
            self.expect("|")?;
            events = self.cells(Self::path)?;
            self.expect("|")?;
            self.cells(|parser| match parser.peek(0).kind {
                Kind::Divider => Ok(parser.advance()),
                _ => Err(parser.expected("`---`")),
            })?;
        }
        while self.eat("|") {
            let row = self.cells(Self::name)?;
            if row.len() != events.len() + 1 {
                let (cells, events) = (row.len() - 1, events.len());
                let message =
                    format!("the table has {events} events, but this row has {cells} cells");
                return Err((row[0].span, message));
            }
            rows.push(row);
        }
        self.expect_all(&["end", "state", word])?;
        Ok(Item::Matrix { class_based, events, rows })
    }

    /// The rest of a table's row: at least one cell, each followed by a bar.
    fn cells<T>(&mut self, cell: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut cells = Vec::new();
        while cells.is_empty() || !(self.is("|") || self.is("end") && self.is_at(1, "state")) {
            cells.push(cell(self)?);
            self.expect("|")?;
        }
        Ok(cells)
    }

    fn routine(&mut self, closing: &str) -> Parsed<Signature<'a>> {
        let signature = self.signature()?;
        Ok(Signature { body: self.body(&[closing])?, ..signature })
    }

    fn signature(&mut self) -> Parsed<Signature<'a>> {
        let parameters = self.parameters()?;
        let returns = if self.eat("return") { Some(self.type_name()?) } else { None };
        Ok(Signature { parameters, returns, body: None })
    }

    fn body(&mut self, closing: &[&str]) -> Parsed<Option<Span>> {
        if !self.eat("is") {
            return Ok(None);
        }
        let body = (self.peek(0).kind == Kind::Body).then(|| self.advance().span);
        if !self.eat("end") {
            return Err(self.expected(if body.is_none() {
                "`@noparse` before the OAL"
            } else {
                "`end`"
            }));
        }
        self.expect_all(closing).map(|()| body)
    }

    fn parameters(&mut self) -> Parsed<Vec<Parameter<'a>>> {
        if self.is("(") { self.list(Self::parameter) } else { Ok(Vec::new()) }
    }

    fn parameter(&mut self) -> Parsed<Parameter<'a>> {
        let (_, name, ()) = (self.marks()?, self.name()?.text, self.expect(":")?);
        let by_reference = !self.eat("in") && self.eat("out");
        Ok(Parameter { name, by_reference, ty: self.type_name()? })
    }

    fn type_name(&mut self) -> Parsed<TypeName<'a>> {
        let mut lengths = Vec::new();
        while lengths.len() < MAX_NESTING && self.eat("sequence") {
            let bound = if self.is("(") { self.list(Self::literal)?.pop() } else { None };
            lengths.push(bound.and_then(|n| n.text.parse().ok()).unwrap_or(0).min(MAX_ELEMENTS));
            self.expect("of")?;
        }
        let mut form = TypeForm::Named;
        if self.is("set") && self.is_at(1, "of") {
            self.expect_all(&["set", "of", "instance", "of"])?;
            form = TypeForm::Set;
        } else if self.is("instance") && self.is_at(1, "of") {
            self.skip(2);
            form = TypeForm::Instance;
        }
        Ok(TypeName { lengths, form, path: self.path()? })
    }

    fn literal(&mut self) -> Parsed<Token<'a>> {
        match self.peek(0).kind {
            Kind::String | Kind::Number => Ok(self.advance()),
            _ => Ok(self.path()?.name),
        }
    }

    fn path(&mut self) -> Parsed<Path<'a>> {
        let mut path = Path { within: Vec::new(), name: self.name()? };
        while path.within.len() < MAX_NESTING && self.eat("::") {
            path.within.push(path.name.text);
            path.name = self.name()?;
        }
        Ok(path)
    }

    fn name(&mut self) -> Parsed<Name<'a>> {
        match self.peek(0).kind {
            Kind::Word | Kind::Quoted => Ok(self.advance()),
            _ => Err(self.expected("a name")),
        }
    }

    /// `(a, b)` or `()`.
    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.expect("(")?;
        let items = if self.is(")") { Vec::new() } else { self.separated(",", item)? };
        self.expect(")").map(|()| items)
    }

    /// Whether the first of two keywords is next.
    fn either(&mut self, first: &str, second: &str) -> Parsed<bool> {
        if self.eat(first) {
            return Ok(true);
        }
        if self.eat(second) {
            Ok(false)
        } else {
            Err(self.expected(&format!("`{first}` or `{second}`")))
        }
    }

    fn expect_all(&mut self, texts: &[&str]) -> Parsed<()> {
        texts.iter().try_for_each(|text| self.expect(text))
    }
}
