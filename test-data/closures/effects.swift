// Closures that throw, suspend or never return.

final class Probe: Sendable { let id: Int; init(_ id: Int) { self.id = id }; deinit { print("freed", id) } }
enum Fault: Error { case low(Int), high(String) }
actor Counter {
  var count = 0
  func add(_ amount: Int) -> Int { count += amount; return count }
  func addAll(_ amounts: [Int], _ scale: Int) -> Int { amounts.forEach { count += $0 * scale }; return count }
}

func attempt<T>(_ body: () throws -> T) -> T? { do { return try body() } catch { print(error); return nil } }
func typed(_ body: (Int) throws(Fault) -> Int) -> Int { do { return try body(1) + body(9) } catch { return -1 } }
func pause(_ body: () async throws -> Int) async rethrows -> Int { try await body() + body() }
func unless(_ condition: Bool, _ fail: () -> Never) { if !condition { fail() } }

func throwing(_ limit: Int, _ label: String) throws -> Int {
  let probe = Probe(limit)
  var calls = 0
  func check(_ value: Int) throws -> Int {
    calls += 1
    if value > limit { throw Fault.high(label) }
    return value + probe.id
  }
  print(attempt { try [1, 5].map(check) } ?? [], typed { (it) throws(Fault) in
    if it > limit { throw .low(probe.id) } else { return it + label.count }
  })
  unless(calls > 0) { fatalError(label + "\(probe.id)") }
  return try check(3) + check(4) + calls
}

func checker(_ limit: Int, _ probe: Probe) -> (Int) throws(Fault) -> (Int, String) {
  { (value) throws(Fault) in if value > limit { throw .low(value) } else { return (probe.id, "fine") } }
}

func suspending() async {
  let (counter, probe, step) = (Counter(), Probe(20), 2)
  let later: @Sendable (Int) async throws -> Int = { value in
    if value < 0 { throw Fault.low(probe.id) }
    return await counter.add(value + step)
  }
  let lone: () async -> Int = { await counter.add(1) }
  print(await pause { await counter.add(probe.id + step) }, await lone(), await pause { await counter.add(3) })
  print((try? await later(1)) ?? 0, (try? await pause { try await later(-step) }) ?? 0)
  async let first = counter.addAll([1, 2], probe.id + step)
  print(await first)
}

func run() async {
  print(attempt { try throwing(3, "three") } ?? 0, attempt { try throwing(10, "ten") } ?? 0)
  let check = checker(2, Probe(2))
  print(attempt { try check(1) } ?? (0, ""), attempt { try check(3) } ?? (0, ""))
  await suspending()
}
await run()
