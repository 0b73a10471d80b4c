//! Edits to blocks and edges leave valid SIL.

use expect_test::{Expect, expect};
use resil_ir::{BlockId, Editor, Function, Inst, List, Place, Ty, Value};
use resil_syntax::print_function;

use crate::{File, Source};

/// Finds the values and blocks of a function by their names in the text.
pub(crate) struct Names<'a>(pub(crate) &'a Source<'a>);

impl Names<'_> {
    pub(crate) fn value(&self, name: &str) -> Value {
        let count = self.0.function.body.as_ref().unwrap().value_count();
        (0..count).map(Value::from_index).find(|&value| self.0.name(value.into()) == name).expect(name)
    }

    pub(crate) fn block(&self, name: &str) -> BlockId {
        let mut blocks = self.0.function.body.as_ref().unwrap().blocks();
        blocks.find(|&block| self.0.name(block.into()) == name).expect(name)
    }
}

/// Edits the function that ends `text`, checks that the result parses and verifies, and compares its body.
pub(crate) fn check_edit(text: &str, edit: impl FnOnce(&mut Editor<'_>, &Names<'_>), expected: Expect) {
    let file = File::new(text);
    let source = file.functions.last().unwrap();
    let mut editor = Editor::new(source.function.body.as_ref().unwrap());
    edit(&mut editor, &Names(source));
    let edited = Function { header: source.function.header, body: editor.finish(), has_errors: false };
    let mut printed = String::new();
    print_function(&mut printed, &edited, &source.map, None);

    let text = format!("{}\n{printed}", text.strip_suffix(source.text).unwrap());
    let file = File::new(&text);
    assert!(!file.functions.last().unwrap().function.has_errors, "{printed}");
    assert_eq!(file.report(), "", "{printed}");
    let body = printed.lines().skip(1).filter(|line| !line.is_empty() && !line.starts_with('}'));
    expected.assert_eq(&body.flat_map(|line| [line, "\n"]).collect::<String>());
}

fn split_all_edges(editor: &mut Editor<'_>, _: &Names<'_>) {
    for block in editor.blocks().collect::<Vec<_>>() {
        for edge in editor.outgoing_edges(block) {
            editor.split_edge(edge);
            assert!(!editor.is_critical(edge));
        }
    }
}

const IMPLICIT_ARGUMENTS: &str = "class C {}
class Failure {}
sil @throwing : $@convention(thin) (@guaranteed C) -> (@owned C, @error Failure)
sil [ossa] @f : $@convention(thin) (@guaranteed Optional<C>) -> (@owned C, @error Failure) {
bb0(%optional : @guaranteed $Optional<C>):
  switch_enum %optional, case #Optional.some!enumelt: some, case #Optional.none!enumelt: none
some(%payload : @guaranteed $C):
  %callee = function_ref @throwing : $@convention(thin) (@guaranteed C) -> (@owned C, @error Failure)
  try_apply %callee(%payload) : $@convention(thin) (@guaranteed C) -> (@owned C, @error Failure), normal done, error failed
none:
  unreachable
done(%result : @owned $C):
  return %result
failed(%error : @owned $Failure):
  throw %error
}
";

