// Metatypes and function types as generic arguments.
protocol Named {}
final class Dog: Named {}

struct Mapper<Value> {
  var map: (Value) -> Value
}

func boxed<Value>(_ value: Value) -> () -> Value {
  var held: Value? = nil
  let fill = { held = value }
  fill()
  return { held! }
}

func roundTrip<Value>(_ value: Value) -> Value {
  print(Value.self, ((Value) -> Value).self)
  return Mapper { $0 }.map(boxed(value)())
}

func delayed<Value>(_ value: Value) -> Value {
  roundTrip { value }()
}

func printDynamicType<Value>(of value: Value) {
  print(type(of: value))
}

func run() {
  print(roundTrip(Int.self), roundTrip(Dog.self as any Named.Type), roundTrip((1, Dog.self)))
  print(roundTrip { (left: Int, right: String) in (right, left) }(1, "a"))
  print(roundTrip { (values: Int...) in values.count }(1, 2))
  print(delayed { 3 }(), delayed(Int.self))
  printDynamicType(of: Dog.self as any Named.Type)
}

run()
