//! Spells types as the compiler does.

use std::fmt;

use crate::attr::{TypeAttr, TypeAttrKind};
use crate::intern::List;
use crate::ty::{Archetype, Contents, FunctionType, Generics, Param, ParamKind, Relation, Sugar, Throws, Ty, TyKind};

/// Appends types to a string. `archetype` writes what identifies an opened archetype, with any quotes.
pub struct TypeWriter<'a> {
    pub out: &'a mut String,
    pub archetype: &'a dyn Fn(Archetype, &mut String),
}

impl Ty {
    /// The type as text, with an opened archetype's number in place of its UUID.
    pub fn spelling(self) -> &'static str {
        self.0.get().spelling.get_or_init(|| {
            let mut out = String::with_capacity(64);
            TypeWriter { out: &mut out, archetype: &|id, out| out.push_str(&format!("\"{}\"", id.0)) }.structure(self);
            out.into()
        })
    }

    /// Whether `.Type` or `?` would bind to only a part of this type.
    pub fn needs_parens_before_suffix(self) -> bool {
        match *self.kind() {
            TyKind::Named { parent: Some(parent), .. } => parent.is_archetype_path(),
            TyKind::Metatype { repr, .. } => repr.is_some(),
            TyKind::Attributed(attr, _) => attr.kind() != TypeAttrKind::DynamicSelf,
            TyKind::Function(_)
            | TyKind::ExistentialMetatype { .. }
            | TyKind::Existential(_)
            | TyKind::Composition(_)
            | TyKind::Inverse(_)
            | TyKind::Expansion(_)
            | TyKind::Each(_)
            | TyKind::Opened { .. }
            | TyKind::PackElement { .. } => true,
            _ => false,
        }
    }

    fn is_archetype_path(self) -> bool {
        match *self.kind() {
            TyKind::Opened { .. } => true,
            TyKind::Named { parent: Some(parent), .. } => parent.is_archetype_path(),
            _ => false,
        }
    }
}

