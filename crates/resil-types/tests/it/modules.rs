//! Which module's type a name means.

use std::fmt::Write;

use expect_test::{Expect, expect};
use resil_ir::{List, Member, Ty};
use resil_syntax::parse_type;
use resil_types::Types;

use crate::program::Program;
use crate::shown;

fn describe(types: &Types<'_>, ty: Option<Ty>) -> String {
    let Some(ty) = ty else { return "unknown".into() };
    let word = |answer: Option<bool>, word: &str| match answer {
        Some(true) => word.to_owned(),
        Some(false) => format!("not {word}"),
        None => format!("maybe {word}"),
    };
    format!("{ty}, {}, {}", word(types.is_trivial(ty), "trivial"), word(types.sendability(ty).as_bool(), "Sendable"))
}

/// Each question is a type, or `Type#field`, outside any function.
fn check(text: &str, questions: &[&str], expected: Expect) {
    let program = Program::new(text);
    let file = program.file();
    let types = Types::new(&file, List::EMPTY);
    let mut out = String::new();
    for question in questions {
        let (written, field) = question.split_once('#').map_or((*question, None), |(ty, field)| (ty, Some(field)));
        let mut ty = types.try_canonical(parse_type(written).unwrap());
        if let Some(field) = field {
            ty = types.field(ty.unwrap(), Member::new(field));
        }
        writeln!(out, "{question}: {}", describe(&types, ty)).unwrap();
    }
    expected.assert_eq(&out);
}

/// What `name` means in each function.
fn check_functions(text: &str, name: &str, expected: Expect) {
    let program = Program::new(text);
    let (file, ty) = (program.file(), parse_type(name).unwrap());
    let mut out = String::new();
    for function in program.functions() {
        let types = Types::within(&file, function);
        let canonical = types.try_canonical(ty);
        // A pass that falls back on the type as written must learn nothing from it either.
        assert!(canonical.is_some() || types.is_trivial(types.canonical(ty)).is_none());
        writeln!(out, "{}: {}", function.header.name, describe(&types, canonical)).unwrap();
    }
    expected.assert_eq(&out);
}

const PAINT_AND_SOUND: &str = "
    //- Paint.sil
    import Swift
    public struct Tone : Sendable { public var hue: Int }
    public struct Brush { public var tone: Tone }
    //- Sound.sil
    import Swift
    public class Tone { public var pitch: Int }
    public struct Chord { public var root: Tone }
";

