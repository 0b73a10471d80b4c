//! The instruction table. The parser, printer, type inference, verifier, passes, region analysis and hover text all
//! read it, so a new instruction is one row:
//!
//! ```text
//! Variant "name" "syntax" => result type, result ownership, [operand uses], [traits], region role,
//!     [operand types], derivation, projection,
//!     "What it does.";
//! ```

use super::Derivation::*;
use super::Dispatch::*;
use super::Produces::{Forwarded, Guaranteed, Owned, Trivial, Unowned, Varies};
use super::Typing::*;
use super::Use::*;
use super::{Category, OpcodeInfo, OperandType, Projection, Region, Shape, Traits};

macro_rules! instructions {
    ($($variant:ident $name:literal $syntax:literal =>
        $typing:expr, $produces:expr, [$($use:expr),*], [$($trait:ident)*], $region:ident,
        [$($category:ident($shape:ident)),*], $derivation:expr, $projection:ident,
        $summary:literal;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Opcode {
            $(#[doc = $summary] $variant,)+
        }

        static TABLE: [OpcodeInfo; Opcode::ALL.len()] = [$(OpcodeInfo {
            name: $name,
            syntax: $syntax,
            typing: $typing,
            produces: $produces,
            uses: &[$($use),*],
            traits: Traits::empty()$(.union(Traits::$trait))*,
            region: Region::$region,
            operand_types: &[$(OperandType { category: Category::$category, shape: Shape::$shape }),*],
            derivation: $derivation,
            projection: Projection::$projection,
            summary: $summary,
        },)+];

        impl Opcode {
            pub const ALL: &[Opcode] = &[$(Opcode::$variant,)+];

            #[inline]
            pub fn info(self) -> &'static OpcodeInfo {
                &TABLE[self as usize]
            }
        }
    };
}

instructions! {
    // Allocation and deallocation
    AllocStack "alloc_stack" "ATTRS$VARIABLE" => StatedAddress, Trivial, [], [STACK], Fresh,
        [], Computed, NoProjection,
        "Reserves uninitialized stack memory, to be freed in last-in, first-out order.";
    AllocVector "alloc_vector" "$, %" => StatedAddress, Trivial, [Instant], [STACK], Fresh,
        [Object(Any)], Computed, NoProjection,
        "Reserves stack memory for a number of elements.";
    AllocPack "alloc_pack" "$" => StatedAddress, Trivial, [], [STACK], Fresh,
        [], Computed, NoProjection,
        "Reserves a pack on the stack.";
    AllocPackMetadata "alloc_pack_metadata" "ATTRS$" => StatedAddress, Trivial, [], [STACK PINNED], Ignore,
        [], Computed, NoProjection,
        "Marks that the next instruction may put pack metadata on the stack.";
    AllocRef "alloc_ref" "ATTRS<[tail_elems $ * %] >*$" => Stated, Owned, [Instant], [ALLOCATES], Fresh,
        [Object(Any)], Computed, NoProjection,
        "Allocates a class instance with uninitialized fields.";
    AllocRefDynamic "alloc_ref_dynamic" "ATTRS<[tail_elems $ * %] >*%, $" => Stated, Owned, [Instant], [ALLOCATES], Fresh,
        [Object(Any)], Computed, NoProjection,
        "Allocates an instance of the class that a metatype value names.";
    AllocBox "alloc_box" "ATTRS$VARIABLE" => StatedFirst, Owned, [], [ALLOCATES], Fresh,
        [], Computed, NoProjection,
        "Allocates a reference-counted box with uninitialized contents.";
    AllocExistentialBox "alloc_existential_box" "$, $FORMAL" => StatedFirst, Owned, [], [WRITES ALLOCATES], Fresh,
        [], Computed, NoProjection,
        "Allocates an error box for a value of a concrete type.";
    AllocGlobal "alloc_global" "@" => NoResult, Trivial, [], [WRITES ALLOCATES], Ignore,
        [], Computed, NoProjection,
        "Prepares the storage of a global variable.";
    DeallocStack "dealloc_stack" "%" => NoResult, Trivial, [Any], [FREES_STACK PINNED], Ignore,
        [Either(Any)], Computed, NoProjection,
        "Frees the most recent stack allocation.";
    DeallocPack "dealloc_pack" "%" => NoResult, Trivial, [Address], [FREES_STACK PINNED], Ignore,
        [Address(Any)], Computed, NoProjection,
        "Frees a pack on the stack.";
    DeallocPackMetadata "dealloc_pack_metadata" "%" => NoResult, Trivial, [Any], [FREES_STACK PINNED], Ignore,
        [Either(Any)], Computed, NoProjection,
        "Frees pack metadata on the stack.";
    DeallocStackRef "dealloc_stack_ref" "%" => NoResult, Trivial, [Any], [FREES_STACK PINNED], Ignore,
        [Either(Any)], Computed, NoProjection,
        "Frees the stack memory of an object whose lifetime has ended.";
    DeallocRef "dealloc_ref" "%" => NoResult, Trivial, [Consume], [WRITES], Ignore,
        [Object(Class)], Computed, NoProjection,
        "Frees a class instance whose fields are already destroyed.";
    DeallocPartialRef "dealloc_partial_ref" "%, %" => NoResult, Trivial, [Consume, Instant], [WRITES RELEASES], Ignore,
        [Object(Any)], Computed, NoProjection,
        "Frees a class instance whose initializer failed part of the way.";
    DeallocBox "dealloc_box" "ATTRS%" => NoResult, Trivial, [Consume], [WRITES], Ignore,
        [Object(Box)], Computed, NoProjection,
        "Frees a box whose contents are uninitialized.";
    DeallocExistentialBox "dealloc_existential_box" "%, $FORMAL" => NoResult, Trivial, [Consume], [WRITES], Ignore,
        [Object(Any)], Computed, NoProjection,
        "Frees an error box whose contents are uninitialized.";
    ProjectBox "project_box" "%, INT" => BoxField, Trivial, [Interior], [MERGEABLE], Alias,
        [Object(Box)], BoxContents, Heap,
        "The address of a field of a box.";
    BeginDeallocRef "begin_dealloc_ref" "% of %" => Like(0), Owned, [Consume, Any], [WRITES], Alias,
        [Object(Any), Either(Any)], Computed, NoProjection,
        "Marks an object as being deallocated.";
    EndInitLetRef "end_init_let_ref" "%" => Like(0), Owned, [Consume], [PINNED], Alias,
        [Object(Class)], Marker, NoProjection,
        "Marks the point from which an object's `let` fields are initialized.";

    // Debugging and testing
    DebugValue "debug_value" "ATTRSVALUESVARIABLE" => NoResult, Trivial, [Any], [PINNED], Ignore,
        [Either(Any)], Computed, NoProjection,
        "Tells the debugger that a variable now has this value.";
    DebugStep "debug_step" "" => NoResult, Trivial, [], [PINNED], Ignore,
        [], Computed, NoProjection,
        "Gives the debugger a place to stop.";
    SpecifyTest "specify_test" "STRING" => NoResult, Trivial, [], [PINNED], Ignore,
        [], Computed, NoProjection,
        "Names a unit test of the compiler to run on this function.";
    IncrementProfilerCounter "increment_profiler_counter" "INT, STRING, num_counters INT, hash INT" => NoResult, Trivial, [], [READS WRITES], Ignore,
        [], Computed, NoProjection,
        "Adds one to a profiling counter.";
    IgnoredUse "ignored_use" "%" => NoResult, Trivial, [Any], [PINNED], Ignore,
        [Either(Any)], Computed, NoProjection,
        "Stands for a Swift expression whose value is discarded, so that diagnostics see the use.";
    Diagnose "diagnose" "ATTRS%" => NoResult, Trivial, [Mention], [PINNED], Ignore,
        [Either(Any)], Computed, NoProjection,
        "Marks a value for which a later pass reports an error.";
    EndFormalScope "end_formal_scope" "%" => NoResult, Trivial, [Mention], [PINNED], Ignore,
        [Either(Any)], Computed, NoProjection,
        "Marks where a variable goes out of scope in the source.";

    // Memory
    Load "load" "ATTRS%" => Pointee, Varies, [Address], [READS], Alias,
        [Address(Any)], Computed, NoProjection,
        "Reads a value from memory: `[copy]` retains it, `[take]` leaves the memory uninitialized.";
    Store "store" "~ to ATTRS%" => NoResult, Trivial, [Consume, Address], [WRITES], Store,
        [Object(Any), Address(Any)], Computed, NoProjection,
        "Writes a value to memory: `[assign]` destroys the old value, `[init]` expects none.";
    LoadBorrow "load_borrow" "ATTRS%" => Pointee, Guaranteed, [Address], [READS OSSA_ONLY], Alias,
        [Address(Any)], Computed, NoProjection,
        "Borrows the value in memory until `end_borrow`.";
    StoreBorrow "store_borrow" "~ to %" => Like(1), Trivial, [Borrow, Address], [WRITES], Store,
        [Object(Any), Address(Any)], Computed, NoProjection,
        "Lends a value to a stack slot until `end_borrow`.";
    BeginBorrow "begin_borrow" "ATTRS%" => Like(0), Guaranteed, [Borrow], [OSSA_ONLY], Alias,
        [Object(Any)], Copy, NoProjection,
        "Begins a scope in which the operand is guaranteed to be alive.";
    Borrowed "borrowed" "% from (%*)" => Like(0), Guaranteed, [Project, Any], [OSSA_ONLY PINNED], Alias,
        [Object(Any), Either(Any)], Marker, NoProjection,
        "States which values enclose a guaranteed block argument.";
    EndBorrow "end_borrow" "%" => NoResult, Trivial, [EndBorrow], [ENDS_SCOPE PINNED], Ignore,
        [Either(Any)], Computed, NoProjection,
        "Ends a borrow scope.";
    EndLifetime "end_lifetime" "%" => NoResult, Trivial, [Consume], [RELEASES PINNED], Ignore,
        [Either(Any)], Computed, NoProjection,
        "Ends a value's lifetime without destroying it.";
    ExtendLifetime "extend_lifetime" "%" => NoResult, Trivial, [Any], [PINNED], Ignore,
        [Either(Any)], Computed, NoProjection,
        "Keeps a value alive up to here in a region that never exits.";
    Assign "assign" "~ to ATTRS%" => NoResult, Trivial, [Consume, Address], [READS WRITES RELEASES RAW_ONLY], Store,
        [Object(Any), Address(Any)], Computed, NoProjection,
        "Initializes or overwrites memory; definite initialization decides which.";
    AssignByWrapper "assign_by_wrapper" "% to ATTRS%, init %, set %" => NoResult, Trivial, [Consume, Any], [READS WRITES RELEASES RAW_ONLY], Store,
        [Either(Any)], Computed, NoProjection,
        "Initializes or sets a property that has a wrapper.";
    AssignOrInit "assign_or_init" "ATTRSFIELD, WORD %, value %, init %, set %" => NoResult, Trivial, [Any, Consume, Any], [READS WRITES RELEASES RAW_ONLY], Merge,
        [Either(Any)], Computed, NoProjection,
        "Calls a property's init accessor or its setter.";
    MarkUninitialized "mark_uninitialized" "ATTRS%" => Like(0), Forwarded, [Forward], [PINNED RAW_ONLY], Alias,
        [Either(Any)], Marker, NoProjection,
        "Asks definite initialization to check this memory.";
    MarkFunctionEscape "mark_function_escape" "%*" => NoResult, Trivial, [Any], [PINNED RAW_ONLY], Require,
        [Either(Any)], Computed, NoProjection,
        "Marks variables that a function uses, so that they must be initialized by here.";
    CopyAddr "copy_addr" "TAKE~ to ATTRS%" => NoResult, Trivial, [Address], [READS WRITES RETAINS RELEASES], Store,
        [Address(Any)], Computed, NoProjection,
        "Copies or moves a value from one address to another.";
    ExplicitCopyAddr "explicit_copy_addr" "TAKE~ to ATTRS%" => NoResult, Trivial, [Address], [READS WRITES RETAINS RELEASES], Store,
        [Address(Any)], Computed, NoProjection,
        "A `copy_addr` that the programmer asked for.";
    MarkUnresolvedMoveAddr "mark_unresolved_move_addr" "~ to %" => NoResult, Trivial, [Address], [READS WRITES RETAINS], Store,
        [Address(Any)], Computed, NoProjection,
        "A copy that the move checker must turn into a move.";
    DestroyAddr "destroy_addr" "%" => NoResult, Trivial, [Address], [READS WRITES RELEASES], Ignore,
        [Address(Any)], Computed, NoProjection,
        "Destroys the value in memory and leaves it uninitialized.";
    TupleAddrConstructor "tuple_addr_constructor" "ATTRS% with (%*)" => NoResult, Trivial, [Address, Consume], [READS WRITES RELEASES], Merge,
        [Address(Any), Either(Any)], Computed, NoProjection,
        "Builds a tuple in memory from its leaves.";
    IndexAddr "index_addr" "ATTRS%, %" => Like(0), Trivial, [Address, Instant], [MERGEABLE], Alias,
        [Address(Any), Object(Integer)], Computed, Offset,
        "The address a number of elements past another.";
    TailAddr "tail_addr" "%, %, $" => StatedAddress, Trivial, [Address, Instant], [], Assign,
        [Address(Any), Object(Integer)], Computed, Offset,
        "The aligned address that follows an array of tail elements.";
    IndexRawPointer "index_raw_pointer" "%, %" => Like(0), Trivial, [Instant], [MERGEABLE], Assign,
        [Object(RawPointer), Object(Integer)], Computed, NoProjection,
        "The pointer a number of bytes past another.";
    BindMemory "bind_memory" "%, % to $" => Builtin("Word"), Trivial, [Instant], [READS WRITES], Require,
        [Object(RawPointer), Object(Any)], Computed, NoProjection,
        "Binds raw memory to a type, and returns a token for its previous binding.";
    RebindMemory "rebind_memory" "% to %" => Builtin("Word"), Trivial, [Instant], [READS WRITES], Require,
        [Object(Any)], Computed, NoProjection,
        "Restores the binding that a token stands for.";
    BeginAccess "begin_access" "ATTRS%" => Like(0), Trivial, [Address], [PINNED], Alias,
        [Address(Any)], Marker, Access,
        "Begins a read or a modification that exclusivity is checked for.";
    EndAccess "end_access" "ATTRS%" => NoResult, Trivial, [Address], [ENDS_SCOPE PINNED], Ignore,
        [Address(Any)], Computed, NoProjection,
        "Ends an access.";
    BeginUnpairedAccess "begin_unpaired_access" "ATTRS%, %" => NoResult, Trivial, [Address], [READS WRITES TRAPS], Require,
        [Address(Any)], Computed, NoProjection,
        "Begins an access that may end in another function.";
    EndUnpairedAccess "end_unpaired_access" "ATTRS%" => NoResult, Trivial, [Address], [READS WRITES], Ignore,
        [Address(Any)], Computed, NoProjection,
        "Ends an unpaired access.";

    // Reference counting
    StrongRetain "strong_retain" "ATTRS%" => NoResult, Trivial, [Instant], [RETAINS NOT_IN_OSSA], Ignore,
        [Object(Reference)], Computed, NoProjection,
        "Adds one to an object's reference count.";
    StrongRelease "strong_release" "ATTRS%" => NoResult, Trivial, [Consume], [RELEASES NOT_IN_OSSA], Ignore,
        [Object(Reference)], Computed, NoProjection,
        "Takes one from an object's reference count, and destroys it at zero.";
    RetainValue "retain_value" "ATTRS%" => NoResult, Trivial, [Instant], [RETAINS NOT_IN_OSSA], Ignore,
        [Object(Any)], Computed, NoProjection,
        "Retains every reference in a value.";
    ReleaseValue "release_value" "ATTRS%" => NoResult, Trivial, [Consume], [RELEASES NOT_IN_OSSA], Ignore,
        [Object(Any)], Computed, NoProjection,
        "Releases every reference in a value.";
    RetainValueAddr "retain_value_addr" "ATTRS%" => NoResult, Trivial, [Address], [READS WRITES RETAINS NOT_IN_OSSA], Ignore,
        [Address(Any)], Computed, NoProjection,
        "Retains every reference in the value at an address.";
    ReleaseValueAddr "release_value_addr" "ATTRS%" => NoResult, Trivial, [Address], [READS RELEASES NOT_IN_OSSA], Ignore,
        [Address(Any)], Computed, NoProjection,
        "Releases every reference in the value at an address.";
    UnmanagedRetainValue "unmanaged_retain_value" "ATTRS%" => NoResult, Trivial, [Instant], [RETAINS], Require,
        [Object(Any)], Computed, NoProjection,
        "A retain that ownership does not track.";
    UnmanagedReleaseValue "unmanaged_release_value" "ATTRS%" => NoResult, Trivial, [Instant], [RELEASES], Require,
        [Object(Any)], Computed, NoProjection,
        "A release that ownership does not track.";
    UnmanagedAutoreleaseValue "unmanaged_autorelease_value" "ATTRS%" => NoResult, Trivial, [Instant], [RELEASES], Require,
        [Object(Any)], Computed, NoProjection,
        "An autorelease that ownership does not track.";
    AutoreleaseValue "autorelease_value" "ATTRS%" => NoResult, Trivial, [Consume], [RELEASES], Ignore,
        [Object(Any)], Computed, NoProjection,
        "Hands a reference to the autorelease pool.";
    StrongRetainUnowned "strong_retain_unowned" "ATTRS%" => NoResult, Trivial, [Instant], [READS WRITES RETAINS TRAPS NOT_IN_OSSA], Ignore,
        [Object(Any)], Computed, NoProjection,
        "Retains the referent of an unowned reference, and traps if it is gone.";
    UnownedRetain "unowned_retain" "ATTRS%" => NoResult, Trivial, [Instant], [WRITES RETAINS NOT_IN_OSSA], Ignore,
        [Object(Any)], Computed, NoProjection,
        "Adds one to an object's unowned count.";
    UnownedRelease "unowned_release" "ATTRS%" => NoResult, Trivial, [Consume], [RELEASES NOT_IN_OSSA], Ignore,
        [Object(Any)], Computed, NoProjection,
        "Takes one from an object's unowned count.";
    CopyValue "copy_value" "%" => Like(0), Owned, [Instant], [RETAINS OSSA_ONLY], Alias,
        [Object(Any)], Copy, NoProjection,
        "Makes an owned copy of a value.";
    ExplicitCopyValue "explicit_copy_value" "%" => Like(0), Owned, [Instant], [RETAINS PINNED], Alias,
        [Object(Any)], Marker, NoProjection,
        "A copy that the programmer asked for.";
    MoveValue "move_value" "ATTRS%" => Like(0), Owned, [Consume], [PINNED], Alias,
        [Object(Any)], Copy, NoProjection,
        "Ends one lifetime and begins another for the same value.";
    DestroyValue "destroy_value" "ATTRS%" => NoResult, Trivial, [Consume], [RELEASES OSSA_ONLY], Ignore,
        [Object(Any)], Computed, NoProjection,
        "Ends an owned value's lifetime and releases what it holds.";
    DropDeinit "drop_deinit" "%" => Like(0), Owned, [Consume], [WRITES PINNED], Alias,
        [Either(Any)], Computed, NoProjection,
        "Keeps a noncopyable value's `deinit` from running.";
    StrongCopyUnownedValue "strong_copy_unowned_value" "%" => Unwrapped, Owned, [Instant], [READS WRITES RETAINS TRAPS], Alias,
        [Object(Any)], Computed, NoProjection,
        "A strong reference from an unowned one; traps if the object is gone.";
    StrongCopyUnmanagedValue "strong_copy_unmanaged_value" "%" => Unwrapped, Owned, [Instant], [READS WRITES RETAINS PINNED], Alias,
        [Object(Any)], Computed, NoProjection,
        "A strong reference from an unmanaged one.";
    StrongCopyWeakValue "strong_copy_weak_value" "%" => Unwrapped, Owned, [Instant], [READS WRITES RETAINS PINNED], Alias,
        [Object(Any)], Computed, NoProjection,
        "An optional strong reference from a weak one.";
    UnownedCopyValue "unowned_copy_value" "%" => Wrapped("@sil_unowned"), Owned, [Instant], [WRITES RETAINS PINNED], Alias,
        [Object(Any)], Computed, NoProjection,
        "An unowned reference from a strong one.";
    WeakCopyValue "weak_copy_value" "%" => Wrapped("@sil_weak"), Owned, [Instant], [WRITES RETAINS PINNED], Alias,
        [Object(Any)], Computed, NoProjection,
        "A weak reference from an optional strong one.";
    LoadWeak "load_weak" "ATTRS%" => LoadedReferent, Owned, [Address], [READS WRITES RETAINS], Assign,
        [Address(Any)], Computed, NoProjection,
        "Reads a weak reference as an optional strong one.";
    StoreWeak "store_weak" "~ to ATTRS%" => NoResult, Trivial, [Instant, Address], [READS WRITES], Store,
        [Object(Any), Address(Any)], Computed, NoProjection,
        "Writes a weak reference.";
    LoadUnowned "load_unowned" "ATTRS%" => LoadedReferent, Owned, [Address], [READS WRITES RETAINS TRAPS], Assign,
        [Address(Any)], Computed, NoProjection,
        "Reads an unowned reference as a strong one.";
    StoreUnowned "store_unowned" "~ to ATTRS%" => NoResult, Trivial, [Instant, Address], [READS WRITES], Store,
        [Object(Any), Address(Any)], Computed, NoProjection,
        "Writes an unowned reference.";
    FixLifetime "fix_lifetime" "%" => NoResult, Trivial, [Any], [READS PINNED], Require,
        [Either(Any)], Computed, NoProjection,
        "Keeps a value alive up to here.";
    MarkDependence "mark_dependence" "ATTRS% on %" => Like(0), Forwarded, [Forward, Escape], [MERGEABLE], Alias,
        [Either(Any)], Dependence, NoProjection,
        "States that a value is valid only while another is alive.";
    MarkDependenceAddr "mark_dependence_addr" "ATTRS% on %" => NoResult, Trivial, [Address, Escape], [READS WRITES PINNED], Require,
        [Address(Any), Either(Any)], Computed, NoProjection,
        "States that the value in memory is valid only while another is alive.";
    IsUnique "is_unique" "%" => Builtin("Int1"), Trivial, [Address], [READS WRITES RELEASES], Require,
        [Either(Any)], Computed, NoProjection,
        "Whether the reference in memory is the only one to its object.";
    BeginCowMutation "begin_cow_mutation" "ATTRS%" => FlagAndOperand, Owned, [Consume], [READS WRITES RELEASES], Assign,
        [Object(Any)], Computed, NoProjection,
        "Checks that a copy-on-write buffer is unique, and makes it mutable.";
    EndCowMutation "end_cow_mutation" "ATTRS%" => Like(0), Owned, [Consume], [PINNED], Alias,
        [Object(Any)], Computed, NoProjection,
        "Makes a copy-on-write buffer immutable again.";
    EndCowMutationAddr "end_cow_mutation_addr" "%" => NoResult, Trivial, [Address], [READS WRITES], Require,
        [Address(Any)], Computed, NoProjection,
        "Makes the copy-on-write buffers in memory immutable again.";
    IsEscapingClosure "is_escaping_closure" "ATTRS%" => Builtin("Int1"), Trivial, [Instant], [READS WRITES PINNED], Ignore,
        [Object(Any)], Computed, NoProjection,
        "Whether a closure that must not escape has other references.";
    DestroyNotEscapedClosure "destroy_not_escaped_closure" "ATTRS%" => Builtin("Int1"), Trivial, [Consume], [READS RELEASES], Ignore,
        [Object(Any)], Computed, NoProjection,
        "Destroys a closure that must not escape, and tells whether it did.";
    CopyBlock "copy_block" "%" => Like(0), Owned, [Instant], [READS WRITES RETAINS ALLOCATES PINNED], Assign,
        [Object(Any)], Computed, NoProjection,
        "Copies an Objective-C block to the heap.";
    CopyBlockWithoutEscaping "copy_block_without_escaping" "% withoutEscaping %" => Like(0), Owned, [Instant, Consume], [READS WRITES RETAINS ALLOCATES PINNED], Assign,
        [Object(Any)], Computed, NoProjection,
        "Copies a block, with a sentinel closure that checks that it does not escape.";
    UncheckedOwnershipConversion "unchecked_ownership_conversion" "%, OWNERSHIP to OWNERSHIP" => Like(0), Varies, [ByConvention], [RETAINS RELEASES PINNED], Assign,
        [Either(Any)], Computed, NoProjection,
        "Changes a value's ownership with no check.";
    UncheckedOwnership "unchecked_ownership" "%" => Like(0), Varies, [ByConvention], [PINNED], Alias,
        [Either(Any)], Marker, NoProjection,
        "Exempts a value from ownership checks until a mandatory pass has settled its lifetime.";

    // Borrows as values
    MakeBorrow "make_borrow" "%" => BorrowOf, Trivial, [Escape], [], Assign,
        [Object(Any)], Computed, NoProjection,
        "A `Builtin.Borrow` that refers to a guaranteed value.";
    MakeAddrBorrow "make_addr_borrow" "%" => BorrowOf, Trivial, [Escape], [READS], Assign,
        [Address(Any)], Computed, NoProjection,
        "A `Builtin.Borrow` that refers to the value at an address.";
    InitBorrowAddr "init_borrow_addr" "% with %" => NoResult, Trivial, [Address, Escape], [READS WRITES], Merge,
        [Address(Any), Either(Any)], Computed, NoProjection,
        "Initializes a `Builtin.Borrow` in memory, so that it refers to the second operand.";
    DereferenceBorrow "dereference_borrow" "%" => Referent, Guaranteed, [Instant], [], Assign,
        [Object(Any)], Computed, NoProjection,
        "The value that a `Builtin.Borrow` refers to.";
    DereferenceAddrBorrow "dereference_addr_borrow" "%" => ReferentAddress, Trivial, [Instant], [READS], Assign,
        [Object(Any)], Computed, NoProjection,
        "The address that a `Builtin.Borrow` refers to.";
    DereferenceBorrowAddr "dereference_borrow_addr" "%" => ReferentAddress, Trivial, [Escape], [READS], Assign,
        [Address(Any)], Computed, NoProjection,
        "The address that a `Builtin.Borrow` in memory refers to.";

    // Noncopyable values
    MarkUnresolvedNonCopyableValue "mark_unresolved_non_copyable_value" "ATTRS%" => Like(0), Forwarded, [Forward], [PINNED], Alias,
        [Either(Any)], Marker, NoProjection,
        "Asks the move checker to check this value.";
    MarkUnresolvedReferenceBinding "mark_unresolved_reference_binding" "ATTRS%" => Like(0), Forwarded, [Forward], [PINNED], Alias,
        [Either(Any)], Marker, NoProjection,
        "Asks for a reference binding to be checked.";
    CopyableToMoveOnlyWrapper "copyable_to_moveonlywrapper" "ATTRS%" => Wrapped("@moveOnly"), Forwarded, [Forward], [], Alias,
        [Object(Any)], Marker, NoProjection,
        "Forbids implicit copies of a value.";
    MoveOnlyWrapperToCopyable "moveonlywrapper_to_copyable" "ATTRS%" => Unwrapped, Forwarded, [Forward], [], Alias,
        [Object(Any)], Marker, NoProjection,
        "Allows implicit copies of a value again.";
    CopyableToMoveOnlyWrapperAddr "copyable_to_moveonlywrapper_addr" "%" => Wrapped("@moveOnly"), Trivial, [Address], [], Alias,
        [Address(Any)], Marker, Cast,
        "Forbids implicit copies of the value at an address.";
    MoveOnlyWrapperToCopyableAddr "moveonlywrapper_to_copyable_addr" "%" => Unwrapped, Trivial, [Address], [], Alias,
        [Address(Any)], Marker, Cast,
        "Allows implicit copies of the value at an address again.";
    MoveOnlyWrapperToCopyableBox "moveonlywrapper_to_copyable_box" "%" => CopyableBox, Forwarded, [Forward], [], Alias,
        [Object(Any)], Marker, NoProjection,
        "Allows implicit copies of the value in a box again.";

    // Literals and symbols
    FunctionRef "function_ref" "@ : $" => Stated, Trivial, [], [MERGEABLE], Fresh,
        [], Computed, NoProjection,
        "A reference to a function.";
    DynamicFunctionRef "dynamic_function_ref" "@ : $" => Stated, Trivial, [], [], Fresh,
        [], Computed, NoProjection,
        "A reference to whatever currently replaces a `dynamic` function.";
    PrevDynamicFunctionRef "prev_dynamic_function_ref" "@ : $" => Stated, Trivial, [], [], Fresh,
        [], Computed, NoProjection,
        "A reference to the implementation that this replacement replaced.";
    GlobalAddr "global_addr" "@ : $< depends_on ~>?" => Stated, Trivial, [Instant], [MERGEABLE], Fresh,
        [Object(Any)], Computed, NoProjection,
        "The address of a global variable.";
    GlobalValue "global_value" "ATTRS@ : $" => Stated, Trivial, [], [], Fresh,
        [], Computed, NoProjection,
        "A reference to a statically initialized object.";
    BaseAddrForOffset "base_addr_for_offset" "$" => Stated, Trivial, [], [], Fresh,
        [], Computed, NoProjection,
        "A null address from which to compute field offsets.";
    IntegerLiteral "integer_literal" "$, INT" => Stated, Trivial, [], [MERGEABLE], Fresh,
        [], Computed, NoProjection,
        "An integer constant.";
    FloatLiteral "float_literal" "$, INT" => Stated, Trivial, [], [MERGEABLE], Fresh,
        [], Computed, NoProjection,
        "A floating-point constant, given by its bits.";
    StringLiteral "string_literal" "WORD STRING" => Builtin("RawPointer"), Trivial, [], [MERGEABLE], Fresh,
        [], Computed, NoProjection,
        "A pointer to constant string data.";
    HasSymbol "has_symbol" "METHOD" => Builtin("Int1"), Trivial, [], [], Fresh,
        [], Computed, NoProjection,
        "Whether a weakly linked declaration is present at run time.";
    TypeValue "type_value" "$ for FORMAL" => Stated, Trivial, [], [MERGEABLE], Fresh,
        [], Computed, NoProjection,
        "The value of an integer generic parameter.";

    // Dynamic dispatch
    ClassMethod "class_method" "%, METHOD, $" => Stated, Trivial, [Instant], [MERGEABLE], Assign,
        [Object(ClassOrMetatype)], Lookup(VTable), NoProjection,
        "Looks a method up in the vtable of an object's dynamic class.";
    SuperMethod "super_method" "%, METHOD, $" => Stated, Trivial, [Instant], [MERGEABLE], Assign,
        [Object(ClassOrMetatype)], Lookup(VTable), NoProjection,
        "Looks a method up in the superclass's vtable.";
    ObjcMethod "objc_method" "%, METHOD, $" => Stated, Trivial, [Instant], [], Assign,
        [Object(Any)], Lookup(ObjectiveC), NoProjection,
        "Looks a method up by Objective-C dispatch.";
    ObjcSuperMethod "objc_super_method" "%, METHOD, $" => Stated, Trivial, [Instant], [], Assign,
        [Object(Any)], Lookup(ObjectiveC), NoProjection,
        "Looks a superclass's method up by Objective-C dispatch.";
    ComMethod "com_method" "%, METHOD, $" => Stated, Trivial, [Any], [READS], Assign,
        [Either(Any)], Computed, NoProjection,
        "Looks a method up in the table of a COM interface.";
    WitnessMethod "witness_method" "ATTRS$FORMAL, METHOD<, %>? : $" => Stated, Trivial, [Any], [MERGEABLE], Fresh,
        [Either(Any)], Lookup(WitnessTable), NoProjection,
        "Looks a protocol requirement up in a type's witness table.";

    // Calls
    Apply "apply" "ATTRS~SUBS(~*) : $" => CallResult, Varies, [ByConvention], [APPLY CALLS], Call,
        [Object(Any), Either(Any)], Computed, NoProjection,
        "Calls a function.";
    BeginApply "begin_apply" "ATTRS~SUBS(~*) : $" => Yields, Varies, [ByConvention], [APPLY CALLS], Call,
        [Object(Any), Either(Any)], Computed, NoProjection,
        "Runs a coroutine up to its `yield`.";
    EndApply "end_apply" "~< as $>?" => Stated, Varies, [EndBorrow], [ENDS_SCOPE CALLS], Ignore,
        [Either(Any)], Computed, NoProjection,
        "Resumes a coroutine and runs it to its end.";
    AbortApply "abort_apply" "~" => NoResult, Trivial, [EndBorrow], [ENDS_SCOPE CALLS], Ignore,
        [Either(Any)], Computed, NoProjection,
        "Unwinds a coroutine.";
    PartialApply "partial_apply" "ATTRS~SUBS(~*) : $" => Closure, Owned, [ByConvention], [APPLY ALLOCATES], Call,
        [Object(Any), Either(Any)], Computed, NoProjection,
        "Makes a closure by binding a function's last arguments.";
    BuiltinCall "builtin" "STRINGSUBS(%*) : $" => Stated, Varies, [ByConvention], [], Call,
        [Either(Any)], Computed, NoProjection,
        "An operation that the compiler implements itself.";
    Thunk "thunk" "ATTRS~SUBS() : $" => Opaque, Varies, [Escape], [RELEASES PINNED], Assign,
        [Either(Any)], Computed, NoProjection,
        "Wraps a function in a thunk that a later pass writes.";
    FunctionExtractIsolation "function_extract_isolation" "%" => OptionalActor, Guaranteed, [Project], [], Require,
        [Object(Any)], Computed, NoProjection,
        "The actor that an `@isolated(any)` function runs on.";

    // Metatypes
    Metatype "metatype" "$" => Stated, Trivial, [], [MERGEABLE], Fresh,
        [], Computed, NoProjection,
        "The metatype of a type that is known statically.";
    ValueMetatype "value_metatype" "$, %" => Stated, Trivial, [Any], [MERGEABLE READS], Require,
        [Either(Any)], Computed, NoProjection,
        "The dynamic type of a value.";
    ExistentialMetatype "existential_metatype" "$, %" => Stated, Trivial, [Any], [MERGEABLE READS], Require,
        [Either(Any)], Computed, NoProjection,
        "The dynamic type of the value in an existential.";
    ObjcProtocol "objc_protocol" "# : $" => Stated, Unowned, [], [MERGEABLE], Fresh,
        [], Computed, NoProjection,
        "The runtime object of an Objective-C protocol.";

    // Aggregates
    Tuple "tuple" "$ (~*)|(%*)" => TupleOfOperands, Forwarded, [Forward], [MERGEABLE], Assign,
        [Object(Any)], Computed, NoProjection,
        "Builds a tuple.";
    TupleExtract "tuple_extract" "%, INT" => Element, Guaranteed, [Project], [MERGEABLE], Alias,
        [Object(Tuple)], Computed, NoProjection,
        "One element of a tuple.";
    TupleElementAddr "tuple_element_addr" "%, INT" => Element, Trivial, [Address], [MERGEABLE], Alias,
        [Address(Tuple)], Computed, Subobject,
        "The address of one element of a tuple.";
    DestructureTuple "destructure_tuple" "%" => Parts, Forwarded, [Forward], [], Alias,
        [Object(Tuple)], Computed, NoProjection,
        "Splits a tuple into all its elements.";
    Struct "struct" "$ (%*)" => Stated, Forwarded, [Forward], [MERGEABLE], Assign,
        [Object(Any)], Computed, NoProjection,
        "Builds a struct from its stored properties.";
    StructExtract "struct_extract" "%, FIELD" => Field, Guaranteed, [Project], [MERGEABLE], Alias,
        [Object(Struct)], Computed, NoProjection,
        "One stored property of a struct.";
    StructElementAddr "struct_element_addr" "%, FIELD" => Field, Trivial, [Address], [MERGEABLE], Alias,
        [Address(Struct)], Computed, Subobject,
        "The address of one stored property of a struct.";
    DestructureStruct "destructure_struct" "%" => Parts, Forwarded, [Forward], [], Alias,
        [Object(Struct)], Computed, NoProjection,
        "Splits a struct into all its stored properties.";
    Object "object" "$ (ELEMENTS)" => Stated, Forwarded, [Forward], [], Assign,
        [Object(Any)], Computed, NoProjection,
        "A class instance in a global's static initializer.";
    Vector "vector" "(%*)" => VectorOfOperands, Forwarded, [Forward], [], Assign,
        [Object(Any)], Computed, NoProjection,
        "A fixed array in a global's static initializer.";
    VectorBaseAddr "vector_base_addr" "%" => VectorElement, Trivial, [Address], [], Alias,
        [Address(Any)], Computed, Offset,
        "The address of a fixed array's first element.";
    VectorExtract "vector_extract" "%, %" => VectorElement, Guaranteed, [Project, Instant], [], Alias,
        [Object(Any)], Computed, NoProjection,
        "The element of a fixed array at an index.";
    RefElementAddr "ref_element_addr" "ATTRS%, FIELD" => FieldAddress, Trivial, [Interior], [MERGEABLE], Assign,
        [Object(Class)], Computed, Heap,
        "The address of a stored property of a class instance.";
    RefTailAddr "ref_tail_addr" "ATTRS%, $" => StatedAddress, Trivial, [Interior], [MERGEABLE], Assign,
        [Object(Class)], Computed, Heap,
        "The address of a class instance's first tail element.";
    KeyPath "keypath" "$, KEYPATH< SUBS>?< (~*)>?" => Stated, Owned, [Consume], [ALLOCATES PINNED], Assign,
        [Either(Any)], Computed, NoProjection,
        "Builds a key path from a pattern.";

    // Enums
    Enum "enum" "$, #<, %>?" => Stated, Forwarded, [Forward], [MERGEABLE], Assign,
        [Object(Any)], Computed, NoProjection,
        "Builds an enum value of one case.";
    UncheckedEnumData "unchecked_enum_data" "%, #" => Payload, Forwarded, [Forward], [MERGEABLE], Alias,
        [Object(Enum)], Computed, NoProjection,
        "The payload of an enum that is known to have this case.";
    InitEnumDataAddr "init_enum_data_addr" "%, #" => Payload, Trivial, [Address], [], Alias,
        [Address(Enum)], Computed, Subobject,
        "The address at which to initialize a case's payload.";
    InjectEnumAddr "inject_enum_addr" "%, #" => NoResult, Trivial, [Address], [WRITES], Ignore,
        [Address(Enum)], Computed, NoProjection,
        "Sets the case of an enum in memory, after its payload is in place.";
    UncheckedTakeEnumDataAddr "unchecked_take_enum_data_addr" "%, #" => Payload, Trivial, [Address], [READS WRITES], Alias,
        [Address(Enum)], Computed, Subobject,
        "The address of an enum's payload; the enum itself may become invalid.";
    UncheckedInPlaceEnumDataAddr "unchecked_inplace_enum_data_addr" "%, #" => Payload, Trivial, [Address], [], Alias,
        [Address(Enum)], Computed, Subobject,
        "The address of the payload of an enum whose layout lets it stay valid.";
    UncheckedBorrowEnumDataAddr "unchecked_borrow_enum_data_addr" "%, # in %" => Payload, Trivial, [Address], [READS WRITES], Alias,
        [Address(Enum), Address(Any)], Computed, Contents,
        "The address of an enum's payload, or of its bits in scratch memory; the enum stays valid.";
    SelectEnum "select_enum" "%<, case #: ~>*<, default ~>? : $" => Stated, Trivial, [Instant], [MERGEABLE], Assign,
        [Either(Enum), Either(Any)], Computed, NoProjection,
        "Chooses a value by an enum's case.";
    SelectEnumAddr "select_enum_addr" "%<, case #: ~>*<, default ~>? : $" => Stated, Trivial, [Address, Instant], [READS], Assign,
        [Address(Enum), Either(Any)], Computed, NoProjection,
        "Chooses a value by the case of an enum in memory.";

    // Existentials
    InitExistentialAddr "init_existential_addr" "%, $FORMAL" => ExistentialPayload, Trivial, [Address], [WRITES ALLOCATES], Alias,
        [Address(Existential)], Computed, Contents,
        "Prepares an existential in memory for a concrete type, and gives the address for the value.";
    InitExistentialValue "init_existential_value" "%, $FORMAL, $" => Stated, Owned, [Consume], [WRITES ALLOCATES], Alias,
        [Object(Any)], Computed, NoProjection,
        "Wraps a value in an opaque existential.";
    DeinitExistentialAddr "deinit_existential_addr" "%" => NoResult, Trivial, [Address], [READS WRITES], Ignore,
        [Address(Existential)], Computed, NoProjection,
        "Frees an existential in memory whose value is uninitialized.";
    DeinitExistentialValue "deinit_existential_value" "%" => NoResult, Trivial, [Consume], [WRITES], Ignore,
        [Object(Any)], Computed, NoProjection,
        "Frees an opaque existential whose value was taken.";
    OpenExistentialAddr "open_existential_addr" "WORD % to $" => Stated, Trivial, [Address], [READS OPENS], Alias,
        [Address(Existential)], Computed, Contents,
        "The address of the value in an existential, whose type gets a name.";
    OpenExistentialValue "open_existential_value" "% to $" => Stated, Guaranteed, [Project], [READS OPENS], Alias,
        [Object(Any)], Computed, NoProjection,
        "The value in an opaque existential, whose type gets a name.";
    InitExistentialRef "init_existential_ref" "% : $FORMAL, $" => Stated, Forwarded, [Forward], [], Assign,
        [Object(Reference)], Computed, NoProjection,
        "Wraps a class reference in an existential.";
    OpenExistentialRef "open_existential_ref" "% to $" => Stated, Forwarded, [Forward], [OPENS], Assign,
        [Object(Existential)], Computed, NoProjection,
        "The reference in a class existential, whose type gets a name.";
    OpenComExistential "open_com_existential" "% to $" => Stated, Forwarded, [Forward], [OPENS], Assign,
        [Object(Any)], Computed, NoProjection,
        "The interface pointer in a COM existential, whose type gets a name.";
    InitExistentialMetatype "init_existential_metatype" "%, $" => Stated, Trivial, [Instant], [MERGEABLE], Assign,
        [Object(Metatype)], Computed, NoProjection,
        "Wraps a metatype in an existential metatype.";
    OpenExistentialMetatype "open_existential_metatype" "% to $" => Stated, Trivial, [Instant], [OPENS], Assign,
        [Object(AnyMetatype)], Computed, NoProjection,
        "The metatype in an existential metatype, whose type gets a name.";
    ProjectExistentialBox "project_existential_box" "$ in %" => StatedAddress, Trivial, [Escape], [], Assign,
        [Either(Existential)], Computed, NoProjection,
        "The address at which to initialize the value of an error box.";
    OpenExistentialBox "open_existential_box" "% to $" => Stated, Trivial, [Interior], [READS OPENS], Assign,
        [Object(Existential)], Computed, Heap,
        "The address of the value in an error box, whose type gets a name.";
    OpenExistentialBoxValue "open_existential_box_value" "% to $" => Stated, Guaranteed, [Project], [READS OPENS], Assign,
        [Object(Any)], Computed, NoProjection,
        "The value in an error box, whose type gets a name.";

    // Blocks
    ProjectBlockStorage "project_block_storage" "%" => Unwrapped, Trivial, [Address], [], Alias,
        [Address(Any)], Computed, Contents,
        "The address of what an Objective-C block captures.";
    InitBlockStorageHeader "init_block_storage_header" "%, invoke ~SUBS : $, type $" => Stated, Trivial, [Address, Instant], [WRITES], Assign,
        [Address(Any), Object(Any)], Computed, NoProjection,
        "Turns block storage into an Objective-C block.";

    // Packs
    PackLength "pack_length" "$" => Builtin("Word"), Trivial, [], [], Fresh,
        [], Computed, NoProjection,
        "The number of elements in a pack.";
    DynamicPackIndex "dynamic_pack_index" "~ of $" => Builtin("PackIndex"), Trivial, [Instant], [MERGEABLE], Fresh,
        [Object(Any)], Computed, NoProjection,
        "A pack index that is computed at run time.";
    PackPackIndex "pack_pack_index" "INT, ~ of $" => Builtin("PackIndex"), Trivial, [Instant], [MERGEABLE], Fresh,
        [Object(Any)], Computed, NoProjection,
        "An index into a pack, from an index into a slice of it.";
    ScalarPackIndex "scalar_pack_index" "INT of $" => Builtin("PackIndex"), Trivial, [], [MERGEABLE], Fresh,
        [], Computed, NoProjection,
        "The index of a pack component that is not an expansion.";
    OpenPackElement "open_pack_element" "~ of GENERICS at SUBS, shape $, ARCHETYPE" => Builtin("SILToken"), Trivial, [Instant], [OPENS], Fresh,
        [Object(Any)], Computed, NoProjection,
        "Gives names to the element types of packs at an index.";
    PackElementGet "pack_element_get" "~ of % as $" => Stated, Trivial, [Instant, Address], [READS], Assign,
        [Object(Any), Address(Any)], Computed, NoProjection,
        "Reads one element of a pack.";
    PackElementSet "pack_element_set" "% into ~ of %" => NoResult, Trivial, [Any, Instant, Address], [WRITES], Merge,
        [Either(Any), Object(Any), Address(Any)], Computed, NoProjection,
        "Writes one element of a pack.";
    TuplePackElementAddr "tuple_pack_element_addr" "~ of % as $" => Stated, Trivial, [Instant, Address], [MERGEABLE], Assign,
        [Object(Any), Address(Any)], Computed, PackElement,
        "The address of the tuple element at a pack index.";
    TuplePackExtract "tuple_pack_extract" "~ of % as $" => Stated, Guaranteed, [Instant, Project], [], Assign,
        [Object(Any)], Computed, NoProjection,
        "The tuple element at a pack index.";

    // Unchecked conversions
    Upcast "upcast" "% to $" => Stated, Forwarded, [Forward], [MERGEABLE], Alias,
        [Object(Upcastable)], Conversion(&[Opcode::UncheckedRefCast]), NoProjection,
        "Converts a reference or a metatype to a superclass.";
    AddressToPointer "address_to_pointer" "ATTRS% to $" => Stated, Trivial, [Address], [MERGEABLE], Assign,
        [Address(Any)], Conversion(&[Opcode::PointerToAddress]), NoProjection,
        "Converts an address to a raw pointer.";
    PointerToAddress "pointer_to_address" "% to ATTRS$" => Stated, Trivial, [Instant], [MERGEABLE], Assign,
        [Object(RawPointer)], Conversion(&[Opcode::AddressToPointer]), NoProjection,
        "Converts a raw pointer to an address.";
    UncheckedRefCast "unchecked_ref_cast" "% to $" => Stated, Forwarded, [Forward], [MERGEABLE], Alias,
        [Object(Reference)], Conversion(&[Opcode::UncheckedRefCast, Opcode::Upcast, Opcode::OpenExistentialRef]), NoProjection,
        "Converts one kind of reference to another, with no check.";
    UncheckedRefCastAddr "unchecked_ref_cast_addr" " FORMAL in % to FORMAL in %" => NoResult, Trivial, [Address], [READS WRITES], Store,
        [Address(Any)], Computed, NoProjection,
        "Moves a reference in memory to another type, with no check.";
    UncheckedAddrCast "unchecked_addr_cast" "% to $" => Stated, Trivial, [Address], [MERGEABLE], Assign,
        [Address(Any)], Conversion(&[Opcode::UncheckedAddrCast]), Cast,
        "Reinterprets an address as that of another type.";
    UncheckedTrivialBitCast "unchecked_trivial_bit_cast" "% to $" => Stated, Trivial, [Bits], [MERGEABLE], Assign,
        [Object(Any)], Conversion(&[Opcode::UncheckedTrivialBitCast]), NoProjection,
        "Reinterprets a value's bits as a trivial type.";
    UncheckedBitwiseCast "unchecked_bitwise_cast" "% to $" => Stated, Unowned, [Bits], [MERGEABLE], Assign,
        [Object(Any)], Conversion(&[Opcode::UncheckedBitwiseCast]), NoProjection,
        "Reinterprets a value's bits, without taking ownership.";
    UncheckedValueCast "unchecked_value_cast" "% to $" => Stated, Forwarded, [Forward], [], Assign,
        [Object(Any)], Conversion(&[]), NoProjection,
        "Reinterprets a value as a type of the same layout, with its ownership.";
    RefToRawPointer "ref_to_raw_pointer" "% to $" => Stated, Trivial, [Bits], [MERGEABLE], Assign,
        [Object(Reference)], Conversion(&[Opcode::RawPointerToRef]), NoProjection,
        "Converts a reference to a raw pointer.";
    RawPointerToRef "raw_pointer_to_ref" "ATTRS% to $" => Stated, Unowned, [Instant], [MERGEABLE], Assign,
        [Object(RawPointer)], Conversion(&[]), NoProjection,
        "Converts a raw pointer to a reference.";
    RefToUnowned "ref_to_unowned" "% to $" => Stated, Unowned, [Escape], [MERGEABLE], Alias,
        [Either(Reference)], Conversion(&[Opcode::UnownedToRef]), NoProjection,
        "Converts a strong reference to an unowned one, with no change to any count.";
    UnownedToRef "unowned_to_ref" "% to $" => Stated, Unowned, [Escape], [MERGEABLE], Alias,
        [Either(Any)], Conversion(&[Opcode::RefToUnowned]), NoProjection,
        "Converts an unowned reference to a strong one, with no change to any count.";
    RefToUnmanaged "ref_to_unmanaged" "% to $" => Stated, Trivial, [Bits], [MERGEABLE], Alias,
        [Object(Reference)], Conversion(&[Opcode::UnmanagedToRef]), NoProjection,
        "Converts a strong reference to an unmanaged one.";
    UnmanagedToRef "unmanaged_to_ref" "% to $" => Stated, Unowned, [Instant], [MERGEABLE], Alias,
        [Object(Any)], Conversion(&[Opcode::RefToUnmanaged]), NoProjection,
        "Converts an unmanaged reference to a strong one.";
    ConvertFunction "convert_function" "% to ATTRS$" => Stated, Forwarded, [Forward], [], Assign,
        [Object(Function)], FunctionConversion, NoProjection,
        "Converts a function to a type that is called the same way.";
    ConvertEscapeToNoescape "convert_escape_to_noescape" "ATTRS% to $" => Stated, Owned, [Escape], [], Assign,
        [Either(Function)], FunctionConversion, NoProjection,
        "Views an escaping closure as a non-escaping one.";
    ThinToThickFunction "thin_to_thick_function" "% to $" => Stated, Trivial, [Instant], [MERGEABLE], Assign,
        [Object(Function)], FunctionConversion, NoProjection,
        "Makes a closure with no context from a function.";
    ClassifyBridgeObject "classify_bridge_object" "%" => TwoFlags, Trivial, [Instant], [MERGEABLE], Require,
        [Object(Any)], Computed, NoProjection,
        "Whether a bridge object is an Objective-C object, and whether it is a tagged pointer.";
    ValueToBridgeObject "value_to_bridge_object" "%" => Builtin("BridgeObject"), Trivial, [Bits], [MERGEABLE], Fresh,
        [Object(Any)], Computed, NoProjection,
        "Packs a trivial value into a bridge object.";
    RefToBridgeObject "ref_to_bridge_object" "%, %" => Builtin("BridgeObject"), Forwarded, [Forward, Instant], [MERGEABLE], Alias,
        [Object(Any)], Computed, NoProjection,
        "Packs a reference and spare bits into a bridge object.";
    BridgeObjectToRef "bridge_object_to_ref" "% to $" => Stated, Forwarded, [Forward], [MERGEABLE], Alias,
        [Object(Any)], Conversion(&[]), NoProjection,
        "The reference in a bridge object.";
    BridgeObjectToWord "bridge_object_to_word" "% to $" => Stated, Trivial, [Bits], [MERGEABLE], Require,
        [Object(Any)], Conversion(&[]), NoProjection,
        "The bits of a bridge object.";
    ThickToObjcMetatype "thick_to_objc_metatype" "% to $" => Stated, Trivial, [Instant], [MERGEABLE], Assign,
        [Object(Any)], Conversion(&[]), NoProjection,
        "Converts a Swift metatype to an Objective-C class.";
    ObjcToThickMetatype "objc_to_thick_metatype" "% to $" => Stated, Trivial, [Instant], [MERGEABLE], Assign,
        [Object(Any)], Conversion(&[]), NoProjection,
        "Converts an Objective-C class to a Swift metatype.";
    ObjcMetatypeToObject "objc_metatype_to_object" "% to $" => Stated, Owned, [Instant], [MERGEABLE], Assign,
        [Object(Any)], Conversion(&[]), NoProjection,
        "Views an Objective-C class as an object.";
    ObjcExistentialMetatypeToObject "objc_existential_metatype_to_object" "% to $" => Stated, Owned, [Instant], [MERGEABLE], Assign,
        [Object(Any)], Conversion(&[]), NoProjection,
        "Views an Objective-C existential metatype as an object.";
    ImplicitActorToOpaqueIsolationCast "implicitactor_to_opaqueisolation_cast" "%" => OptionalActor, Guaranteed, [Project], [], Alias,
        [Object(Any)], Computed, NoProjection,
        "Views the implicit actor parameter as an optional actor.";

    // Checked conversions and failures
    UnconditionalCheckedCast "unconditional_checked_cast" "ATTRS% to FORMAL" => Lowered, Forwarded, [Forward], [READS RETAINS RELEASES TRAPS], Alias,
        [Object(Any)], Conversion(&[Opcode::Upcast]), NoProjection,
        "Casts a value, and traps if it is not of the type.";
    UnconditionalCheckedCastAddr "unconditional_checked_cast_addr" "ATTRSFORMAL in % to FORMAL in %" => NoResult, Trivial, [Address], [READS WRITES RELEASES TRAPS], Store,
        [Either(Any)], Computed, NoProjection,
        "Casts a value from one address into another, and traps if it is not of the type.";
    CondFail "cond_fail" "%<, STRING>?" => NoResult, Trivial, [Instant], [MERGEABLE TRAPS], Ignore,
        [Object(Any)], Computed, NoProjection,
        "Traps if its operand is true.";

    // Concurrency
    HopToExecutor "hop_to_executor" "ATTRS%" => NoResult, Trivial, [Instant], [READS WRITES], Ignore,
        [Object(Any)], Computed, NoProjection,
        "Suspends, if need be, to continue on an actor's executor.";
    ExtractExecutor "extract_executor" "%" => Builtin("Executor"), Trivial, [Instant], [READS PINNED], Ignore,
        [Object(Any)], Computed, NoProjection,
        "The executor of an actor.";
    GetAsyncContinuation "get_async_continuation" "ATTRSFORMAL" => Builtin("RawUnsafeContinuation"), Trivial, [], [READS WRITES], Fresh,
        [], Computed, NoProjection,
        "Prepares to suspend, and gives the continuation that resumes the function.";
    GetAsyncContinuationAddr "get_async_continuation_addr" "ATTRSFORMAL, %" => Builtin("RawUnsafeContinuation"), Trivial, [Address], [READS WRITES], Assign,
        [Address(Any)], Computed, NoProjection,
        "Prepares to suspend, with the result to be written to an address.";
    MergeIsolationRegion "merge_isolation_region" "%*" => NoResult, Trivial, [Any], [PINNED], Merge,
        [Either(Any)], Computed, NoProjection,
        "Tells region analysis that values belong to one region.";

    // Automatic differentiation
    DifferentiableFunction "differentiable_function" "ATTRS%< with_derivative {%, %}>?" => Differentiable("@differentiable(reverse)"), Forwarded, [Forward], [], Assign,
        [Object(Function)], Computed, NoProjection,
        "Bundles a function with its derivatives.";
    LinearFunction "linear_function" "ATTRS%< with_transpose %>?" => Differentiable("@differentiable(_linear)"), Forwarded, [Forward], [], Assign,
        [Object(Function)], Computed, NoProjection,
        "Bundles a linear function with its transpose.";
    DifferentiableFunctionExtract "differentiable_function_extract" "ATTRS%< as $>?" => Derivative, Forwarded, [Forward], [], Assign,
        [Object(Function)], Computed, NoProjection,
        "The original function or a derivative from a bundle.";
    LinearFunctionExtract "linear_function_extract" "ATTRS%" => Derivative, Forwarded, [Forward], [], Assign,
        [Object(Function)], Computed, NoProjection,
        "The original function or the transpose from a bundle.";
    DifferentiabilityWitnessFunction "differentiability_witness_function" "ATTRS<GENERICS >?@ : $< as $>?" => Derivative, Trivial, [], [], Fresh,
        [], Computed, NoProjection,
        "Looks a derivative up in a differentiability witness.";

    // Terminators
    Unreachable "unreachable" "" => NoResult, Trivial, [], [TERMINATOR], Ignore,
        [], Computed, NoProjection,
        "Control never gets here.";
    Return "return" "%" => NoResult, Trivial, [Consume], [TERMINATOR EXITS], Require,
        [Either(Any)], Computed, NoProjection,
        "Returns the direct results to the caller.";
    ReturnBorrow "return_borrow" "% from_scopes (%*)" => NoResult, Trivial, [Instant, EndBorrow], [TERMINATOR EXITS OSSA_ONLY], Require,
        [Object(Any), Either(Any)], Computed, NoProjection,
        "Returns a guaranteed value, and ends the borrow scopes that it came through.";
    Throw "throw" "%" => NoResult, Trivial, [Consume], [TERMINATOR EXITS], Require,
        [Either(Any)], Computed, NoProjection,
        "Throws an error to the caller.";
    ThrowAddr "throw_addr" "" => NoResult, Trivial, [], [TERMINATOR EXITS], Ignore,
        [], Computed, NoProjection,
        "Throws the error that was stored in the indirect error result.";
    Yield "yield" "VALUES, resume ^, unwind ^" => NoResult, Trivial, [ByConvention], [TERMINATOR READS WRITES], Require,
        [Either(Any)], Computed, NoProjection,
        "Suspends a coroutine and hands values to its caller.";
    Unwind "unwind" "" => NoResult, Trivial, [], [TERMINATOR EXITS], Ignore,
        [], Computed, NoProjection,
        "Leaves a coroutine that its caller aborted.";
    Br "br" "^" => NoResult, Trivial, [ByConvention], [TERMINATOR BRANCH], Phi,
        [Either(Any)], Computed, NoProjection,
        "Jumps to a block.";
    CondBr "cond_br" "~, ^, ^" => NoResult, Trivial, [Instant, ByConvention], [TERMINATOR BRANCH], Phi,
        [Object(Any), Either(Any)], Computed, NoProjection,
        "Jumps to the first block if the condition is true, else to the second.";
    SwitchValue "switch_value" "%<, case ~: ^>*<, default ^>?" => NoResult, Trivial, [Instant], [TERMINATOR], Ignore,
        [Object(Any)], Computed, NoProjection,
        "Jumps by comparing a value with constants.";
    SwitchEnum "switch_enum" "%<, case #: ^>*<, default ^>?" => NoResult, Trivial, [Forward], [TERMINATOR], Phi,
        [Object(Enum), Object(Any)], Computed, NoProjection,
        "Jumps by an enum's case, and passes the payload on.";
    SwitchEnumAddr "switch_enum_addr" "%<, case #: ^>*<, default ^>?" => NoResult, Trivial, [Address], [TERMINATOR READS], Require,
        [Address(Enum), Address(Any)], Computed, NoProjection,
        "Jumps by the case of an enum in memory.";
    DynamicMethodBr "dynamic_method_br" "%, METHOD, ^, ^" => NoResult, Trivial, [Instant], [TERMINATOR READS], Phi,
        [Object(Any)], Computed, NoProjection,
        "Jumps by whether an Objective-C object has a method.";
    CheckedCastBr "checked_cast_br" "ATTRSFORMAL in % to FORMAL, ^, ^" => NoResult, Trivial, [Forward], [TERMINATOR READS RETAINS RELEASES], Phi,
        [Object(Any)], Computed, NoProjection,
        "Jumps by whether a cast succeeds, and passes the value on.";
    CheckedCastAddrBr "checked_cast_addr_br" "ATTRSWORD FORMAL in % to FORMAL< in %>?, ^, ^" => NoResult, Trivial, [Address], [TERMINATOR READS WRITES RETAINS RELEASES], Store,
        [Address(Any)], Computed, NoProjection,
        "Jumps by whether a cast from one address into another succeeds.";
    TryApply "try_apply" "ATTRS~SUBS(~*) : $, normal ^, error ^" => NoResult, Trivial, [ByConvention], [TERMINATOR APPLY CALLS], Call,
        [Object(Any), Either(Any)], Computed, NoProjection,
        "Calls a function that may throw.";
    AwaitAsyncContinuation "await_async_continuation" "%, resume ^<, error ^>?" => NoResult, Trivial, [Instant], [TERMINATOR READS WRITES RELEASES], Phi,
        [Object(Any)], Computed, NoProjection,
        "Suspends until a continuation is resumed.";

    // What resil cannot read. The names are not words, so no text selects these rows.
    Unknown "<unknown>" "" => Opaque, Varies, [Escape], [READS WRITES RETAINS RELEASES ALLOCATES TRAPS PINNED], Ignore,
        [Either(Any)], Computed, NoProjection,
        "An instruction that resil does not know. It is printed back as it came.";
    Invalid "<invalid>" "" => Opaque, Varies, [Escape], [READS WRITES RETAINS RELEASES ALLOCATES TRAPS PINNED], Ignore,
        [Either(Any)], Computed, NoProjection,
        "A line with a syntax error.";
}
