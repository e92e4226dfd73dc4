//! Selections and links.

use super::Compiler;
use crate::code::{Action, Keyword, Query, Relate, Select, Selection, SiteKind};
use crate::model::{ClassId, Crossing, Type};
use crate::syntax::oal::ast::{self, Across, Name};

impl<'a> Compiler<'a, '_> {
    pub(super) fn select(
        &mut self,
        many: bool,
        target: &ast::Expr<'a>,
        from: &ast::Selection<'a>,
        filter: Option<&ast::Expr<'a>>,
    ) -> Option<Action> {
        let (from, class) = match from {
            ast::Selection::Instances(name) => {
                self.class(*name).map(|class| (Selection::Instances(class), class))
            }
            ast::Selection::Related(start, steps) => self.navigation(start, steps),
        }
        .unzip();
        let filter = class.and(filter).map(|written| {
            let slot = self.slot(Type::Instance(class));
            self.selected = Some(slot);
            let predicate = self.predicate(Keyword::Where, written);
            self.selected = None;
            Some((slot, predicate?))
        });
        let ty = class.map(|_| if many { Type::Set(class) } else { Type::Instance(class) });
        let target = self.receiver(target, ty)?;
        let filter = filter.map_or(Some(None), |filter| filter.map(Some))?;
        Some(Action::Select(target, Box::new(Select { many, from: from?, filter })))
    }

    fn navigation(
        &mut self,
        start: &ast::Expr<'a>,
        written: &[(Name, Across)],
    ) -> Option<(Selection, ClassId)> {
        let (expr, ty) = self.expr(start)?;
        let (Type::Instance(Some(mut class)) | Type::Set(Some(mut class))) = ty else {
            return self.mismatch(start.span, &ty, "an instance or a set of a known class");
        };
        let (mut steps, mut span) = (Vec::new(), start.span);
        for (to, across) in written {
            let step = self.step(class, *to, across)?;
            (class, span) = (step.to, span.to(across.span));
            steps.push(step);
        }
        let probes = steps.len() + 1;
        let query = Query { start: start.span, from_set: matches!(ty, Type::Set(_)), steps };
        Some((Selection::Related(expr, self.site(span, probes, SiteKind::Query(query))), class))
    }

    fn step(&mut self, from: ClassId, to: Name, across: &Across) -> Option<Crossing> {
        let (classes, associations) =
            (self.namesakes(to)?, self.associations(across.association, from)?);
        let phrase = across.phrase.map_or("", |phrase| phrase.text);
        let pairs = associations.iter().flat_map(|&id| classes.iter().map(move |&to| (id, to)));
        let tries = pairs.map(|(id, to)| self.schema.crossing(id, (from, to), phrase));
        let found = tries.reduce(|first, next| first.or_else(|why| next.or(Err(why))))?;
        found.map_or_else(|why| self.error("association", to.span.to(across.span), why), Some)
    }

    pub(super) fn relate(
        &mut self,
        undo: bool,
        written: &[ast::Expr<'a>],
        across: &Across,
    ) -> Option<Action> {
        let operands: Vec<_> =
            written.iter().map(|operand| self.instance(operand)).collect::<Option<_>>()?;
        let classes: Vec<_> =
            operands.iter().map(|operand| self.class_of(operand)).collect::<Option<_>>()?;
        let phrase = across.phrase.map_or("", |phrase| phrase.text);
        let tries = self.associations(across.association, classes[0])?.into_iter();
        let tries = tries.map(|id| self.schema.ties(id, &classes, phrase).map(|ways| (id, ways)));
        match tries.reduce(|first, next| first.or_else(|why| next.or(Err(why))))? {
            Ok((association, ways)) => {
                Some(Action::Relate(Box::new(Relate { undo, association, operands, ways })))
            }
            Err(why) => self.error("association", across.span, why),
        }
    }
}
