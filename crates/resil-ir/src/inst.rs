//! One instruction: an opcode, its operands, and its immediates in the order that its syntax lists them.

use smallvec::SmallVec;
use smol_str::SmolStr;

use crate::attr::{Attr, AttrKind, TypeAttr, TypeAttrKind};
use crate::body::{BlockId, Value};
use crate::intern::{Interned, List, Symbol, intern, pooled};
use crate::opcode::{Opcode, Projection, Traits};
use crate::ty::{Archetype, FunctionType, Generics, Ty, TyKind};

pub type Operands = SmallVec<[Operand; 2]>;

#[derive(Debug, PartialEq, Eq)]
pub struct Inst {
    pub op: Opcode,
    /// Arguments of branch targets come last, in the order of the targets.
    pub operands: Operands,
    pub imms: List<Imm>,
}

// A derived clone would push the operands one by one, and each pass that changes a body clones all of it.
impl Clone for Inst {
    #[inline]
    fn clone(&self) -> Inst {
        let operands = match *self.operands {
            [] => Operands::new(),
            [only] => Operands::from_buf_and_len([only; 2], 1),
            [first, second] => Operands::from_buf([first, second]),
            _ => Operands::from_slice(&self.operands),
        };
        Inst { op: self.op, operands, imms: self.imms }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub value: Value,
    /// The `: $T` written after the value.
    pub stated: Option<Ty>,
}

impl From<Value> for Operand {
    fn from(value: Value) -> Operand {
        Operand { value, stated: None }
    }
}

/// Whatever an instruction holds that is not a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Imm {
    Attr(Attr),
    /// A type written after `$`.
    Type(Ty),
    /// A Swift type, as in a cast.
    Formal(Ty),
    Member(Member),
    /// The Swift type that tells overloads of the preceding member apart.
    MemberType(Ty),
    /// A function or global.
    Symbol(Symbol),
    Substitutions(List<Ty>),
    Generics(Generics),
    Target(Target),
    Int(i64),
    /// A number that `Int` would not print back: a float's bits, or a very wide integer.
    Digits(Symbol),
    /// A string literal, with its escapes as written.
    String(Symbol),
    Word(Symbol),
    Ownership(Ownership),
    /// The trailing `forwarding: @owned`.
    Forwarding(Ownership),
    Variable(Interned<Variable>),
    KeyPath(Interned<KeyPath>),
    /// The archetype that `open_pack_element` binds.
    Archetype(Archetype),
    /// Text between the operands of an instruction that resil does not know, a branch's profile count, or a part of a
    /// variable's transform.
    Verbatim(Symbol),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub block: BlockId,
    pub arg_count: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ownership {
    /// Trivial values and addresses: nothing to keep alive.
    None,
    Unowned,
    Owned,
    Guaranteed,
}

impl Ownership {
    pub fn name(self) -> &'static str {
        match self {
            Ownership::None => "none",
            Ownership::Unowned => "unowned",
            Ownership::Owned => "owned",
            Ownership::Guaranteed => "guaranteed",
        }
    }

    /// The ownership that a block argument's attributes state.
    pub fn stated(attrs: List<TypeAttr>) -> Ownership {
        let of = |attr: &TypeAttr| match attr.kind() {
            TypeAttrKind::Owned => Some(Ownership::Owned),
            TypeAttrKind::Guaranteed | TypeAttrKind::Reborrow => Some(Ownership::Guaranteed),
            TypeAttrKind::Unowned => Some(Ownership::Unowned),
            _ => None,
        };
        attrs.iter().find_map(of).unwrap_or(Ownership::None)
    }

    /// The attributes that state this ownership on a block argument.
    pub fn attrs(self) -> List<TypeAttr> {
        match self {
            Ownership::None => List::EMPTY,
            Ownership::Unowned => List::<TypeAttr>::EMPTY.with(TypeAttrKind::Unowned),
            Ownership::Owned => List::<TypeAttr>::EMPTY.with(TypeAttrKind::Owned),
            Ownership::Guaranteed => List::<TypeAttr>::EMPTY.with(TypeAttrKind::Guaranteed),
        }
    }
}

/// A reference to a Swift declaration: `#Outer.Inner.name!getter`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Member(Interned<MemberParts>);

