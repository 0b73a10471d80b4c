//! Inputs that fuzzing has found, made small.

use resil_ide::{Checks, Host, Pass, Pipeline};

/// Verifies the text, and again after each pass. Gives the output.
fn verified_output(text: &str, passes: &[Pass]) -> String {
    let mut host = Host::batch();
    let file = host.set_text("a.sil", text.to_owned());
    let checks = Checks::usual().with_verify_after(passes);
    assert_eq!(host.check(file, &checks), [], "{passes:?} on\n{text}");
    host.optimize(file, &Pipeline::new(passes)).to_string()
}

#[test]
fn merging_two_openings_retypes_an_undef() {
    let text = r#"
protocol P : AnyObject {}

sil @f : $@convention(thin) (@guaranteed any P) -> () {
bb0(%0 : $any P):
  %1 = open_existential_ref %0 to $@opened("00000000-0000-0000-0000-000000000001", any P) Self
  fix_lifetime %1
  %2 = open_existential_ref %0 to $@opened("00000000-0000-0000-0000-000000000002", any P) Self
  fix_lifetime undef : $@opened("00000000-0000-0000-0000-000000000002", any P) Self
  %3 = tuple ()
  return %3
}
"#;
    assert_eq!(verified_output(text, &[Pass::Cse]).matches("open_existential_ref").count(), 1);
}

#[test]
fn a_generic_function_may_start_with_the_unit_that_it_returns() {
    let text = "
sil hidden [ossa] @identity : $@convention(thin) <T> (@in_guaranteed T) -> @out T {
bb0(%0 : $*T, %1 : $*T):
  %2 = tuple ()
  copy_addr %1 to [init] %0
  return %2
}

sil [ossa] @f : $@convention(thin) (@in_guaranteed Builtin.Int64) -> @out Builtin.Int64 {
bb0(%0 : $*Builtin.Int64, %1 : $*Builtin.Int64):
  %2 = function_ref @identity : $@convention(thin) <T> (@in_guaranteed T) -> @out T
  %3 = apply %2<Builtin.Int64>(%0, %1) : $@convention(thin) <T> (@in_guaranteed T) -> @out T
  return %3
}
";
    assert!(verified_output(text, &[Pass::GenericSpecializer]).contains("(Builtin.Int64) -> Builtin.Int64"));
}

#[test]
fn an_address_is_no_callee_even_if_its_type_is_unknown() {
    let text = "
sil @f : $@convention(thin) (@inout Unknown) -> () {
bb0(%0 : $*Unknown):
  %1 = apply %0() : $@convention(thin) () -> ()
  return %1
}
";
    let mut host = Host::batch();
    let file = host.set_text("a.sil", text.to_owned());
    let messages: Vec<String> = host.diagnostics(file).into_iter().map(|diagnostic| diagnostic.message).collect();
    assert_eq!(messages, ["`%0` has type `$*Unknown`, but `apply` takes an object"]);
}

#[test]
fn a_generic_function_need_not_state_its_convention() {
    let text = "
sil hidden @generic : $<T> () -> () {
bb0:
  %0 = tuple ()
  return %0
}

sil @f : $@convention(thin) () -> () {
bb0:
  %0 = function_ref @generic : $@convention(thin) <T> () -> ()
  %1 = apply %0<Builtin.Int64>() : $@convention(thin) <T> () -> ()
  return %1
}
";
    let output = verified_output(text, &[Pass::GenericSpecializer]);
    assert!(verified_output(&output, &[]).contains("function_ref @specialized_"));
}

#[test]
fn a_where_clause_is_no_generic_parameter() {
    let mut host = Host::batch();
    let file = host.set_text("a.sil", "sil @f : $<@attribute where T : P> () -> ()".to_owned());
    let messages: Vec<String> = host.diagnostics(file).into_iter().map(|diagnostic| diagnostic.message).collect();
    assert_eq!(messages, ["expected a generic parameter, found `where`"]);
}

#[test]
fn an_attribute_needs_a_name() {
    let mut host = Host::batch();
    let file = host.set_text("a.sil", "sil @f : $(@@in Int) -> ()".to_owned());
    let messages: Vec<String> = host.diagnostics(file).into_iter().map(|diagnostic| diagnostic.message).collect();
    assert_eq!(messages, ["expected a type, found `@`"]);
}
