//! The passes on what newer compilers print.

use expect_test::expect;
use resil_ide::{Checks, Host, Pass, Pipeline};

fn optimized(text: &str, passes: &[Pass]) -> String {
    let mut host = Host::batch();
    let file = host.set_text("a.sil", text.to_owned());
    assert_eq!(host.check(file, &Checks::usual().with_verify_after(passes)), []);
    host.optimize(file, &Pipeline::new(passes)).to_string()
}

#[test]
fn every_example_stays_valid() {
    for text in [
        include_str!("../../../../test-data/table/newer.sil"),
        include_str!("../../../../test-data/table/instructions.sil"),
        include_str!("../../../../test-data/syntax/raw-identifiers.sil"),
    ] {
        let once = optimized(text, Pass::ALL);
        assert_eq!(optimized(&once, &[]), once);
    }
}

#[test]
fn calls_of_a_borrow_accessor_stay_as_they_are() {
    let accessor = "$@convention(thin) <T> (@guaranteed Box<T>) -> @guaranteed C";
    let call = |number| {
        format!(
            "  %b{number} = begin_borrow %0\n  %c{number} = apply %f<C>(%b{number}) : {accessor}\n  \
             fix_lifetime %c{number}\n  end_borrow %b{number}\n"
        )
    };
    let text = format!(
        "sil_stage canonical\nclass C {{}}\nstruct Box<T> {{ var c: C }}\n\
         sil [ossa] @get : {accessor} {{\nbb0(%0 : @guaranteed $Box<T>):\n  %1 = struct_extract %0, #Box.c\n  return %1\n}}\n\
         sil [ossa] @twice : $@convention(thin) (@owned Box<C>) -> @owned Box<C> {{\nbb0(%0 : @owned $Box<C>):\n  \
         %f = function_ref @get : {accessor}\n{}{}  return %0\n}}\n",
        call(1),
        call(2)
    );
    let output = optimized(&text, Pass::ALL);
    assert_eq!(output.matches("= apply %1<C>").count(), 2, "{output}");
}

#[test]
fn a_copy_numbers_its_archetypes_and_substitutes_in_transforms() {
    let text = r#"sil_stage canonical
import Builtin
protocol P {}
sil @open : $@convention(thin) <T> (@thick T.Type, @in_guaranteed any P) -> () {
bb0(%0 : $@thick T.Type, %1 : $*any P):
  %2 = open_existential_addr immutable_access %1 to $*@opened(7, any P) Self
  debug_value %0, let, name "type", transform {
  bb0(%0 : $@thick T.Type):
    return %0
  }
  unreachable
}
sil @main : $@convention(thin) (@thick Builtin.Word.Type, @in_guaranteed any P) -> () {
bb0(%0 : $@thick Builtin.Word.Type, %1 : $*any P):
  %2 = function_ref @open : $@convention(thin) <T> (@thick T.Type, @in_guaranteed any P) -> ()
  %3 = apply %2<Builtin.Word>(%0, %1) : $@convention(thin) <T> (@thick T.Type, @in_guaranteed any P) -> ()
  return %3
}
"#;
    let output = optimized(text, &[Pass::GenericSpecializer]);
    let lines = output.lines().filter(|line| line.contains("@opened") || line.starts_with("  bb0"));
    expect![[r#"
        %2 = open_existential_addr immutable_access %1 to $*@opened(7, any P) Self
        bb0(%0 : $@thick T.Type):
        %2 = open_existential_addr immutable_access %1 to $*@opened(678576259, any P) Self
        bb0(%0 : $@thick Builtin.Word.Type):
    "#]]
    .assert_eq(&lines.map(|line| format!("{}\n", line.trim())).collect::<String>());
}
