//! Builders make valid SIL, views read parsed SIL, and the columns of the instruction table agree with each other.

use std::fs;

use expect_test::expect;
use resil_ir::opcode::{Category, Dispatch, Projection, Use};
use resil_ir::view::ExistentialAccess;
use resil_ir::{
    AttrKind, Builtin, BuiltinOp, Editor, Imm, Inst, List, LoadQualifier, Member, Opcode, Ownership, Place,
    StoreQualifier, Symbol, Target, Ty,
};
use resil_syntax::parse_type;

use crate::editing::{Names, check_edit};
use crate::{File, test_data};

const DECLARATIONS: &str = "class C { @_hasStorage var flag: Builtin.Int1 { get set } }
struct S { @_hasStorage var object: C { get set } }
sil @identity : $@convention(thin) <T> (@thick T.Type) -> @thick T.Type
sil @throwing : $@convention(thin) (@guaranteed C) -> @error C
";

fn ty(text: &str) -> Ty {
    parse_type(text).unwrap()
}

/// The editor without the `unreachable` that stands for the entry's code, and the place for that code.
fn emptied(editor: &mut Editor<'_>) -> Place {
    editor.remove(editor.last_inst(editor.entry()).unwrap());
    Place::End(editor.entry())
}

#[test]
fn builders_of_memory_and_aggregates() {
    let text = format!(
        "{DECLARATIONS}sil [ossa] @f : $@convention(thin) (@owned C) -> @owned C {{
bb0(%object : @owned $C):
  unreachable
}}"
    );
    let edit = |editor: &mut Editor<'_>, names: &Names<'_>| {
        let (field, some) = (Member::new("S.object"), Member::new("Optional.some!enumelt"));
        let place = emptied(editor);
        let mut b = editor.at(place);
        let object = b.move_value(names.value("%object"), &[AttrKind::Lexical]);
        let whole = b.struct_(ty("S"), &[object]);
        let borrowed = b.begin_borrow(whole);
        let pair = b.labelled_tuple(ty("(a: S, b: S)"), &[borrowed, borrowed]);
        let second = b.tuple_extract(pair, 1);
        let part = b.struct_extract(second, field);
        let flag = b.ref_element_addr(part, Member::new("C.flag"));
        let flag = b.load(flag, LoadQualifier::Trivial);
        let copy = b.copy_value(part);
        b.end_borrow(borrowed);

        let slot = b.alloc_stack(ty("(S, Builtin.Int1)"));
        let pair = b.tuple(&[whole, flag]);
        b.store(pair, slot, StoreQualifier::Init);
        let first = b.tuple_element_addr(slot, 0);
        let part = b.struct_element_addr(first, field);
        b.store(copy, part, StoreQualifier::Assign);
        let optional = b.alloc_stack(ty("Optional<C>"));
        let payload = b.init_enum_data_addr(optional, some);
        b.copy_addr(part, payload, &[AttrKind::Init]);
        b.inject_enum_addr(optional, some);
        let payload = b.unchecked_take_enum_data_addr(optional, some);
        b.destroy_addr(payload);
        b.dealloc_stack(optional);
        let pair = b.load(slot, LoadQualifier::Take);
        b.dealloc_stack(slot);

        let whole = b.destructure_tuple(pair, 2)[0];
        let object = b.destructure_struct(whole, 1)[0];
        let wrapped = b.enum_(ty("Optional<C>"), some, Some(object));
        let object = b.unchecked_enum_data(wrapped, some);
        b.return_(object);
    };
    check_edit(
        &text,
        edit,
        expect![[r#"
        bb0(%0 : @owned $C):
          %1 = move_value [lexical] %0
          %2 = struct $S (%1)
          %3 = begin_borrow %2
          %4 = tuple $(a: S, b: S) (%3, %3)
          %5 = tuple_extract %4, 1
          %6 = struct_extract %5, #S.object
          %7 = ref_element_addr %6, #C.flag
          %8 = load [trivial] %7
          %9 = copy_value %6
          end_borrow %3
          %11 = alloc_stack $(S, Builtin.Int1)
          %12 = tuple (%2, %8)
          store %12 to [init] %11
          %14 = tuple_element_addr %11, 0
          %15 = struct_element_addr %14, #S.object
          store %9 to [assign] %15
          %17 = alloc_stack $Optional<C>
          %18 = init_enum_data_addr %17, #Optional.some!enumelt
          copy_addr %15 to [init] %18
          inject_enum_addr %17, #Optional.some!enumelt
          %21 = unchecked_take_enum_data_addr %17, #Optional.some!enumelt
          destroy_addr %21
          dealloc_stack %17
          %24 = load [take] %11
          dealloc_stack %11
          (%26, %27) = destructure_tuple %24
          %28 = destructure_struct %26
          %29 = enum $Optional<C>, #Optional.some!enumelt, %28
          %30 = unchecked_enum_data %29, #Optional.some!enumelt
          return %30
    "#]],
    );
}

#[test]
fn builders_of_literals_and_calls() {
    let text = format!("{DECLARATIONS}sil @f : $@convention(thin) () -> () {{\nbb0:\n  unreachable\n}}");
    let edit = |editor: &mut Editor<'_>, _: &Names<'_>| {
        emptied(editor);
        // Each goes after the one before, although the place is the start of the block.
        let mut b = editor.at(Place::Start(editor.entry()));
        let wide = b.integer_literal(Ty::builtin("Int128"), -1 << 100);
        b.float_literal(Ty::builtin("FPIEEE32"), 0x3F80_0000);
        let compare = Builtin::new(Symbol::new("cmp_slt_Int128"));
        let is_less = b.builtin(compare, List::EMPTY, &[wide, wide], Ty::builtin("Int1"));
        b.cond_fail(is_less, Some(Symbol::new("out of order")));
        let callee_type = ty("@convention(thin) <T> (@thick T.Type) -> @thick T.Type");
        let callee = b.function_ref(Symbol::new("identity"), callee_type);
        let (metatype, substitutions) = (b.metatype(ty("@thick C.Type")), List::new(&[ty("C")]));
        b.apply(callee, callee_type, substitutions, &[metatype]);
        let closure = b.partial_apply(callee, callee_type, substitutions, &[metatype], &[AttrKind::CalleeGuaranteed]);
        b.strong_retain(closure);
        b.strong_release(closure);
        b.release_value(closure);
        let object = b.alloc_ref(ty("C"));
        b.convert(Opcode::RefToRawPointer, object, Ty::builtin("RawPointer"));
        b.unreachable();
    };
    check_edit(
        &text,
        edit,
        expect![[r#"
        bb0:
          %0 = integer_literal $Builtin.Int128, -1267650600228229401496703205376
          %1 = float_literal $Builtin.FPIEEE32, 0x3F800000
          %2 = builtin "cmp_slt_Int128"(%0, %0) : $Builtin.Int1
          cond_fail %2, "out of order"
          %4 = function_ref @identity : $@convention(thin) <T> (@thick T.Type) -> @thick T.Type
          %5 = metatype $@thick C.Type
          %6 = apply %4<C>(%5) : $@convention(thin) <T> (@thick T.Type) -> @thick T.Type
          %7 = partial_apply [callee_guaranteed] %4<C>(%5) : $@convention(thin) <T> (@thick T.Type) -> @thick T.Type
          strong_retain %7
          strong_release %7
          release_value %7
          %11 = alloc_ref $C
          %12 = ref_to_raw_pointer %11 to $Builtin.RawPointer
          unreachable
    "#]],
    );
}

#[test]
fn builders_of_terminators() {
    let text = format!(
        "{DECLARATIONS}sil [ossa] @f : $@convention(thin) (@guaranteed Optional<C>, Builtin.Int1) -> @error C {{
bb0(%optional : @guaranteed $Optional<C>, %flag : $Builtin.Int1):
  unreachable
}}"
    );
    let edit = |editor: &mut Editor<'_>, names: &Names<'_>| {
        let (optional, flag, place) = (names.value("%optional"), names.value("%flag"), emptied(editor));
        let mut last = editor.entry();
        let [some, call, normal, error, none, yes, no] = [(); 7].map(|()| {
            last = editor.insert_block_after(last);
            last
        });
        editor.at(place).switch_enum(optional, &[(Member::new("Optional.some!enumelt"), some)], Some(none));
        let payload = editor.add_argument(some, ty("C"), Ownership::Guaranteed.attrs());
        let phi = editor.add_argument(call, ty("C"), Ownership::Guaranteed.attrs());
        editor.at(Place::End(some)).branch(call, &[payload]);

        let callee_type = ty("@convention(thin) (@guaranteed C) -> @error C");
        let mut b = editor.at(Place::End(call));
        let object = b.borrowed(phi, &[optional]);
        let callee = b.function_ref(Symbol::new("throwing"), callee_type);
        b.try_apply(Inst::apply(callee, callee_type, List::EMPTY, &[object]), normal, error);
        let unit = editor.add_argument(normal, Ty::unit(), List::EMPTY);
        editor.at(Place::End(normal)).return_(unit);
        let thrown = editor.add_argument(error, ty("C"), Ownership::Owned.attrs());
        editor.at(Place::End(error)).throw(thrown);

        editor.add_argument(no, Ty::builtin("Int1"), List::EMPTY);
        editor.at(Place::End(none)).cond_branch(flag, (yes, &[]), (no, &[flag]));
        editor.at(Place::End(yes)).unreachable();
        editor.at(Place::End(no)).unreachable();
    };
    check_edit(
        &text,
        edit,
        expect![[r#"
            bb0(%0 : @guaranteed $Optional<C>, %1 : $Builtin.Int1):
              switch_enum %0, case #Optional.some!enumelt: bb1, default bb5
            bb1(%3 : @guaranteed $C):
              br bb2(%3)
            bb2(%5 : @guaranteed $C):
              %6 = borrowed %5 from (%0)
              %7 = function_ref @throwing : $@convention(thin) (@guaranteed C) -> @error C
              try_apply %7(%6) : $@convention(thin) (@guaranteed C) -> @error C, normal bb3, error bb4
            bb3(%9 : $()):
              return %9
            bb4(%11 : @owned $C):
              throw %11
            bb5:
              cond_br %1, bb6, bb7(%1)
            bb6:
              unreachable
            bb7(%15 : $Builtin.Int1):
              unreachable
        "#]],
    );
}

/// Parses one instruction, in a function that has the values `%a` to `%c` and the blocks `x` to `z`.
fn read(line: &str, check: impl FnOnce(&Inst, &Names<'_>)) {
    let text = format!(
        "sil @f : $() -> () {{\nbb0(%a : $A, %b : $B, %c : $C):\n  {line}
x:\n  unreachable\ny:\n  unreachable\nz:\n  unreachable\n}}"
    );
    let file = File::new(&text);
    let body = file.functions[0].function.body.as_ref().unwrap();
    check(&body[body.first_inst(body.entry()).unwrap()], &Names(&file.functions[0]));
}

/// Each row is an instruction, its view, and what some parts of that must be. `$n` finds values and blocks.
macro_rules! assert_views {
    ($n:ident => $($line:literal $view:ident { $($($part:ident).+: $expected:expr),+ })+) => {$(
        read($line, |inst, #[allow(unused_variables)] $n| {
            let view = inst.$view().expect($line);
            $(assert_eq!(view$(.$part())+, $expected, "{}", $line);)+
        });
    )+};
}

#[test]
fn views_name_the_parts() {
    let (member, symbol) = (Member::new, Symbol::new);
    assert_views! { n =>
        "%r = alloc_stack [lexical] $A, var, name \"v\"" as_alloc_stack { ty: ty("A") }
        "%r = alloc_box ${ var A }" as_alloc_box { box_type: ty("{ var A }") }
        "%r = alloc_ref [tail_elems $B * %b] $A" as_alloc_ref { class: ty("A"), tail_counts.to_vec: [n.value("%b")] }
        "%r = project_box %a, 1" as_project_box { boxed: n.value("%a"), index: 1 }
        "%r = load [take] %a" as_load { address: n.value("%a"), qualifier: LoadQualifier::Take }
        "store %a to [assign] %b" as_store {
            source: n.value("%a"), destination: n.value("%b"), qualifier: StoreQualifier::Assign
        }
        "%r = store_borrow %a to %b" as_store_borrow { source: n.value("%a"), destination: n.value("%b") }
        "copy_addr %a to [init] %b" as_copy_addr {
            source: n.value("%a"), destination: n.value("%b"), takes_source: false, initializes: true
        }
        "%r = begin_access [modify] [dynamic] %a" as_begin_access { address: n.value("%a"), is_read: false, is_dynamic: true }
        "%r = index_addr %a, %b" as_index { base: n.value("%a"), index: n.value("%b") }
        "%r = borrowed %a from (%b)" as_borrowed { phi: n.value("%a"), enclosing.to_vec: [n.value("%b")] }
        "%r = mark_dependence %a on %b" as_mark_dependence { value: n.value("%a"), base: n.value("%b") }
        "%r = integer_literal $A, -0x1_0" as_integer_literal { ty: ty("A"), value: Some(-16) }
        "%r = integer_literal $A, 18446744073709551616" as_integer_literal { value: Some(1 << 64) }
        "%r = integer_literal $A, 0x100000000000000000000000000000000" as_integer_literal { value: None }
        "%r = float_literal $A, 0x3F800000" as_float_literal { ty: ty("A"), bits: Some(0x3F80_0000) }
        "%r = string_literal utf8 \"hi\"" as_string_literal { encoding: "utf8", text: "hi" }
        "%r = function_ref @g : $A" as_function_ref { name: "g", ty: ty("A") }
        "%r = global_addr @g : $*A" as_global_addr { name: "g", ty: ty("A").address() }
        "%r = metatype $A" as_metatype { ty: ty("A") }
        "%r = class_method %a, #A.m, $B" as_class_method { receiver: n.value("%a"), method: member("A.m"), ty: ty("B") }
        "%r = witness_method $A, #P.m, %a : $B" as_witness_method {
            conforming_type: ty("A"), requirement: member("P.m"), opened: Some(n.value("%a")), ty: ty("B")
        }
        "%r = apply %a<B>(%b, %c) : $() -> ()" as_call {
            callee: n.value("%a"), arguments.to_vec: [n.value("%b"), n.value("%c")], substitutions.to_vec: [ty("B")],
            callee_type: ty("() -> ()"), signature: ty("() -> ()").as_function()
        }
        "%r = builtin \"sizeof\"<B>() : $A" as_builtin {
            builtin.op: BuiltinOp::SizeOf, arguments.is_empty: true, substitutions.to_vec: [ty("B")], result_type: ty("A")
        }
        "cond_fail %a, \"why\"" as_cond_fail { condition: n.value("%a"), message: Some(symbol("why")) }
        "%r = struct $A (%b)" as_struct { ty: ty("A"), fields.to_vec: [n.value("%b")] }
        "%r = tuple (%b, %a)" as_tuple { elements.to_vec: [n.value("%b"), n.value("%a")] }
        "%r = struct_extract %a, #A.f" as_struct_extract { aggregate: n.value("%a"), field: member("A.f") }
        "%r = tuple_extract %a, 2" as_tuple_extract { aggregate: n.value("%a"), index: 2 }
        "%r = struct_element_addr %a, #A.f" as_struct_element_addr { base: n.value("%a"), field: member("A.f") }
        "%r = tuple_element_addr %a, 2" as_tuple_element_addr { base: n.value("%a"), index: 2 }
        "%r = ref_element_addr %a, #A.f" as_ref_element_addr { object: n.value("%a"), field: member("A.f") }
        "%r = enum $E, #E.p, %a" as_enum { ty: ty("E"), case: member("E.p"), payload: Some(n.value("%a")) }
        "%r = unchecked_enum_data %a, #E.p" as_unchecked_enum_data { subject: n.value("%a"), case: member("E.p") }
        "inject_enum_addr %a, #E.p" as_enum_addr { address: n.value("%a"), case: member("E.p") }
        "%r = select_enum %a, case #E.p: %b, default %c : $B" as_select_enum {
            subject: n.value("%a"), cases.last: Some((member("E.p"), n.value("%b"))), default: Some(n.value("%c")), ty: ty("B")
        }
        "%r = init_existential_ref %a : $A : $B, $C" as_init_existential { operand: n.value("%a"), concrete_type: ty("B") }
        "%r = open_existential_addr mutable_access %a to $B" as_open_existential_addr {
            existential: n.value("%a"), access: ExistentialAccess::Mutable, opened_type: ty("B")
        }
        "%r = unconditional_checked_cast %a to B" as_conversion { source: n.value("%a"), ty: ty("B") }
        "switch_enum %a, case #E.p: x, default y" as_switch_enum {
            subject: n.value("%a"), cases.last: Some((member("E.p"), n.block("x"))), default: Some(n.block("y"))
        }
        "switch_value %a, case %b: x, case %c: y" as_switch_value {
            subject: n.value("%a"), cases.last: Some((n.value("%c"), n.block("y"))), default: None
        }
        "checked_cast_br A in %a to B, x, y" as_checked_cast_branch {
            source: n.value("%a"), target_type: ty("B"), success: n.block("x"), failure: n.block("y")
        }
        "try_apply %a() : $A, normal x, error y" as_try_apply {
            call.callee: n.value("%a"), normal: n.block("x"), error: n.block("y")
        }
        "yield %a, resume x, unwind y" as_yield { values.to_vec: [n.value("%a")], resume: n.block("x"), unwind: n.block("y") }
    }
    read("cond_br %a, x(%b), y(%c, %a)", |inst, n| {
        let branch = inst.as_cond_branch().unwrap();
        let (if_true, if_false) = (branch.true_edge(), branch.false_edge());
        assert_eq!(branch.condition(), n.value("%a"));
        assert_eq!((if_true.block, if_true.arguments.to_vec()), (n.block("x"), vec![n.value("%b")]));
        assert_eq!((if_false.block, if_false.arguments.to_vec()), (n.block("y"), vec![n.value("%c"), n.value("%a")]));
    });
    read("switch_enum %a, case #E.p: x, default y", |inst, n| {
        let switch = inst.as_switch_enum().unwrap();
        assert_eq!(switch.destination(member("E.p!enumelt")), Some(n.block("x")));
        assert_eq!(switch.destination(member("E.q!enumelt")), Some(n.block("y")));
    });
}

#[test]
fn a_malformed_instruction_has_no_view() {
    read("store %a to %b", |store, n| {
        assert!(store.as_load().is_none());
        assert!(Inst::new(Opcode::Store, &[n.value("%a")], &[]).as_store().is_none());
        assert!(Inst::new(Opcode::Apply, &[], &[]).as_call().is_none());
        let too_many = Imm::Target(Target { block: n.block("x"), arg_count: 2 });
        assert!(Inst::new(Opcode::Br, &[n.value("%a")], &[too_many]).as_branch().is_none());
    });
    read("%r = tuple_extract %a, -1", |inst, _| {
        assert!(inst.op == Opcode::TupleExtract && inst.as_tuple_extract().is_none())
    });
}

#[test]
fn the_builtins_that_the_compiler_prints_keep_their_names() {
    let text = fs::read_to_string(test_data("programs/ledger.optimized.sil")).unwrap();
    let file = File::new(&text);
    let mut ops = Vec::new();
    for body in file.functions.iter().filter_map(|source| source.function.body.as_ref()) {
        for call in body.insts().filter_map(|inst| body[inst].as_builtin()) {
            assert_eq!(Some(call.builtin().name()), call.inst.string());
            ops.push(call.builtin().op());
        }
    }
    assert!(ops.contains(&BuiltinOp::SAddWithOverflow));
}

fn names_of(is_wanted: impl Fn(Opcode) -> bool) -> String {
    Opcode::ALL.iter().filter(|&&op| is_wanted(op)).map(|op| op.name()).collect::<Vec<_>>().join(" ")
}

#[test]
fn each_question_looks_through_its_own_instructions() {
    assert_eq!(names_of(Opcode::is_copy), "begin_borrow copy_value move_value");
    assert_eq!(names_of(Opcode::forwards_closure), "move_value mark_dependence convert_function");
    assert_eq!(
        names_of(|op| op.keeps_callee() && !op.keeps_variable()),
        "convert_function convert_escape_to_noescape thin_to_thick_function"
    );
    assert_eq!(names_of(|op| op.keeps_callee() && !op.keeps_variable()), names_of(Opcode::is_function_conversion));
    assert_eq!(names_of(|op| op.dispatch() == Some(Dispatch::VTable)), "class_method super_method");
    assert_eq!(names_of(|op| op.has_formal_type_at(1)), "alloc_existential_box");
    assert!(Opcode::WitnessMethod.has_formal_type_at(0) && !Opcode::TypeValue.has_formal_type_at(0));
}

#[test]
fn the_columns_of_a_row_agree() {
    for &op in Opcode::ALL {
        let info = op.info();
        assert_eq!(info.projection == Projection::Heap, op.operand_use(0) == Use::Interior, "{op:?}");
        if info.syntax.contains(['%', '~']) {
            assert!(op.operand_type(0).is_some(), "{op:?} does not say what its operands must be");
        }
        for (index, wanted) in info.operand_types.iter().enumerate() {
            assert!(op.operand_use(index) != Use::Address || wanted.category != Category::Object, "{op:?}");
        }
    }
}
