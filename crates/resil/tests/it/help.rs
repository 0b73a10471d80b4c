//! Help, version and completions.

use crate::Sandbox;

fn commands(sandbox: &Sandbox) -> Vec<String> {
    let help = sandbox.stdout("--help");
    let rows = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    rows.map_while(|row| row.split_whitespace().next()).filter(|name| *name != "help").map(str::to_owned).collect()
}

#[test]
fn every_command_has_examples_and_completions() {
    let sandbox = Sandbox::new();
    let commands = commands(&sandbox);
    assert!(commands.contains(&"opt".to_owned()));
    let scripts = ["bash", "zsh", "fish"].map(|shell| sandbox.stdout(&format!("completions {shell}")));
    for command in commands {
        let help = sandbox.stdout(&format!("{command} --help"));
        let examples = help.split_once("Examples:").map_or("", |(_, examples)| examples);
        assert!(examples.contains(&format!("resil {command}")), "{help}");
        assert!(scripts.iter().all(|script| script.contains(&command) && script.contains("high-level-cse")));
    }
}

#[test]
fn the_manual_has_every_command_and_flag() {
    let pages = [
        include_str!("../../../../docs/commands.md"),
        include_str!("../../../../docs/inspection-commands.md"),
        include_str!("../../../../docs/packages.md"),
        include_str!("../../../../docs/passes.md"),
    ];
    let manual = pages.concat();
    let words: Vec<&str> = manual.split(|c: char| !c.is_alphanumeric() && c != '-').collect();
    let flags: Vec<&str> =
        words.iter().filter_map(|word| Some(word.strip_prefix('-')?.trim_start_matches('-'))).collect();
    let sandbox = Sandbox::new();
    for command in commands(&sandbox) {
        assert!(manual.contains(&format!("## `resil {command}`")), "no section on `resil {command}`");
        let help = sandbox.stdout(&format!("{command} --help"));
        let rows = help.lines().filter(|line| line.trim_start().starts_with('-'));
        for flag in rows.filter_map(|row| row.split_once("--")?.1.split([' ', '[']).next()) {
            assert!(flag == "help" || flags.contains(&flag), "nothing on `resil {command} --{flag}`");
        }
    }
}

#[test]
fn the_help_says_what_each_pass_does() {
    let help = Sandbox::new().stdout("opt --help");
    let after_flag = help.split_once("--mem2reg").unwrap().1.trim_start();
    assert!(after_flag.starts_with("Keeps the contents of stack slots in values\n"), "{help}");
}

#[test]
fn the_version_is_the_package_s() {
    assert_eq!(Sandbox::new().stdout("--version"), format!("resil {}\n", env!("CARGO_PKG_VERSION")));
}
