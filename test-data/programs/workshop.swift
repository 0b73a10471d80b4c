// Less common language features: local types, wrappers, builders, noncopyable types, key paths, typed throws, packs.

@propertyWrapper
struct Clamped {
  private var value: Int
  let limit: Int
  init(wrappedValue: Int, _ limit: Int) {
    self.limit = limit
    value = min(wrappedValue, limit)
  }
  var wrappedValue: Int {
    get { value }
    set { value = min(newValue, limit) }
  }
  var projectedValue: Bool { value == limit }
}

public struct Drill {
  @Clamped(10) var speed = 1
  var millimetres: Int
  var centimetres: Int {
    @storageRestrictions(initializes: millimetres)
    init { millimetres = newValue * 10 }
    get { millimetres / 10 }
    set { millimetres = newValue * 10 }
  }
  init(speed: Int, centimetres: Int) {
    self.centimetres = centimetres
    self.speed = speed
  }
  subscript(times factor: Int) -> Int { millimetres * factor }
}

@resultBuilder
enum Steps {
  static func buildBlock(_ parts: Int...) -> Int { parts.reduce(0, +) }
  static func buildEither(first part: Int) -> Int { part }
  static func buildEither(second part: Int) -> Int { -part }
}

@Steps func minutes(hurried: Bool) -> Int {
  5
  if hurried { 1 } else { 2 }
}

public struct Permit: ~Copyable {
  var number: Int
  borrowing func show() { print("permit", number) }
  consuming func surrender() -> Int { number }
  deinit { print("void", number) }
}

enum Slot<Held: ~Copyable>: ~Copyable {
  case empty
  case full(Held)
}

func inspect(_ slot: borrowing Slot<Permit>) {
  switch slot {
  case .empty: print("empty")
  case .full(let permit): permit.show()
  }
}

public enum Jam: Error { case soft, hard(Int) }

public func feed(_ length: Int) throws(Jam) -> Int {
  if length > 3 { throw .hard(length) }
  return length
}

func retry<Failure>(_ step: () throws(Failure) -> Int) throws(Failure) -> Int { try step() + step() }

func label<each Part: CustomStringConvertible>(_ parts: repeat each Part) -> String {
  var text = ""
  func add(_ part: some CustomStringConvertible) { text += part.description }
  repeat add(each parts)
  return text
}

func measure(_ value: Int) -> some Equatable {
  struct Gauge: Equatable { var reading: Int }
  final class Log { var count = 0 }
  enum Unit { case metric, imperial }
  let log = Log()
  log.count += Unit.metric == .imperial ? 1 : 2
  return Gauge(reading: log.count)
}

func run() {
  var drill = Drill(speed: 30, centimetres: 2)
  drill.speed -= 1
  @Clamped(3) var spare = 7
  spare += 1
  print(drill.speed, drill.$speed, spare, drill[keyPath: \.[times: 3]], [[1, 2]][keyPath: \[[Int]].first?[1]] ?? 0)
  print(minutes(hurried: false), label(1, "a", true), measure(0) == measure(1))
  inspect(.full(Permit(number: 4)))
  print(Permit(number: 5).surrender())
  do throws(Jam) {
    print(try retry { () throws(Jam) in try feed(4) })
  } catch {
    print(error)
  }
  #if compiler(>=6.2)
  var bits: InlineArray<3, Int> = [2, 4, 8]
  bits[1] += bits.count
  print(bits[1], bits.span[2])
  #endif
}

run()
