//! Compiles one target of a package to one file of SIL, for people to look at.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::plan::{Plan, Target};
use super::selection::Selection;
use super::{Package, manifest_of};
use crate::implied;
use crate::loose::Compiled;
use crate::stamp::{Fingerprint, Stamp, fingerprint};

/// How far the compiler takes Swift.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Raw,
    /// As for a release build.
    Optimized,
}

impl Package {
    /// The SIL of the only target in focus. Among several, `source` picks the one that has a file of that name.
    pub fn target_sil(&self, form: Form, source: Option<&Path>, progress: &dyn Fn(&str)) -> Result<Compiled> {
        progress("preparing modules");
        let build = self.build_modules()?;
        let target = self.only_target(&build.plan, source)?;
        if form == Form::Raw {
            progress(&format!("compiling {}", target.name));
            let Compiled { sil, said } = self.emit(target, "-emit-silgen")?;
            let sil = sil.map(|sil| implied::complete(sil, target.flags.iter().map(String::as_str)));
            return Ok(Compiled { sil, said });
        }

        progress(&format!("building {} for release", target.name));
        let plan = match self.swiftpm.build_for_release(&target.name)? {
            Ok(plan) => plan,
            Err(failure) => return Ok(Compiled::failed(failure, &manifest_of(target, &self.root))),
        };
        let built = plan.targets.iter().find(|it| it.name == target.name);
        let target = built.with_context(|| format!("a release build has no target `{}`", target.name))?;

        // The SIL is good for as long as the build is.
        let stamps: Vec<Stamp> = target.objects.iter().chain(&target.sources).map(Stamp::of).collect();
        let inputs = fingerprint((&target.flags, stamps));
        let cache = self.swiftpm.cache.part("optimized");
        if let Some((kept_for, sil)) = cache.read::<(Fingerprint, String)>(&target.module)
            && kept_for == inputs
            && !target.objects.is_empty()
        {
            return Ok(Compiled { sil: Ok(sil), said: String::new() });
        }
        progress(&format!("compiling {}", target.name));
        let compiled = self.emit(target, "-emit-sil")?;
        if let Ok(sil) = &compiled.sil {
            cache.write(&target.module, &(inputs, sil))?;
        }
        Ok(compiled)
    }

    fn only_target<'p>(&self, plan: &'p Plan, source: Option<&Path>) -> Result<&'p Target> {
        let selection = Selection::new(plan, &self.root, &self.focus, &self.options)?;
        let mut targets: Vec<&Target> = selection.reported.iter().map(|&index| &plan.targets[index]).collect();
        if let Some(name) = source.and_then(Path::file_name) {
            let has_source = |target: &&Target| target.sources.iter().any(|it| it.ends_with(name));
            if targets.iter().any(has_source) {
                targets.retain(has_source);
            }
        }
        match targets[..] {
            [target] => Ok(target),
            [] => bail!(
                "that is in no Swift target of the package in {}; to compile a file alone, add `-- -O`",
                self.root.display()
            ),
            _ => {
                let names: Vec<&str> = targets.iter().map(|target| target.name.as_str()).collect();
                bail!("name one target with --target, or one of its files: {}", names.join(", "))
            }
        }
    }

    fn emit(&self, target: &Target, action: &str) -> Result<Compiled> {
        let own = [action, "-wmo", "-Xllvm", "-sil-print-debuginfo"].map(OsString::from);
        let flags = own.into_iter().chain(target.flags.iter().map(OsString::from));
        let output = self.toolchain.swiftc(flags.chain(target.sources.iter().map(OsString::from)))?;
        Ok(Compiled::of(output, &manifest_of(target, &self.root)))
    }
}
