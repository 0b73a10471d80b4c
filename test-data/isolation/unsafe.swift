final class Plant { var graft: Plant? }
struct Bed { var left = Plant(), right = Plant() }
struct Border { nonisolated(unsafe) let edge = Plant(); var middle = Plant() }
@MainActor func show<T>(_ value: T) {}
@MainActor func list(_ value: Any) {}

func locals(rose: Plant, bed: Bed) async {
    nonisolated(unsafe) let plant = rose
    await show(plant)
    await list(plant)
    await show(plant.graft) // race
    await show((plant, plant)) // race
    nonisolated(unsafe) let whole = bed
    await show(whole)
    await show(whole.left) // race
}

func fields(border: Border) async {
    await show(border.edge)
    await show(border.middle) // race
    let copy = border.edge
    await show(copy) // race
}

class Tray<T> { nonisolated(unsafe) var item: T? }

func generic<T>(tray: Tray<T>, item: T) async {
    await show(tray.item)
    nonisolated(unsafe) let copy = item
    Task { @MainActor in show(copy) }
}

func inAClosure(rose: Plant) -> () async -> Void {
    nonisolated(unsafe) let plant = rose
    return {
        await show(plant) // race
    }
}

actor Nursery {
    nonisolated(unsafe) let best = Plant()
    func present() async {
        await show(best)
        let copy = best
        await show(copy) // race
    }
}
