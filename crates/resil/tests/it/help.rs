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
fn the_version_is_the_package_s() {
    assert_eq!(Sandbox::new().stdout("--version"), format!("resil {}\n", env!("CARGO_PKG_VERSION")));
}
