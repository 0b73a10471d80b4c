//! Borrow introducers, transitive uses and pruned liveness.

use resil_analysis::liveness::Liveness;
use resil_analysis::ownership::{borrow_introducers, transitive_uses};
use resil_analysis::{Cfg, InstOrder, Site};
use resil_ir::{InstId, Uses, Value};
use resil_types::{Types, ValueTypes};

use crate::File;

const TEXT: &str = "class C { @_hasStorage var next: C { get set } }
sil [ossa] @f : $@convention(thin) (@owned C, @guaranteed C, Builtin.Int1) -> () {
bb0(%owned : @owned $C, %lent : @guaranteed $C, %flag : $Builtin.Int1):
  %borrow = begin_borrow %owned
  %pair = tuple (%borrow, %lent)
  %first = tuple_extract %pair, 0
  cond_br %flag, yes, no
yes:
  %field = ref_element_addr %first, #C.next
  %next = load_borrow %field
  end_borrow %next
  br done
no:
  %bits = ref_to_raw_pointer %owned to $Builtin.RawPointer
  br done
done:
  end_borrow %borrow
  destroy_value %owned
  %unit = tuple ()
  return %unit
}
";

#[test]
fn the_live_range_of_a_projection() {
    let file = File::new(TEXT);
    let source = &file.functions[0];
    let body = source.function.body.as_ref().unwrap();
    let facts = &ValueTypes::infer(&source.function, &Types::within(&file.module(), &source.function));
    let (uses, cfg) = (&Uses::new(body), &Cfg::new(body));
    let value =
        |name| (0..body.value_count()).map(Value::from_index).find(|&value| source.name(value.into()) == name).unwrap();
    let lines = |insts: &[InstId]| insts.iter().map(|&inst| source.line(Site::Inst(inst))).collect::<Vec<_>>();

    let mut introducers = borrow_introducers(body, cfg, uses, facts, value("%first")).unwrap();
    introducers.sort();
    assert_eq!(introducers[..], [value("%lent"), value("%borrow")]);
    assert!(transitive_uses(body, uses, facts, value("%owned")).escapes);

    let found = transitive_uses(body, uses, facts, value("%first"));
    assert!(!found.escapes);
    let liveness = Liveness::new(body, cfg, value("%first"), found.users);
    let live_in: Vec<_> = body.blocks().filter(|&block| liveness.is_live_in(block)).collect();
    assert_eq!(live_in, [body.blocks().nth(1).unwrap()]);
    let boundary = liveness.boundary(body, cfg, &InstOrder::new(body));
    assert_eq!(lines(&boundary.last_users), ["end_borrow %next"]);
    assert_eq!(boundary.edges, [(body.entry(), body.blocks().nth(2).unwrap())]);
}