impl TypeWriter<'_> {
    #[inline]
    pub fn ty(&mut self, ty: Ty) {
        if ty.contains(Contents::LOCAL_ARCHETYPE) { self.structure(ty) } else { self.text(ty.spelling()) }
    }

    /// `<A, B>`, or nothing for an empty list.
    pub fn arguments(&mut self, args: List<Ty>) {
        if !args.is_empty() {
            self.separated("<", args, ", ", ">", Self::ty);
        }
    }

    pub fn generics(&mut self, generics: Generics) {
        for level in generics {
            self.separated("<", level.params, ", ", "", |this, param| {
                this.text(match param.kind {
                    ParamKind::Type => "",
                    ParamKind::Pack => "each ",
                    ParamKind::Value => "let ",
                });
                this.text(&param.name);
                if let Some(bound) = param.bound {
                    this.prefixed(" : ", bound);
                }
            });
            let opening = if level.requirements.is_empty() { "" } else { " where " };
            self.separated(opening, level.requirements, ", ", ">", |this, requirement| {
                this.ty(requirement.subject);
                this.prefixed(
                    if requirement.relation == Relation::Same { " == " } else { " : " },
                    requirement.constraint,
                );
            });
        }
    }

    /// Each attribute, followed by a space.
    pub fn attrs(&mut self, attrs: impl IntoIterator<Item = TypeAttr>) {
        for attr in attrs {
            self.text(attr.text());
            self.text(" ");
        }
    }

    fn text(&mut self, text: &str) {
        self.out.push_str(text);
    }

    fn prefixed(&mut self, prefix: &str, ty: Ty) {
        self.text(prefix);
        self.ty(ty);
    }

    fn separated<T: Copy>(&mut self, open: &str, items: List<T>, between: &str, close: &str, each: fn(&mut Self, T)) {
        self.text(open);
        for (index, item) in items.into_iter().enumerate() {
            self.text(if index == 0 { "" } else { between });
            each(self, item);
        }
        self.text(close);
    }

    fn suffixed(&mut self, base: Ty, suffix: &str) {
        if base.needs_parens_before_suffix() {
            self.prefixed("(", base);
            self.text(")");
        } else {
            self.ty(base);
        }
        self.text(suffix);
    }

    fn structure(&mut self, ty: Ty) {
        match *ty.kind() {
            TyKind::Address(object) => self.prefixed("*", object),
            TyKind::Named { parent, name, args } => {
                match parent {
                    Some(parent) if parent.is_archetype_path() => {
                        self.ty(parent);
                        self.text(".");
                    }
                    Some(parent) => self.suffixed(parent, "."),
                    None => {}
                }
                self.text(&name);
                self.arguments(args);
            }
            TyKind::Builtin { name, args } => {
                self.text("Builtin.");
                self.text(&name);
                self.arguments(args);
            }
            TyKind::Tuple(elements) => self.separated("(", elements, ", ", ")", |this, element| {
                this.param(Param { label: element.label, attrs: List::EMPTY, ty: element.ty });
            }),
            TyKind::Function(function) => self.function(&function),
            TyKind::Metatype { repr, instance } => {
                self.attrs(repr);
                self.suffixed(instance, ".Type");
            }
            TyKind::ExistentialMetatype { repr, constraint } => {
                self.attrs(repr);
                self.text("any ");
                self.suffixed(constraint, ".Type");
            }
            TyKind::Existential(constraint) => self.prefixed("any ", constraint),
            TyKind::Composition(members) => self.separated("", members, " & ", "", Self::ty),
            TyKind::Inverse(protocol) => self.prefixed("~", protocol),
            TyKind::Box { generics, fields, args } => {
                self.generics(generics);
                self.separated(if generics.is_empty() { "{" } else { " {" }, fields, ",", " }", |this, field| {
                    this.prefixed(if field.mutable { " var " } else { " let " }, field.ty);
                });
                self.text(if args.is_empty() { "" } else { " " });
                self.arguments(args);
            }
            TyKind::Pack(elements) => self.separated("Pack{", elements, ", ", "}", Self::ty),
            TyKind::Expansion(pattern) => self.prefixed("repeat ", pattern),
            TyKind::Each(pack) => self.prefixed("each ", pack),
            TyKind::Opened { id, existential, name } => {
                self.text("@opened(");
                (self.archetype)(id, self.out);
                self.prefixed(", ", existential);
                self.text(") ");
                self.text(&name);
            }
            TyKind::PackElement { id, pack } => {
                self.text("@pack_element(");
                (self.archetype)(id, self.out);
                self.prefixed(") ", pack);
            }
            TyKind::Attributed(attr, inner) => {
                self.attrs([attr]);
                self.ty(inner);
            }
            TyKind::Integer(value) => self.text(&value.to_string()),
            TyKind::Sugar(sugar, args) => match sugar {
                Sugar::Optional => self.suffixed(args[0], "?"),
                Sugar::Unwrapped => self.suffixed(args[0], "!"),
                Sugar::ProtocolMetatype => self.suffixed(args[0], ".Protocol"),
                Sugar::Array | Sugar::Dictionary => self.separated("[", args, " : ", "]", Self::ty),
                Sugar::InlineArray => self.separated("[", args, " of ", "]", Self::ty),
                Sugar::Variadic => self.separated("", args, "", "...", Self::ty),
                Sugar::Parens => self.separated("(", args, "", ")", Self::ty),
            },
        }
    }

    fn param(&mut self, param: Param) {
        if let Some(label) = param.label {
            self.text(&label);
            self.text(": ");
        }
        self.attrs(param.attrs);
        self.ty(param.ty);
    }

    fn function(&mut self, function: &FunctionType) {
        self.attrs(function.attrs);
        for (introducer, generics) in [("", function.generics), ("@substituted ", function.pattern)] {
            if !generics.is_empty() {
                self.text(introducer);
                self.generics(generics);
                self.text(" ");
            }
        }
        self.separated("(", function.params, ", ", ")", Self::param);
        self.text(if function.is_async { " async" } else { "" });
        match function.throws {
            Throws::No => {}
            Throws::Untyped => self.text(" throws"),
            Throws::Rethrows => self.text(" rethrows"),
            Throws::Typed(error) => {
                self.prefixed(" throws(", error);
                self.text(")");
            }
        }
        self.text(" -> ");
        self.attrs(function.lifetime);
        match *function.results {
            [only] if !function.parenthesized && (!only.attrs.is_empty() || only.ty.as_tuple().is_none()) => {
                self.param(only);
            }
            _ => self.separated("(", function.results, ", ", ")", Self::param),
        }
        if !function.pattern_args.is_empty() {
            self.text(" for ");
            self.arguments(function.pattern_args);
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.spelling())
    }
}

impl fmt::Debug for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.spelling())
    }
}
