// Races that a type's declaration can mend, and near misses that it cannot.

@MainActor func show<T>(_ value: T) {}

class Label {
  private(set) var text: String
  let width = 40
  init(text: String) { self.text = text }
}
public struct Crate { let label: Label }
func deliver(_ crate: Crate) async { await show(crate); print(crate) }

final class Gauge {
  var readings: [Double] = []
}
func calibrate(_ gauge: Gauge) async {
  await show(gauge)
  gauge.readings.append(0)
}

protocol Sensor { func read() async -> Double }
protocol Probe: Sensor {}
final class Dial: Probe { func read() async -> Double { 1 } }
actor Station {
  func poll(_ sensor: any Sensor) async -> Double { await sensor.read() }
}

func broadcast<Item: Hashable>(_ item: Item) async { await show(item); print(item) }
func announce() async { await broadcast(7) }

final class Ledger { var sum = 0 }
func publish<Entry>(_ entry: Entry) async { await show(entry); print(entry) }
func audit(_ ledger: Ledger) async { ledger.sum += 1; await publish(ledger) }

extension Array {
  func showEach() async {
    for element in self { await show(element) }
  }
}

typealias Tags = [String: Any]
func tag(_ tags: Tags) async { await show(tags); print(tags) }

func later(_ finish: @escaping (Int) -> Void) {
  Task { finish(1) }
}
func count() { later { print($0) } }

func afterwards(_ finish: @escaping () -> Void) {
  Task { finish() }
}
func flag() {
  var isDone = false
  afterwards { isDone = true }
  print(isDone)
}
