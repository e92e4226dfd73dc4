//! Functions, operations, bridges, and the messages and wiring of ports.

use rustc_hash::FxHashMap;

use super::ast::{Declaration, Item, Path, Signature};
use super::{Linker, Named};
use crate::model::{Home, Port, PortId, Routine, RoutineId, RoutineKind, Scope, ScopeId, Type};

impl<'a> Linker<'a, '_> {
    pub(super) fn routines(&mut self) {
        let mut entities = FxHashMap::default();
        for declaration @ Declaration { owner, name, item, .. } in self.all {
            let (kind, signature) = match item {
                Item::Entity => {
                    let entity = declaration.mark("key_letters").unwrap_or(name.text).to_owned();
                    let kind =
                        RoutineKind::Bridge { entity, realized: declaration.is_marked("realized") };
                    entities.insert(self.scope_of(declaration), kind);
                    continue;
                }
                Item::Function(signature) => (RoutineKind::Function, signature),
                Item::Bridge(signature) => {
                    let Some(kind) = entities.get(owner) else {
                        self.error("syntax", *name, "a bridge belongs in an `external` entity");
                        continue;
                    };
                    (kind.clone(), signature)
                }
                Item::Operation { signature, class_based, deferred } => {
                    let Some(class) = self.owner(declaration) else { continue };
                    let deferred = deferred.and_then(|name| self.association(class, name));
                    (
                        RoutineKind::Operation { class, instance_based: !class_based, deferred },
                        signature,
                    )
                }
                _ => continue,
            };
            let id = self.routine(declaration, signature, kind, *owner);
            self.schema[id].body = self.body(&[declaration], signature.body, Home::Routine(id));
        }
    }

    fn routine(
        &mut self,
        Declaration { owner, name, .. }: &Declaration,
        signature: &'a Signature<'a>,
        kind: RoutineKind,
        scope: ScopeId,
    ) -> RoutineId {
        let parameters = self.fields(*owner, &signature.parameters);
        let returns = signature.returns.as_ref().map_or(Type::Void, |ty| self.ty(*owner, ty));
        let (name, span) = (name.text.to_owned(), Some(name.span));
        self.schema.add(Routine { name, kind, scope, parameters, returns, body: None, span })
    }

    pub(super) fn ports(&mut self) {
        let mut interfaces = Named::default();
        let mut messages: FxHashMap<ScopeId, Vec<_>> = FxHashMap::default();
        for declaration @ Declaration { owner, name, item, .. } in self.all {
            match item {
                Item::Interface => {
                    let interface = (self.scope_of(declaration), *owner);
                    interfaces.entry(name.text.to_owned()).or_default().push(interface);
                }
                Item::Message { signature, to_provider } => {
                    messages.entry(*owner).or_default().push((
                        declaration,
                        signature,
                        *to_provider,
                    ));
                }
                _ => {}
            }
        }
        for declaration @ Declaration { owner, name, item, .. } in self.all {
            let Item::Port { provided, interface } = item else { continue };
            let shared = interface
                .as_ref()
                .and_then(|path| self.find(&interfaces, *owner, path, "interface"));
            let port = self.schema.add(Port {
                name: name.text.to_owned(),
                interface: interface.as_ref().map_or("", |path| path.name.text).to_owned(),
                component: *owner,
                messages: Vec::new(),
                peers: Vec::new(),
                outer: Vec::new(),
            });
            let of = |scope: Option<ScopeId>| {
                scope.and_then(|s| messages.get(&s)).map_or(&[][..], Vec::as_slice)
            };
            let (declared, shared) = (of(Some(self.scope_of(declaration))), of(shared));
            for (stray, ..) in declared {
                if !shared.iter().any(|(known, ..)| known.name.text == stray.name.text) {
                    let message =
                        format!("the port's interface has no message `{}`", stray.name.text);
                    self.error("unknown-name", stray.name, message);
                }
            }
            for &(message, signature, to_provider) in shared {
                let (signal, incoming) = (signature.returns.is_none(), to_provider == *provided);
                let kind = RoutineKind::Message { port, signal, incoming, event: None };
                let id = self.routine(message, signature, kind, *owner);
                self.schema[port].messages.push(id);
                let is_copy = |(copy, written, _): &&(&Declaration, &Signature, bool)| {
                    copy.name.text == message.name.text
                        && written.parameters.len() == signature.parameters.len()
                };
                let copy = declared.iter().find(is_copy);
                let copy = copy
                    .or(declared.iter().find(|(other, ..)| other.name.text == message.name.text));
                if let Some((copy, written, _)) = copy {
                    self.schema[id].body = self.body(&[copy], written.body, Home::Routine(id));
                }
            }
        }
        self.satisfactions();
    }

    fn satisfactions(&mut self) {
        let mut components = Named::default();
        for (id, scope) in self.schema.all::<Scope>().filter(|(_, scope)| scope.is_component) {
            let parent = scope.parent.unwrap_or(ScopeId::ROOT);
            components.entry(scope.name.clone()).or_default().push((id, parent));
        }
        for Declaration { owner, name, item, .. } in self.all {
            if let Item::ComponentReference(path) = item
                && let Some(component) = self.find(&components, *owner, path, "component")
            {
                components.entry(name.text.to_owned()).or_default().push((component, *owner));
            }
        }
        for Declaration { owner, item, .. } in self.all {
            if let Item::Satisfaction(ends) = item
                && let [Some(a), Some(b)] =
                    ends.each_ref().map(|end| self.port(&components, *owner, end))
            {
                self.schema[a].peers.push(b);
                self.schema[b].peers.push(a);
            }
        }
    }

    fn port(&mut self, components: &Named<ScopeId>, from: ScopeId, path: &Path) -> Option<PortId> {
        let component = path.within.last().and_then(|&name| components.get(name));
        let component = self.schema.nearest(from, component.into_iter().flatten().copied());
        let is_it = |port: &Port| Some(port.component) == component && port.name == path.name.text;
        let port = self.schema.all().find(|(_, port)| is_it(port)).map(|(id, _)| id);
        if port.is_none() {
            let message = format!("unknown port `{}::{}`", path.within.join("::"), path.name.text);
            self.error("unknown-name", path.name, message);
        }
        port
    }
}
