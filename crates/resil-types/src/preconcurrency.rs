//! How far `@preconcurrency` excuses a type that is not `Sendable`.

use resil_ir::{Ty, TyKind};
use resil_syntax::swift_source::FileImport;

use crate::{Home, TypeDecl, Types};

/// What becomes of a race on a value of the type. Ordered from the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Leniency {
    None,
    Warning,
    Silence,
}

impl Types<'_> {
    /// `file` has the imports of the Swift file that uses the type, if they are known apart from its module's.
    ///
    /// As in the compiler, one excused field excuses a struct, and an excused generic argument excuses nothing.
    pub fn leniency(&self, ty: Ty, file: Option<&[FileImport]>) -> Leniency {
        self.leniency_in(ty.object(), Home::Own, file)
    }

    pub(crate) fn leniency_in(&self, ty: Ty, importer: Home, file: Option<&[FileImport]>) -> Leniency {
        let of_part = |part: Ty| self.step(|| Some(self.leniency_in(part, importer, file))).unwrap_or(Leniency::None);
        let leniency = match *ty.kind() {
            TyKind::Tuple(elements) => elements.iter().map(|element| of_part(element.ty)).max(),
            TyKind::Opened { existential, .. } => Some(of_part(existential)),
            TyKind::Existential(_) => {
                self.bounds(ty).protocols.iter().map(|it| self.of_declaration(it, false, importer, file)).max()
            }
            _ => self.declaration(ty).and_then(|decl| {
                let is_explicit = !self.inheritances_to(ty, self.standard("Sendable", &[])).is_empty();
                let own = self.of_declaration(decl, is_explicit, importer, file);
                if own != Leniency::None || decl.is_class() || decl.home.is_standard() {
                    return Some(own);
                }
                let scope = self.scope_of(ty)?;
                decl.fields().filter_map(|field| self.substitute_formal(field.ty?, &scope)).map(of_part).max()
            }),
        };
        leniency.unwrap_or(Leniency::None)
    }

    /// A type that says that it is not `Sendable`, or whose module would have said if it were, still draws a warning.
    fn of_declaration(
        &self,
        decl: &TypeDecl,
        is_explicit: bool,
        importer: Home,
        file: Option<&[FileImport]>,
    ) -> Leniency {
        let modules = self.modules();
        if !decl.modifiers.has("@preconcurrency") && !modules.is_preconcurrency(importer, decl.home, file) {
            Leniency::None
        } else if is_explicit || modules.is_concurrency_checked(decl.home) {
            Leniency::Warning
        } else {
            Leniency::Silence
        }
    }
}
