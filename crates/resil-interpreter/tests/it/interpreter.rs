//! What single runs compute, and the faults that they find.

use expect_test::{Expect, expect};
use resil_interpreter::{Program, run};

use crate::program;

/// The calls of the test's own, and how the run ends.
fn outcome(attributes: &str, body: &str) -> String {
    let trace = run(&Program::parse(&program(attributes, body)).unwrap(), "test", 0);
    let mut parts: Vec<String> = trace.calls.into_iter().map(|call| call.text).collect();
    match trace.stop {
        Some(stop) => parts.push(stop.to_string().replace("\n ", "")),
        // The globals are shown at the end.
        None => parts.truncate(parts.len() - 2),
    }
    parts.join("; ")
}

fn check(attributes: &str, body: &str, expected: Expect) {
    expected.assert_eq(&outcome(attributes, body));
}

#[test]
fn builtins_compute_bit_for_bit() {
    let cases: [(&str, u32, &[i128], &str); 20] = [
        ("add_Int8", 8, &[127, 1], "-128"),
        ("sadd_with_overflow_Int8", 8, &[127, 1, 0], "(-128, -1)"),
        ("uadd_with_overflow_Int8", 8, &[127, 1, 0], "(-128, 0)"),
        ("usub_with_overflow_Int8", 8, &[0, 1, 0], "(-1, -1)"),
        ("smul_with_overflow_Int128", 128, &[i128::MIN, -1, 0], "(-170141183460469231731687303715884105728, -1)"),
        ("umul_with_overflow_Int64", 64, &[1 << 32, 1 << 32, 0], "(0, -1)"),
        ("sdiv_Int8", 8, &[-7, 2], "-3"),
        ("srem_Int8", 8, &[-7, 2], "-1"),
        ("udiv_Int8", 8, &[-7, 2], "124"),
        ("ashr_Int8", 8, &[-128, 7], "-1"),
        ("lshr_Int8", 8, &[-128, 7], "1"),
        ("cmp_ult_Int8", 8, &[1, -1], "-1"),
        ("cmp_slt_Int1", 1, &[-1, 0], "-1"),
        ("zext_Int8_Int64", 8, &[-1], "255"),
        ("sext_Int1_Int64", 1, &[1], "-1"),
        ("int_ctlz_Int16", 16, &[1, 0], "15"),
        ("s_to_s_checked_trunc_Int64_Int8", 64, &[-128], "(-128, 0)"),
        ("s_to_u_checked_trunc_Int64_Int8", 64, &[-1], "(-1, -1)"),
        ("u_to_s_checked_trunc_Int64_Int8", 64, &[128], "(-128, -1)"),
        ("u_to_u_checked_trunc_Int64_Int8", 64, &[255], "(-1, 0)"),
    ];
    for (name, width, arguments, expected) in cases {
        let (mut body, mut names) = (String::new(), Vec::new());
        for (index, value) in arguments.iter().enumerate() {
            body += &format!("%{index} = integer_literal $Builtin.Int{width}, {value}\n");
            names.push(format!("%{index}"));
        }
        body += &format!("%r = builtin \"{name}\"({}) : $Builtin.Int64\ncall @observe(%r)", names.join(", "));
        assert_eq!(outcome("", &body), format!("observe({expected})"), "{name}");
    }
}

#[test]
fn an_object_is_released_exactly_once() {
    check("", "%0 = call @make()\nstrong_release %0", expect!["make()"]);
    check("", "%0 = call @make()", expect!["make(); observe_memory(&0); observe_memory(&.none ()); a leak of a Node"]);
    check(
        "",
        "%0 = call @make()\nstrong_release %0\nstrong_release %0",
        expect!["make(); a use after free at `strong_release`, instruction 4 of bb0 in @test"],
    );
    check(
        "",
        "%0 = alloc_box ${ var Node }\ndealloc_box %0\ndealloc_box %0",
        expect!["a double free at `dealloc_box`, instruction 3 of bb0 in @test"],
    );
}

#[test]
fn a_consumed_value_is_gone_though_its_object_lives() {
    check(
        "[ossa]",
        "%0 = call @make()\n%1 = copy_value %0\ndestroy_value %0\ndestroy_value %0",
        expect!["make(); a use of a value outside its lifetime at `destroy_value`, instruction 5 of bb0 in @test"],
    );
    check(
        "[ossa]",
        "%0 = call @make()\n%1 = begin_borrow %0\nend_borrow %1\nfix_lifetime %1",
        expect!["make(); a use of a value outside its lifetime at `fix_lifetime`, instruction 5 of bb0 in @test"],
    );
}

#[test]
fn memory_must_be_initialized_and_nested() {
    let pair =
        "%0 = alloc_stack $Pair\n%1 = struct_element_addr %0, #Pair.node\n%2 = call @make()\nstore %2 to [init] %1";
    check(
        "[ossa]",
        &format!("{pair}\n%3 = load [copy] %0"),
        expect!["make(); a read of uninitialized memory at `load`, instruction 6 of bb0 in @test"],
    );
    check(
        "[ossa]",
        &format!("{pair}\n%3 = load [take] %1\ndestroy_addr %1"),
        expect!["make(); a destroy of uninitialized memory at `destroy_addr`, instruction 7 of bb0 in @test"],
    );
    check(
        "",
        "%0 = alloc_stack $Point\n%1 = alloc_stack $Point\ndealloc_stack %0",
        expect!["a deallocation out of stack order at `dealloc_stack`, instruction 3 of bb0 in @test"],
    );
    check(
        "",
        "%0 = alloc_stack $Point",
        expect!["a stack allocation that outlives its function at `return`, instruction 3 of bb0 in @test"],
    );
    check(
        "",
        "%0 = alloc_stack $Point\ndealloc_stack %0\n%1 = load %0",
        expect!["a use after free at `load`, instruction 3 of bb0 in @test"],
    );
}

#[test]
fn what_is_undefined_is_a_fault() {
    check("", "%0 = struct $Point (undef : $Builtin.Int64, undef : $Builtin.Int64)", expect![]);
    check(
        "",
        "cond_fail undef : $Builtin.Int1",
        expect!["a use of undef at `cond_fail`, instruction 1 of bb0 in @test"],
    );
    check(
        "",
        "%0 = integer_literal $Builtin.Int8, 0\n%1 = builtin \"udiv_Int8\"(%0, %0) : $Builtin.Int8",
        expect!["a division by zero at `builtin`, instruction 2 of bb0 in @test"],
    );
    check(
        "",
        "unreachable\nbb1:",
        expect!["control reaches `unreachable` at `unreachable`, instruction 1 of bb0 in @test"],
    );
}

#[test]
fn it_says_what_it_cannot_run() {
    check(
        "",
        "%0 = string_literal utf8 \"a\"",
        expect![
            "the interpreter does not know the instruction `string_literal` at `string_literal`, instruction 1 of bb0 in @test"
        ],
    );
    check(
        "",
        "%0 = builtin \"getCurrentExecutor\"() : $Builtin.Int64",
        expect![[
            r#"the interpreter does not know the builtin "getCurrentExecutor" at `builtin`, instruction 1 of bb0 in @test"#
        ]],
    );
    check("", "br bb1\nbb1:\nbr bb1\nbb2:", expect!["no end within the interpreter's limits"]);
}