#[test]
fn the_order_of_imports_does_not_matter() {
    for imports in ["import Paint\nimport Sound", "import Sound\nimport Paint"] {
        let text = format!("import Swift\n{imports}\n{PAINT_AND_SOUND}");
        check(
            &text,
            &["Paint.Tone", "Sound.Tone", "Tone", "Paint.Brush", "Brush#tone", "Chord#root"],
            expect![[r#"
            Paint.Tone: Paint.Tone, trivial, Sendable
            Sound.Tone: Sound.Tone, not trivial, not Sendable
            Tone: unknown
            Paint.Brush: Brush, trivial, not Sendable
            Brush#tone: Paint.Tone, trivial, Sendable
            Chord#root: Sound.Tone, not trivial, not Sendable
        "#]],
        );
        let program = Program::new(&text);
        let file = program.file();
        let types = Types::new(&file, List::EMPTY);
        let differ = |a, b| types.differ(parse_type(a).unwrap(), parse_type(b).unwrap());
        assert!(differ("Paint.Tone", "Sound.Tone"));
        assert!(!differ("Tone", "Sound.Tone"));
    }
}

#[test]
fn the_own_module_comes_first_but_not_in_an_imports_declarations() {
    let text =
        format!("import Swift\nimport Sound\nstruct Tone {{}}\nclass Int {{}}\nstruct Array {{}}\n{PAINT_AND_SOUND}");
    check(
        &text,
        &["Tone", "Sound.Tone", "Chord#root", "Sound.Tone#pitch", "Int", "[Tone]", "main.Tone"],
        expect![[r#"
        Tone: Tone, trivial, Sendable
        Sound.Tone: Sound.Tone, not trivial, not Sendable
        Chord#root: Sound.Tone, not trivial, not Sendable
        Sound.Tone#pitch: Swift.Int, trivial, Sendable
        Int: Int, not trivial, not Sendable
        [Tone]: Swift.Array<Tone>, not trivial, Sendable
        main.Tone: unknown
    "#]],
    );
}

#[test]
fn the_types_of_missing_modules_stay_apart() {
    let text = "
        import Swift
        import Paint
        import Sound
        import Band
        struct Tone {}
        //- Band.sil
        import Sound
        public struct Song { public var key: Tone }
    ";
    check(
        text,
        &["Paint.Tone", "Sound.Tone", "Song#key"],
        expect![[r#"
        Paint.Tone: Paint.Tone, maybe trivial, maybe Sendable
        Sound.Tone: Sound.Tone, maybe trivial, maybe Sendable
        Song#key: unknown
    "#]],
    );
}

#[test]
fn a_hidden_type_does_not_compete_with_a_public_one() {
    let text = "
        import Swift
        import Inner
        import Outer
        //- Inner.sil
        import Swift
        class Gauge {}
        @usableFromInline class Dial {}
        private class Double {}
        public struct Panel { var gauge: Gauge }
        //- Outer.sil
        import Swift
        public struct Gauge {}
        public struct Dial {}
        public class Duration {}
    ";
    check(
        text,
        &["Gauge", "Dial", "Double", "Panel#gauge", "Duration", "Swift.Duration"],
        expect![[r#"
        Gauge: Gauge, trivial, not Sendable
        Dial: Dial, trivial, not Sendable
        Double: Double, trivial, Sendable
        Panel#gauge: Inner.Gauge, not trivial, not Sendable
        Duration: Duration, not trivial, not Sendable
        Swift.Duration: Swift.Duration, trivial, Sendable
    "#]],
    );
}

#[test]
fn extensions_and_tables_apply_to_the_type_that_their_module_means() {
    let text = format!(
        "import Swift
        import Paint
        import Studio
        import Mixer
        class Tone {{}}
        extension Tone : @unchecked @retroactive Sendable {{}}
        extension Paint.Tone {{ struct Tint {{}} }}
        //- Studio.sil
        import Swift
        import Sound
        public protocol Source {{ associatedtype Output }}
        extension Tone : Source {{}}
        sil_witness_table Tone: Source module Studio {{
          associated_type Output: Optional<Tone>
        }}
        //- Mixer.swiftinterface
        import Swift
        import Sound
        extension Sound.Tone : @unchecked Swift.Sendable {{}}
        @frozen public struct Mixer {{ public var input: Mixer.Mixer.Input }}
        extension Mixer.Mixer {{ public typealias Input = Sound.Tone }}
        {PAINT_AND_SOUND}"
    );
    let questions = [
        "Tone",
        "Sound.Tone",
        "Sound.Tone.Output",
        "Paint.Tone.Output",
        "Tone.Output",
        "Paint.Tone.Tint",
        "Tone.Tint",
        "Mixer#input",
    ];
    check(
        &text,
        &questions,
        expect![[r#"
        Tone: Tone, not trivial, not Sendable
        Sound.Tone: Sound.Tone, not trivial, Sendable
        Sound.Tone.Output: Optional<Sound.Tone>, not trivial, Sendable
        Paint.Tone.Output: unknown
        Tone.Output: unknown
        Paint.Tone.Tint: Paint.Tone.Tint, trivial, Sendable
        Tone.Tint: unknown
        Mixer#input: Sound.Tone, not trivial, Sendable
    "#]],
    );
}

#[test]
fn an_extension_that_fits_two_types_leaves_both_in_doubt() {
    let text = format!(
        "import Swift\nimport Paint\nimport Sound\nextension Tone : @unchecked @retroactive Sendable {{}}\n{PAINT_AND_SOUND}"
    );
    check(
        &text,
        &["Paint.Tone", "Sound.Tone"],
        expect![[r#"
        Paint.Tone: Paint.Tone, trivial, Sendable
        Sound.Tone: Sound.Tone, not trivial, maybe Sendable
    "#]],
    );
}

#[test]
fn a_nested_type_is_seen_only_by_modules_that_import_its_extension() {
    let text = "
        import Swift
        import Shop
        extension Till { class Coin {} }
        struct Row : Collection { typealias Index = Int }
        //- Shop.sil
        import Swift
        public struct Coin {}
        public struct Till { public var coin: Coin }
    ";
    check(
        text,
        &["Till#coin", "Till.Coin", "Slice<Row>#_startIndex"],
        expect![[r#"
        Till#coin: Coin, trivial, not Sendable
        Till.Coin: Till.Coin, not trivial, not Sendable
        Slice<Row>#_startIndex: Int, trivial, Sendable
    "#]],
    );
}

#[test]
fn the_place_of_a_name_rules_out_namesakes() {
    let text = "
        import Swift
        import Log
        enum Result {}
        struct Error : Error { var page: Page }
        struct Parser { enum Sendable {}; struct State : Sendable { var page: Page } }
        class Page {}
        typealias Level = Level
        //- Log.sil
        public struct Level {}
    ";
    check(
        text,
        &["Result", "Result<Int, Never>", "Error", "any Error", "Parser.State", "Level"],
        expect![[r#"
        Result: Result, trivial, Sendable
        Result<Int, Never>: Swift.Result<Int, Never>, trivial, Sendable
        Error: Error, not trivial, Sendable
        any Error: any Swift.Error, not trivial, Sendable
        Parser.State: Parser.State, not trivial, Sendable
        Level: Level, trivial, not Sendable
    "#]],
    );
}

#[test]
fn a_protocol_is_not_the_standard_one_of_its_name() {
    let text = "
        import Swift
        protocol Error {}
        protocol Hashable {}
        class Key : Hashable {}
        class Table<T> {}
        extension Table : Sendable where T : Swift.Hashable {}
    ";
    check(
        text,
        &["Table<Key>", "Table<Int>", "any Error", "any Swift.Error"],
        expect![[r#"
        Table<Key>: Table<Key>, not trivial, not Sendable
        Table<Int>: Table<Int>, not trivial, Sendable
        any Error: any Error, not trivial, not Sendable
        any Swift.Error: any Swift.Error, not trivial, Sendable
    "#]],
    );
}

#[test]
fn a_field_that_fits_two_modules_has_no_known_layout() {
    let text =
        format!("import Swift\nimport Sound\nstruct Tone {{}}\nstruct Bell {{ var tone: Tone }}\n{PAINT_AND_SOUND}");
    check(
        &text,
        &["Bell"],
        expect![[r#"
        Bell: Bell, maybe trivial, Sendable
    "#]],
    );
}

const USES: &str = "
    sil @no_clue : $@convention(thin) (Tone) -> ()
    sil @$s3App4playyyAA4ToneVF : $@convention(thin) (Tone) -> ()
    sil @$s3App4playyy5Sound4ToneCF : $@convention(thin) (Tone) -> ()
    sil @class_field : $@convention(thin) (Tone) -> () {
    bb0(%0 : $Tone):
      %1 = ref_element_addr %0, #Tone.pitch
      unreachable
    }
    sil @callee : $@convention(thin) () -> () {
    bb0:
      %0 = function_ref @$s5Sound4ToneCACycfC : $@convention(method) (@thick Tone.Type) -> @owned Tone
      unreachable
    }
    sil @type_of_a_member : $@convention(thin) (Chord) -> () {
    bb0(%0 : $Chord):
      %1 = struct_extract %0, #Chord.root
      unreachable
    }
";

#[test]
fn a_use_chooses_between_imports() {
    let text = format!("import Swift\nimport Paint\nimport Sound\n{USES}{PAINT_AND_SOUND}");
    check_functions(
        &text,
        "Tone",
        expect![[r#"
        no_clue: unknown
        $s3App4playyyAA4ToneVF: unknown
        $s3App4playyy5Sound4ToneCF: Sound.Tone, not trivial, not Sendable
        class_field: Sound.Tone, not trivial, not Sendable
        callee: Sound.Tone, not trivial, not Sendable
        type_of_a_member: Sound.Tone, not trivial, not Sendable
    "#]],
    );
}

#[test]
fn a_use_of_a_namesake_puts_the_own_type_in_doubt() {
    let text = format!("import Swift\nimport Sound\nstruct Tone {{}}\n{USES}");
    check_functions(
        &format!("{text}{PAINT_AND_SOUND}"),
        "Tone",
        expect![[r#"
        no_clue: Tone, trivial, Sendable
        $s3App4playyyAA4ToneVF: Tone, trivial, Sendable
        $s3App4playyy5Sound4ToneCF: unknown
        class_field: unknown
        callee: unknown
        type_of_a_member: unknown
    "#]],
    );
    // Without the module's text, only the type of its member is lost as a clue.
    check_functions(
        &text,
        "Tone",
        expect![[r#"
        no_clue: Tone, trivial, Sendable
        $s3App4playyyAA4ToneVF: Tone, trivial, Sendable
        $s3App4playyy5Sound4ToneCF: unknown
        class_field: unknown
        callee: unknown
        type_of_a_member: Tone, trivial, Sendable
    "#]],
    );
}

#[test]
fn inlined_code_may_name_a_hidden_type_of_the_standard_library() {
    let text = "
        import Swift
        struct _HashTable { var slots: Array<Int> }
        sil @own : $@convention(thin) (Array<Int>) -> () {
        bb0(%0 : $Array<Int>):
          %1 = struct $_HashTable (%0)
          unreachable
        }
        sil @inlined : $@convention(thin) (UnsafeMutablePointer<_UnsafeBitset.Word>, Int) -> () {
        bb0(%0 : $UnsafeMutablePointer<_UnsafeBitset.Word>, %1 : $Int):
          %2 = struct $_HashTable (%0, %1)
          unreachable
        }
        sil public_external @$sSh5countSivg : $@convention(thin) () -> () {
        bb0:
          %0 = alloc_stack $_HashTable
          unreachable
        }
    ";
    check_functions(
        text,
        "_HashTable",
        expect![[r#"
        own: _HashTable, not trivial, Sendable
        inlined: unknown
        $sSh5countSivg: unknown
    "#]],
    );
}

#[test]
fn only_a_symbol_tells_the_name_of_the_own_module() {
    let text = "
        import Swift
        struct Tone {}
        sil @$s3App4playyyF : $@convention(thin) () -> () {
        bb0:
          unreachable
        }
        sil @plain : $@convention(thin) () -> ()
    ";
    check_functions(
        text,
        "App.Tone",
        expect![[r#"
        $s3App4playyyF: Tone, trivial, Sendable
        plain: unknown
    "#]],
    );
}

#[test]
fn a_generic_parameter_does_not_capture_a_name_in_a_declaration() {
    let program = Program::new(&format!(
        "import Swift\nimport Sound\nsil @f : $@convention(thin) <Tone> (Chord) -> ()\n{PAINT_AND_SOUND}"
    ));
    let file = program.file();
    let types = Types::within(&file, &program.functions()[0]);
    assert_eq!(shown(types.field(Ty::named("Chord", &[]), Member::new("Chord.root"))), "Sound.Tone");
}

#[test]
fn a_field_is_inherited_through_a_composition() {
    let text = "
        import Swift
        protocol Named {}
        class Base<T> { @_hasStorage var item: T { get set } }
        typealias Both = Named & Base<String>
        class Direct : Base<Int> & Named {}
        class Aliased : Both & AnyObject {}
    ";
    check(
        text,
        &["Direct#Base.item", "Aliased#Base.item"],
        expect![[r#"
            Direct#Base.item: Int, trivial, Sendable
            Aliased#Base.item: String, not trivial, Sendable
        "#]],
    );
}