#[derive(Debug)]
struct MemberParts {
    text: SmolStr,
    owner: Option<Symbol>,
    name: Symbol,
    accessor: Option<Symbol>,
}

/// The owner of a member of a local type is printed as `<abstract function>Local`, or with a closure in its place.
fn without_function(owner: &str) -> &str {
    let (before_quotes, _) = owner.split_once('`').unwrap_or((owner, ""));
    &owner[before_quotes.rfind('>').map_or(0, |end| end + 1)..]
}

impl Member {
    /// `text` is what follows the `#`.
    pub fn new(text: &str) -> Member {
        Member(Interned(intern(text, |parts: &MemberParts, text| *parts.text == **text, Member::split)))
    }

    fn split(text: &str) -> MemberParts {
        let (mut at, mut dot) = (0, None);
        while at < text.len() && text.as_bytes()[at] != b'!' {
            let starts_name = at == dot.map_or(0, |dot| dot + 1);
            match text.as_bytes()[at] {
                b'.' => dot = Some(at),
                // An operator or a raw identifier may hold the `.` and `!` that separate the other parts.
                quote @ (b'"' | b'`') if starts_name => {
                    at += text[at + 1..].find(char::from(quote)).map_or(0, |length| length + 1);
                }
                _ => {}
            }
            at += 1;
        }
        let (path, accessor) = text.split_at(at);
        let name = &path[dot.map_or(0, |dot| dot + 1)..];
        let unquoted = ['"', '`'].into_iter().find_map(|quote| name.strip_prefix(quote)?.strip_suffix(quote));
        MemberParts {
            text: text.into(),
            owner: dot.map(|dot| Symbol::new(&without_function(&path[..dot]).replace('`', ""))),
            name: Symbol::new(unquoted.unwrap_or(name)),
            accessor: accessor.strip_prefix('!').map(Symbol::new),
        }
    }

    pub fn text(self) -> &'static str {
        &self.0.get().text
    }

    /// The dotted name of the type that declares it.
    pub fn owner(self) -> Option<Symbol> {
        self.0.owner
    }

    pub fn name(self) -> Symbol {
        self.0.name
    }

    /// What follows the `!`.
    pub fn accessor(self) -> Option<Symbol> {
        self.0.accessor
    }
}

/// The Swift variable that a value or an allocation stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Variable {
    /// `Some(true)` for `var`, `Some(false)` for `let`.
    pub mutable: Option<bool>,
    pub name: Option<Symbol>,
    pub argument_number: Option<u32>,
    pub implicit: bool,
    pub ty: Option<Ty>,
    /// The debug expression: operators as words, each followed by its arguments.
    pub expression: List<Imm>,
    /// The block that computes the variable from the operands. Only a debugger runs it, so it is kept as text, apart
    /// from its types.
    pub transform: List<Imm>,
}

impl Variable {
    /// The variable with `map` applied to the parts of its expression and its transform.
    #[must_use]
    pub fn map_imms(self, map: &mut dyn FnMut(Imm) -> Imm) -> Variable {
        let expression = self.expression.into_iter().map(&mut *map).collect();
        Variable { expression, transform: self.transform.into_iter().map(map).collect(), ..self }
    }

    fn imms(self) -> impl Iterator<Item = Imm> {
        self.expression.into_iter().chain(self.transform)
    }
}

/// A key path pattern. Its types mention only its own generic parameters.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct KeyPath {
    pub generics: Generics,
    pub components: Vec<KeyPathComponent>,
}

/// What stands between semicolons in a key path. The first field's label is the component's kind.
pub type KeyPathComponent = Vec<KeyPathField>;

/// `getter @f : $T`, `stored_property #S.x : $Int`, `root $S` and the like.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct KeyPathField {
    pub label: Symbol,
    pub subject: Option<Imm>,
    pub substitutions: List<Ty>,
    /// What follows the colon.
    pub annotation: Option<Imm>,
    pub indices: Vec<KeyPathIndex>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct KeyPathIndex {
    pub operand: u32,
    pub formal: Ty,
    pub lowered: Ty,
}

pooled!(MemberParts, Variable, KeyPath, Box<[Imm]>);

