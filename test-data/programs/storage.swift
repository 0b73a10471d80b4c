// Coroutine accessors, lazy and observed properties, key paths and parameter packs.

struct Cell<Value> {
    var stored: Value

    var value: Value {
        _read { yield stored }
        _modify { yield &stored }
    }
}

final class Gauge {
    var changes = 0
    var level = Cell(stored: 3) {
        didSet { changes += 1 }
    }
    lazy var limit: Int = level.value * 100
}

func bump<Root>(_ root: Root, at path: ReferenceWritableKeyPath<Root, Int>) {
    root[keyPath: path] += 1
}

func wrap<each Value>(_ value: repeat each Value) -> (repeat Cell<each Value>) {
    (repeat Cell(stored: each value))
}

func measure() -> Int {
    let gauge = Gauge()
    gauge.level.value += 4
    bump(gauge, at: \.level.stored)
    let (number, flag) = wrap(gauge.limit, true)
    return flag.value ? number.value + gauge.changes : 0
}

print(measure())
