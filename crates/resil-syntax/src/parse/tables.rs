//! The top-level SIL items other than functions.

use resil_ir::tables::{
    Conformance, CoverageMap, DefaultOverrideTable, DefaultWitnessTable, DifferentiabilityWitness, Global, MethodEntry,
    MoveOnlyDeinit, Property, Scope, ScopeParent, Stage, VTable, WitnessEntry, WitnessTable,
};
use resil_ir::ty::MAX_DEPTH;
use resil_ir::{Symbol, Ty};

use super::{Parsed, Parser};

impl Parser<'_> {
    fn skip_keyword(&mut self) {
        self.move_to(self.word_end(self.position));
    }

    /// Calls `entry` until `done`. An entry that fails costs its line.
    fn lines<T>(&mut self, done: impl Fn(&Self) -> bool, mut entry: impl FnMut(&mut Self) -> Parsed<T>) -> Vec<T> {
        let mut entries = Vec::new();
        while !self.at_end() && !done(self) {
            let mark = self.mark();
            match entry(self) {
                Ok(entry) => entries.push(entry),
                Err(error) => {
                    let is_at_start = self.position == mark.position;
                    self.errors.push(*if is_at_start { self.found_instead("an entry") } else { error });
                    self.reset(mark);
                    self.skip_line();
                }
            }
        }
        entries
    }

    fn braced<T>(&mut self, entry: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.expect(b'{')?;
        let entries = self.lines(|this| this.peek() == b'}', entry);
        if let Err(error) = self.expect(b'}') {
            self.errors.push(*error);
        }
        Ok(entries)
    }

    pub(super) fn stage(&mut self) -> Parsed<Stage> {
        self.skip_keyword();
        let stages = [("raw", Stage::Raw), ("canonical", Stage::Canonical), ("lowered", Stage::Lowered)];
        let found = stages.into_iter().find(|(name, _)| self.eat_token(name));
        found.map(|(_, stage)| stage).ok_or_else(|| self.expected("`raw`, `canonical` or `lowered`"))
    }

    pub(super) fn global(&mut self) -> Parsed<Global> {
        self.skip_keyword();
        let (linkage, attrs, name) = (self.linkage(), self.attrs()?, self.item_name()?);
        self.expect(b':')?;
        let ty = self.sil_type()?;
        let mut initializer = None;
        if self.eat(b'=') {
            self.expect(b'{')?;
            initializer = Some(self.body(true));
            self.expect(b'}')?;
        }
        Ok(Global { name, linkage, attrs, ty, initializer })
    }

    pub(super) fn vtable(&mut self) -> Parsed<VTable> {
        self.skip_keyword();
        let attrs = self.attrs()?;
        self.eat(b'$');
        let class = self.type_before("{")?;
        Ok(VTable { attrs, class, entries: self.braced(Self::vtable_entry)?.into_iter().flatten().collect() })
    }

    /// `None` for a conformance, which a vtable lists only to speed up casts.
    fn vtable_entry(&mut self) -> Parsed<Option<MethodEntry>> {
        if self.eat_token("conformance") {
            self.conformance(0)?;
        } else if self.eat_token("no_conformance") {
            self.ty()?;
            // The rest of a raw identifier.
            if !self.on_new_line && self.peek() != b'}' {
                self.skip_line();
            }
        } else {
            return self.method_entry().map(Some);
        }
        Ok(None)
    }

    /// `#C.f: SwiftType : @function [inherited]`
    fn method_entry(&mut self) -> Parsed<MethodEntry> {
        let member = self.member()?;
        self.expect(b':')?;
        let mark = self.mark();
        let mut member_type = None;
        if self.peek() != b'@' || self.lookahead(|this| this.ty().is_ok() && this.peek() == b':' && !this.on_new_line) {
            match self.ty() {
                Ok(ty) if self.eat(b':') => member_type = Some(ty),
                _ => self.reset(mark),
            }
        }
        self.linkage();
        let function = if self.eat_token("nil") { None } else { Some(self.global_name()?) };
        Ok(MethodEntry { member, member_type, function, attrs: self.attrs()? })
    }

    pub(super) fn witness_table(&mut self) -> Parsed<WitnessTable> {
        self.skip_keyword();
        let (linkage, attrs, conformance) = (self.linkage(), self.attrs()?, self.conformance(0)?);
        let entries = if self.peek() == b'{' { Some(self.braced(Self::witness_entry)?) } else { None };
        Ok(WitnessTable { linkage, attrs, conformance, entries })
    }

    fn conformance(&mut self, depth: usize) -> Parsed<Conformance> {
        if depth > MAX_DEPTH {
            return Err(self.error_here(format!("this conformance is nested more than {MAX_DEPTH} deep")));
        }
        if self.eat_token("dependent") {
            return Ok(Conformance::Dependent(if self.on_new_line { None } else { Some(self.ty()?) }));
        }
        let (generics, ty) = (self.generics()?, self.ty()?);
        self.expect(b':')?;
        let base = |this: &mut Self| {
            this.expect(b'(')?;
            let base = this.conformance(depth + 1)?;
            this.expect(b')').map(|()| Box::new(base))
        };
        if self.eat_token("specialize") {
            return Ok(Conformance::Specialized { ty, substitutions: self.type_arguments()?, base: base(self)? });
        }
        if self.eat_token("inherit") {
            return Ok(Conformance::Inherited { ty, base: base(self)? });
        }
        let protocol = self.type_before("module ")?;
        self.expect_token("module")?;
        Ok(Conformance::Normal { generics, ty, protocol, module: self.symbol("a module")? })
    }

    fn witness_entry(&mut self) -> Parsed<WitnessEntry> {
        let keyword = self.peek_word();
        let requirement = |this: &mut Self| -> Parsed<(Ty, Ty, Conformance)> {
            this.expect(b'(')?;
            let subject = this.type_before(":")?;
            this.expect(b':')?;
            let protocol = this.type_before("):")?;
            this.expect(b')')?;
            this.expect(b':')?;
            Ok((subject, protocol, this.conformance(0)?))
        };
        let mark = self.mark();
        self.skip_keyword();
        Ok(match keyword {
            "no_default" => WitnessEntry::NoDefault,
            "method" => WitnessEntry::Method(self.method_entry()?),
            "associated_type" => {
                let name = self.type_before(":")?.path().ok_or_else(|| self.expected("an associated type"))?;
                self.expect(b':')?;
                WitnessEntry::AssociatedType { name, ty: self.ty()? }
            }
            "base_protocol" => {
                let protocol = self.type_before(":")?;
                self.expect(b':')?;
                WitnessEntry::BaseProtocol { protocol, conformance: self.conformance(0)? }
            }
            "associated_conformance" | "associated_type_protocol" => {
                let (subject, protocol, conformance) = requirement(self)?;
                WitnessEntry::AssociatedConformance { subject, protocol, conformance }
            }
            "conditional_conformance" => {
                let (subject, protocol, conformance) = requirement(self)?;
                WitnessEntry::ConditionalConformance { subject, protocol, conformance }
            }
            _ => {
                self.reset(mark);
                return Err(self.found_instead("an entry"));
            }
        })
    }

    pub(super) fn default_witness_table(&mut self) -> Parsed<DefaultWitnessTable> {
        self.skip_keyword();
        let (linkage, protocol) = (self.linkage(), self.type_before("{")?);
        Ok(DefaultWitnessTable { linkage, protocol, entries: self.braced(Self::witness_entry)? })
    }

    pub(super) fn default_override_table(&mut self) -> Parsed<DefaultOverrideTable> {
        self.skip_keyword();
        self.linkage();
        let class = self.type_before("{")?;
        let entries = self.braced(|this| {
            let replacement = this.member()?;
            this.expect(b':')?;
            Ok((replacement, this.method_entry()?))
        })?;
        Ok(DefaultOverrideTable { class, entries })
    }

    fn typed_name(&mut self) -> Parsed<(Symbol, Ty)> {
        let name = self.global_name()?;
        self.expect(b':')?;
        Ok((name, self.sil_type()?))
    }

    pub(super) fn differentiability_witness(&mut self) -> Parsed<DifferentiabilityWitness> {
        self.skip_keyword();
        let (linkage, attrs, generics) = (self.linkage(), self.attrs()?, self.generics()?);
        let (original, original_type) = self.typed_name()?;
        let (mut jvp, mut vjp) = (None, None);
        if self.peek() == b'{' {
            self.braced(|this| {
                let derivative = if this.eat_token("jvp") {
                    &mut jvp
                } else {
                    this.expect_token("vjp")?;
                    &mut vjp
                };
                this.expect(b':')?;
                this.typed_name().map(|function| *derivative = Some(function))
            })?;
        }
        Ok(DifferentiabilityWitness { linkage, attrs, generics, original, original_type, jvp, vjp })
    }

    pub(super) fn property(&mut self) -> Parsed<Property> {
        self.skip_keyword();
        let (attrs, member, generics) = (self.attrs()?, self.member()?, self.generics()?);
        self.expect(b'(')?;
        let component = if self.peek() == b')' { Vec::new() } else { self.key_path_component()? };
        self.expect(b')')?;
        Ok(Property { attrs, member, generics, component })
    }

    pub(super) fn move_only_deinit(&mut self) -> Parsed<MoveOnlyDeinit> {
        self.skip_keyword();
        let attrs = self.attrs()?;
        self.eat(b'$');
        let ty = self.type_before("{")?;
        self.expect(b'{')?;
        let function = self.global_name()?;
        self.expect(b'}')?;
        Ok(MoveOnlyDeinit { attrs, ty, function })
    }

    pub(super) fn coverage_map(&mut self) -> Parsed<CoverageMap> {
        self.skip_keyword();
        let (file, function) = (Symbol::new(self.string()?), Symbol::new(self.string()?));
        self.string()?;
        self.number()?;
        let regions = self.braced(|this| Ok(Symbol::new(this.take_until(this.line_end(this.position)).trim_end())))?;
        Ok(CoverageMap { file, function, regions })
    }

    pub(super) fn scopes(&mut self) -> Vec<Scope> {
        self.lines(|_| false, Self::scope)
    }

    fn scope(&mut self) -> Parsed<Scope> {
        self.expect_token("sil_scope")?;
        let id = self.unsigned()?;
        self.expect(b'{')?;
        let loc = if self.eat_token("loc") { Some(self.loc()?) } else { None };
        self.expect_token("parent")?;
        let parent = match self.peek() {
            b'@' => self.typed_name().map(|(name, ty)| ScopeParent::Function(name, ty))?,
            _ => ScopeParent::Scope(self.unsigned()?),
        };
        let inlined_at = if self.eat_token("inlined_at") { Some(self.unsigned()?) } else { None };
        self.expect(b'}')?;
        Ok(Scope { id, loc, parent, inlined_at })
    }
}
