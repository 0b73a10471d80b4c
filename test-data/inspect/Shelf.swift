@propertyWrapper
struct Clamped {
  var wrappedValue: Int
}

protocol Labelled {
  var label: String { get }
  func unrelated()
}

struct Tag: Hashable, Labelled, CustomStringConvertible {
  var label: String
  var description: String { label }
  func unrelated() {}
}

package class Shelf {
  enum Error: Swift.Error { case full }

  struct Row: ExpressibleByArrayLiteral {
    init(arrayLiteral widths: Int...) {}
  }

  lazy var capacity = 3
  @Clamped var height = 1
  var tags: Set<Tag> = []
  var first: Int {
    _read { yield 0 }
    _modify { var zero = 0; yield &zero }
  }

  func add(count: Int = capacityOfAll) throws {
    throw Error.full
  }
}

let capacityOfAll = 9

struct Unrelated {}

func label<T: Labelled>(of item: T) -> String { item.label }

func literal<T: ExpressibleByArrayLiteral>(_: T.Type) {}

func stock(_ shelf: Shelf, _ tag: Tag) async -> String {
  literal(Shelf.Row.self)
  return label(of: tag)
}

func peek<T>(_ pointer: UnsafePointer<T>, _ look: (UnsafePointer<T>) -> Void) {
  look(pointer)
}
