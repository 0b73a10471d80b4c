//! Attributes of instructions, functions and types. Each keeps its spelling, so an unknown one prints back.

use smol_str::SmolStr;

use crate::intern::{Interned, List, Symbol, intern, pooled};

#[derive(Debug)]
struct Spelled<K> {
    kind: K,
    text: SmolStr,
}

macro_rules! attributes {
    ($(#[$doc:meta])* $name:ident, $kind:ident { $($variant:ident $spelling:literal,)+ }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $kind {
            $($variant,)+
            Other,
        }

        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name(Interned<Spelled<$kind>>);

        pooled!(Spelled<$kind>, Box<[$name]>);

        impl $name {
            pub fn new(text: &str) -> Self {
                let classify = |text: &str| match text { $($spelling => Some($kind::$variant),)+ _ => None };
                let build = |text: &str| Spelled {
                    kind: classify(text).or_else(|| classify(split_name(text).0)).unwrap_or($kind::Other),
                    text: text.into(),
                };
                $name(Interned(intern(text, |node: &Spelled<$kind>, text| *node.text == **text, build)))
            }

            pub fn kind(self) -> $kind {
                self.0.kind
            }

            pub fn text(self) -> &'static str {
                &self.0.get().text
            }

            /// What follows the name, without its punctuation: `0 1` in `parameters 0 1`.
            pub fn argument(self) -> &'static str {
                split_name(self.text()).1.trim_matches([' ', '=', '"', '(', ')'])
            }
        }

        impl From<$kind> for $name {
            fn from(kind: $kind) -> Self {
                $name::new(match kind { $($kind::$variant => $spelling,)+ $kind::Other => "" })
            }
        }

        impl List<$name> {
            pub fn find(self, kind: $kind) -> Option<$name> {
                self.into_iter().find(|attr| attr.kind() == kind)
            }

            pub fn has(self, kind: $kind) -> bool {
                self.find(kind).is_some()
            }

            #[must_use]
            pub fn without(self, unwanted: impl Fn($kind) -> bool) -> Self {
                self.into_iter().filter(|attr| !unwanted(attr.kind())).collect()
            }

            #[must_use]
            pub fn with(self, kind: $kind) -> Self {
                if self.has(kind) { self } else { self.into_iter().chain([kind.into()]).collect() }
            }
        }
    };
}

fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.find([' ', '=', '(']).unwrap_or(text.len()))
}

attributes! {
    /// What stands in square brackets on an instruction, a function or a table.
    Attr, AttrKind {
        Take "take", Copy "copy", Trivial "trivial", Init "init", Assign "assign", Strict "strict",
        Stack "stack", OnStack "on_stack", CalleeGuaranteed "callee_guaranteed", IsolatedAny "isolated_any",
        NoThrow "nothrow", NoAsync "noasync", CallerIsolation "caller_isolation", CalleeIsolation "callee_isolation",
        Lexical "lexical", VarDecl "var_decl", PointerEscape "pointer_escape", DynamicLifetime "dynamic_lifetime",
        Immutable "immutable", Read "read", Modify "modify", Deinit "deinit", DeadEnd "dead_end",
        NonEscaping "nonescaping", Unresolved "unresolved", Owned "owned", Guaranteed "guaranteed", Throws "throws",
        Original "original", Jvp "jvp", Vjp "vjp", Transpose "transpose", Parameters "parameters", Results "results",
        Forward "forward", Reverse "reverse", Normal "normal", Linear "linear",
        Ossa "ossa", Serialized "serialized", SerializedForPackage "serialized_for_package", Canonical "canonical",
        Transparent "transparent", Thunk "thunk", ReabstractionThunk "reabstraction_thunk",
        GlobalInit "global_init", GlobalInitOnce "global_init_once_fn", LazyGetter "lazy_getter",
        ReadNone "readnone", ReadOnly "readonly", ReleaseNone "releasenone", Semantics "_semantics",
        Specialize "_specialize", DynamicallyReplaceable "dynamically_replacable", NoInline "noinline",
        AlwaysInline "always_inline", Onone "Onone", ExactSelfClass "exact_self_class", Clang "clang",
        Let "let", Inherited "inherited", Override "override",
        Static "static", Unsafe "unsafe", NoNestedConflict "no_nested_conflict", WeakImported "weak_imported",
        Dynamic "dynamic", Reflection "reflection", Initialization "initialization",
        UnknownEnforcement "unknown", AllowsDiagnostics "allows_diagnostics",
        NonNested "non_nested", Isolation "isolation", Nonsending "nonisolated_nonsending",
    }
}

attributes! {
    /// An attribute or specifier in a type, or on a block argument. The order here is the canonical order.
    TypeAttr, TypeAttrKind {
        Differentiable "@differentiable", NoEscape "@noescape", Escaping "@escaping", Autoclosure "@autoclosure",
        YieldOnce "@yield_once", YieldOnce2 "@yield_once_2", YieldMany "@yield_many", IsolatedAny "@isolated(any)",
        ThinFunction "@convention(thin)", Method "@convention(method)", SwiftFunction "@convention(swift)",
        OtherConvention "@convention", CallerIsolated "@caller_isolated", Sendable "@Sendable", Async "@async",
        Pseudogeneric "@pseudogeneric",
        CalleeGuaranteed "@callee_guaranteed", CalleeOwned "@callee_owned", CalleeUnowned "@callee_unowned",
        Yields "@yields", Error "@error", ErrorIndirect "@error_indirect", ErrorUnowned "@error_unowned",
        NoDerivative "@noDerivative", Sending "@sil_sending", Isolated "@sil_isolated",
        ImplicitLeading "@sil_implicit_leading_param", Lifetime "@lifetime", Addressable "@_addressable",
        In "@in", InGuaranteed "@in_guaranteed", InConstant "@in_constant", InCxx "@in_cxx", Inout "@inout",
        InoutAliasable "@inout_aliasable", Out "@out", Owned "@owned", Guaranteed "@guaranteed", Unowned "@unowned",
        GuaranteedAddress "@guaranteed_address",
        UnownedInnerPointer "@unowned_inner_pointer", Autoreleased "@autoreleased", PackOwned "@pack_owned",
        PackGuaranteed "@pack_guaranteed", PackInout "@pack_inout", PackOut "@pack_out",
        Thin "@thin", Thick "@thick", ObjcMetatype "@objc_metatype", Weak "@sil_weak", UnownedStorage "@sil_unowned",
        Unmanaged "@sil_unmanaged", MoveOnly "@moveOnly", BlockStorage "@block_storage", DynamicSelf "@dynamic_self",
        OpaqueResult "@_opaqueReturnTypeOf", Reborrow "@reborrow", ClosureCapture "@closureCapture",
        EagerMove "@_eagerMove",
        Unchecked "@unchecked", InoutSpecifier "inout", SendingSpecifier "sending", IsolatedSpecifier "isolated",
        Some "some",
    }
}

impl TypeAttr {
    pub fn is_witness_convention(self) -> bool {
        self.kind() == TypeAttrKind::OtherConvention && self.argument().starts_with("witness_method")
    }
}

impl TypeAttrKind {
    /// Whether it describes how a parameter or result is passed, as opposed to its type.
    pub fn is_about_passing(self) -> bool {
        (TypeAttrKind::Yields..=TypeAttrKind::PackOut).contains(&self)
    }
}

pooled!(Box<[Symbol]>);
