//! A program written against version 0.1.0. It must go on compiling and passing as it is: add to it, never change it.

use std::collections::BTreeMap;
use std::ops::Range;

use resil_ide::{
    Activity, Cancellable, Cancelled, Change, Checks, Diagnostic, Difference, Encoding, FileId, Graph, Host,
    IsolationCheck, LineColumn, Loader, Location, ModuleText, Note, Output, Pass, Pipeline, Severity, Snapshot,
    SourceLocation, Target, TextEdit,
};

const TEXT: &str = "import Shapes

sil @twice : $@convention(thin) (Side) -> (Builtin.Int64, Builtin.Int64) {
bb0(%0 : $Side):
  %1 = struct_extract %0, #Side.length
  %2 = struct_extract %0, #Side.length
  %3 = tuple (%1, %2)
  return %3
}

sil @caller : $@convention(thin) (Side) -> (Builtin.Int64, Builtin.Int64) {
bb0(%0 : $Side):
  %1 = function_ref @twice : $@convention(thin) (Side) -> (Builtin.Int64, Builtin.Int64)
  %2 = apply %1(%0) : $@convention(thin) (Side) -> (Builtin.Int64, Builtin.Int64)
  return %2
}
";

fn loader() -> Loader {
    Box::new(|name: &str| match name {
        "Shapes" => Some(ModuleText::Sil("public struct Side { public var length: Builtin.Int64 }".to_owned())),
        "Empty" => Some(ModuleText::Interface(String::new())),
        _ => None,
    })
}

fn at(text: &str) -> usize {
    TEXT.find(text).unwrap()
}

#[test]
fn the_types_keep_their_traits() {
    fn moves<T: Send + 'static>() {}
    fn is_data<T: Clone + std::fmt::Debug + Send + Sync + std::panic::UnwindSafe + std::panic::RefUnwindSafe>() {}
    fn is_key<T: Copy + Ord + std::hash::Hash>() {}
    moves::<(Host, Snapshot)>();
    is_data::<(Output, Pipeline, Checks, Activity, Diagnostic, ModuleText, Cancelled)>();
    is_key::<(FileId, Pass)>();
    let passes = [
        Pass::WitnessDevirtualizer,
        Pass::GenericSpecializer,
        Pass::ComputeSideEffects,
        Pass::HighLevelCse,
        Pass::Cse,
        Pass::PartialApplySimplification,
    ];
    assert!(passes.iter().all(|pass| Pass::ALL.contains(pass)));
    assert_eq!(passes.map(|pass| pass as u8), [0, 1, 2, 3, 4, 5]);
    assert_eq!(passes.map(Pass::is_local), [true, true, false, true, true, false]);
    assert_eq!(Pass::Cse.flag(), "cse");
}

#[test]
fn a_host_checks_and_optimizes() {
    assert!([Host::new(), Host::default(), Host::batch()].iter_mut().all(|host| host.take_activity().functions == 0));
    for (mut host, tracks) in [(Host::with_imports(loader()), true), (Host::batch_with_imports(loader()), false)] {
        host.set_source_loader(|_sil: &str, _swift: &str| None);
        let file: FileId = host.set_text("a.sil", TEXT.to_owned());
        host.reload_sources(file);
        let mut checks = Checks::verifier().with_verify_after(Pass::ALL);
        (checks.verify, checks.isolation) = (true, IsolationCheck::Always);
        checks.verify_after.push(Pass::Cse);
        assert_eq!(host.check(file, &checks), []);
        assert_eq!(Checks::usual().isolation, IsolationCheck::IfRaw);

        let mut pipeline = Pipeline::new(&[]).with_sorted(false).with_print_types(false);
        pipeline.passes.push(Pass::Cse);
        let output = host.optimize(file, &pipeline);
        assert_eq!(output.chunks().collect::<String>(), output.to_string());
        assert_eq!(output.to_string().matches("struct_extract").count(), 1);
        assert_eq!(output.statistics(), BTreeMap::from([((Pass::Cse, "instructions merged"), 1u64)]));
        assert_eq!(host.effects(file, "caller").global, [""; 0]);
        host.take_activity();

        let start = host.offset(file, LineColumn { line: 7, column: 9 }, Encoding::Utf16);
        host.edit(file, start..start + 2, "%1");
        assert!(!host.has_text(file, TEXT));
        let [Diagnostic { severity, code, message, function, location, notes, is_about_swift }] =
            &host.diagnostics(file)[..]
        else {
            panic!("there should be one error");
        };
        assert!(match severity {
            Severity::Error => !is_about_swift && message.contains("Builtin.Int64"),
            Severity::Warning => false,
        });
        assert_eq!((*code, function.as_deref()), ("type-mismatch", Some("twice")));
        let Location { file: path, range: _, line, column, line_text, source } = location;
        assert_eq!((&**path, *line, *column, &**line_text, source), ("a.sil", 8, 3, "  return %1", &None));
        assert!(matches!(&notes[..], [Note { message: _, location: Location { line: 5, .. } }]));
        let recomputed: BTreeMap<&'static str, Vec<String>> = host.take_activity().recomputed;
        assert_eq!(recomputed["body"] == ["twice"], tracks);

        host.remove(file);
        assert_eq!(host.diagnostics(file), []);
        assert_eq!(host.set_text("a.sil", TEXT.to_owned()), file);
    }
}

