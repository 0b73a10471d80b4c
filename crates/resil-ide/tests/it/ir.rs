//! The read-only view of the IR.

use expect_test::expect;
use resil_ide::ir::{Block, Function, Module, Ownership, Stage};
use resil_ide::{Host, ModuleText};

use crate::{HERD, TEND};

fn inspect<T>(text: &str, read: impl FnOnce(Module<'_>) -> T) -> T {
    let mut host = Host::new();
    let file = host.set_text("herd.sil", text.to_owned());
    host.snapshot().inspect(file, read).unwrap()
}

fn label(block: Block<'_>) -> String {
    format!("bb{}", block.function().blocks().position(|it| it == block).unwrap())
}

#[test]
fn functions_have_headers() {
    let describe = |it: Function<'_>| {
        let attributes: Vec<_> = it.attributes().collect();
        format!("{} {attributes:?} {} {:?} {}\n", it.linkage(), it.name(), it.swift_module(), it.instructions().count())
    };
    expect![[r#"
        public [] count None 13
        public [] wander None 6
        public [] bleat None 2
        private [] closure None 5
        public_external [] later None 0
        public ["ossa"] tend(__owned Sheep) Some("Herd") 6
        public [] graze None 4
        public [] feed None 3
    "#]]
    .assert_eq(&inspect(HERD, |module| module.functions().map(describe).collect::<String>()));
    assert_eq!(inspect(HERD, |module| module.stage()), Some(Stage::Canonical));
}

#[test]
fn blocks_know_their_dominators_and_loops() {
    let describe = |block: Block<'_>| {
        let or_none = |block: Option<Block<'_>>| block.map_or("-".to_owned(), label);
        format!(
            "{} from {:?}: below {}, above {}, in loop {} at depth {} of {}\n",
            label(block),
            block.predecessors().map(label).collect::<Vec<_>>(),
            or_none(block.immediate_dominator()),
            or_none(block.immediate_post_dominator()),
            block.is_in_loop(),
            block.loop_depth(),
            or_none(block.innermost_loop().map(|it| it.header())),
        )
    };
    inspect(HERD, |module| {
        let [count, wander] = ["count", "wander"].map(|name| module.function(name).unwrap());
        expect![[r#"
            bb0 from []: below -, above bb1, in loop false at depth 0 of -
            bb1 from ["bb0", "bb5"]: below bb0, above bb2, in loop true at depth 1 of bb1
            bb2 from ["bb1", "bb3"]: below bb1, above bb4, in loop true at depth 2 of bb2
            bb3 from ["bb2"]: below bb2, above bb2, in loop true at depth 2 of bb2
            bb4 from ["bb2"]: below bb2, above bb6, in loop true at depth 1 of bb1
            bb5 from ["bb4"]: below bb4, above bb1, in loop true at depth 1 of bb1
            bb6 from ["bb4"]: below bb4, above -, in loop false at depth 0 of -
            bb0 from []: below -, above bb3, in loop false at depth 0 of -
            bb1 from ["bb0"]: below bb0, above bb3, in loop false at depth 0 of -
            bb2 from ["bb0"]: below bb0, above bb4, in loop false at depth 0 of -
            bb3 from ["bb1", "bb4"]: below bb0, above -, in loop true at depth 0 of -
            bb4 from ["bb2", "bb3"]: below bb0, above bb3, in loop true at depth 0 of -
        "#]]
        .assert_eq(&count.blocks().chain(wander.blocks()).map(describe).collect::<String>());

        let [outer, inner] = count.loops().collect::<Vec<_>>()[..] else { panic!("there should be two loops") };
        assert_eq!((inner.parent(), inner.blocks().count(), outer.blocks().count()), (Some(outer), 2, 5));
        assert!(outer.contains(inner.header()) && !inner.contains(outer.header()));
        assert!(inner.header().post_dominates(outer.header()) && !inner.header().dominates(outer.header()));
        let retain = inner.header().instructions().next().unwrap();
        assert!(retain.dominates(retain.next().unwrap()) && !retain.next().unwrap().dominates(retain));
        assert_eq!(module.function("later").unwrap().loops().count(), 0);
    });
}

#[test]
fn values_have_types_ownership_and_uses() {
    inspect(HERD, |module| {
        let sheep = module.function(TEND).unwrap().arguments().next().unwrap();
        let ty = sheep.ty().unwrap();
        assert_eq!(
            (ty.to_string().as_str(), ty.name(), sheep.ownership()),
            ("Sheep", Some("Sheep"), Some(Ownership::Owned))
        );
        assert_eq!([ty.is_class(), ty.is_trivial(), ty.is_sendable()], [Some(true), Some(false), Some(false)]);
        let uses: Vec<_> = sheep.uses().map(|it| (it.user().opcode(), it.index(), it.ends_lifetime())).collect();
        assert_eq!(uses, [("debug_value", 0, Some(false)), ("partial_apply", 1, Some(true))]);
        assert_eq!(sheep.uses().next().unwrap().user().variable(), Some("sheep"));

        let closure = sheep.uses().last().unwrap().user();
        assert_eq!(closure.attributes().collect::<Vec<_>>(), ["callee_guaranteed"]);
        assert_eq!(closure.operand(0).unwrap().definition().unwrap().symbol(), Some("closure"));
        assert!(closure.result().unwrap().ty().unwrap().is_function());
    });
}

#[test]
fn calls_include_methods_and_closures() {
    inspect(HERD, |module| {
        let calls = module.functions().flat_map(Function::calls);
        let lines =
            calls.map(|it| format!("{:?} {} {:?} {:?}\n", it.site.function(), it.site.opcode(), it.kind, it.callee));
        expect![[r#"
            @closure apply Direct @bleat
            @closure apply Direct @graze
            @$s4Herd4tendyyAA5SheepCnF function_ref HandedOn @closure
            @$s4Herd4tendyyAA5SheepCnF apply Direct @later
            @graze apply Direct @bleat
        "#]]
        .assert_eq(&lines.collect::<String>());

        let callers = |name| module.callers(module.function(name).unwrap()).map(|it| it.site.function().symbol());
        assert_eq!(callers("bleat").collect::<Vec<_>>(), ["closure", "graze"]);
        assert_eq!(callers("closure").collect::<Vec<_>>(), [TEND]);
        assert_eq!(module.effects(module.function("graze").unwrap()).global, [""; 0]);
        assert!(module.effects(module.function(TEND).unwrap()).global.contains(&"writes".to_owned()));
    });
}

#[test]
fn positions_follow_scopes() {
    let mut host = Host::new();
    let file = host.set_text("herd.sil", HERD.to_owned());
    let snapshot = host.snapshot();
    let mut lines = String::new();
    let read = |module: Module<'_>| {
        for inst in module.function("count").unwrap().instructions().filter(|it| it.opcode().starts_with("strong")) {
            let location = snapshot.locate(inst).unwrap().unwrap();
            assert_eq!(location.source, inst.source_location());
            lines += &format!("{} at {}:", inst.opcode(), location.line);
            for frame in inst.frames() {
                let place = frame.location.unwrap();
                lines += &format!(" @{} {}:{}", frame.symbol, place.file, place.line);
            }
            lines += "\n";
        }
    };
    snapshot.inspect(file, read).unwrap();
    expect![[r#"
        strong_retain at 21: @count Herd.swift:3
        strong_retain at 28: @shut Pen.swift:1 @count Herd.swift:5
        strong_release at 29: @shut Pen.swift:2 @count Herd.swift:5
        strong_release at 42: @count Herd.swift:8
    "#]]
    .assert_eq(&lines);
}

#[test]
fn a_ring_of_scopes_ends() {
    let text = HERD.replace(r#"5:9 parent 1 }"#, "5:9 parent 1 inlined_at 4 }");
    inspect(&text, |module| {
        let retain = module.function("count").unwrap().instructions().nth(4).unwrap();
        assert!(retain.frames().len() > 2 && retain.source_location().is_some());
    });
}

#[test]
fn an_import_supplies_bodies() {
    let mut host = Host::with_imports(Box::new(|name| (name == "Herd").then(|| ModuleText::Sil(HERD.to_owned()))));
    let file = host.set_text("a.sil", "import Herd\nsil @bleat : $@convention(thin) () -> Builtin.Int64".to_owned());
    let snapshot = host.snapshot();
    let read = |module: Module<'_>| {
        let bleat = module.function("bleat").unwrap();
        let literal = bleat.instructions().next().unwrap();
        assert_eq!((bleat.is_imported(), literal.integer()), (true, Some(7)));
        assert_eq!(snapshot.locate(literal), Ok(None));
        assert_eq!(snapshot.locate(bleat).unwrap().unwrap().line, 2);
        assert_eq!(module.function("closure"), None);
    };
    snapshot.inspect(file, read).unwrap();
}

#[test]
fn regions_are_sets_of_values() {
    let text = "sil_stage raw
class Sheep {}
sil @take : $@convention(thin) (@sil_sending @guaranteed Sheep) -> ()
sil [ossa] @f : $@convention(thin) () -> () {
bb0:
  %0 = alloc_ref $Sheep
  %1 = alloc_ref $Sheep
  %2 = begin_borrow %0
  %3 = function_ref @take : $@convention(thin) (@sil_sending @guaranteed Sheep) -> ()
  %4 = apply %3(%2) : $@convention(thin) (@sil_sending @guaranteed Sheep) -> ()
  unreachable
}";
    inspect(text, |module| {
        let function = module.function("f").unwrap();
        let insts: Vec<_> = function.instructions().collect();
        let regions = module.regions(function).unwrap().after(insts[4]).unwrap();
        let is_sent =
            |at: usize| regions.iter().find(|it| it.contains(insts[at].result().unwrap())).map(|it| it.is_sent);
        assert_eq!([0, 1, 2, 3].map(is_sent), [Some(true), Some(false), Some(true), None]);
    });
}

/// Tools look at files that are being typed.
#[test]
fn a_broken_file_can_be_walked() {
    let mut instructions = 0;
    for (start, _) in HERD.match_indices(['\n', '%']) {
        inspect(&format!("{}{}", &HERD[..start], &HERD[HERD.len().min(start + 9)..]), |module| {
            for function in module.functions() {
                _ = (
                    function.to_string(),
                    module.effects(function),
                    module.regions(function),
                    module.callers(function).count(),
                );
                for inst in function.instructions() {
                    _ = (
                        inst.block().is_in_loop(),
                        inst.block().immediate_post_dominator(),
                        inst.callees(),
                        inst.frames(),
                    );
                    _ = inst.operands().map(|it| (it.ty(), it.uses().map(|it| it.ends_lifetime()).last())).last();
                    instructions += 1;
                }
            }
        });
    }
    assert!(instructions > 1000);
}
