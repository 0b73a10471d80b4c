// Values so large that the compiler passes them by address, and changes every function type that mentions them.

struct Big { var a = 1, b = 2, c = 3, d = 4, e = 5, text = "big" }

func through<T, U>(_ value: T, _ body: (T) -> U) -> U { body(value) }
func twice(_ body: () -> Void) { body(); body() }
func grow(_ big: Big) -> Big { var big = big; big.a += 1; return big }

func value(_ big: Big) -> () -> Big { { big } }
func values(_ big: Big, _ step: Int) -> (Big) -> Big { { Big(a: big.a + step + $0.b) } }
func function(_ change: @escaping (Big) -> Big) -> (Int) -> Int { { change(Big(a: $0)).a } }
func functions(_ change: @escaping (Big) -> Big, _ read: ((Big) -> Int)?, _ big: Big) -> () -> Int {
  { read?(change(big)) ?? 0 }
}
func nested(_ make: @escaping () -> (Big) -> Big, _ step: Int) -> () -> Int { { make()(Big()).a + step } }
func borrowed(_ change: (Big) -> Big, _ big: Big, _ other: Big?) {
  var latest = big
  twice { latest = change(latest); print(latest.a, big.text, other?.e ?? 0) }
  twice { print(change(Big()).a) }
  twice { print(big.a) }
  print(through(big, change).a)
}

func run() {
  print(value(Big())().text, values(Big(), 2)(Big()).a, function(grow)(4), functions(grow, { $0.a }, Big())())
  print(nested({ grow }, 1)())
  borrowed(values(Big(), 3), Big(), Big())
}
run()