#[test]
fn a_snapshot_answers() -> Cancellable<()> {
    let mut host = Host::with_imports(loader());
    let file = host.set_text("a.sil", TEXT.to_owned());
    let renamed = host.set_text("b.sil", TEXT.replace("@caller", "@other"));
    let snapshot = host.snapshot();
    let (use_of_twice, all): (usize, Range<usize>) = (at("@twice : $@convention(thin) (Side) -> (B"), 0..TEXT.len());

    assert_eq!(snapshot.diagnostics(file)?, []);
    assert_eq!(snapshot.text(file, 0..6)?, "import");
    assert_eq!(snapshot.position(file, at("sil @twice"), Encoding::Utf8)?, LineColumn { line: 2, column: 0 });
    assert_eq!(snapshot.offset(file, LineColumn { line: 2, column: 0 }, Encoding::Utf8)?, at("sil @twice"));
    assert_eq!(snapshot.hover(file, at("%1 = struct"))?.unwrap().markdown, "`%1 : $Builtin.Int64`");
    assert!(match snapshot.definition(file, at("%1, %2"))?.unwrap() {
        Target::Sil(range) => range.start == at("%1 = struct"),
        Target::Source(SourceLocation { file: _, line: _, column: _ }) => false,
    });
    assert_eq!(snapshot.references(file, use_of_twice)?.iter().filter(|it| !it.is_definition).count(), 1);
    assert_eq!(snapshot.highlights(file, at("%3 ="))?.len(), 2);
    let range = snapshot.rename_range(file, at("%3 ="))?.unwrap();
    assert_eq!(snapshot.rename(file, at("%3 ="), "%both")?.unwrap()[0].range.end, range.end);
    assert!(matches!(snapshot.rename(file, at("%3 ="), "%both")?.as_deref(), Ok([TextEdit { range: _, text: _ }, _])));
    assert!(snapshot.completions(file, at("%3\n}") + 1)?.iter().any(|it| it.label == "%2"));
    assert!(!snapshot.tokens(file, all.clone())?.is_empty() && !snapshot.inlay_hints(file, all)?.is_empty());

    assert_eq!(snapshot.outline(file)?.last().unwrap().name, "caller");
    assert!(!snapshot.folding_ranges(file)?.is_empty());
    assert_eq!(snapshot.symbols(file, "twi", 9)?.len(), 1);
    assert_eq!(snapshot.function_at(file, at("%3 ="))?.unwrap().symbol.as_deref(), Some("twice"));
    assert_eq!(snapshot.incoming_calls(file, "twice")?[0].function.name, "caller");
    assert_eq!(snapshot.outgoing_calls(file, "caller")?[0].sites.len(), 1);

    assert_eq!(snapshot.functions(file)?.iter().map(|it| &*it.symbol).collect::<Vec<_>>(), ["twice", "caller"]);
    assert_eq!(snapshot.dominators(file, "twice")?.unwrap()[0].block, "bb0");
    assert_eq!(snapshot.callees(file, "caller")?.unwrap()[0].callees, ["twice"]);
    assert_eq!(snapshot.effects(file, "caller")?.arguments, []);
    assert_eq!(snapshot.regions(file, "missing")?, None);
    assert_eq!(snapshot.removable(file, at("%3 ="))?[0].start, at("%2 = struct"));
    let applied = snapshot.apply_pass(file, at("%3 ="), Pass::Cse)?.unwrap();
    assert!(applied.range.start == at("sil @twice") && applied.before.len() > applied.after.len());

    assert!(snapshot.cfg_dot(file, at("%3 ="))?.unwrap().starts_with("digraph"));
    assert!(snapshot.graph(file, Graph::Calls, Some("caller"))?.unwrap().contains("twice"));
    assert!(!snapshot.extract(file, "twice")?.unwrap().contains("caller"));
    let sign = |Difference { change, title: _, hunks: _ }| match change {
        Change::Added => 1,
        Change::Removed => -1,
        Change::Changed => 9,
    };
    assert_eq!(snapshot.diff(file, renamed)?.into_iter().map(sign).sum::<i32>(), 0);
    Ok(())
}
