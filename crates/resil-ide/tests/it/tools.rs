//! Graphs, extracted functions and differences.

use expect_test::{expect, expect_file};
use resil_ide::{Graph, Host, Pipeline};

const SAMPLE: &str = include_str!("../../../../test-data/tools/sample.sil");
const PROGRAMS: [&str; 3] = [
    include_str!("../../../../test-data/programs/shapes.optimized.sil"),
    include_str!("../../../../test-data/programs/shapes.raw-6-0.sil"),
    include_str!("../../../../test-data/programs/ledger.raw.sil"),
];

fn diff(old: &str, new: &str) -> String {
    let mut host = Host::batch();
    let [old, new] = [("old", old), ("new", new)].map(|(path, text)| host.set_text(path, text.to_owned()));
    let differences = host.snapshot().diff(old, new).unwrap();
    differences.iter().map(|it| format!("{:?} {}\n{}", it.change, it.title, it.hunks)).collect()
}

#[test]
fn graphs_show_instructions_and_cases_as_text() {
    let mut host = Host::batch();
    let file = host.set_text("sample.sil", SAMPLE.to_owned());
    let graph = |graph, symbol| host.snapshot().graph(file, graph, Some(symbol)).unwrap();
    let all = [Graph::Cfg, Graph::Dominators, Graph::Calls].map(|kind| graph(kind, "drive").unwrap());
    expect_file!["../../../../test-data/tools/drive.dot"].assert_eq(&all.concat());
    assert!(all[0].contains(r#"\"\\\"{<b>}\\\" &amp;amp; \\\\N // \\n, loc \"\l"#));
    assert!(!graph(Graph::Calls, "idle").unwrap().contains("drive"));
    assert_eq!(graph(Graph::Cfg, "sleep"), None);
}

#[test]
fn an_extract_has_only_what_the_function_needs() {
    let mut host = Host::batch();
    let file = host.set_text("sample.sil", SAMPLE.to_owned());
    let extract = |symbol| host.snapshot().extract(file, symbol).unwrap();
    expect_file!["../../../../test-data/tools/drive.sil"].assert_eq(&extract("drive").unwrap());
    expect_file!["../../../../test-data/tools/start.sil"].assert_eq(&extract("start").unwrap());
    assert_eq!(extract("limit"), None);
}

#[test]
fn an_extract_is_spelled_as_the_compiler_reads_it() {
    let mut host = Host::batch();
    let file = host.set_text("Shelf.sil", include_str!("../../../../test-data/inspect/Shelf.sil").to_owned());
    let snapshot = host.snapshot();
    let functions = snapshot.functions(file).unwrap();
    let symbol = |name| &functions.iter().find(|it| it.demangled.as_deref() == Some(name)).unwrap().symbol;
    let extract = |name| snapshot.extract(file, symbol(name)).unwrap().unwrap();
    expect_file!["../../../../test-data/inspect/stock.extract"].assert_eq(&extract("stock(_:_:)"));
    expect_file!["../../../../test-data/inspect/add.extract"].assert_eq(&extract("Shelf.add(count:)"));
    assert!(extract("peek<A>(_:_:)").contains("@substituted <τ_0_0 where τ_0_0 : Escapable> (UnsafePointer<τ_0_0>)"));
    let importing = snapshot.extract_with_import(file, symbol("stock(_:_:)"), "Shop").unwrap().unwrap();
    assert!(importing.contains("\nimport Shop\n") && !importing.contains("struct "), "{importing}");
}

#[test]
fn an_extract_keeps_declarations_as_people_write_them() {
    let text = "import Swift
        struct Pair<T>
          : Sendable, CustomStringConvertible
        {
          // Both.
          var first: T, second: T
          var description: String { \"{\" }
          func unused(a: Int,
                      b: Int)
            -> Int
          subscript(index: Int = 0) -> T {
            _read
            nonmutating _modify
          }
        }
        enum Flat { case one; func other() }
        sil @f : $@convention(thin) (Pair<Flat>) -> () {
        bb0(%0 : $Pair<Flat>):
          %1 = class_method %0, #Pair.subscript!getter : <T> (Pair<T>) -> (Int) -> T, $@convention(method) () -> ()
          unreachable
        }";
    let mut host = Host::batch();
    let extracts = [text.to_owned(), text.replace('\n', "\r\n")].map(|text| {
        let file = host.set_text("in.sil", text);
        host.snapshot().extract(file, "f").unwrap().unwrap()
    });
    assert_eq!(extracts[0], extracts[1]);
    expect![[r#"
        import Swift

                struct Pair<T> : Sendable
                {
                  // Both.
                  var first: T, second: T
                  subscript(index: Int) -> T { get nonmutating set }
                }

                enum Flat { case one; func other() }"#]]
    .assert_eq(extracts[0].split("sil @f").next().unwrap().trim_end());
}

#[test]
fn an_extract_verifies_and_keeps_its_function() {
    for program in PROGRAMS {
        let mut host = Host::batch();
        let file = host.set_text("whole.sil", program.to_owned());
        let functions = host.snapshot().functions(file).unwrap();
        for function in functions.into_iter().filter(|function| function.has_body) {
            let text = host.snapshot().extract(file, &function.symbol).unwrap().unwrap();
            let part = host.set_text(&function.symbol, text);
            assert_eq!(host.diagnostics(part), []);
            let again = host.snapshot().extract(part, &function.symbol).unwrap().unwrap();
            assert!(host.has_text(part, &again), "{}", function.symbol);
            let differences = host.snapshot().diff(file, part).unwrap();
            assert!(differences.iter().all(|it| it.title != format!("@{}", function.symbol)));
        }
    }
}

#[test]
fn a_diff_is_blind_to_order_numbering_and_operand_types() {
    for program in PROGRAMS.into_iter().chain([SAMPLE]) {
        let mut host = Host::batch();
        let file = host.set_text("in.sil", program.to_owned());
        let mut pipeline = Pipeline::default();
        (pipeline.sorted, pipeline.print_types) = (true, true);
        let printed = host.optimize(file, &pipeline);
        assert_eq!(diff(program, &printed.to_string()), "");
    }
}

#[test]
fn a_diff_is_blind_to_names_positions_and_the_order_of_blocks() {
    let moved = SAMPLE.replace("done:\n  br exit\n", "").replace("orphan:", "done:\n  br exit\nlost:");
    let renamed = moved.replace("%speed", "%7").replace("exit", "bb9").replace("a.swift", "b.swift");
    assert_eq!(diff(SAMPLE, &renamed.replace("scope 3", "scope 9").replace('\n', " // note\r\n")), "");
}

#[test]
fn a_diff_tells_archetypes_apart_but_not_their_uuids() {
    let function = |first: u8, second: u8, used: u8, literal: u8| {
        let uuid = |digit| format!("\"0000000{digit}-0000-0000-0000-000000000000\"");
        let [first, second, used, literal] = [first, second, used, literal].map(uuid);
        format!(
            "sil @f : $(@in any P) -> () {{
            bb0(%0 : $*any P):
              %1 = open_existential_addr immutable_access %0 to $*@opened({first}, any P) Self
              %2 = open_existential_addr immutable_access %0 to $*@opened({second}, any P) Self
              %3 = alloc_stack $@opened({used}, any P) Self
              %4 = string_literal utf8 {literal}
              unreachable
            }}"
        )
    };
    assert_eq!(diff(&function(1, 2, 1, 0), &function(4, 3, 4, 0)), "");
    expect![[r#"
        Changed @f
        @@ -2,7 +2,7 @@
         bb0(%0 : $*any P):
           %1 = open_existential_addr immutable_access %0 to $*@opened(uuid0, any P) Self
           %2 = open_existential_addr immutable_access %0 to $*@opened(uuid1, any P) Self
        -  %3 = alloc_stack $@opened(uuid0, any P) Self
        -  %4 = string_literal utf8 "00000000-0000-0000-0000-000000000000"
        +  %3 = alloc_stack $@opened(uuid1, any P) Self
        +  %5 = string_literal utf8 "00000005-0000-0000-0000-000000000000"
           unreachable
         }
    "#]]
    .assert_eq(&diff(&function(1, 2, 1, 0), &function(1, 2, 2, 5)));
}

#[test]
fn the_entry_keeps_its_name_in_a_diff() {
    let function =
        |attribute: &str| format!("sil @f : $(@owned C) -> () {{\nbb0(%0 : {attribute}$C):\n  unreachable\n}}");
    assert!(diff(&function("@owned "), &function("")).contains("\n+bb0("));
}

#[test]
fn a_diff_shows_only_the_lines_that_changed() {
    let new = SAMPLE
        .replace("  %start =", "  %extra = integer_literal $Builtin.Int1, 0\n  cond_fail %extra\n  %start =")
        .replace("  return %1\n", "  return %2\n")
        .replace("wait, stop", "wait")
        .replace("func unrelated()", "func related()")
        .replace("@unrelated_global", "@spare");
    expect_file!["../../../../test-data/tools/edited.diff"].assert_eq(&diff(SAMPLE, &new));
}
