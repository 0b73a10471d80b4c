//! Which addresses may point to the same memory, judged by their access paths.
//!
//! It relies on what SIL promises: an indirect argument is exclusive unless it is `@inout_aliasable`, a callee keeps no
//! address that it is passed, and an index stays within its allocation.

mod escapes;
mod path;

use resil_ir::opcode::{Derivation, Projection};
use resil_ir::{Body, Convention, Function, Imm, Inst, List, Opcode, Value};
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::path::{AccessPath, Base, Step};
use crate::Cfg;

/// A longer path is unknown, so that a chain of projections takes linear space.
const MAX_STEPS: usize = 16;

/// It describes the reachable code of a body at one moment. A value that is made later may point anywhere.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AliasAnalysis {
    paths: FxHashMap<Value, AccessPath>,
    roots: FxHashMap<Value, Value>,
    /// The objects and boxes that the function allocates.
    allocations: FxHashSet<Value>,
    arguments: FxHashSet<Value>,
    /// The slots, exclusive arguments and allocations that are reached only through addresses with known paths.
    private: FxHashSet<Value>,
}

impl AliasAnalysis {
    pub fn new(function: &Function, body: &Body, cfg: &Cfg) -> AliasAnalysis {
        let mut analysis = AliasAnalysis::default();
        analysis.add_arguments(function, body);
        // The first of the instructions that take the same part of the same value.
        let mut parts: FxHashMap<(Opcode, Value, List<Imm>), Value> = FxHashMap::default();
        for id in cfg.reverse_postorder().into_iter().flat_map(|block| body.block_insts(block)) {
            let inst = &body[id];
            if let Some(result) = body.result(id) {
                if let Some(path) = analysis.path_of_result(body, inst, result) {
                    analysis.paths.insert(result, path);
                } else if let Some(operand) = inst.operand(0) {
                    let root = analysis.root(operand);
                    if keeps_reference(inst.op) {
                        analysis.roots.insert(result, root);
                    } else if matches!(inst.op, Opcode::StructExtract | Opcode::TupleExtract) {
                        analysis.roots.insert(result, *parts.entry((inst.op, root, inst.imms)).or_insert(result));
                    }
                }
                if matches!(inst.op, Opcode::AllocRef | Opcode::AllocRefDynamic | Opcode::AllocBox) {
                    analysis.allocations.insert(result);
                    analysis.private.insert(result);
                } else if inst.op == Opcode::AllocStack {
                    analysis.private.insert(result);
                }
            }
            analysis.note_escapes(body, id);
        }
        analysis
    }

    fn add_arguments(&mut self, function: &Function, body: &Body) {
        let arguments = &body[body.entry()].args;
        self.arguments.extend(arguments);
        let Some(signature) = function.header.function_type() else { return };
        if signature.arguments().count() != arguments.len() {
            return;
        }
        for (&argument, parameter) in arguments.iter().zip(signature.arguments()) {
            if parameter.convention() == Convention::InoutAliasable {
                self.paths.insert(argument, AccessPath::new(Base::Argument(argument)));
            } else if parameter.convention().is_indirect() {
                self.paths.insert(argument, AccessPath::new(Base::ExclusiveArgument(argument)));
                self.private.insert(argument);
            }
        }
    }

    fn path_of_result(&self, body: &Body, inst: &Inst, result: Value) -> Option<AccessPath> {
        let object = || Some(self.root(inst.operand(0)?));
        let cast = |base| Some(AccessPath::new(base).then(Step::Cast(inst.last_type()?.object())));
        let step = match inst.op {
            Opcode::AllocStack => return Some(AccessPath::new(Base::Stack(result))),
            Opcode::GlobalAddr => return Some(AccessPath::new(Base::Global(inst.symbol()?))),
            Opcode::ProjectBox => return Some(AccessPath::new(Base::Box(object()?, inst.as_project_box()?.index()))),
            Opcode::RefElementAddr => return Some(AccessPath::new(Base::Property(object()?, inst.member()?))),
            Opcode::RefTailAddr => return cast(Base::Tail(object()?)),
            Opcode::PointerToAddress => return cast(Base::Pointer(object()?)),
            Opcode::BeginAccess => return Some(self.path(inst.operand(0)?)),
            Opcode::StoreBorrow => return Some(self.path(inst.as_store_borrow()?.destination())),
            Opcode::StructElementAddr => Step::Field(inst.member()?.name()),
            Opcode::TupleElementAddr => Step::Element(inst.as_tuple_element_addr()?.index()),
            Opcode::UncheckedAddrCast => Step::Cast(inst.last_type()?.object()),
            Opcode::IndexAddr => return self.indexed(body, inst),
            Opcode::VectorBaseAddr | Opcode::InitExistentialAddr | Opcode::OpenExistentialAddr => Step::Within(result),
            op if op.info().projection == Projection::Subobject => Step::Payload(inst.member()?.name()),
            op if matches!(op.info().derivation, Derivation::Marker | Derivation::Dependence) => {
                return self.paths.get(&inst.operand(0)?).cloned();
            }
            _ => return None,
        };
        let path = self.path(inst.operand(0)?);
        (path.steps.len() < MAX_STEPS).then(|| path.then(step))
    }

