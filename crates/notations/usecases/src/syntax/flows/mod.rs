//! UCT's notation for use cases and their flows, as it is written.

pub mod condition;
mod parser;
mod scanner;

use specwalk_core::Place;

use crate::name::Name;
pub use parser::parse;

#[derive(Debug, Default)]
pub struct Document {
    /// Each declared actor, with those that it specializes.
    pub actors: Vec<(Name, Vec<Name>)>,
    pub descriptions: Vec<Description>,
}

/// One use case. A clause that is `None` was left out, and so is not checked.
#[derive(Debug, Default)]
pub struct Description {
    pub identifier: Option<Name>,
    pub name: Option<Name>,
    /// Each actor, and whether it can start the use case.
    pub actors: Option<Vec<(Name, bool)>>,
    pub parents: Option<Vec<Name>>,
    pub include_list: Option<List>,
    pub extend_list: Option<List>,
    pub points: Option<List>,
    pub extends: Vec<Extends>,
    pub groups: Option<Vec<Alternatives>>,
    pub flow: Option<Vec<Step>>,
}

#[derive(Debug)]
pub struct List {
    pub items: Vec<Name>,
    pub place: Place,
}

/// `extends(base) at(point) if(condition) with(states)`, in the extending use case.
#[derive(Debug)]
pub struct Extends {
    pub base: Name,
    pub point: Option<Name>,
    pub condition: Option<Name>,
    pub fixed: Vec<Name>,
}

#[derive(Debug)]
pub struct Alternatives {
    pub name: Option<Name>,
    pub states: Vec<Name>,
}

#[derive(Debug)]
pub enum Step {
    Action(Name),
    /// With the states that it fixes.
    Inclusion(Name, Vec<Name>),
    Extension(Name, Vec<Name>),
    Point(Name),
    If {
        label: Option<Name>,
        condition: Name,
        then: Vec<Step>,
        otherwise: Vec<Step>,
    },
    End(Place),
    Fail(Place),
    /// What to do if the call before it fails.
    OnFailure(Place, Vec<Step>),
}
