//! What symbols are about.

use std::fmt::Write;

use expect_test::expect;
use resil_ir::Symbol;
use resil_types::demangle::{demangle, short_name};

const SYMBOLS: &[&str] = &[
    "$sSa6appendyyxnF",
    "$sSa3AppE5shiftyyF",
    "$sSi2peoiyySiz_SitFZ",
    "$s1m1CV3zzloiyyACyxG_AEtFZ",
    "$s1m1CV0013ab_BcaAEACtdayyF",
    "$s1m1CVyS2icig",
    "$s1m1CV1wSivW",
    "$s1m1CVAASiRszlE1oSivgZ",
    "$s1m1BCACycfC",
    "$sSb22_builtinBooleanLiteralSbBi1__tcfC",
    "$s3App5StoreC07defaultB0ACvau",
    "$s3App6getterSivp",
    "$s1m007hhe_sna33_CB3EE14CCFE48CF7BFDD206E89B35E4ELLAA1BCvp",
    "$s1m1D33_CB3EE14CCFE48CF7BFDD206E89B35E4ELLO1xAA1BCvau",
    "$s1m5outeryyF4bumpL_yyF",
    "$s1m5outeryyF1LL_V1sSivau",
    "$s1m5outeryyFyycfU_",
    "$s1m1CV1wSivpfi",
    "$s1m1GCScAAAScA15unownedExecutorScevgTW",
    "$sSa6appendyyxnF3Lib4ItemV_Tg5",
];

#[test]
fn entities() {
    let mut out = String::new();
    for symbol in SYMBOLS {
        let demangled = demangle(Symbol::new(symbol)).unwrap();
        match &demangled.entity {
            Some(it) => {
                let path: Vec<&str> =
                    it.module.iter().chain(&it.owners).chain([&it.name]).map(|it| it.as_str()).collect();
                write!(out, "{}{:?} {}", if it.is_static { "static " } else { "" }, it.kind, path.join(" / ")).unwrap();
            }
            None => out += &short_name(symbol).unwrap(),
        }
        writeln!(out, ", defined in {}", demangled.module.map_or("any module", Symbol::as_str)).unwrap();
    }
    expect![[r#"
        Function Swift / Array / append, defined in Swift
        Function Swift / Array / shift, defined in App
        static Function Swift / Int / +=, defined in Swift
        static Function m / C / ..<, defined in m
        Function m / C / a b, defined in m
        Accessor m / C / subscript, defined in m
        Accessor m / C / w, defined in m
        static Accessor m / C / o, defined in m
        Initializer m / B / init, defined in m
        Initializer Swift / Bool / init, defined in Swift
        Addressor App / Store / defaultStore, defined in App
        Variable App / getter, defined in App
        Variable m / höhe, defined in m
        Addressor m / D / x, defined in m
        Function bump, defined in m
        Addressor s, defined in m
        closure #1 () in outer(), defined in m
        variable initialization expression of C.w, defined in any module
        protocol witness for Actor.unownedExecutor.getter in conformance G, defined in m
        specialized Array.append(__owned A), defined in any module
    "#]]
    .assert_eq(&out);
}

#[test]
fn mentions_are_top_level_names() {
    let mentions = &demangle(Symbol::new("$s3App4play_4withy5Sound4ToneC4KindO_SaySiGtF")).unwrap().mentions;
    let mentions: Vec<String> = mentions.iter().map(|(module, name)| format!("{module}.{name}")).collect();
    assert_eq!(mentions, ["App.play", "Sound.Tone", "Swift.Array", "Swift.Int"]);
}

#[test]
fn other_text_is_not_demangled() {
    for text in ["", "main", "$s", "$s3App99x", "$s1é", "$s1m\u{1}AAAA", "$s1m\0", "_Z3foov", "$sSFyxig"] {
        assert_eq!(demangle(Symbol::new(text)), None, "{text}");
    }
}

#[test]
fn damaged_and_deeply_nested_symbols_do_not_end_the_process() {
    for symbol in SYMBOLS {
        for at in 2..symbol.len() {
            for inserted in ["", "i", "y", "_", "A", "9"] {
                let damaged = format!("{}{inserted}{}", &symbol[..at], &symbol[at + 1..]);
                assert!(short_name(&damaged).is_none_or(|name| name != damaged));
                demangle(Symbol::new(&damaged));
            }
        }
    }
    for count in [40, 120, 245, 2000, 100_000] {
        for (start, repeated, end) in [("$s1m1xSi", "m", "vp"), ("$s1m1xSi", "Sg", "vp"), ("$s1m1fyyF", "yycfU_", "")] {
            let demangled = demangle(Symbol::new(&format!("{start}{}{end}", repeated.repeat(count))));
            assert!(count > 40 || demangled.is_some());
        }
    }
}
