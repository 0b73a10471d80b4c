//! What to call values, callees and actors, in the words of the Swift source.

use resil_analysis::{Message, message};
use resil_ir::opcode::Region;
use resil_ir::{Inst, InstId, Opcode, Traits, Ty, TyKind, Value};
use resil_types::demangle::{EntityKind, demangle};
use rustc_hash::FxHashMap;

use crate::actors::Actor;
use crate::context::{Context, arguments, is_result};
use crate::phrases;
use crate::symbols::{dotted, entity, entity_of};

pub(crate) struct Names<'a, 'd> {
    cx: &'a Context<'a, 'd>,
    /// What each temporary holds: the value stored in a stack slot, or the enum that a payload came from.
    contents: FxHashMap<Value, Value>,
    /// The call that puts its result in each temporary.
    fillers: FxHashMap<Value, InstId>,
    /// With no Swift behind the function, its reader knows the names of its values.
    is_hand_written: bool,
}

/// A path with more steps than this is no help to the reader.
const MAX_STEPS: usize = 48;

impl<'a, 'd> Names<'a, 'd> {
    pub(crate) fn new(cx: &'a Context<'a, 'd>) -> Names<'a, 'd> {
        let (mut contents, mut fillers) = (FxHashMap::default(), FxHashMap::default());
        for &id in &cx.order {
            let inst = &cx.body[id];
            fillers.extend(arguments(inst).filter(|it| is_result(it.1)).map(|(slot, _)| (slot, id)));
            let Some(source) = inst.operand(0) else { continue };
            if inst.op.info().region == Region::Store
                && let Some(slot) = inst.operand(1).map(|dest| cx.root(dest))
                && cx.body.definition(slot).is_some_and(|it| matches!(it.op, Opcode::AllocStack | Opcode::AllocBox))
                && cx.ty(slot).and_then(Ty::as_tuple).is_none()
            {
                contents.entry(slot).or_insert(source);
            } else if inst.op == Opcode::SwitchEnum && cx.ty(source).and_then(Ty::optional_payload).is_some() {
                contents.extend(inst.targets().flat_map(|it| &cx.body[it.block].args).map(|&arg| (arg, source)));
            }
        }
        let is_hand_written =
            cx.variables.is_empty() && demangle(cx.input.function.header.name).is_none() && !cx.is_script();
        Names { cx, contents, fillers, is_hand_written }
    }

    /// The Swift expression for a value, such as `self.guest`, if it is a variable or is reached from one.
    pub(crate) fn path(&self, value: Value) -> Option<String> {
        Some(self.variable_and_path(value)?.1)
    }

    /// What a temporary holds, or else the value itself.
    pub(crate) fn content(&self, value: Value) -> Value {
        self.contents.get(&self.cx.root(value)).copied().unwrap_or(value)
    }

    /// The variable with which a value's path begins.
    pub(crate) fn variable(&self, value: Value) -> Option<Value> {
        let (variable, path) = self.variable_and_path(value)?;
        (!path.contains('[')).then_some(variable)
    }

    fn variable_and_path(&self, mut value: Value) -> Option<(Value, String)> {
        let (cx, mut suffix) = (self.cx, String::new());
        for _ in 0..MAX_STEPS {
            if let Some((name, _)) = cx.variables.get(&value) {
                return Some((value, format!("{name}{suffix}")));
            }
            if let Some(&content) = self.contents.get(&value) {
                value = content;
                continue;
            }
            let filler = self.fillers.get(&value).map(|&id| &cx.body[id]);
            let inst = filler.or_else(|| cx.body.definition(value))?;
            if let Some(global) = self.global(inst) {
                return Some((value, global + &suffix));
            }
            let (base, step) = self.step(inst, value)?;
            suffix.insert_str(0, &step);
            value = base;
        }
        None
    }

    fn global(&self, inst: &Inst) -> Option<String> {
        let variable = match inst.op {
            Opcode::GlobalAddr => entity(inst.symbol()?)?,
            Opcode::Apply => entity_of(EntityKind::Addressor, self.cx.callee_name(inst)?)?,
            _ => return None,
        };
        Some(dotted(variable.owners.iter().copied().chain([variable.name])))
    }

    /// The value that `result` is reached from, and what the source adds to its name.
    fn step(&self, inst: &Inst, result: Value) -> Option<(Value, String)> {
        use Opcode::*;
        let cx = self.cx;
        let element = |index: usize| {
            let label = inst.operand(0).and_then(|tuple| cx.ty(tuple)?.object().as_tuple()?.get(index)?.label);
            label.map_or(format!(".{index}"), |label| format!(".{label}"))
        };
        let step = match inst.op {
            StructExtract | StructElementAddr | RefElementAddr => format!(".{}", inst.member()?.name()),
            TupleExtract | TupleElementAddr => element(usize::try_from(inst.int()?).ok()?),
            DestructureTuple => element(cx.body.position(result)?),
            Apply | BeginApply if cx.calls_accessor(inst) => {
                let name = self.callee(inst)?;
                let step = if name == "subscript" { "[...]".into() } else { format!(".{name}") };
                return Some((inst.values().skip(1).next_back()?, step));
            }
            Enum if cx.ty(result).and_then(Ty::optional_payload).is_some() => String::new(),
            StoreBorrow | PointerToAddress | InitExistentialRef | OpenExistentialRef | LoadWeak => String::new(),
            _ if inst.op.info().region == Region::Alias || inst.op.is_function_conversion() => String::new(),
            _ => return None,
        };
        Some((inst.operand(0)?, step))
    }

