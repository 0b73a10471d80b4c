//! Swift declarations. Bodies and initial values are skipped, and so is a member that cannot be read.

use resil_ir::decl::{Decl, DeclKind};
use resil_ir::ty::{GenericLevel, MAX_DEPTH, Sugar};
use resil_ir::{FunctionType, List, Param, Symbol, Ty, TyKind};
use smallvec::SmallVec;

use super::cursor::{is_word_byte, range};
use super::names::without_selectors;
use super::{Parsed, Parser};

const MODIFIERS: &[&str] = &[
    "public",
    "open",
    "package",
    "internal",
    "fileprivate",
    "private",
    "final",
    "static",
    "override",
    "required",
    "convenience",
    "dynamic",
    "optional",
    "lazy",
    "weak",
    "unowned",
    "indirect",
    "mutating",
    "nonmutating",
    "prefix",
    "postfix",
    "infix",
    "nonisolated",
    "isolated",
    "distributed",
    "consuming",
    "borrowing",
    "__consuming",
    "_const",
];

/// Words that introduce a member, and so make the `class` before them a modifier.
const MEMBER_KEYWORDS: &[&str] = &["func", "var", "let", "subscript"];

impl Parser<'_> {
    pub(super) fn declarations(&mut self) -> Vec<Decl> {
        let mut decls = Vec::new();
        while !self.at_end() {
            let mark = self.mark();
            if let Err(error) = self.declaration(&mut decls, 0) {
                // One error for a run of text that is no declaration, such as a body without its header.
                self.reset(mark);
                if self.errors.iter().all(|error| error.code == "unknown-isolation") {
                    self.errors.push(*self.headless_body().unwrap_or(error));
                }
                self.skip_line();
            }
        }
        decls
    }

    fn members(&mut self, depth: usize) -> Parsed<Vec<Decl>> {
        let brace = self.position;
        if depth > MAX_DEPTH {
            return Err(self.error_here(format!("declarations are nested more than {MAX_DEPTH} deep")));
        }
        self.expect(b'{')?;
        let mut members = Vec::new();
        while !self.eat(b'}') {
            if self.at_end() {
                self.report("syntax", range(brace, brace + 1), "this `{` is never closed".into());
                break;
            }
            let mark = self.mark();
            if let Err(error) = self.declaration(&mut members, depth) {
                self.errors.push(crate::SyntaxError { is_warning: true, code: "unread-declaration", ..*error });
                // It may be a stored property, so the type's layout is no longer known.
                members.push(self.new_decl(DeclKind::Unreadable, Symbol::new(""), List::EMPTY));
                self.reset(mark);
                self.skip_token();
                self.skip_until(|this| this.on_new_line);
            }
        }
        Ok(members)
    }

    fn skip_token(&mut self) {
        let end = match self.peek() {
            b'(' | b'[' | b'{' => self.closing_bracket(self.position),
            b'"' => self.string_end(self.position),
            b'`' => Some(self.name_end(self.position).max(self.position + 1)),
            _ => None,
        };
        self.move_to(end.unwrap_or(self.word_end(self.position).max(self.position + 1)).min(self.text.len()));
    }

    /// Skips tokens and bracketed groups until `stop`, or until the enclosing bracket closes.
    fn skip_until(&mut self, stop: impl Fn(&Self) -> bool) {
        while !(self.at_end() || stop(self) || matches!(self.peek(), b'}' | b')' | b';')) {
            self.skip_token();
        }
    }

    fn modifiers(&mut self) -> List<Symbol> {
        let mut modifiers = SmallVec::<[Symbol; 4]>::new();
        loop {
            let word = self.peek_word();
            let is_member_modifier = |this: &mut Self| {
                this.move_to(this.position + word.len());
                MEMBER_KEYWORDS.contains(&this.peek_word()) || MODIFIERS.contains(&this.peek_word())
            };
            if !(self.peek() == b'@'
                || MODIFIERS.contains(&word)
                || word == "class" && self.lookahead(is_member_modifier))
            {
                return List::new(&modifiers);
            }
            let mut end = self.attribute_end();
            if self.byte_at(end) == b'<' {
                end = self.closing_bracket(end).unwrap_or(end);
            }
            let start = self.position;
            let modifier = self.take_until(end);
            self.check_isolation_modifier(modifier, range(start, end));
            modifiers.push(Symbol::new(&without_selectors(modifier)));
        }
    }

    fn new_decl(&self, kind: DeclKind, name: Symbol, modifiers: List<Symbol>) -> Decl {
        let generics = GenericLevel::default();
        Decl { kind, name, modifiers, generics, inherits: List::EMPTY, ty: None, members: Vec::new() }
    }

    fn declared_name(&mut self) -> Parsed<Symbol> {
        // A name that the compiler has made from a raw identifier has no backticks.
        if self.peek() == b'$' {
            return Ok(Symbol::new(self.take_until(self.position + self.words(self.position).len())));
        }
        Ok(Symbol::new(self.word("a name")?.trim_matches('`')))
    }

    fn declaration(&mut self, decls: &mut Vec<Decl>, depth: usize) -> Parsed<()> {
        if self.eat(b';') {
            return Ok(());
        }
        if self.peek() == b'#' {
            return self.conditional_compilation();
        }
        let modifiers = self.modifiers();
        if self.peek() == b'#' {
            return self.conditional_compilation();
        }
        let (mark, keyword) = (self.mark(), self.peek_word());
        self.move_to(self.position + keyword.len());
        let kind = match keyword {
            "import" => DeclKind::Import,
            "struct" => DeclKind::Struct,
            "class" => DeclKind::Class,
            "actor" => DeclKind::Actor,
            "enum" => DeclKind::Enum,
            "protocol" => DeclKind::Protocol,
            "extension" => DeclKind::Extension,
            "typealias" => DeclKind::TypeAlias,
            "associatedtype" => DeclKind::AssociatedType,
            "func" | "init" | "subscript" => DeclKind::Function,
            "deinit" => DeclKind::Deinit,
            "operator" | "precedencegroup" | "macro" => DeclKind::Other,
            "case" => return self.cases(modifiers, decls),
            "var" | "let" => return self.variables(keyword == "var", modifiers, decls),
            _ => {
                self.reset(mark);
                return Err(self.found_instead(if depth == 0 {
                    "a SIL item or a Swift declaration"
                } else {
                    "a member"
                }));
            }
        };
        let mut decl = self.new_decl(kind, Symbol::new(keyword), modifiers);
        match kind {
            DeclKind::Import => {
                let line =
                    self.text[self.position..self.line_end(self.position)].split(['/', ';']).next().unwrap_or("");
                let path = line.split_whitespace().last().filter(|_| !self.on_new_line);
                decl.name = Symbol::new(path.ok_or_else(|| self.expected("a module"))?);
                self.skip_until(|this| this.on_new_line);
            }
            DeclKind::Function => self.function_declaration(&mut decl)?,
            DeclKind::Deinit => self.skip_body()?,
            DeclKind::Other => self.skip_until(|this| this.on_new_line && this.peek() != b'{'),
            _ => self.type_declaration(&mut decl, depth)?,
        }
        decls.push(decl);
        Ok(())
    }

    /// Takes the first branch of every `#if`: interfaces put what a new compiler understands there.
    fn conditional_compilation(&mut self) -> Parsed<()> {
        if !["#if", "#else", "#elseif", "#endif"].iter().any(|directive| self.at(directive)) {
            return Err(self.found_instead("a declaration"));
        }
        let mut depth = usize::from(self.at("#else") || self.at("#elseif"));
        self.skip_line();
        while depth > 0 && !self.at_end() {
            depth = depth + usize::from(self.at("#if")) - usize::from(self.at("#endif"));
            self.skip_line();
        }
        Ok(())
    }

    fn skip_body(&mut self) -> Parsed<()> {
        if self.peek() == b'{' { self.bracketed().map(drop) } else { Ok(()) }
    }

    fn type_declaration(&mut self, decl: &mut Decl, depth: usize) -> Parsed<()> {
        if decl.kind == DeclKind::Extension {
            let extended = self.ty()?;
            (decl.name, decl.ty) = (extended.path().unwrap_or(Symbol::new(extended.spelling())), Some(extended));
        } else {
            decl.name = self.declared_name()?;
        }
        if self.peek() == b'<' {
            decl.generics = self.generic_level()?;
        }
        let mut inherits = SmallVec::<[Ty; 4]>::new();
        while self.eat(if inherits.is_empty() { b':' } else { b',' }) {
            inherits.push(if self.eat_token("class") { Ty::named("AnyObject", &[]) } else { self.ty()? });
        }
        decl.inherits = List::new(&inherits);
        if self.eat(b'=') {
            decl.ty = Some(self.ty()?);
        }
        self.trailing_requirements(decl)?;
        if decl.kind.is_nominal() || decl.kind == DeclKind::Extension {
            decl.members = self.members(depth + 1)?;
        }
        Ok(())
    }

    fn trailing_requirements(&mut self, decl: &mut Decl) -> Parsed<()> {
        let trailing = self.where_clause()?;
        decl.generics.requirements = decl.generics.requirements.into_iter().chain(trailing).collect();
        Ok(())
    }

    fn function_declaration(&mut self, decl: &mut Decl) -> Parsed<()> {
        if decl.name == "func" {
            let is_word = is_word_byte(self.peek()) || self.peek() == b'`';
            decl.name = if is_word { self.declared_name()? } else { self.operator_name() };
        }
        let _is_failable = self.eat(b'?') || self.eat(b'!');
        if self.peek() == b'<' {
            decl.generics = self.generic_level()?;
        }
        let mut function = FunctionType { params: self.declared_params()?, ..FunctionType::default() };
        self.function_effects(&mut function)?;
        if self.eat_token("->") {
            self.function_results(&mut function)?;
        }
        decl.ty = Some(function.intern());
        self.trailing_requirements(decl)?;
        self.skip_body()
    }

    fn operator_name(&mut self) -> Symbol {
        let length = self.rest().iter().take_while(|byte| b"/=-+!*%<>&|^~?.".contains(byte)).count();
        let mut end = self.position + length;
        // In `==<T>`, the last `<` opens the generic parameters.
        if length > 1 && self.byte_at(end - 1) == b'<' && is_word_byte(self.byte_at(end)) {
            end -= 1;
        }
        Symbol::new(self.take_until(end))
    }

    fn declared_params(&mut self) -> Parsed<List<Param>> {
        let mut params = SmallVec::<[Param; 4]>::new();
        self.expect(b'(')?;
        self.comma_separated(b')', |this| {
            let mark = this.mark();
            while this.peek() == b'@' {
                this.move_to(this.attribute_end());
            }
            let label = this.label();
            if label.is_none() {
                this.reset(mark);
            }
            let mut ty = this.ty()?;
            if this.eat_token("...") {
                ty = TyKind::Sugar(Sugar::Variadic, List::new(&[ty])).intern();
            }
            params.push(Param { label, attrs: List::EMPTY, ty });
            if this.eat(b'=') {
                this.skip_until(|this| this.peek() == b',' && this.at_next_parameter());
            }
            Ok(())
        })?;
        Ok(List::new(&params))
    }

    /// Whether the comma here is followed by a label, as opposed to standing in a default value's `<A, B>`.
    fn at_next_parameter(&self) -> bool {
        let mut after = &self.text[self.position + 1..];
        while let Some(at) = after.find([':', '>', ',', '(', ')']) {
            match after[at..].strip_prefix("::") {
                Some(rest) => after = rest,
                None => return after.as_bytes()[at] != b'>',
            }
        }
        true
    }

    fn cases(&mut self, modifiers: List<Symbol>, decls: &mut Vec<Decl>) -> Parsed<()> {
        loop {
            let name = self.declared_name()?;
            let mut case = self.new_decl(DeclKind::Case, name, modifiers);
            if self.peek() == b'(' && !self.on_new_line {
                let element = |param: Param| resil_ir::ty::TupleElement {
                    label: param.label.filter(|label| !label.starts_with("_ ") && *label != "_"),
                    ty: param.ty,
                };
                let elements: List<_> = self.declared_params()?.into_iter().map(element).collect();
                case.ty = Some(match *elements {
                    [only] if only.label.is_none() => only.ty,
                    _ => TyKind::Tuple(elements).intern(),
                });
            }
            if self.eat(b'=') {
                self.skip_until(|this| this.on_new_line || this.peek() == b',');
            }
            decls.push(case);
            if !self.eat(b',') {
                return Ok(());
            }
        }
    }

    fn variables(&mut self, mutable: bool, modifiers: List<Symbol>, decls: &mut Vec<Decl>) -> Parsed<()> {
        let first = decls.len();
        loop {
            let mut names = Vec::new();
            if self.eat(b'(') {
                self.comma_separated(b')', |this| this.declared_name().map(|name| names.push(name)))?;
            } else {
                names.push(self.declared_name()?);
            }
            let ty = if self.eat(b':') { Some(self.ty()?) } else { None };
            let has_value = self.eat(b'=');
            if has_value {
                self.skip_token();
                self.skip_until(|this| this.on_new_line || this.peek() == b',' && this.at_next_parameter());
            }
            let accessors = if self.peek() == b'{' { Some(self.bracketed()?) } else { None };
            let only_observes = |text: &str| text.starts_with("willSet") || text.starts_with("didSet");
            let has = |wanted: &str| modifiers.iter().any(|modifier| *modifier == wanted);
            let stored = (has("@_hasStorage") || accessors.is_none_or(only_observes)) && !has("lazy");
            // In `var a, b: Int`, the type is that of both.
            for earlier in decls[first..].iter_mut().filter(|earlier| earlier.ty.is_none() && !has_value) {
                earlier.ty = ty;
            }
            for (index, &name) in names.iter().enumerate() {
                let ty = if names.len() == 1 { ty } else { ty.and_then(|ty| Some(ty.as_tuple()?.get(index)?.ty)) };
                decls.push(Decl { ty, ..self.new_decl(DeclKind::Variable { mutable, stored }, name, modifiers) });
            }
            if !self.eat(b',') {
                return Ok(());
            }
        }
    }
}
