//! Types and generic signatures.

use std::cell::RefCell;

use resil_ir::ty::{
    BoxField, Contents, GenericLevel, GenericParam, MAX_DEPTH, ParamKind, Relation, Requirement, Sugar, Throws,
    TupleElement,
};
use resil_ir::{Archetype, FunctionType, Generics, List, Param, Symbol, Ty, TyKind, TypeAttr, TypeAttrKind};
use smallvec::SmallVec;

use super::cursor::is_word_byte;
use super::memo::Memo;
use super::names::without_selectors;
use super::{Parsed, Parser};
use crate::SyntaxError;

const SPECIFIERS: &[&str] =
    &["inout", "__owned", "__shared", "borrowing", "consuming", "sending", "isolated", "_const", "some", "nonisolated"];

type Params = SmallVec<[Param; 6]>;

thread_local! {
    /// Each type with the length of its text.
    static TYPES: RefCell<Memo<(Ty, u32)>> = RefCell::default();
}

impl Parser<'_> {
    /// `$T` or `$*T`.
    #[inline]
    pub(super) fn sil_type(&mut self) -> Parsed<Ty> {
        if !self.eat(b'$') {
            return Err(self.expected("a type such as `$Int`"));
        }
        self.cached_type()
    }

    /// Looks the text up to the next value or line end up in a memo, before it parses a type.
    pub(super) fn cached_type(&mut self) -> Parsed<Ty> {
        // What the text of a type means then depends on the item.
        if !self.raw_parameters.is_empty() {
            return self.address_or_object();
        }
        let (start, mark) = (self.position, self.mark());
        let key = self.memo_key();
        if let Some((ty, length)) = TYPES.with_borrow(|types| types.get(key)) {
            self.move_to(start + length as usize);
            if (length as usize) < key.len() || !self.may_continue_type() {
                return Ok(ty);
            }
            self.reset(mark);
        }
        let ty = self.address_or_object()?;
        let length = self.previous_end - start;
        // A word that ends the key, such as `each`, may mean something else before other text.
        let is_whole = length == key.len() || self.position + self.peek_word().len() < start + key.len();
        if length <= key.len() && is_whole && self.raw_parameters.is_empty() && !ty.contains(Contents::LOCAL_ARCHETYPE)
        {
            TYPES.with_borrow_mut(|types| types.insert(key, (ty, length as u32)));
        }
        Ok(ty)
    }

    pub(super) fn may_continue_type(&self) -> bool {
        match self.peek() {
            b'%' => false,
            b'-' | b'&' | b'<' | b'.' => true,
            _ => !self.on_new_line || self.at("throws") || self.at("async") || self.at("for"),
        }
    }

    pub(super) fn address_or_object(&mut self) -> Parsed<Ty> {
        if self.eat(b'*') { Ok(self.ty()?.address()) } else { self.ty() }
    }

    pub(super) fn ty(&mut self) -> Parsed<Ty> {
        self.nested(|this| {
            let attrs = this.type_attrs();
            this.attributed(&attrs)
        })
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<Ty>) -> Parsed<Ty> {
        if self.type_depth >= MAX_DEPTH {
            return Err(self.too_deep());
        }
        self.type_depth += 1;
        let ty = parse(self);
        self.type_depth -= 1;
        ty.and_then(|ty| if ty.depth() > MAX_DEPTH { Err(self.too_deep()) } else { Ok(ty) })
    }

    #[cold]
    fn too_deep(&self) -> Box<SyntaxError> {
        let error = self.error_here(format!("this type is nested more than {MAX_DEPTH} deep, which is the limit"));
        Box::new(SyntaxError { code: "limit", ..*error })
    }

    pub(super) fn type_attrs(&mut self) -> SmallVec<[TypeAttr; 4]> {
        let mut attrs = SmallVec::new();
        loop {
            let attr = match self.peek() {
                b'@' if self.at("@opened") || self.at("@pack_element") || self.at("@substituted") => break,
                b'@' if self.at_attribute_without_name() => break,
                b'@' => self.type_attr(),
                b'_' | b'a'..=b'z' if SPECIFIERS.contains(&self.peek_word()) && self.is_prefix_word() => {
                    TypeAttr::new(self.take_until(self.attribute_end()))
                }
                _ => break,
            };
            attrs.push(attr);
        }
        attrs
    }

    fn at_attribute_without_name(&mut self) -> bool {
        self.lookahead(|this| this.eat(b'@') && !is_word_byte(this.peek()) && this.peek() != b'`')
    }

    fn type_attr(&mut self) -> TypeAttr {
        let (start, name_end, end) = (self.position, self.word_end(self.position + 1), self.attribute_end());
        let whole = TypeAttr::new(&without_selectors(&self.text[start..end]));
        // In `@owned(A, B)` the parentheses are the type, not arguments.
        use TypeAttrKind::{Differentiable, Lifetime, OpaqueResult, Other, OtherConvention};
        let name_kind = || TypeAttr::new(&self.text[start..name_end]).kind();
        if end > name_end && !matches!(name_kind(), OtherConvention | Differentiable | Lifetime | OpaqueResult | Other)
        {
            return TypeAttr::new(self.take_until(name_end));
        }
        self.move_to(end);
        // The compiler allows a space after the `@`, and before the arguments of `@convention`.
        let rest = match whole.text() {
            "@" => Some(self.word_end(self.position)),
            "@convention" if self.peek() == b'(' => self.closing_bracket(self.position),
            _ => None,
        };
        rest.map_or(whole, |end| TypeAttr::new(&format!("{}{}", whole.text(), self.take_until(end))))
    }

    /// Whether the word here stands before a type, as opposed to being a type or a label.
    fn is_prefix_word(&mut self) -> bool {
        self.lookahead(|this| {
            this.move_to(this.word_end(this.position));
            !this.on_new_line
                && (is_word_byte(this.peek()) || matches!(this.peek(), b'(' | b'[' | b'@' | b'~' | b'<' | b'`'))
        })
    }

    fn attributed(&mut self, attrs: &[TypeAttr]) -> Parsed<Ty> {
        let generics = self.generics()?;
        let pattern = if self.eat_token("@substituted") { self.generics()? } else { List::EMPTY };
        let ty = match self.peek() {
            b'{' => self.box_type(generics)?,
            b'(' => {
                let params = self.params()?;
                if self.at_arrow() {
                    // `@sil_weak` or `inout` is about a value of the type. What follows the last such belongs to the function.
                    let wraps = |attr: &TypeAttr| {
                        attr.kind() > TypeAttrKind::CalleeUnowned && attr.kind() != TypeAttrKind::Other
                            || !attr.text().starts_with('@')
                    };
                    let (outer, own) = attrs.split_at(attrs.iter().rposition(wraps).map_or(0, |last| last + 1));
                    let head = FunctionType { attrs: List::new(own), generics, pattern, ..FunctionType::default() };
                    let function = self.function_type(head, &params)?;
                    return self.wrap(outer, function);
                }
                let tuple = self.tuple(&params);
                self.suffixes_and_composition(tuple)?
            }
            _ if !generics.is_empty() || !pattern.is_empty() => return Err(self.expected("a function or box type")),
            _ => self.prefixed()?,
        };
        self.wrap(attrs, ty)
    }

    fn wrap(&self, attrs: &[TypeAttr], ty: Ty) -> Parsed<Ty> {
        if attrs.len() > MAX_DEPTH {
            return Err(self.too_deep());
        }
        Ok(attrs.iter().rev().fold(ty, |ty, &attr| {
            let is_repr = (TypeAttrKind::Thin..=TypeAttrKind::ObjcMetatype).contains(&attr.kind());
            let repr = Some(attr);
            match *ty.kind() {
                TyKind::Metatype { repr: None, instance } if is_repr => TyKind::Metatype { repr, instance },
                TyKind::ExistentialMetatype { repr: None, constraint } if is_repr => {
                    TyKind::ExistentialMetatype { repr, constraint }
                }
                // `@dynamic_self C.Type` is the metatype of `Self`.
                TyKind::Metatype { repr: None, instance } if attr.kind() == TypeAttrKind::DynamicSelf => {
                    TyKind::Metatype { repr: None, instance: TyKind::Attributed(attr, instance).intern() }
                }
                _ => TyKind::Attributed(attr, ty),
            }
            .intern()
        }))
    }

    fn at_arrow(&self) -> bool {
        self.at("->") || self.at("async") || self.at("throws") || self.at("rethrows")
    }

    fn params(&mut self) -> Parsed<Params> {
        let mut params = Params::new();
        self.expect(b'(')?;
        self.comma_separated(b')', |this| this.param().map(|param| params.push(param)))?;
        Ok(params)
    }

    fn param(&mut self) -> Parsed<Param> {
        let label = self.label();
        let (attrs, mut ty) = self.passed_type()?;
        if self.eat_token("...") {
            ty = TyKind::Sugar(Sugar::Variadic, List::new(&[ty])).intern();
        }
        Ok(Param { label, attrs, ty })
    }

    /// A type, and apart from it the attributes that say how it is passed. The two kinds may come in any order.
    fn passed_type(&mut self) -> Parsed<(List<TypeAttr>, Ty)> {
        let mut passing = List::EMPTY;
        let ty = self.nested(|this| {
            let mut attrs = this.type_attrs();
            passing = attrs.iter().copied().filter(|attr| attr.kind().is_about_passing()).collect();
            attrs.retain(|attr| !attr.kind().is_about_passing());
            this.attributed(&attrs)
        })?;
        Ok((passing, ty))
    }

    /// `name:` or `_ name:`.
    pub(super) fn label(&mut self) -> Option<Symbol> {
        let mark = self.mark();
        for _ in 0..2 {
            let end = self.name_end(self.position);
            if end == self.position {
                break;
            }
            self.move_to(end);
            if !self.at("::") && self.eat(b':') {
                return Some(Symbol::new(&self.text[mark.position..end]));
            }
        }
        self.reset(mark);
        None
    }

    fn tuple(&self, params: &[Param]) -> Ty {
        let element = |param: &Param| TupleElement {
            label: param.label,
            ty: param.attrs.iter().rev().fold(param.ty, |ty, &attr| TyKind::Attributed(attr, ty).intern()),
        };
        match params {
            [only] if only.label.is_none() && !matches!(only.ty.kind(), TyKind::Expansion(_)) => {
                let ty = element(only).ty;
                let is_needed = ty.needs_parens_before_suffix() && self.at_suffix();
                if is_needed { ty } else { TyKind::Sugar(Sugar::Parens, List::new(&[ty])).intern() }
            }
            _ => TyKind::Tuple(params.iter().map(element).collect()).intern(),
        }
    }

    /// The rest of a function type, after its parameters.
    fn function_type(&mut self, mut function: FunctionType, params: &[Param]) -> Parsed<Ty> {
        function.params = List::new(params);
        self.function_effects(&mut function)?;
        self.expect_token("->")?;
        self.function_results(&mut function)?;
        if !function.pattern.is_empty() {
            self.expect_token("for")?;
            function.pattern_args = self.type_arguments()?;
            if function.pattern_args.is_empty() {
                return Err(self.expected("a type between the brackets after `for`"));
            }
        }
        Ok(function.intern())
    }

    pub(super) fn function_effects(&mut self, function: &mut FunctionType) -> Parsed<()> {
        function.is_async = self.eat_token("async") || self.eat_token("reasync");
        if self.eat_token("rethrows") {
            function.throws = Throws::Rethrows;
        } else if self.eat_token("throws") {
            function.throws = Throws::Untyped;
            if self.touches(b'(') && self.eat(b'(') {
                function.throws = Throws::Typed(self.ty()?);
                self.expect(b')')?;
            }
        }
        Ok(())
    }

    pub(super) fn function_results(&mut self, function: &mut FunctionType) -> Parsed<()> {
        let only = |ty| List::new(&[Param { label: None, attrs: List::EMPTY, ty }]);
        let mark = self.mark();
        if self.at("@lifetime") {
            function.lifetime = Some(self.type_attr());
        }
        if self.peek() != b'(' {
            self.reset(mark);
            let (attrs, ty) = self.passed_type()?;
            (function.lifetime, function.results) = (None, List::new(&[Param { label: None, attrs, ty }]));
            return Ok(());
        }
        let list = self.params()?;
        if self.at_arrow() {
            function.results = only(self.nested(|this| this.function_type(FunctionType::default(), &list))?);
        } else if self.at_suffix() {
            let tuple = self.tuple(&list);
            function.results = only(self.suffixes_and_composition(tuple)?);
        } else {
            (function.results, function.parenthesized) = (List::new(&list), list.len() == 1);
        }
        Ok(())
    }

    fn box_type(&mut self, generics: Generics) -> Parsed<Ty> {
        let mut fields = SmallVec::<[BoxField; 2]>::new();
        self.expect(b'{')?;
        self.comma_separated(b'}', |this| {
            let mutable = this.eat_token("var");
            if !mutable {
                this.expect_token("let")?;
            }
            this.ty().map(|ty| fields.push(BoxField { mutable, ty }))
        })?;
        let args = if self.peek() == b'<' { self.type_arguments()? } else { List::EMPTY };
        Ok(TyKind::Box { generics, fields: List::new(&fields), args }.intern())
    }

    fn eat_prefix_word(&mut self, word: &str) -> bool {
        self.at(word) && self.is_prefix_word() && self.eat_token(word)
    }

    fn prefixed(&mut self) -> Parsed<Ty> {
        Ok(if self.eat_prefix_word("any") {
            let constraint = self.ty()?;
            match *constraint.kind() {
                TyKind::Metatype { repr, instance } => TyKind::ExistentialMetatype { repr, constraint: instance },
                _ => TyKind::Existential(constraint),
            }
            .intern()
        } else if self.eat_prefix_word("repeat") {
            TyKind::Expansion(self.ty()?).intern()
        } else if self.eat_prefix_word("each") {
            TyKind::Each(self.ty()?).intern()
        } else if self.eat_token("@pack_element") {
            self.expect(b'(')?;
            let id = self.archetype()?;
            self.expect(b')')?;
            TyKind::PackElement { id, pack: self.ty()? }.intern()
        } else {
            let primary = self.primary()?;
            self.suffixes_and_composition(primary)?
        })
    }

    /// A UUID in quotes or a number. Either is numbered anew by its first appearance in the item.
    pub(super) fn archetype(&mut self) -> Parsed<Archetype> {
        let start = self.position;
        if self.peek().is_ascii_digit() {
            self.number()?;
        } else {
            self.string()?;
        }
        let (written, all) = (&self.text[start..self.previous_end], &mut self.source_map.archetypes);
        Ok(*self.archetypes.entry(written).or_insert_with(|| {
            all.push(written.into());
            Archetype(all.len() as u32 - 1)
        }))
    }

    fn primary(&mut self) -> Parsed<Ty> {
        let kind = match self.peek() {
            _ if let Some(name) = self.eat_raw_parameter() => TyKind::Named { parent: None, name, args: List::EMPTY },
            b'(' => return self.params().map(|params| self.tuple(&params)),
            b'~' if self.eat(b'~') => {
                TyKind::Inverse(self.nested(|this| this.primary().and_then(|ty| this.suffixes(ty)))?)
            }
            b'[' if self.eat(b'[') => {
                let first = self.ty()?;
                let kind = if self.eat(b':') {
                    TyKind::Sugar(Sugar::Dictionary, List::new(&[first, self.ty()?]))
                } else if self.eat_token("of") {
                    TyKind::Sugar(Sugar::InlineArray, List::new(&[first, self.ty()?]))
                } else {
                    TyKind::Sugar(Sugar::Array, List::new(&[first]))
                };
                self.expect(b']')?;
                kind
            }
            b'@' if self.eat_token("@opened") => {
                self.expect(b'(')?;
                let id = self.archetype()?;
                self.expect(b',')?;
                let existential = self.ty()?;
                self.expect(b')')?;
                TyKind::Opened { id, existential, name: self.symbol("`Self`")? }
            }
            b'-' | b'0'..=b'9' => {
                let end = self.word_end(self.position + 1);
                let value = self.text[self.position..end].parse().map_err(|_| self.expected("a type"))?;
                self.move_to(end);
                TyKind::Integer(value)
            }
            b'P' if self.eat_token("Pack{") => {
                let mut elements = SmallVec::<[Ty; 4]>::new();
                self.comma_separated(b'}', |this| this.ty().map(|ty| elements.push(ty)))?;
                TyKind::Pack(List::new(&elements))
            }
            b'B' if self.rest().starts_with(b"Builtin.") => {
                self.move_to(self.position + "Builtin.".len());
                TyKind::Builtin { name: self.symbol("a builtin type")?, args: self.adjacent_arguments()? }
            }
            _ => self.named_type()?,
        };
        Ok(kind.intern())
    }

    /// `Name<A>`, or `Module::Name<A>`, which is held as `Module.Name<A>` is.
    fn named_type(&mut self) -> Parsed<TyKind> {
        let first = self.symbol("a type")?;
        if !self.eat_selector() {
            return Ok(TyKind::Named { parent: None, name: first, args: self.adjacent_arguments()? });
        }
        let (name, args) = (self.symbol("a type")?, self.adjacent_arguments()?);
        if first == "Builtin" {
            Ok(TyKind::Builtin { name, args })
        } else {
            Ok(TyKind::Named { parent: Some(Ty::named(&first, &[])), name, args })
        }
    }

    fn adjacent_arguments(&mut self) -> Parsed<List<Ty>> {
        if self.peek() == b'<' && !self.on_new_line { self.type_arguments() } else { Ok(List::EMPTY) }
    }

    /// `<A, B>`
    pub(super) fn type_arguments(&mut self) -> Parsed<List<Ty>> {
        let mut args = SmallVec::<[Ty; 4]>::new();
        self.expect(b'<')?;
        self.comma_separated(b'>', |this| this.ty().map(|ty| args.push(ty)))?;
        Ok(List::new(&args))
    }

    fn at_suffix(&self) -> bool {
        self.touches(b'?') || self.touches(b'!') || self.peek() == b'.' && self.byte_at(self.position + 1) != b'.'
    }

    fn suffixes(&mut self, mut ty: Ty) -> Parsed<Ty> {
        while self.at_suffix() {
            let sugar = |sugar| TyKind::Sugar(sugar, List::new(&[ty]));
            let kind = if self.eat(b'?') {
                sugar(Sugar::Optional)
            } else if self.eat(b'!') {
                sugar(Sugar::Unwrapped)
            } else {
                self.expect(b'.')?;
                let mut name = self.word("a member type")?;
                // In `Outer.Module::Inner`, the module is only the one whose extension declares the member.
                if self.eat_selector() {
                    name = self.word("a member type")?;
                }
                match name {
                    "Type" => TyKind::Metatype { repr: None, instance: ty },
                    "Protocol" => sugar(Sugar::ProtocolMetatype),
                    name => {
                        TyKind::Named { parent: Some(ty), name: Symbol::new(name), args: self.adjacent_arguments()? }
                    }
                }
            };
            ty = kind.intern();
            if ty.depth() > MAX_DEPTH {
                return Err(self.too_deep());
            }
        }
        Ok(ty)
    }

    fn suffixes_and_composition(&mut self, primary: Ty) -> Parsed<Ty> {
        let first = self.suffixes(primary)?;
        if self.peek() != b'&' {
            return Ok(first);
        }
        let mut members = vec![first];
        while self.eat(b'&') {
            let primary = self.primary()?;
            members.push(self.suffixes(primary)?);
        }
        Ok(TyKind::Composition(List::new(&members)).intern())
    }

    /// Any number of `<...>`.
    pub(super) fn generics(&mut self) -> Parsed<Generics> {
        let mut levels = SmallVec::<[GenericLevel; 2]>::new();
        while self.peek() == b'<' {
            levels.push(self.generic_level()?);
        }
        Ok(List::new(&levels))
    }

    pub(super) fn generic_level(&mut self) -> Parsed<GenericLevel> {
        let mut params = SmallVec::<[GenericParam; 4]>::new();
        self.expect(b'<')?;
        while self.peek() != b'>' && !self.at("where") {
            self.type_attrs();
            let kind = if self.eat_prefix_word("each") {
                ParamKind::Pack
            } else if self.eat_prefix_word("let") {
                ParamKind::Value
            } else {
                ParamKind::Type
            };
            let name = self.generic_parameter()?;
            params.push(GenericParam { name, kind, bound: if self.eat(b':') { Some(self.ty()?) } else { None } });
            if !self.eat(b',') {
                break;
            }
        }
        let requirements = self.where_clause()?;
        self.expect(b'>')?;
        Ok(GenericLevel { params: List::new(&params), requirements })
    }

    pub(super) fn where_clause(&mut self) -> Parsed<List<Requirement>> {
        let mut requirements = SmallVec::<[Requirement; 4]>::new();
        let mut more = self.eat_token("where");
        while more {
            self.note_raw_subject();
            let subject = self.ty()?;
            let relation = if self.eat_token("==") {
                Relation::Same
            } else {
                self.expect(b':')?;
                Relation::Conforms
            };
            let start = self.position;
            let mut constraint = self.ty()?;
            // A layout with a size, such as `_Trivial(64)`, is one name.
            if self.touches(b'(') {
                self.bracketed()?;
                constraint = Ty::named(&self.text[start..self.previous_end], &[]);
            }
            requirements.push(Requirement { subject, relation, constraint });
            more = self.eat(b',');
        }
        Ok(List::new(&requirements))
    }
}
