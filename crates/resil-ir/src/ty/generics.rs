//! Generic signatures.

use crate::intern::{List, Symbol, pooled};
use crate::ty::Ty;

/// A generic signature: one level for each `<...>`, outermost first. Empty if not generic.
pub type Generics = List<GenericLevel>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct GenericLevel {
    pub params: List<GenericParam>,
    pub requirements: List<Requirement>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GenericParam {
    pub name: Symbol,
    pub kind: ParamKind,
    /// The `P` of `<T : P>`, or the type of a value parameter.
    pub bound: Option<Ty>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ParamKind {
    Type,
    Pack,
    Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Requirement {
    pub subject: Ty,
    pub relation: Relation,
    pub constraint: Ty,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    /// `:`, to a protocol, superclass or layout.
    Conforms,
    /// `==`
    Same,
}

pooled!(Box<[GenericLevel]>, Box<[GenericParam]>, Box<[Requirement]>);

impl GenericParam {
    pub fn ty(self) -> Ty {
        Ty::named(&self.name, &[])
    }
}

impl Generics {
    pub fn params(self) -> impl Iterator<Item = GenericParam> {
        self.into_iter().flat_map(|level| level.params)
    }

    /// Every requirement, those written beside a parameter included.
    pub fn requirements(self) -> impl Iterator<Item = Requirement> {
        let bounds = self.params().filter(|param| param.kind != ParamKind::Value).filter_map(|param| {
            Some(Requirement { subject: param.ty(), relation: Relation::Conforms, constraint: param.bound? })
        });
        bounds.chain(self.into_iter().flat_map(|level| level.requirements))
    }

    #[must_use]
    pub fn map_types(self, map: &mut dyn FnMut(Ty) -> Ty) -> Generics {
        let map_level = |level: GenericLevel| GenericLevel {
            params: level.params.into_iter().map(|p| GenericParam { bound: p.bound.map(&mut *map), ..p }).collect(),
            requirements: (level.requirements.into_iter())
                .map(|r| Requirement { subject: map(r.subject), constraint: map(r.constraint), ..r })
                .collect(),
        };
        self.into_iter().map(map_level).collect()
    }
}
