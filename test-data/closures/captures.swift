// Closures over values of every layout, escaping and not.

protocol Named { var name: String { get }; func greet(_ other: String) -> String }
struct Tag: Named { var name: String; var weight: Double; func greet(_ other: String) -> String { name + other } }
final class Node: Named {
  let name: String
  var next: Node?
  init(_ name: String) { self.name = name }
  func greet(_ other: String) -> String { other + name }
  deinit { print("freed", name) }
}
class Base {
  var count = 0
  func bump(_ by: Int) -> Int { count += by; return count }
  func later() -> Self { let step = count; return keep({ self.count += step; return self })() }
  class func kind() -> () -> String { { "\(Self.self)" } }
}
final class Derived: Base { override func bump(_ by: Int) -> Int { super.bump(by * 2) } }
class Cell<T> { var value: T; init(_ value: T) { self.value = value }; func get() -> T { value } }
enum Slot { case empty, node(Node), pair(Int, String) }
struct Nothing {}
struct Token: ~Copyable { let id: Int; deinit { print("token", id) } }

func twice(_ body: () -> Void) { body(); body() }
func each(_ count: Int, _ body: (Int) -> Void) { for index in 0..<count { body(index) } }
func through<T, U>(_ value: T, _ body: (T) -> U) -> U { body(value) }
func keep<T>(_ value: T) -> T { value }
func same<T: Equatable>(_ first: T, _ second: T) -> Bool { first == second }

func escaping() -> [() -> String] {
  let (tag, node, nothing) = (Tag(name: "tag", weight: 1.5), Node("a"), Nothing())
  let named: any Named = Node("b"), anything: Any = tag
  let slot = Slot.node(Node("c")), pair = (1, "one"), range = 1..<4, table = [1: "x"], letters: Set = ["q"]
  let piece = "hello".dropFirst(), letter: Character = "z", kind: Named.Type = Tag.self
  var total = 0
  return [
    { tag.name + node.name }, { named.greet("!") }, { "\(anything) \(nothing)" }, { "\(nothing)" }, { "\(pair)" },
    { if case .node(let it) = slot { return it.name } else { return "" } },
    { total += range.count; return "\(total) \(table) \(letters) \(piece) \(letter) \(kind)" },
    { [weak node] in node?.name ?? "gone" }, { [unowned node, tag] in node.name + tag.name },
    { [unowned(unsafe) node] in node.name },
  ]
}

func borrowing(_ sum: inout Int, _ named: any Named, _ body: (Int) -> Int) {
  let node = Node("d"), token = Token(id: 7)
  var text = "t"
  twice { sum += body(node.name.count); text += named.name }
  each(2) { outer in each(2) { inner in sum += body(outer + inner); text += node.name } }
  for round in 0..<3 {
    let fresh = Node("round\(round)")
    if round == 1 { continue }
    twice { [weak node] in text += fresh.name + (node?.name ?? "") }
  }
  twice { sum += token.id }
  func local(_ step: Int) { sum += step; text += named.name + node.name }
  local(1)
  each(2, local)
  print(sum, text, through(3, body), withoutActuallyEscaping(body) { keep($0)(4) })
}

func references() {
  let base: Base = Derived(), named: any Named = Tag(name: "n", weight: 0), cell = Cell("cell")
  let (bump, greet, unbound, get) = (base.bump, named.greet, Base.bump, cell.get)
  let equal: (String, String) -> Bool = same
  print(bump(1), bump(2), greet("?"), unbound(base)(3), get(), equal("a", "a"), keep(bump)(1))
  print(base.later().count, Derived.kind()(), [3, 1, 2].sorted(by: >), [1, 2].reduce(0, +), [1, 2].map(bump))
}

// The compiler knows neither the size nor the field offsets of these contexts.
func resilient(_ step: @escaping (Int) -> Int) -> () -> String {
  let (mirror, node, kind, tag) = (Mirror(reflecting: 1), Node("f"), Int.self, Tag(name: "i", weight: 2))
  var calls = 0
  twice { [unowned node] in print(mirror.subjectType, node.name, tag.name) }
  let named: any Named = node
  let beside = { [unowned node] in "\(mirror.subjectType) \(node.name)" }
  let fixed = { [unowned node] in named.name + node.name }
  return {
    calls += step(1)
    return "\(mirror.subjectType) \(node.name) \(beside()) \(fixed()) \(kind) \(calls) \(tag.name)"
  }
}

func generic<T>(_ value: T, _ count: Int) -> String { through(count) { "\(value) \($0 + count)" } }

func run() {
  let counter = resilient { $0 + 1 }
  print(counter(), counter(), generic("g", 1), generic(Tag(name: "h", weight: 1), 2))
  for closure in escaping() { print(closure(), closure()) }
  var sum = 0
  let offset = Node("offset")
  borrowing(&sum, Node("e")) { $0 + offset.name.count }
  references()
}
run()