impl Imm {
    /// The immediate with `map` applied to each type in which the function's generic parameters are in scope.
    #[must_use]
    pub fn map_types(self, map: &mut dyn FnMut(Ty) -> Ty) -> Imm {
        match self {
            Imm::Type(ty) => Imm::Type(map(ty)),
            Imm::Formal(ty) => Imm::Formal(map(ty)),
            Imm::Substitutions(types) => Imm::Substitutions(types.into_iter().map(map).collect()),
            Imm::Variable(variable) if variable.ty.is_some() || variable.imms().next().is_some() => {
                let variable = variable.map_imms(&mut |imm| imm.map_types(map));
                Imm::Variable(Interned::new(Variable { ty: variable.ty.map(map), ..variable }))
            }
            other => other,
        }
    }

    /// Visits the types that [`Imm::map_types`] maps.
    pub fn for_each_type(self, visit: &mut impl FnMut(Ty)) {
        match self {
            Imm::Type(ty) | Imm::Formal(ty) => visit(ty),
            Imm::Substitutions(types) => types.into_iter().for_each(visit),
            Imm::Variable(variable) => {
                variable.ty.into_iter().for_each(&mut *visit);
                variable.imms().for_each(|imm| imm.for_each_type(visit));
            }
            _ => {}
        }
    }
}

