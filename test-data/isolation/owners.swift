// Values that a task or an actor can reach. Swift 6.2 rejects the lines marked `race`.
final class Chart {
    var inset: Chart?
    func study() async {}
}
@MainActor var wallChart = Chart()
nonisolated(unsafe) var spareChart = Chart()
protocol Display: Sendable { @MainActor func show(_ chart: Chart) async }

actor Ship {
    var course = Chart()
    func stow(_ chart: Chart) {}

    func signal(_ other: Ship) async {
        let copy = Chart()
        stow(copy)
        await other.stow(copy) // race
    }

    func plan() async {
        let draft = Chart()
        await draft.study()
        stow(draft)
        await course.study() // race
    }

    func lend(_ slot: inout sending Chart) {
        slot = course
    } // race
}

@MainActor func board(_ ship: Ship) async {
    await ship.stow(wallChart) // race
    await ship.stow(spareChart)
}

func present(_ chart: Chart, on display: some Display, or draw: @MainActor (Chart) async -> Void) async {
    await display.show(chart) // race
    await draw(chart) // race
}

func frame(_ detail: Chart) -> sending Chart {
    let sheet = Chart()
    sheet.inset = detail
    return sheet // race
}
