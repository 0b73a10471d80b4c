//! The callees of a method call, where two modules have a type of one name.

use resil_analysis::{Callees, call_sites};
use resil_types::Types;

use crate::File;

/// Whether the callees of `lookup` are known in full, in a function with this symbol.
fn is_complete(symbol: &str, lookup: &str) -> bool {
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
sil_vtable Pump {{
  #Pump.run: @run
}}
sil_witness_table Pump: Machine module App {{
  method #Machine.run: @run
}}
"
    );
    let file = File::new(&text);
    let function = &*file.functions[0].function;
    let body = function.body.as_ref().unwrap();
    let (call, module) = (call_sites(body).next().unwrap(), file.module());
    Callees::of(body, call, &Types::within(&module, function), module.tables()).is_complete
}

#[test]
fn the_tables_of_a_namesake_close_no_call() {
    let class_method = "class_method %0, #Pump.run : (Pump) -> () -> (),";
    let witness_method = "witness_method $Pump, #Machine.run : <Self where Self : Machine> (Self) -> () -> () :";
    for lookup in [class_method, witness_method] {
        assert!(is_complete("$s3App5startyyAA4PumpCF", lookup));
        assert!(!is_complete("$s3App5startyy4Farm4PumpCF", lookup));
    }
}
