//! Classes, their attributes and their associations.

use specwalk_core::names;

use super::Linker;
use super::ast::{AttributeForm, Declaration, Half, Item, Name, Path};
use crate::model::{
    Association, AssociationId, Attribute, AttributeKind, Class, ClassId, End, Home, Reference,
    ScopeId, Shape, Type,
};

impl<'a> Linker<'a, '_> {
    pub(super) fn classes(&mut self) {
        let in_rows = self.schema.classes.len();
        for declaration @ Declaration { owner, name, item, .. } in self.all {
            if matches!(item, Item::Class) {
                let key_letters = declaration.mark("key_letters").unwrap_or(name.text);
                self.schema.add(Class::new(name.text, key_letters, *owner, name.span));
            }
        }
        for (id, class) in self.schema.all::<Class>() {
            let namesakes = self.classes.entry(class.name.clone()).or_default();
            if id.0 as usize >= in_rows && namesakes.iter().any(|&(_, scope)| scope == class.scope)
            {
                let message = format!("class `{}` is defined twice", class.name);
                self.diagnostics.push(self.schema.error("duplicate", class.span, message));
            }
            namesakes.push((id, class.scope));
        }
        for Declaration { owner, name, item, .. } in self.all {
            if let Item::ImportedClass(path) = item
                && let Some(class) = self.class(*owner, path)
            {
                self.classes.entry(name.text.to_owned()).or_default().push((class, *owner));
            }
        }
    }

    /// The class that a member stands in.
    pub(super) fn owner(&mut self, member: &Declaration) -> Option<ClassId> {
        let scope = &self.schema[member.owner];
        let mut namesakes = self.classes.get(&scope.name).into_iter().flatten();
        let class = namesakes.find(|&&(_, at)| Some(at) == scope.parent).map(|&(class, _)| class);
        if class.is_none() {
            let message =
                format!("this belongs in a class, but `{}` is none that was read", scope.name);
            self.error("dangling-reference", member.name, message);
        }
        class
    }

    pub(super) fn associations(&mut self) {
        for Declaration { owner, name, item, .. } in self.all {
            let shape = match item {
                Item::Association { halves, link } => self.binary(*owner, halves, *link),
                Item::Subtypes { supertype, subtypes } => {
                    let subtypes =
                        subtypes.iter().filter_map(|&name| self.participant(*owner, name));
                    let subtypes = subtypes.collect();
                    let supertype = self.participant(*owner, *supertype);
                    supertype.map(|supertype| Shape::Subtypes { supertype, subtypes })
                }
                _ => continue,
            };
            match (number(*name), shape) {
                (None, _) => self.error("syntax", *name, "a relationship is named like `R1`"),
                (Some(number), Some(shape)) => _ = self.schema.add_association(number, shape),
                (_, None) => {}
            }
        }
    }

    fn binary(
        &mut self,
        scope: ScopeId,
        [a, b]: &[Half; 2],
        link: Option<(Name, bool)>,
    ) -> Option<Shape> {
        if (a.from.text, a.to.text) != (b.to.text, b.from.text) {
            let message =
                format!("this half should lead from `{}` to `{}`", a.to.text, a.from.text);
            self.error("association", b.from, message);
        }
        let mut end = |&Half { conditional, phrase, many, to, .. }: &Half| {
            Some(End {
                class: self.participant(scope, to)?,
                many,
                conditional,
                phrase: phrase.into(),
            })
        };
        let ends = end(b).zip(end(a))?.into();
        let Some((link, many_links)) = link else { return Some(Shape::Simple(ends)) };
        Some(Shape::Linked { ends, link: self.participant(scope, link)?, many_links })
    }

    fn participant(&mut self, scope: ScopeId, name: Name) -> Option<ClassId> {
        self.class(scope, &Path { within: Vec::new(), name })
    }

    pub(super) fn attributes(&mut self) {
        let mut referentials = Vec::new();
        for declaration @ Declaration { owner, name, item, .. } in self.all {
            let Item::Attribute { ty, kind } = item else { continue };
            let Some(class) = self.owner(declaration) else { continue };
            if self.schema[class].attribute(name.text).is_some() {
                self.error(
                    "duplicate",
                    *name,
                    format!("attribute `{}` is defined twice", name.text),
                );
            }
            let (index, ty) = (self.schema[class].attributes.len(), self.ty(*owner, ty));
            let kind = match kind {
                AttributeForm::Derived(body) => AttributeKind::Derived(self.body(
                    &[declaration],
                    *body,
                    Home::Attribute(class, index),
                )),
                AttributeForm::Referential(references) => {
                    referentials.push((class, index, references));
                    AttributeKind::Referential(Vec::new())
                }
                AttributeForm::Stored(default) if ty != Type::UniqueId => {
                    AttributeKind::Stored((*default).to_owned())
                }
                _ => AttributeKind::Unique,
            };
            let attribute = Attribute { name: name.text.to_owned(), ty, kind, span: name.span };
            self.schema[class].attributes.push(attribute);
        }
        for (class, index, written) in referentials {
            let references = written.iter().filter_map(|names| self.reference(class, names));
            let kind = AttributeKind::Referential(references.collect());
            self.schema[class].attributes[index].kind = kind;
        }
    }

    /// The association of `class` that `Rn` names.
    pub(super) fn association(&mut self, class: ClassId, name: Name) -> Option<AssociationId> {
        let fits = |rel: &Association| Some(rel.number) == number(name) && rel.involves(class);
        let found = self.schema.all().find(|(_, rel)| fits(rel)).map(|(id, _)| id);
        if found.is_none() {
            let message =
                format!("`{}` has no association `{}`", self.schema[class].name, name.text);
            self.error("unknown-name", name, message);
        }
        found
    }

    fn reference(&mut self, from: ClassId, written: &[Name]) -> Option<Reference> {
        let [association, hints @ .., attribute] = written else {
            self.error("syntax", written[0], "a reference is written like `R1.Class.attribute`");
            return None;
        };
        let id = self.association(from, *association)?;
        let (schema, declared) = (&*self.schema, &self.schema[id]);
        let found = (0..2).find_map(|end| {
            let (role, class) = declared.referring_role(from, end)?;
            let phrase = declared.ends().get(end).map_or("", |end| &end.phrase);
            let fits = |hint: &Name| {
                hint.text == schema[class].name || names::fold(hint.text) == names::fold(phrase)
            };
            let attribute = schema[class].attribute(attribute.text)?;
            hints.iter().all(fits).then_some(Reference { role, class, attribute })
        });
        if found.is_none() {
            let message = format!(
                "{} leads to no such class with an attribute `{}`",
                association.text, attribute.text
            );
            self.error("unknown-name", *attribute, message);
        }
        found
    }
}

fn number(association: Name) -> Option<u32> {
    association.text.strip_prefix('R')?.parse().ok()
}