    fn indexed(&self, body: &Body, inst: &Inst) -> Option<AccessPath> {
        let indexing = inst.as_index()?;
        let mut path = self.path(indexing.base());
        let literal = body.definition(indexing.index()).and_then(Inst::as_integer_literal);
        // A small one means the same at every width that an index has.
        match literal.and_then(|literal| i32::try_from(literal.value()?).ok()) {
            Some(offset) => {
                let mut total = i64::from(offset);
                if let Some(&Step::Offset(earlier)) = path.steps.last() {
                    total += earlier;
                    path.steps.pop();
                }
                if total != 0 {
                    path.steps.push(Step::Offset(total));
                }
            }
            None => path.steps.push(Step::Index(self.root(indexing.index()))),
        }
        (path.steps.len() <= MAX_STEPS).then_some(path)
    }

    /// One value for all that are known to be the same object or the same bits. It need not dominate them.
    pub fn root(&self, value: Value) -> Value {
        self.roots.get(&value).copied().unwrap_or(value)
    }

    pub fn path(&self, address: Value) -> AccessPath {
        match self.paths.get(&address) {
            Some(path) => path.clone(),
            None => AccessPath::new(Base::Unknown(address)),
        }
    }

    /// Whether only the instructions that are given an address with this base can touch its memory.
    pub fn is_private(&self, base: Base) -> bool {
        owner(base).is_some_and(|owner| self.private.contains(&owner))
    }

    /// Two `@in_guaranteed` arguments may be the same memory, but nothing writes to that, so they count as distinct.
    pub fn may_alias(&self, a: Value, b: Value) -> bool {
        self.may_overlap(&self.path(a), &self.path(b))
    }

    pub fn may_overlap(&self, a: &AccessPath, b: &AccessPath) -> bool {
        let parts_overlap = !path::are_disjoint(&a.steps, &b.steps);
        match (a.base, b.base) {
            (a, b) if a == b => parts_overlap,
            (a, b) if self.is_private(a) || self.is_private(b) => false,
            (Base::Pointer(_) | Base::Unknown(_), _) | (_, Base::Pointer(_) | Base::Unknown(_)) => true,
            (Base::Stack(_) | Base::ExclusiveArgument(_), _) | (_, Base::Stack(_) | Base::ExclusiveArgument(_)) => {
                false
            }
            (Base::Argument(_), other) | (other, Base::Argument(_)) => {
                !owner(other).is_some_and(|object| self.allocations.contains(&object))
            }
            (Base::Property(a, x), Base::Property(b, y)) => {
                x.name() == y.name() && self.may_be_same_object(a, b) && parts_overlap
            }
            (Base::Box(a, x), Base::Box(b, y)) => x == y && self.may_be_same_object(a, b) && parts_overlap,
            (Base::Tail(a), Base::Tail(b)) => self.may_be_same_object(a, b) && parts_overlap,
            _ => false,
        }
    }

    fn may_be_same_object(&self, a: Value, b: Value) -> bool {
        let is_fresh = |new, other| {
            self.allocations.contains(&new) && (self.allocations.contains(&other) || self.arguments.contains(&other))
        };
        a == b || !is_fresh(a, b) && !is_fresh(b, a)
    }
}

/// The value through which a base's memory is reached.
fn owner(base: Base) -> Option<Value> {
    match base {
        Base::Stack(value) | Base::ExclusiveArgument(value) => Some(value),
        Base::Box(object, _) | Base::Property(object, _) | Base::Tail(object) => Some(object),
        Base::Argument(_) | Base::Global(_) | Base::Pointer(_) | Base::Unknown(_) => None,
    }
}

/// Whether the result refers to the same object as the first operand.
fn keeps_reference(op: Opcode) -> bool {
    matches!(op.info().derivation, Derivation::Copy | Derivation::Marker | Derivation::Dependence)
        || matches!(op, Opcode::Upcast | Opcode::UncheckedRefCast | Opcode::BeginDeallocRef)
}
