//! An imported function in the words of its importer.

use expect_test::{Expect, expect};
use resil_syntax::{SourceMap, print_function};

use crate::program::Program;

/// Prints each function of the module `Lib` for the file.
fn check(text: &str, expected: Expect) {
    let program = Program::new(text);
    let mut out = String::new();
    for function in program.functions() {
        match program.file().imported_function(function.header.name) {
            Some(respelled) => print_function(&mut out, &respelled, &SourceMap::default(), None),
            None => out += &format!("@{} has no spelling\n", function.header.name),
        }
    }
    expected.assert_eq(&out);
}

#[test]
fn only_names_that_mean_something_else_get_a_module() {
    let text = "
        import Swift
        import Lib
        class Item {}
        class Element {}
        enum Task {}
        protocol Tool {}
        protocol Error {}
        //- Lib.sil
        import Swift
        public struct Item { public var size: Int; public enum Kind { case small } }
        public struct Crate {}
        public protocol Tool {}
        public protocol Shape { func area() -> Item }
        sil @f : $@convention(thin) <Element where Element : Shape> (Item, Crate, @in Element) -> @error any Error {
        bb0(%0 : $Item, %1 : $Crate, %2 : $*Element):
          %3 = struct_extract %0 : $Item, #Item.size
          %4 = enum $Item.Kind, #Item.Kind.small!enumelt
          %5 = witness_method $Element, #Shape.area : <Self where Self : Shape> (Self) -> () -> Item : $@convention(witness_method: Shape) <τ_0_0 where τ_0_0 : Shape> (@in_guaranteed τ_0_0) -> Item
          %6 = apply %5<Element>(%2) : $@convention(witness_method: Shape) <τ_0_0 where τ_0_0 : Shape> (@in_guaranteed τ_0_0) -> Item
          %7 = alloc_box $<τ_0_0> { var (τ_0_0, Item) } <Task<Item, Never>>
          %8 = keypath $KeyPath<Item, Int>, (root $Item; stored_property #Item.size : $Int)
          debug_value %3, let, name \"item\", type $Item, expr op_fragment:#Item.size
          unreachable
        }
        sil @g : $@convention(thin) <Error where Error : Error> (@in Error, @in any Tool) -> ()
    ";
    check(
        text,
        expect![[r#"
        sil @f : $@convention(thin) <Element where Element : Shape> (Lib.Item, Crate, @in Element) -> @error any Swift.Error {
        bb0(%0 : $Lib.Item, %1 : $Crate, %2 : $*Element):
          %3 = struct_extract %0 : $Lib.Item, #Lib.Item.size
          %4 = enum $Lib.Item.Kind, #Lib.Item.Kind.small!enumelt
          %5 = witness_method $Element, #Shape.area : <Self where Self : Shape> (Self) -> () -> Lib.Item : $@convention(witness_method: Shape) <τ_0_0 where τ_0_0 : Shape> (@in_guaranteed τ_0_0) -> Lib.Item
          %6 = apply %5<Element>(%2) : $@convention(witness_method: Shape) <τ_0_0 where τ_0_0 : Shape> (@in_guaranteed τ_0_0) -> Lib.Item
          %7 = alloc_box $<τ_0_0> { var (τ_0_0, Lib.Item) } <_Concurrency.Task<Lib.Item, Never>>
          %8 = keypath $KeyPath<Lib.Item, Int>, (root $Lib.Item; stored_property #Lib.Item.size : $Int)
          debug_value %3, let, name "item", type $Lib.Item, expr op_fragment:#Lib.Item.size
          unreachable
        } // end sil function 'f'
        sil @g : $@convention(thin) <Error where Error : Swift.Error> (@in Error, @in any Lib.Tool) -> ()
    "#]],
    );
}

#[test]
fn some_functions_have_no_spelling() {
    let text = "
        import Swift
        import Lib
        struct Item {}
        struct Date {}
        protocol Tool {}
        extension Crate { struct Lid {} }
        //- Lib.sil
        import Swift
        import Missing
        public struct Item {}
        public struct Crate { public struct Lid {} }
        public protocol Tool {}
        sil @witness : $@convention(witness_method: Tool) (@in_guaranteed Crate) -> ()
        sil @undeclared_but_harmless : $@convention(thin) (Clay) -> ()
        sil @undeclared : $@convention(thin) (Date) -> ()
        sil @module_is_hidden : $@convention(thin) <Lib> (Item) -> ()
        sil @nested_namesake : $@convention(thin) (Crate.Lid) -> ()
        sil @$s3Lib7inDoubtyy7Missing4ItemVF : $@convention(thin) (Item) -> ()
    ";
    check(
        text,
        expect![[r#"
        @witness has no spelling
        sil @undeclared_but_harmless : $@convention(thin) (Clay) -> ()
        @undeclared has no spelling
        @module_is_hidden has no spelling
        @nested_namesake has no spelling
        @$s3Lib7inDoubtyy7Missing4ItemVF has no spelling
    "#]],
    );
}
