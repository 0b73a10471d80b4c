//! An editor's questions. A cursor is a piece of the file with `‸` in it.

use std::fmt::Write;
use std::ops::Range;

use expect_test::expect;
use resil_ide::{Call, Cancelled, Encoding, FileId, Host, LineColumn, Pass, Snapshot, Target};

const TEXT: &str = include_str!("../../../../test-data/editor/kennel.sil");

fn open(text: &str) -> (Snapshot, FileId) {
    let mut host = Host::new();
    let file = host.set_text("kennel.sil", text.to_owned());
    (host.snapshot(), file)
}

fn at(cursor: &str) -> usize {
    TEXT.find(&cursor.replace('‸', "")).unwrap() + cursor.find('‸').unwrap()
}

/// A range as its line number and text.
fn shown(range: &Range<usize>) -> String {
    format!("{}:{}", TEXT[..range.start].matches('\n').count() + 1, &TEXT[range.clone()].lines().next().unwrap())
}

fn each(cursors: &[&str], answer: impl Fn(&Snapshot, FileId, usize) -> String) -> String {
    let (snapshot, file) = open(TEXT);
    cursors
        .iter()
        .map(|cursor| format!("{cursor} => {}", answer(&snapshot, file, at(cursor))).trim_end().to_owned() + "\n")
        .collect()
}

