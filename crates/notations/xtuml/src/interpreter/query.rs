//! Selecting, relating and unrelating.

use super::{Flow, Run};
use crate::code::{Predicate, Relate, Select, Selection, SiteKind, Slot};
use crate::model::Tie;
use crate::value::{Handle, Value};

impl<'p> Run<'p> {
    pub(super) fn select(&mut self, select: &'p Select) -> Flow<Value> {
        let one = |found: Option<Handle>| Value::Instance(found.unwrap_or(Handle::EMPTY));
        let mut found = match (&select.from, &select.filter) {
            (&Selection::Instances(class), None) if !select.many => {
                return Ok(one(self.world.after(class, None)));
            }
            // A clause with no effects deletes nothing, so the instances need not be copied first.
            (&Selection::Instances(class), Some(filter))
                if !select.many && filter.1.effects.is_empty() =>
            {
                let mut candidate = self.world.after(class, None);
                while let Some(instance) = candidate
                    && !self.passes(instance, filter)?
                {
                    candidate = self.world.after(class, candidate);
                }
                return Ok(one(candidate));
            }
            (&Selection::Instances(class), _) => {
                self.charge(self.world.count(class))?;
                self.world.all(class).collect()
            }
            (Selection::Related(start, site), filter) => {
                let start = self.eval(start)?;
                if !select.many
                    && filter.is_none()
                    && let Some(first) = self.first_related(&start, *site)
                {
                    return Ok(Value::Instance(first));
                }
                self.related(&start, *site)?
            }
        };
        if let Some(filter) = &select.filter {
            for instance in std::mem::take(&mut found) {
                if self.world.is_alive(instance) && self.passes(instance, filter)? {
                    found.push(instance);
                    if !select.many {
                        break;
                    }
                }
            }
            found.retain(|&instance| self.world.is_alive(instance));
        }
        Ok(if select.many { self.set(found) } else { one(found.first().copied()) })
    }

    fn passes(
        &mut self,
        instance: Handle,
        (selected, predicate): &'p (Slot, Predicate),
    ) -> Flow<bool> {
        self.charge(1)?;
        self.stack[self.frame.base + selected] = Value::Instance(instance);
        self.decide(predicate)
    }

    /// Follows only the first link of each step, which nearly always is enough.
    fn first_related(&mut self, start: &Value, site: usize) -> Option<Handle> {
        let site = &self.program.sites[site];
        let (SiteKind::Query(query), &Value::Instance(start)) = (&site.kind, start) else {
            return None;
        };
        if !self.world.is_alive(start) || start.class() != query.steps[0].from {
            return None;
        }
        let found =
            query.steps.iter().try_fold(start, |from, step| self.world.first_across(from, step))?;
        self.trace.hit(site.probe + query.steps.len());
        Some(found)
    }

    /// The first step that finds nothing determines the query. With an empty start, none does.
    fn related(&mut self, start: &Value, site: usize) -> Flow<Vec<Handle>> {
        let (site, mut found) = (&self.program.sites[site], self.members(start)?);
        let SiteKind::Query(query) = &site.kind else { return Err(self.mismatch()) };
        if found.iter().any(|instance| instance.class() != query.steps[0].from) {
            return Err(self.mismatch());
        }
        if found.is_empty() {
            return Ok(found);
        }
        let crossed = query.steps.iter().take_while(|step| {
            found = self.world.cross(&found, step);
            !found.is_empty()
        });
        let crossed = crossed.count();
        self.trace.hit(site.probe + crossed);
        let work = std::mem::take(&mut self.world.work);
        self.charge(work).map(|()| found)
    }

    pub(super) fn relate(&mut self, relate: &'p Relate) -> Flow<()> {
        let mut instances = [Handle::EMPTY; 3];
        for (instance, operand) in instances.iter_mut().zip(&relate.operands) {
            *instance = self.instance(operand)?;
        }
        let pair = |tie: &Tie| tie.operands.map(|operand| instances[operand]);
        let link = |run: &Self, tie: &Tie| run.world.link_between(tie.leg, pair(tie));
        let linked = relate.ways.iter().find(|way| way.iter().all(|tie| link(self, tie).is_some()));
        let number = self.program.schema[relate.association].number;
        let both = |run: &Self| {
            let [a, b] = [0, 1].map(|index| run.text(relate.operands[index].span));
            format!("`{a}` and `{b}`")
        };
        match (linked, relate.undo) {
            (Some(way), true) => {
                for tie in way {
                    link(self, tie).into_iter().for_each(|link| self.world.unlink(link));
                }
            }
            (None, true) => self.warn("not-related", |run| {
                format!("{} are not related across R{number}", both(run))
            }),
            (Some(_), false) => self.warn("already-related", |run| {
                format!("{} are already related across R{number}", both(run))
            }),
            (None, false) => {
                for tie in &relate.ways[0] {
                    if relate.ways[0].len() > 1 && link(self, tie).is_some() {
                        continue;
                    }
                    let pair = pair(tie);
                    let is_full = |&side: &usize| {
                        !tie.leg[side].many && self.world.degree(pair[side], tie.leg[side]) > 0
                    };
                    if let Some(side) = (0..2).find(is_full) {
                        self.warn("broken-multiplicity", |run| {
                            let name = run.text(relate.operands[tie.operands[side]].span);
                            format!("a multiplicity is broken: `{name}` gets a second link across R{number}")
                        });
                    }
                    self.world.link(tie.leg, pair);
                }
            }
        }
        Ok(())
    }
}
