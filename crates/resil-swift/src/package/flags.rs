//! What the flags that SwiftPM gives a target mean for checking it.

/// These are about a build's outputs or its speed.
const BUILD_SWITCHES: &[&str] = &[
    "-v",
    "-incremental",
    "-enable-batch-mode",
    "-whole-module-optimization",
    "-serialize-diagnostics",
    "-parseable-output",
    "-color-diagnostics",
    "-emit-objc-header",
    "-emit-module-interface",
    "-emit-const-values",
    "-explicit-module-build",
];
const BUILD_OPTIONS: &[&str] =
    &["-index-store-path", "-emit-objc-header-path", "-emit-module-interface-path", "-num-threads"];

/// With these, the frontend emits a module without reading all of the source.
const SHORTCUTS: &[&str] = &[
    "-experimental-lazy-typecheck",
    "-experimental-skip-all-function-bodies",
    "-experimental-skip-non-exportable-decls",
    "-experimental-allow-module-with-compiler-errors",
];

pub(super) fn for_checking(module: &str, import_path: &str, is_library: bool, arguments: &[String]) -> Vec<String> {
    let mut flags: Vec<&str> = vec!["-module-name", module, "-I", import_path];
    flags.extend(is_library.then_some("-parse-as-library"));
    let mut words = arguments.iter().map(String::as_str);
    while let Some(word) = words.next() {
        let is_job_count = word.strip_prefix("-j").is_some_and(|count| count.parse::<u32>().is_ok());
        if word.starts_with("-X")
            && let Some(passed) = words.next()
        {
            if !SHORTCUTS.contains(&passed) {
                flags.extend([word, passed]);
            }
        } else if BUILD_OPTIONS.contains(&word) {
            words.next();
        } else if !is_job_count && !BUILD_SWITCHES.contains(&word) {
            flags.push(word);
        }
    }
    flags.into_iter().map(str::to_owned).collect()
}

/// The programs in `-load-plugin-executable PATH#MODULE`, with or without `-Xfrontend` before each word.
pub(super) fn macro_programs(flags: &[String]) -> impl Iterator<Item = &str> {
    let words = || flags.iter().filter(|flag| *flag != "-Xfrontend");
    let values = words().zip(words().skip(1)).filter(|(flag, _)| flag.starts_with("-load-plugin-"));
    values.map(|(_, value)| value.rsplit_once('#').map_or(value.as_str(), |(path, _)| path))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;
    use crate::checking::Checking;

    fn words(text: &str) -> Vec<String> {
        text.split(' ').map(str::to_owned).collect()
    }

    #[test]
    fn the_last_mode_and_any_strict_flag_decide() {
        let lines = [
            "-swift-version 6",
            "-swift-version 6 -swift-version 5",
            "-swift-version 4.2 -Xfrontend -strict-concurrency=complete",
            "-swift-version 5 -enable-experimental-feature StrictConcurrency=targeted",
            "-swift-version 5 -enable-upcoming-feature StrictConcurrency",
            "-swift-version 5 -D StrictConcurrency",
        ];
        let checking = lines.map(|line| Checking::of(&words(line)));
        expect!["[Errors, Off, Warnings, Off, Warnings, Off]"].assert_eq(&format!("{checking:?}"));
    }

    #[test]
    fn only_what_a_build_needs_is_dropped() {
        let arguments = words(
            "-incremental -j12 -index-store-path store -Xcc -v -Xfrontend -experimental-lazy-typecheck -DA \
             -Xfrontend -load-plugin-executable -Xfrontend /a#b/tool#Macros",
        );
        let flags = for_checking("App", "Modules", true, &arguments);
        expect!["-module-name App -I Modules -parse-as-library -Xcc -v -DA -Xfrontend -load-plugin-executable -Xfrontend /a#b/tool#Macros"].assert_eq(&flags.join(" "));
        assert_eq!(macro_programs(&flags).collect::<Vec<_>>(), ["/a#b/tool"]);
    }
}
