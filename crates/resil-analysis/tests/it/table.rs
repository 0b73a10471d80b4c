//! Every row of the instruction and builtin tables has an example, which parses, prints back and has its types inferred.

use std::collections::HashSet;
use std::fmt::Write;
use std::fs;

use expect_test::expect_file;
use resil_ir::opcode::Typing;
use resil_ir::{BuiltinOp, Inst, Opcode, Ownership};
use resil_syntax::split::split;
use resil_syntax::{parse_item, print_function};
use resil_types::{Types, ValueTypes};

use crate::{File, test_data};

const EXAMPLES: [&str; 4] = ["instructions", "builtins", "modes", "newer"];

fn examples() -> impl Iterator<Item = (&'static str, String)> {
    EXAMPLES.into_iter().map(|name| (name, fs::read_to_string(test_data(&format!("table/{name}.sil"))).unwrap()))
}

fn instructions() -> Vec<Inst> {
    let mut all = Vec::new();
    for (_, text) in examples() {
        for body in File::new(&text).functions.iter().filter_map(|source| source.function.body.as_ref()) {
            all.extend(body.insts().map(|id| body[id].clone()));
        }
    }
    all
}

#[test]
fn every_instruction_has_an_example() {
    let seen: HashSet<Opcode> = instructions().iter().map(|inst| inst.op).collect();
    let missing: Vec<Opcode> = Opcode::ALL.iter().copied().filter(|op| !seen.contains(op)).collect();
    assert_eq!(missing, [Opcode::Unknown, Opcode::Invalid], "add an example to test-data/table");
}

#[test]
fn every_builtin_has_an_example() {
    let seen: HashSet<BuiltinOp> =
        instructions().iter().filter_map(|it| Some(it.as_builtin()?.builtin().op())).collect();
    let missing: Vec<_> = BuiltinOp::KNOWN.iter().filter(|op| !seen.contains(op)).collect();
    assert!(missing.is_empty(), "add examples of {missing:?} to test-data/table");
}

#[test]
fn the_examples_parse_verify_and_print_back() {
    for (name, text) in examples() {
        for piece in split(&text) {
            assert_eq!(parse_item(&text[piece.range]).errors, [], "{name}: {}", piece.name);
        }
        let file = File::new(&text);
        assert_eq!(file.report(), "", "{name}");
        for source in &file.functions {
            let mut printed = String::new();
            print_function(&mut printed, &source.function, &source.map, None);
            assert_eq!(printed.split(" // end sil function").next().unwrap().trim(), source.text.trim());
        }
    }
}

#[test]
fn every_result_has_a_type() {
    let mut listing = String::new();
    // A builtin states its type.
    for (name, text) in examples().filter(|&(name, _)| name != "builtins") {
        let file = File::new(&text);
        for source in &file.functions {
            let Some(body) = &source.function.body else { continue };
            let values = ValueTypes::infer(&source.function, &Types::within(&file.module(), &source.function));
            for id in body.insts() {
                let op = body[id].op;
                for result in body.results(id).filter(|_| op != Opcode::Tuple || !body[id].operands.is_empty()) {
                    let Some(ty) = values.ty(result) else {
                        // The type of a thunk or a derivative follows from rules of the compiler that resil lacks.
                        let is_expected = matches!(op.info().typing, Typing::Opaque | Typing::Derivative);
                        assert!(is_expected, "{name}: `{}` has no type", op.name());
                        continue;
                    };
                    let ownership = match values.ownership(result) {
                        Some(Ownership::None) => String::new(),
                        Some(ownership) => format!("@{} ", ownership.name()),
                        None => "(ownership unknown) ".into(),
                    };
                    writeln!(listing, "@{}: {} gives {ownership}${ty}", source.function.header.name, op.name())
                        .unwrap();
                }
            }
        }
    }
    expect_file![test_data("table/results.txt")].assert_eq(&listing);
}
