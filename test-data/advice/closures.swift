// Races of tasks and their captures.

actor Bell { func ring(times: Int) {} }
protocol Guest: AnyObject { func greet() }

public final class Porch {
  let bell = Bell()
  var visits = 0
  weak var guest: (any Guest)?
  func enter() {
    Task { await bell.ring(times: self.visits) }
  }
  func linger() {
    Task {
      await bell.ring(times: 1)
      print(visits)
    }
  }
  func welcome() {
    Task { guest?.greet() }
  }
}

final class Turnstile {
  private(set) var passed = 0
  func admit() { passed += 1 }
}
func rush(_ turnstile: Turnstile) async -> Int {
  await withTaskGroup(of: Void.self) { group in
    for _ in 0..<4 { group.addTask { turnstile.admit() } }
  }
  return 1 + turnstile.passed
}

final class Sign {
  var text = ""
  func flash() {
    Task { @MainActor in self.text = "open" }
  }
}
@MainActor func open() { Sign().flash() }

final class Lamp {
  var isLit = false
  func light() {
    Task { @MainActor in self.isLit = true }
  }
}
func isDark(_ lamp: Lamp) -> Bool { !lamp.isLit }

func knock() {
  let porch = Porch()
  Task {
    porch.visits += 1
    Task { porch.visits += 1 }
  }
}
