//! Target triples, as far as they choose among a module's interfaces.

pub(crate) struct Triple {
    architecture: String,
    /// Without its version.
    system: String,
    /// Such as `simulator` or `musl`.
    environment: String,
}

impl Triple {
    /// Old interfaces are named by the architecture alone.
    pub(crate) fn parse(text: &str) -> Triple {
        let mut parts = text.split('-');
        let (architecture, _vendor) = (parts.next().unwrap_or_default(), parts.next());
        let mut unversioned = || parts.next().unwrap_or_default().trim_end_matches(|it: char| !it.is_alphabetic());
        Triple::new(architecture, unversioned(), unversioned())
    }

    pub(crate) fn of_this_machine() -> Triple {
        let environment = if cfg!(target_os = "linux") { "gnu" } else { "" };
        Triple::new(std::env::consts::ARCH, std::env::consts::OS, environment)
    }

    fn new(architecture: &str, system: &str, environment: &str) -> Triple {
        let architecture = if architecture == "aarch64" { "arm64" } else { architecture };
        let system = if matches!(system, "macosx" | "darwin") { "macos" } else { system };
        Triple { architecture: architecture.into(), system: system.into(), environment: environment.into() }
    }

    /// Greater is better. Declarations differ more between systems than between architectures.
    pub(crate) fn likeness(&self, other: &Triple) -> [bool; 3] {
        let is_same_system = self.system == other.system;
        [
            is_same_system,
            is_same_system && self.environment == other.environment,
            self.architecture == other.architecture,
        ]
    }
}
