// Closures over boxes and `inout` values, which the compiler's optimizer inlines and its mandatory passes check.
@inline(never) func call(_ body: () -> Int) -> Int { body() }
@inline(never) func keep(_ body: @escaping () -> Int) -> () -> Int { body }

struct Token: ~Copyable {
  var value: Int
}

func sharedBoxes(_ step: Int) -> Int {
  var total = step
  var trace = "."
  func advance() -> Int {
    total += step
    trace += "."
    return total + trace.count
  }
  let stored = advance
  let doubled = keep { total * 2 + step }
  return call { advance() + step } + stored() + doubled()
}

func nested(_ values: inout [Int], _ name: inout String, _ next: Int) -> Int {
  call {
    values.append(next)
    return call {
      name += "\(next)"
      return values.count + name.count
    }
  }
}

func recursive(_ base: Int) -> Int {
  var calls = 0
  func fibonacci(_ index: Int) -> Int {
    calls += 1
    return index < 2 ? index + base : call { fibonacci(index - 1) } + fibonacci(index - 2)
  }
  return keep { fibonacci(5) + calls }()
}

func generic<Value>(_ first: Value, _ second: inout Value, _ count: Int) -> Int {
  var held = second
  let reset = keep {
    held = first
    return count
  }
  return reset() + call {
    second = held
    return count
  }
}

func noncopyable(_ lent: borrowing Token, _ step: Int) -> () -> Int {
  var token = Token(value: call { lent.value + step })
  return {
    token.value += step
    return token.value
  }
}

func run() {
  var (values, name) = ([1], "n")
  print(sharedBoxes(2), nested(&values, &name, 3), recursive(1), generic("m", &name, 4), values, name)
  print(noncopyable(Token(value: 5), 6)())
}

run()