#[test]
fn a_split_edge_receives_what_its_terminator_makes() {
    check_edit(
        IMPLICIT_ARGUMENTS,
        split_all_edges,
        expect![[r#"
        bb0(%0 : @guaranteed $Optional<C>):
          switch_enum %0, case #Optional.some!enumelt: bb2, case #Optional.none!enumelt: bb1
        bb1:
          br bb6
        bb2(%3 : @guaranteed $C):
          br bb3
        bb3:
          %5 = function_ref @throwing : $@convention(thin) (@guaranteed C) -> (@owned C, @error Failure)
          try_apply %5(%3) : $@convention(thin) (@guaranteed C) -> (@owned C, @error Failure), normal bb5, error bb4
        bb4(%7 : @owned $Failure):
          br bb8
        bb5(%9 : @owned $C):
          br bb7
        bb6:
          unreachable
        bb7:
          return %9
        bb8:
          throw %7
    "#]],
    );
}

const CRITICAL_EDGES: &str = "
sil @f : $@convention(thin) (Builtin.Int1, Optional<Builtin.Int8>, Builtin.Int8) -> Builtin.Int8 {
bb0(%flag : $Builtin.Int1, %optional : $Optional<Builtin.Int8>, %fallback : $Builtin.Int8):
  cond_br %flag, join(%fallback), test
test:
  switch_enum %optional, case #Optional.some!enumelt: join, default none
none:
  unreachable
join(%merged : $Builtin.Int8):
  return %merged
}
";

#[test]
fn a_block_gets_a_phi_once_its_critical_edges_are_split() {
    let edit = |editor: &mut Editor<'_>, names: &Names<'_>| {
        let join = names.block("join");
        for edge in editor.incoming_edges(join).collect::<Vec<_>>() {
            assert!(editor.is_critical(edge));
            editor.split_edge(edge);
        }
        let (ty, mut number) = (Ty::builtin("Int8"), 0);
        let phi = editor.add_phi(join, ty, List::EMPTY, |editor, edge| {
            number += 1;
            editor.at(Place::Before(edge.terminator)).integer_literal(ty, number)
        });
        editor.replace_uses(names.value("%merged"), phi);
    };
    check_edit(
        CRITICAL_EDGES,
        edit,
        expect![[r#"
        bb0(%0 : $Builtin.Int1, %1 : $Optional<Builtin.Int8>, %2 : $Builtin.Int8):
          cond_br %0, bb1, bb2
        bb1:
          %4 = integer_literal $Builtin.Int8, 2
          br bb5(%2, %4)
        bb2:
          switch_enum %1, case #Optional.some!enumelt: bb3, default bb4
        bb3(%7 : $Builtin.Int8):
          %8 = integer_literal $Builtin.Int8, 1
          br bb5(%7, %8)
        bb4:
          unreachable
        bb5(%11 : $Builtin.Int8, %12 : $Builtin.Int8):
          return %12
    "#]],
    );
}

#[test]
fn an_argument_goes_with_the_operands_that_are_passed_to_it() {
    let edit = |editor: &mut Editor<'_>, names: &Names<'_>| {
        let undef = editor.undef(Ty::builtin("Int8"));
        editor.replace_uses(names.value("%merged"), undef);
        editor.remove_argument(names.value("%merged"));
    };
    check_edit(
        CRITICAL_EDGES,
        edit,
        expect![[r#"
        bb0(%0 : $Builtin.Int1, %1 : $Optional<Builtin.Int8>, %2 : $Builtin.Int8):
          cond_br %0, bb3, bb1
        bb1:
          switch_enum %1, case #Optional.some!enumelt: bb3, default bb2
        bb2:
          unreachable
        bb3:
          return undef : $Builtin.Int8
    "#]],
    );
}

#[test]
fn merging_blocks_undoes_a_reborrow() {
    let text = "class C {}
sil [ossa] @f : $@convention(thin) (@owned C, Builtin.Int1) -> @owned C {
bb0(%owned : @owned $C, %flag : $Builtin.Int1):
  %borrow = begin_borrow %owned
  cond_br %flag, yes, no
yes:
  br join(%borrow)
no:
  br join(%borrow)
join(%phi : @reborrow $C):
  %same = borrowed %phi from (%owned)
  end_borrow %same
  return %owned
}
";
    let edit = |editor: &mut Editor<'_>, names: &Names<'_>| {
        editor.rewrite(editor.last_inst(editor.entry()).unwrap(), Inst::branch(names.block("yes"), &[]));
        assert!(!editor.merge_with_successor(names.block("yes")));
        editor.remove_unreachable_blocks();
        editor.merge_straight_blocks();
    };
    check_edit(
        text,
        edit,
        expect![[r#"
        bb0(%0 : @owned $C, %1 : $Builtin.Int1):
          %2 = begin_borrow %0
          end_borrow %2
          return %0
    "#]],
    );
}

#[test]
fn the_branches_that_splitting_makes_have_a_position() {
    let file = File::new(CRITICAL_EDGES);
    let mut editor = Editor::new(file.functions[0].function.body.as_ref().unwrap());
    let edge = editor.outgoing_edges(editor.entry()).next().unwrap();
    let origin = editor.origin(edge.terminator);
    assert!(origin.is_some());
    let middle = editor.split_edge(edge);
    editor.split_before(edge.terminator);
    for block in [editor.entry(), middle] {
        assert_eq!(editor.origin(editor.last_inst(block).unwrap()), origin);
    }
}