#[test]
fn definitions() {
    let cursors = [
        "return %a‸ge",
        "noisy, ‸quiet",
        "ref @‸$s4",
        "addr @visits‸",
        "#Dog.‸age",
        "@guaranteed $D‸og",
        "\"kennel‸.swift",
        "‸tuple",
    ];
    let found = each(&cursors, |snapshot, file, offset| match snapshot.definition(file, offset).unwrap() {
        Some(Target::Sil(range)) => shown(&range),
        other => format!("{other:?}"),
    });
    expect![[r#"
        return %a‸ge => 38:%age
        noisy, ‸quiet => 33:quiet
        ref @‸$s4 => 13:@$s4main5adoptAA3DogCyF
        addr @visits‸ => 11:@visits
        #Dog.‸age => 7:age
        @guaranteed $D‸og => 6:Dog
        "kennel‸.swift => Some(Source(SourceLocation { file: "kennel.swift", line: 7, column: 13 }))
        ‸tuple => None
    "#]]
    .assert_eq(&found);
}

#[test]
fn references_skip_comments_and_effects_lines() {
    let found =
        each(&["%d‸og =", "‸done:", "#Dog.bark: @‸$s4", "bb0(%‸0", "var ‸age"], |snapshot, file, offset| {
            let references = snapshot.references(file, offset).unwrap();
            references.iter().map(|it| shown(&it.range) + if it.is_definition { "* " } else { " " }).collect()
        });
    expect![[r#"
        %d‸og = => 26:%dog* 27:%dog 40:%dog
        ‸done: => 32:done 35:done 36:done*
        #Dog.bark: @‸$s4 => 16:@$s4main3DogC4barkyyF* 45:@$s4main3DogC4barkyyF
        bb0(%‸0 => 18:%0*
        var ‸age => 7:age* 37:age
    "#]]
    .assert_eq(&found);
}

#[test]
fn a_rename_keeps_the_file_valid_or_says_why_not() {
    let (snapshot, file) = open(TEXT);
    for (cursor, name) in [("%l‸ent =", "borrowed"), ("‸done:", "exit"), ("@$s4main3‸DogC", "@woof")] {
        let mut text = TEXT.to_owned();
        for edit in snapshot.rename(file, at(cursor), name).unwrap().unwrap().iter().rev() {
            text.replace_range(edit.range.clone(), &edit.text);
        }
        let (renamed, file) = open(&text);
        assert!(text.matches(name).count() > 1);
        assert_eq!(renamed.diagnostics(file), Ok(Vec::new()));
    }
    let refused = [("%l‸ent =", "dog"), ("‸done:", "a b"), ("‸tuple", "x")];
    let reasons = refused.map(|(cursor, name)| snapshot.rename(file, at(cursor), name).unwrap().unwrap_err());
    expect![[r#"
        [
            "`%dog` is already in use",
            "`a b` is not a valid name",
            "only values, blocks, functions and globals can be renamed",
        ]
    "#]]
    .assert_debug_eq(&reasons);
}

#[test]
fn hovers() {
    let cursors = ["end_borrow %‸lent", "‸end_borrow", "‸done:", "@w‸alk", "#Dog.bark: @‸$s4"];
    expect![[r#"
        end_borrow %‸lent => `%lent : $Dog` | Ownership: guaranteed | Region: `%dog`
        ‸end_borrow => `end_borrow` | Ends a borrow scope.
        ‸done: => `done` | Immediate dominator: `entry` | Predecessors: `noisy`, `quiet`
        @w‸alk => `walk` | `$@convention(thin) <τ_0_0> (Builtin.Int1) -> Int` | Effects: reads, writes, retains, releases, allocates, traps, aborts | Calls:
        - `Dog.bark()`
        - `adopt()`
        #Dog.bark: @‸$s4 => `Dog.bark()` | `$@convention(method) (@guaranteed Dog) -> ()` | Effects: none
    "#]].assert_eq(&each(&cursors, |snapshot, file, offset| {
        snapshot.hover(file, offset).unwrap().unwrap().markdown.replace("\n\n", " | ")
    }));
}

#[test]
fn hints_and_colours() {
    let (snapshot, file) = open(TEXT);
    let range = at("‸  %slot")..at("‸  end_borrow");
    let mut out = String::new();
    for hint in snapshot.inlay_hints(file, range.clone()).unwrap() {
        writeln!(out, "{}{}", &TEXT[hint.offset - 5..hint.offset], hint.label).unwrap();
    }
    for token in snapshot.tokens(file, at("‸  %unused")..range.end).unwrap() {
        write!(out, "{:?}({}) ", token.kind, &TEXT[token.range]).unwrap();
    }
    expect![[r#"
        %lent: $Dog
        %slot: $*Int
        Value(%unused) Instruction(global_addr) Function(@visits) Type(Int) Comment(// not %dog) Instruction(br) Block(done) Block(done) Value(%slot) Instruction(ref_element_addr) Value(%lent) Type(#Dog) Member(age) Value(%age) Instruction(load) Keyword(trivial) Value(%slot) "#]].assert_eq(&out);
}

#[test]
fn no_token_spans_lines_and_an_effects_line_names_no_value() {
    let text = "sil @f : $(Int) -> () {\n[%0: read v**]\nbb0(%0 : $Int): /* a\r\n b */ \"open\n  unreachable\n}\n";
    let (snapshot, file) = open(text);
    let tokens = snapshot.tokens(file, text.find("/*").unwrap()..text.len()).unwrap();
    let shown: Vec<&str> = tokens.into_iter().map(|token| &text[token.range]).collect();
    assert_eq!(shown, ["/* a", "b */", "\"open", "unreachable"]);
    assert_eq!(snapshot.highlights(file, text.rfind("%0").unwrap()).unwrap().len(), 1);
}

#[test]
fn outline_folding_and_search() {
    let (snapshot, file) = open(TEXT);
    let mut out = String::new();
    for item in snapshot.outline(file).unwrap() {
        let blocks: Vec<&str> = item.children.iter().map(|block| block.name.as_str()).collect();
        writeln!(out, "{:?} {} at {} {blocks:?}", item.kind, item.name, shown(&item.name_range)).unwrap();
    }
    expect![[r#"
        Type Dog at 6:Dog []
        Global visits at 11:visits []
        Function adopt() at 13:$s4main5adoptAA3DogCyF []
        Function Dog.bark() at 16:$s4main3DogC4barkyyF ["bb0"]
        Function walk at 23:walk ["entry", "noisy", "quiet", "done"]
        Table Dog at 44:Dog []
    "#]]
    .assert_eq(&out);
    assert_eq!(snapshot.folding_ranges(file).unwrap().len(), 9);
    assert_eq!(snapshot.symbols(file, "dog.BARK", 5).unwrap()[0].symbol.as_deref(), Some("$s4main3DogC4barkyyF"));
}

#[test]
fn calls_go_through_vtables() {
    let (snapshot, file) = open(TEXT);
    let listed = |calls: Vec<Call>| {
        calls.iter().map(|it| format!("{} {}\n", it.function.name, shown(&it.sites[0]))).collect::<String>()
    };
    let bark = snapshot.function_at(file, at("#Dog.bark: @‸$s4")).unwrap().unwrap().symbol.unwrap();
    expect![[r#"
        walk 31:apply %bark(%lent) : $@convention(method) (@guaranteed Dog) -> ()
        Dog.bark() 31:apply %bark(%lent) : $@convention(method) (@guaranteed Dog) -> ()
        adopt() 26:%dog = apply %adopt() : $@convention(thin) () -> @owned Dog, loc "kennel.swift":7:13
    "#]]
    .assert_eq(
        &(listed(snapshot.incoming_calls(file, &bark).unwrap())
            + &listed(snapshot.outgoing_calls(file, "walk").unwrap())),
    );
}

#[test]
fn completions() {
    let found = each(
        &["ref_element_addr %‸lent", "  br d‸one", "  end_b‸orrow", "addr @vi‸sits", "// not %‸dog"],
        |snapshot, file, offset| {
            snapshot.completions(file, offset).unwrap().iter().map(|it| format!("{} ", it.label)).collect()
        },
    );
    expect![[r#"
        ref_element_addr %‸lent => %lent %dog %adopt %flag
          br d‸one => done
          end_b‸orrow => end_borrow
        addr @vi‸sits => @visits
        // not %‸dog =>
    "#]]
    .assert_eq(&found);
}

#[test]
fn a_pass_on_one_function() {
    let (snapshot, file) = open(TEXT);
    assert_eq!(
        snapshot.removable(file, at("‸entry")).unwrap().iter().map(shown).collect::<Vec<_>>(),
        ["34:%unused = global_addr @visits : $*Int"]
    );
    let result = snapshot.apply_pass(file, at("‸entry"), Pass::Cse).unwrap().unwrap();
    assert!(result.before.contains("global_addr") && !result.after.contains("global_addr"));
    let (applied, file) = open(&[&TEXT[..result.range.start], &result.after, &TEXT[result.range.end..]].concat());
    assert_eq!(applied.diagnostics(file), Ok(Vec::new()));
    assert_eq!(applied.apply_pass(file, result.range.start, Pass::Cse), Ok(None));
}

#[test]
fn columns_in_both_encodings() {
    let (snapshot, file) = open(TEXT);
    let offset = at("<τ_0_0‸>");
    for (encoding, column) in [(Encoding::Utf8, 45), (Encoding::Utf16, 44)] {
        assert_eq!(snapshot.position(file, offset, encoding), Ok(LineColumn { line: 22, column }));
        assert_eq!(snapshot.offset(file, LineColumn { line: 22, column }, encoding), Ok(offset));
        assert_eq!(snapshot.offset(file, LineColumn { line: 999, column }, encoding), Ok(TEXT.len()));
    }
}

#[test]
fn a_change_cancels_a_snapshot() {
    let mut host = Host::new();
    let file = host.set_text("kennel.sil", TEXT.to_owned());
    let snapshot = host.snapshot();
    let reader = std::thread::spawn(move || std::iter::repeat_with(|| snapshot.outline(file)).find_map(Result::err));
    host.edit(file, at("return %‸age")..at("return %‸age"), "x");
    assert_eq!(reader.join().unwrap(), Some(Cancelled));
    assert_eq!(host.snapshot().diagnostics(file).unwrap()[0].code, "undefined-name");
}

#[test]
fn no_position_in_a_half_typed_file_panics() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..60 {
        let cut = TEXT.floor_char_boundary(random.usize(..TEXT.len()));
        let text = [
            &TEXT[..cut],
            ["", "\"", "/*", "τ", "%"][random.usize(..5)],
            &TEXT[TEXT.floor_char_boundary(cut + random.usize(..40))..],
        ]
        .concat();
        let (snapshot, file) = open(&text);
        assert!(snapshot.tokens(file, 0..text.len()).unwrap().is_sorted_by_key(|token| token.range.start));
        assert!(
            snapshot.inlay_hints(file, 0..text.len()).unwrap().iter().all(|hint| text.is_char_boundary(hint.offset))
        );
        for offset in cut.saturating_sub(30)..cut + 30 {
            let hover = snapshot.hover(file, offset).unwrap().map(|it| it.range);
            let references = snapshot.references(file, offset).unwrap().into_iter().map(|it| it.range);
            let completions = snapshot.completions(file, offset).unwrap().into_iter().map(|it| it.range);
            assert!(references.chain(completions).chain(hover).all(|range| text.get(range).is_some()), "{text}");
        }
    }
}