macro_rules! immediates {
    ($($(#[$doc:meta])* $first:ident $(/ $all:ident)?: $variant:ident -> $ty:ty;)+) => {$(
        $(#[$doc])*
        pub fn $first(&self) -> Option<$ty> {
            self.imms.iter().find_map(|imm| if let Imm::$variant(found) = *imm { Some(found) } else { None })
        }

        $(pub fn $all(&self) -> impl DoubleEndedIterator<Item = $ty> + use<> {
            self.imms.into_iter().filter_map(|imm| if let Imm::$variant(found) = imm { Some(found) } else { None })
        })?
    )+};
}

impl Inst {
    pub fn new(op: Opcode, operands: &[Value], imms: &[Imm]) -> Inst {
        Inst { op, operands: operands.iter().map(|&value| value.into()).collect(), imms: List::new(imms) }
    }

    immediates! {
        first_attr / attrs: Attr -> Attr;
        first_type / types: Type -> Ty;
        first_formal / formals: Formal -> Ty;
        member / members: Member -> Member;
        first_target / targets: Target -> Target;
        first_ownership / ownerships: Ownership -> Ownership;
        member_type: MemberType -> Ty;
        /// The function or global that it names.
        symbol: Symbol -> Symbol;
        generics: Generics -> Generics;
        int: Int -> i64;
        /// Its string literal; for a `builtin`, the name.
        string: String -> Symbol;
        word: Word -> Symbol;
        forwarding: Forwarding -> Ownership;
        variable: Variable -> Interned<Variable>;
        key_path: KeyPath -> Interned<KeyPath>;
    }

    pub fn last_type(&self) -> Option<Ty> {
        self.types().next_back()
    }

    pub fn substitutions(&self) -> List<Ty> {
        let found =
            self.imms.iter().find_map(|imm| if let Imm::Substitutions(list) = *imm { Some(list) } else { None });
        found.unwrap_or_default()
    }

    pub fn attr(&self, kind: AttrKind) -> Option<Attr> {
        self.attrs().find(|attr| attr.kind() == kind)
    }

    pub fn has(&self, kind: AttrKind) -> bool {
        self.attr(kind).is_some()
    }

    /// Whether the opcode has any of `traits`.
    pub fn is(&self, traits: Traits) -> bool {
        self.op.info().traits.intersects(traits)
    }

    pub fn operand(&self, index: usize) -> Option<Value> {
        self.operands.get(index).map(|operand| operand.value)
    }

    /// The operand of an instruction that has exactly one, such as `copy_value` or `return`.
    pub fn only_operand(&self) -> Option<Value> {
        match *self.operands {
            [only] => Some(only.value),
            _ => None,
        }
    }

    /// The operand that its address result points into, if it derives that from one.
    pub fn address_base(&self) -> Option<Value> {
        match self.op.info().projection {
            Projection::NoProjection => None,
            Projection::PackElement => self.operand(1),
            Projection::Access
            | Projection::Subobject
            | Projection::Offset
            | Projection::Cast
            | Projection::Contents
            | Projection::Heap => self.operand(0),
        }
    }

    pub fn values(&self) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + '_ {
        self.operands.iter().map(|operand| operand.value)
    }

    /// The callee's type as a call states it, before substitution.
    pub fn callee_type(&self) -> Option<&'static FunctionType> {
        self.is(Traits::APPLY).then(|| self.last_type()?.as_function())?
    }

    /// Each target with the range of the operands that it is passed.
    pub fn edges(&self) -> impl Iterator<Item = (BlockId, std::ops::Range<usize>)> + use<> {
        let passed: usize = self.targets().map(|target| target.arg_count as usize).sum();
        let mut next = self.operands.len().saturating_sub(passed);
        self.targets().map(move |target| {
            let start = next;
            next += target.arg_count as usize;
            (target.block, start..next)
        })
    }

    /// Makes the target at `index` be `block`, with these arguments.
    pub(crate) fn set_target(&mut self, index: usize, block: BlockId, arguments: &[Operand]) {
        let (_, old_arguments) = self.edges().nth(index).expect("the terminator has this edge");
        let start = old_arguments.start;
        self.operands.drain(old_arguments);
        self.operands.insert_from_slice(start, arguments);
        let mut targets_seen = 0;
        self.map_imms(|imm| {
            if let Imm::Target(_) = imm {
                targets_seen += 1;
                if targets_seen == index + 1 {
                    return Imm::Target(Target { block, arg_count: arguments.len() as u32 });
                }
            }
            imm
        });
    }

    /// Whether it makes a closure whose context is on the stack.
    pub fn is_stack_closure(&self) -> bool {
        self.op == Opcode::PartialApply && self.has(AttrKind::OnStack)
    }

    /// Whether its result must be freed in stack order.
    pub fn allocates_stack(&self) -> bool {
        let is_on_stack = self.is(Traits::STACK)
            || matches!(self.op, Opcode::AllocRef | Opcode::AllocRefDynamic) && self.has(AttrKind::Stack);
        is_on_stack && !self.has(AttrKind::NonNested)
    }

    /// Whether a pass of the compiler has yet to judge the program by it.
    pub fn awaits_diagnostics(&self) -> bool {
        use Opcode::*;
        self.is(Traits::RAW_ONLY)
            || matches!(
                self.op,
                MarkUnresolvedNonCopyableValue | MarkUnresolvedMoveAddr | MarkUnresolvedReferenceBinding
            )
            || self.op == MoveValue && self.has(AttrKind::AllowsDiagnostics)
            || self.op == MarkDependence && self.has(AttrKind::Unresolved)
    }

    /// The archetype that this instruction binds.
    pub fn opened_archetype(&self) -> Option<Archetype> {
        fn root(ty: Ty) -> Option<Archetype> {
            match *ty.kind() {
                TyKind::Opened { id, .. } => Some(id),
                TyKind::Address(inner) | TyKind::Metatype { instance: inner, .. } => root(inner),
                TyKind::Attributed(_, inner) => root(inner),
                _ => None,
            }
        }
        match self.imms.last() {
            _ if !self.is(Traits::OPENS) => None,
            Some(&Imm::Archetype(id)) => Some(id),
            _ => root(self.last_type()?),
        }
    }

    /// Every function and global that it names, in a key path too.
    pub fn for_each_symbol(&self, mut visit: impl FnMut(Symbol)) {
        let in_key_path = self.key_path().into_iter().flat_map(|path| path.get().components.iter().flatten());
        for imm in self.imms.into_iter().chain(in_key_path.filter_map(|field| field.subject)) {
            if let Imm::Symbol(symbol) = imm {
                visit(symbol);
            }
        }
    }

    pub fn map_imms(&mut self, mut map: impl FnMut(Imm) -> Imm) {
        // Most calls change nothing, and then need no lookup.
        for (position, imm) in self.imms.into_iter().enumerate() {
            let mapped = map(imm);
            if mapped != imm {
                let mut imms = SmallVec::<[Imm; 8]>::from_slice(&self.imms);
                imms[position] = mapped;
                for later in &mut imms[position + 1..] {
                    *later = map(*later);
                }
                self.imms = List::new(&imms);
                return;
            }
        }
    }

    /// Applies `map` to the types in its immediates and to those stated for its operands.
    pub fn map_types(&mut self, map: &mut dyn FnMut(Ty) -> Ty) {
        self.map_imms(|imm| imm.map_types(map));
        for operand in &mut self.operands {
            operand.stated = operand.stated.map(&mut *map);
        }
    }
}
