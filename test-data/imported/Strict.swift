import Attic

func strict(_ van: Van, _ it: Trunk) async { await van.load(it) } // error

@MainActor protocol Shown {}

func counting(_ van: Van) async {
    final class Tally { var count = 0 }
    let tally = Tally()
    await van.load(tally) // error
    tally.count += 1
}

func namesake(_ van: Van) async {
    struct Tally { var count = -1.5, label: String = ""; let tags = [String]() }
    let tally = Tally()
    await van.load(tally)
    use(tally)
}

func holding(_ van: Van, actor: Van?) async {
    guard let actor else { return }
    struct Holder { let own = Own() }
    final class Sign: Shown { nonisolated init() {} }
    let holder = Holder(), sign = Sign()
    await actor.load(sign)
    await van.load(holder) // error
    use((holder, sign))
}

func unclear(_ van: Van) async {
    struct Sum { var value = 1 + 2 }
    let sum = Sum()
    await van.load(sum) // unjudged
    use(sum)
}

actor Sorter {
    func failure<S: AsyncSequence & Sendable>(of: S, _ error: S.Failure, _ van: Van) async { await van.load(error) }
}

enum Answer<T> { case found(T, at: Int) }

func vouched<T>(_ value: T) -> sending Answer<T> {
    nonisolated(unsafe) let exempt = value
    return .found(exempt, at: 0)
}

func opaque(_ van: Van, _ shelf: sending Shelf) async {
    let fine = heirloom(), junk = shelf.junk
    await van.load(fine)
    await van.load(junk) // error
    use((fine, junk))
}

typealias Screen = MainActor
@Screen func show(_ own: Own) async {}
@MainActor func aliased(_ own: Own) async { await show(own) }
@Screen func unaliased(_ own: Own) async { await aliased(own) }