    pub(crate) fn is_closure(&self, value: Value) -> bool {
        self.cx.ty(value).and_then(|ty| ty.object().as_function()).is_some()
    }

    /// A name that the reader can find in the source: a Swift path or, in SIL without variables, the value's own.
    pub(crate) fn name(&self, value: Value) -> Option<Message> {
        match self.path(value) {
            Some(path) => Some(format!("`{path}`").into()),
            None if self.is_hand_written => Some(self.cx.root(value).into()),
            None => None,
        }
    }

    /// Its name, or else what kind of value it is.
    pub(crate) fn describe(&self, value: Value) -> Message {
        self.name(value).unwrap_or_else(|| match self.swift_type(value) {
            _ if self.is_closure(value) => "the closure".into(),
            _ if let Some(callee) = self.producer(value) => result_of(&callee),
            Some(ty) => format!("the `{ty}` value").into(),
            None => "the value".into(),
        })
    }

    /// The function that returned a temporary.
    fn producer(&self, value: Value) -> Option<String> {
        let root = self.cx.root(value);
        let call = self.cx.body.defining_inst(self.contents.get(&root).map_or(root, |&it| self.cx.root(it)));
        let call = self.fillers.get(&root).copied().or(call).map(|id| &self.cx.body[id])?;
        self.callee(call.is(Traits::CALLS).then_some(call)?).filter(|name| !name.starts_with('_'))
    }

    /// Whether a description already says that the value comes from this call.
    pub(crate) fn is_result_of(&self, description: &Message, call: &Inst) -> bool {
        self.callee(call).is_some_and(|callee| *description == result_of(&callee))
    }

    pub(crate) fn swift_type(&self, value: Value) -> Option<Ty> {
        let ty = self.cx.content_type(value)?.object();
        match *ty.kind() {
            TyKind::Attributed(_, inner) | TyKind::PackElement { pack: inner, .. } => Some(inner),
            TyKind::Opened { existential, .. } => Some(existential),
            TyKind::Metatype { instance, .. } => Some(match *instance.kind() {
                TyKind::Opened { existential, .. } if let TyKind::Existential(constraint) = *existential.kind() => {
                    TyKind::ExistentialMetatype { repr: None, constraint }.intern()
                }
                _ => TyKind::Metatype { repr: None, instance }.intern(),
            }),
            TyKind::ExistentialMetatype { constraint, .. } => {
                Some(TyKind::ExistentialMetatype { repr: None, constraint }.intern())
            }
            _ => Some(ty),
        }
    }

    /// The base name of the function that a call runs.
    pub(crate) fn callee(&self, call: &Inst) -> Option<String> {
        if let Some(member) = self.cx.looked_up(call) {
            return Some(member.name().to_string());
        }
        let Some(symbol) = self.cx.callee_name(call) else { return self.path(call.operand(0)?) };
        let Some(demangled) = demangle(symbol) else { return Some(symbol.to_string()) };
        let callee = demangled.entity.as_ref()?;
        let name = callee.name.to_string();
        let is_static =
            callee.kind == EntityKind::Initializer || callee.kind == EntityKind::Function && callee.is_static;
        match call.callee_type()?.params.last().map(|last| *last.ty.kind()) {
            Some(TyKind::Metatype { instance, .. }) if is_static && let Some(owner) = instance.path() => {
                Some(format!("{owner}.{name}"))
            }
            _ => Some(name),
        }
    }

    pub(crate) fn describe_callee(&self, call: &Inst) -> String {
        self.callee(call).map_or("this call".into(), |name| format!("`{name}`"))
    }

    pub(crate) fn actor(&self, actor: Actor) -> Message {
        match actor {
            Actor::Global(name) if name == "MainActor" => phrases::MAIN_ACTOR.write([]),
            Actor::Global(name) => phrases::GLOBAL_ACTOR.write([name.replace('`', "").into()]),
            Actor::Instance(value) => self.name(value).map_or("an actor".into(), |name| message!["actor ", name]),
            Actor::New(_) => "the new actor".into(),
            Actor::SomeGlobal => "a global actor".into(),
            Actor::SomeInstance => "an actor".into(),
        }
    }
}

fn result_of(callee: &str) -> Message {
    format!("the result of `{callee}`").into()
}
