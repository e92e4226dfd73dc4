//! Expressions, and the places that can be assigned to.

use super::Compiler;
use super::names::position;
use crate::code::{Effect, Expr, Operand, SELF, Slot, Target};
use crate::model::{
    AttributeKind, ClassId, Constant, Home, Schema, Span, StructureId, Type, unquote,
};
use crate::syntax::oal::ast::{self, ExprKind as Is, Name, Operator, Unary};
use crate::value::Value;

pub type Typed = (Expr, Type);

impl<'a> Compiler<'a, '_> {
    pub(super) fn expr(&mut self, expr: &ast::Expr<'a>) -> Option<Typed> {
        let constant = |value, ty| Some((Expr::Constant(value), ty));
        match &expr.kind {
            Is::Boolean(value) => constant(Value::Boolean(*value), Type::Boolean),
            Is::Integer(value) => constant(Value::Integer(*value), Type::Integer),
            Is::Real(value) => constant(Value::Real(*value), Type::Real),
            Is::String(text) => {
                let text = unquote(text, self.schema[self.code.body].quoted);
                constant(Value::string(text), Type::String)
            }
            Is::Name(text) => self.name(Name { text, span: expr.span }),
            Is::Scoped(group, name) => self.scoped(*group, *name),
            Is::Member(owner, name) if self.is_parameters(owner) => {
                let slot = self.parameter(*name)?;
                Some((Expr::Variable(slot), self.code.types[slot].clone()))
            }
            Is::Member(owner, name) => self.member(owner, *name),
            Is::Index(array, index) => match self.expr(array)? {
                (array, Type::Array(element, length)) => {
                    let index = self.typed(index, &Type::Integer)?;
                    let unset = (length == 0 && is_in_attribute(&array))
                        .then(|| self.schema.zero(&element));
                    Some((Expr::Element(Box::new((array, index, unset))), *element))
                }
                (_, ty) => self.mismatch(array.span, &ty, "an array"),
            },
            Is::Call(call) => self.call(call, expr.span),
            Is::Unary(operator, operand) => self.unary(*operator, operand),
            Is::Chain(first, rest) => self.chain(first, rest),
            Is::And(all) | Is::Or(all) => {
                let all: Vec<_> =
                    all.iter().map(|operand| self.typed(operand, &Type::Boolean)).collect();
                let all = all.into_iter().collect::<Option<_>>()?;
                Some((Expr::Junction(matches!(expr.kind, Is::Or(_)), all), Type::Boolean))
            }
        }
    }

    pub(super) fn typed(&mut self, expr: &ast::Expr<'a>, wanted: &Type) -> Option<Expr> {
        let found = self.expr(expr)?;
        self.convert(found, wanted, expr.span)
    }

    pub(super) fn convert(&mut self, (expr, ty): Typed, wanted: &Type, span: Span) -> Option<Expr> {
        match (wanted, &ty) {
            (Type::Integer | Type::UniqueId, Type::Real | Type::Any) => {
                Some(Expr::ToInteger(Box::new(expr)))
            }
            (Type::Real, Type::Integer | Type::Any) => Some(Expr::ToReal(Box::new(expr))),
            _ if wanted.accepts(&ty) => Some(expr),
            _ => self.mismatch(span, &ty, &self.schema.type_name(wanted)),
        }
    }

    pub(super) fn instance(&mut self, written: &ast::Expr<'a>) -> Option<Operand> {
        match self.expr(written)? {
            (expr, Type::Instance(class)) => Some(Operand { expr, class, span: written.span }),
            (_, ty) => self.mismatch(written.span, &ty, "an instance"),
        }
    }

    pub(super) fn class_of(&mut self, operand: &Operand) -> Option<ClassId> {
        let any = Type::Instance(None);
        operand.class.or_else(|| self.mismatch(operand.span, &any, "an instance of a known class"))
    }

    fn name(&mut self, name: Name) -> Option<Typed> {
        if let Some(slot) = self.variable(name.text) {
            return Some((Expr::Variable(slot), self.code.types[slot].clone()));
        }
        if let Some(constant) = self.constant(None, name) {
            return constant;
        }
        let error = self.unknown("variable", name);
        let error = match name.text.to_ascii_lowercase().as_str() {
            "sender" => return Some((Expr::Sender, Type::Component)),
            "self" => error.help("only the actions and operations of an instance have a `self`"),
            "selected" => error.help("`selected` belongs in a where clause"),
            _ if self.code.parameters.iter().any(|field| field.name == name.text) => {
                error.help(format!("a parameter is written `param.{}`", name.text))
            }
            _ => error
                .help("a variable lives from its first assignment to the end of that block")
                .suggest(name.text, &self.declared),
        };
        self.report(error)
    }

    /// The outer `None` means that there is no such constant.
    fn constant(&mut self, group: Option<Name>, name: Name) -> Option<Option<Typed>> {
        let fits = |id| {
            let constant: &Constant = &self.schema[id];
            group.map_or(constant.name == name.text, |group| {
                constant.group.eq_ignore_ascii_case(group.text)
            })
        };
        let found = self.shared.names.constants.find(name.text, fits);
        let constant = &self.schema[self.nearest(&found, |id| self.schema[id].scope)?];
        Some(match self.schema.literal(&constant.ty, &constant.value) {
            Some(value) => Some((Expr::Constant(value), constant.ty.clone())),
            None => {
                let (value, ty) = (&constant.value, self.schema.type_name(&constant.ty));
                let message = format!("the value of `{}`, `{value}`, is no {ty}", name.text);
                self.error("type", name.span, message)
            }
        })
    }

    fn scoped(&mut self, group: Name, name: Name) -> Option<Typed> {
        if let Some(constant) = self.constant(Some(group), name) {
            return constant;
        }
        let enumerations = &self.shared.names.enumerations;
        let found = enumerations.find(group.text, |_| true);
        let Some(id) = self.nearest(&found, |id| self.schema[id].scope) else {
            let text = &format!("{}::{}", group.text, name.text);
            let error = self
                .unknown("enumerator or constant", Name { text, span: group.span.to(name.span) });
            return self.report(error.suggest(group.text, enumerations.names(|_| true)));
        };
        let owner = (|_: &_| group.text.to_owned(), "enumerator");
        let index = self.part(|this| this.schema[id].enumerators.iter().collect(), name, owner)?;
        Some((Expr::Constant(Value::Integer(index as i64)), Type::Enumeration(id)))
    }

    fn is_parameters(&self, expr: &ast::Expr) -> bool {
        let is =
            |name: &str| ["param", "rcvd_evt"].iter().any(|word| word.eq_ignore_ascii_case(name));
        matches!(expr.kind, Is::Name(name) if is(name) && self.variable(name).is_none())
    }

    fn parameter(&mut self, name: Name) -> Option<Slot> {
        let body = self.code.body;
        let is_known =
            position(self.code.parameters.iter().map(|field| &field.name), name.text).is_some();
        // Models that BridgePoint has parsed without error do this.
        if !is_known && let Some(slot) = self.variable(name.text) {
            let message =
                format!("there is no parameter `{}`, so the variable is taken", name.text);
            self.diagnostics.push(self.schema.warning("not-a-parameter", name.span, message));
            return Some(slot);
        }
        let owner = (|schema: &Schema| schema.body_name(body), "parameter");
        let index =
            self.part(|this| this.code.parameters.iter().map(|p| &p.name).collect(), name, owner)?;
        Some(SELF + 1 + index)
    }

    fn member(&mut self, owner: &ast::Expr<'a>, name: Name) -> Option<Typed> {
        match self.expr(owner)? {
            (expr, Type::Instance(class)) => {
                let operand = Box::new(Operand { expr, class, span: owner.span });
                let (class, index) = self.attribute(&operand, name)?;
                let ty = self.schema[class].attributes[index].ty.clone();
                if self.is_stored(&operand, class, index) {
                    return Some((Expr::Stored(operand, index), ty));
                }
                self.effect(Effect::Derive);
                Some((Expr::Computed(operand, index), ty))
            }
            (expr, Type::Structure(id)) => {
                let (index, ty) = self.field(id, name)?;
                Some((Expr::Member(Box::new(expr), index), ty))
            }
            (expr, Type::Array(..)) if name.text.eq_ignore_ascii_case("length") => {
                Some((Expr::Length(Box::new(expr)), Type::Integer))
            }
            (_, ty) => self.mismatch(owner.span, &ty, "an instance or a structure"),
        }
    }

    fn attribute(&mut self, owner: &Operand, name: Name) -> Option<(ClassId, usize)> {
        let class = self.class_of(owner)?;
        let owner = (|schema: &Schema| schema[class].key_letters.clone(), "attribute");
        let index = self.schema[class].attribute(name.text).or_else(|| {
            self.part(
                |this| this.schema[class].attributes.iter().map(|a| &a.name).collect(),
                name,
                owner,
            )
        });
        Some((class, index?))
    }

    /// A derived attribute's own body works on the stored result.
    fn is_stored(&self, owner: &Operand, class: ClassId, index: usize) -> bool {
        let is_being_derived = matches!(owner.expr, Expr::Variable(SELF))
            && matches!(self.schema[self.code.body].home, Home::Attribute(_, derived) if derived == index);
        let kind = &self.schema[class].attributes[index].kind;
        is_being_derived || matches!(kind, AttributeKind::Stored(_) | AttributeKind::Unique)
    }

    fn field(&mut self, id: StructureId, name: Name) -> Option<(usize, Type)> {
        let owner = (|schema: &Schema| schema[id].name.clone(), "member");
        let index = self.part(
            |this| this.schema[id].members.iter().map(|m| &m.name).collect(),
            name,
            owner,
        )?;
        Some((index, self.schema[id].members[index].ty.clone()))
    }

    fn unary(&mut self, operator: Unary, written: &ast::Expr<'a>) -> Option<Typed> {
        let (operand, ty) = self.expr(written)?;
        let is_handle = matches!(
            ty,
            Type::Instance(_)
                | Type::Set(_)
                | Type::Timer
                | Type::Event
                | Type::Component
                | Type::Any
        );
        let ty = match operator {
            Unary::Not if Type::Boolean.accepts(&ty) => Type::Boolean,
            Unary::Not => return self.mismatch(written.span, &ty, "boolean"),
            Unary::Minus | Unary::Plus if Type::Integer.accepts(&ty) => ty,
            Unary::Minus | Unary::Plus => return self.mismatch(written.span, &ty, "a number"),
            _ if !is_handle => return self.mismatch(written.span, &ty, "an instance or a set"),
            Unary::Cardinality => Type::Integer,
            Unary::Empty | Unary::NotEmpty => Type::Boolean,
        };
        Some((Expr::Unary(operator, Box::new(operand)), ty))
    }

    fn chain(
        &mut self,
        first: &ast::Expr<'a>,
        rest: &[(Operator, ast::Expr<'a>)],
    ) -> Option<Typed> {
        let (start, mut ty) = self.expr(first)?;
        let is_integer =
            |ty: &Type| matches!(ty, Type::Integer | Type::UniqueId | Type::Enumeration(_));
        let (mut operands, mut integers) = (Vec::with_capacity(rest.len()), is_integer(&ty));
        for (operator, written) in rest {
            let (operand, other) = self.expr(written)?;
            let Some(result) = result_type(*operator, &ty, &other) else {
                let [a, b] = [&ty, &other].map(|ty| self.schema.type_name(ty));
                let message = format!("`{}` does not apply to {a} and {b}", operator.symbol());
                return self.error("type", first.span.to(written.span), message);
            };
            (ty, integers) = (result, integers && is_integer(&other));
            operands.push((*operator, operand));
        }
        let expr = match (integers, &ty) {
            (false, _) => Expr::Chain(Box::new(start), operands),
            (true, Type::Boolean) => {
                let (operator, other) = operands.pop()?;
                Expr::Comparison(operator, Box::new([start, other]))
            }
            (true, _) => Expr::Arithmetic(Box::new(start), operands),
        };
        Some((expr, ty))
    }

    /// What `written` names, and its type. A new variable gets the type `fresh`.
    pub(super) fn target(
        &mut self,
        written: &ast::Expr<'a>,
        fresh: &Type,
    ) -> Option<(Target, Type)> {
        let slot = match &written.kind {
            Is::Name(name) if self.variable(name) == Some(SELF) => {
                return self.error("read-only", written.span, "`self` cannot be assigned to");
            }
            Is::Name(name) => {
                self.variable(name).unwrap_or_else(|| self.declare(name, fresh.clone()))
            }
            Is::Member(owner, name) if self.is_parameters(owner) => self.parameter(*name)?,
            Is::Member(owner, name) => return self.member_target(owner, *name),
            Is::Index(array, index) => {
                let index = self.typed(index, &Type::Integer);
                let known = self.code.types.len();
                let (owner, ty) = self.target(array, &Type::Array(Box::new(fresh.clone()), 0))?;
                let Type::Array(element, _) = ty else {
                    return self.mismatch(array.span, &ty, "an array");
                };
                let owner = match owner {
                    Target::Variable(slot) if slot >= known => Target::NewArray(slot),
                    owner => owner,
                };
                let parts = (owner, index?, self.schema.zero(&element));
                return Some((Target::Element(Box::new(parts)), *element));
            }
            _ => return self.error("read-only", written.span, "this cannot be assigned to"),
        };
        self.effect(Effect::Assign(slot));
        Some((Target::Variable(slot), self.code.types[slot].clone()))
    }

    fn member_target(&mut self, owner: &ast::Expr<'a>, name: Name) -> Option<(Target, Type)> {
        match self.expr(owner)? {
            (expr, Type::Instance(class)) => {
                let operand = Box::new(Operand { expr, class, span: owner.span });
                let (class, index) = self.attribute(&operand, name)?;
                let attribute = &self.schema[class].attributes[index];
                let why = match attribute.kind {
                    _ if self.is_stored(&operand, class, index) => {
                        return Some((Target::Attribute(operand, index), attribute.ty.clone()));
                    }
                    AttributeKind::Referential(_) => "referential: `relate` sets it",
                    AttributeKind::CurrentState => "set by events",
                    _ => "derived: only its own body assigns it",
                };
                self.error("read-only", name.span, format!("`{}` is {why}", name.text))
            }
            (_, ty @ Type::Structure(id)) => {
                let ((owner, _), (index, ty)) = (self.target(owner, &ty)?, self.field(id, name)?);
                Some((Target::Member(Box::new(owner), index), ty))
            }
            (_, ty) => self.mismatch(owner.span, &ty, "an instance or a structure"),
        }
    }
}

fn is_in_attribute(expr: &Expr) -> bool {
    match expr {
        Expr::Member(owner, _) => is_in_attribute(owner),
        Expr::Element(parts) => is_in_attribute(&parts.0),
        _ => matches!(expr, Expr::Stored(..)),
    }
}

fn result_type(operator: Operator, a: &Type, b: &Type) -> Option<Type> {
    use Operator::{Add, Equal, Intersection, NotEqual, Subtract, SymmetricDifference, Union};
    let compares = operator.compares();
    let on_sets = matches!(operator, Union | Intersection | SymmetricDifference);
    match (a, b) {
        _ if matches!(operator, Equal | NotEqual) => a.accepts(b).then_some(Type::Boolean),
        (Type::Any, _) | (_, Type::Any) => Some(if compares { Type::Boolean } else { Type::Any }),
        (Type::Instance(x) | Type::Set(x), Type::Instance(y) | Type::Set(y)) => {
            let fits = Type::Set(*x).accepts(&Type::Set(*y));
            (fits && (on_sets || matches!(operator, Add | Subtract))).then_some(Type::Set(x.or(*y)))
        }
        _ if compares => {
            let ordered =
                a.is_number() || matches!(a, Type::String | Type::Date | Type::Enumeration(_));
            (ordered && a.accepts(b)).then_some(Type::Boolean)
        }
        (Type::String, Type::String) if operator == Add => Some(Type::String),
        _ if on_sets || !a.is_number() || !b.is_number() => None,
        (Type::Real, _) | (_, Type::Real) => Some(Type::Real),
        _ => Some(Type::Integer),
    }
}
