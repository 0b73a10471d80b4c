//! The callees of a method call, where two modules have a type of one name.

use resil_analysis::{Callees, Implementation, Implementations, MethodTables, Owner, call_sites};
use resil_ir::{Generics, Member, Symbol};
use resil_types::Types;

use crate::File;

/// One table, of the file's own `Pump`, with an entry for every member.
struct Tables(Implementations);

impl MethodTables for Tables {
    fn implementations(&self, _: Member) -> &Implementations {
        &self.0
    }

    fn has_unlisted_conformance(&self, _: Symbol) -> bool {
        false
    }
}

/// Whether the callees of `lookup` are known in full, in a function with this symbol.
fn is_complete(symbol: &str, lookup: &str, owner: Owner) -> bool {
    let text = format!(
        "import Swift
import Farm
public protocol Machine {{ func run() }}
class Pump : Machine {{ func run() }}
sil @{symbol} : $@convention(thin) (@guaranteed Pump) -> () {{
bb0(%0 : $Pump):
  %1 = {lookup} $@convention(method) (@guaranteed Pump) -> ()
  %2 = apply %1(%0) : $@convention(method) (@guaranteed Pump) -> ()
  return %2
}}
"
    );
    let file = File::new(&text);
    let function = &*file.functions[0].function;
    let body = function.body.as_ref().unwrap();
    let entry = Implementation { owner, member_type: None, function: Symbol::new("run") };
    let call = call_sites(body).next().unwrap();
    let outside = Types::new(&file.module, Generics::EMPTY);
    let tables = Tables(Implementations::new(Member::new("Pump.run"), [&[entry][..]].into_iter(), &outside));
    Callees::of(body, call, &Types::within(&file.module, function), &tables).is_complete
}

#[test]
fn the_tables_of_a_namesake_close_no_call() {
    let class_method = "class_method %0, #Pump.run : (Pump) -> () -> (),";
    let witness_method = "witness_method $Pump, #Machine.run : <Self where Self : Machine> (Self) -> () -> () :";
    let pump = Symbol::new("Pump");
    for (lookup, owner) in [(class_method, Owner::Class(pump)), (witness_method, Owner::Conformer(pump))] {
        assert!(is_complete("$s3App5startyyAA4PumpCF", lookup, owner));
        assert!(!is_complete("$s3App5startyy4Farm4PumpCF", lookup, owner));
    }
}
