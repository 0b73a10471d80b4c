final class Plant { var height = 0 }
func give<T>(_ value: sending T) {}

func fromAClosure(pick: () -> Plant) {
    give(pick()) // warning
}

struct Pot {
    var plant: Plant?
    mutating func empty() -> sending Plant? {
        let old = plant
        plant = nil
        return old // warning
    }
}

func refillsAPot() {
    var pot = Pot(plant: Plant())
    give(pot)
    pot.plant = Plant()
    give(pot)
}

func peek(_ rose: inout sending Plant) -> Plant {
    return rose // warning
}

func erased(_ rose: Plant) -> sending Any {
    return rose // warning
}

@MainActor class Shed {
    var stored: Plant?
    func pass(_ plant: sending Plant) {}
    func copy(_ plant: Plant) -> sending Plant { Plant() }
}
@MainActor struct Shelf { var plant: Plant }
class Label {
    init() {}
    @MainActor final var plant: Plant? = nil
    @MainActor func draw() {}
}

@MainActor func onTheActor(shed: Shed, shelf: inout Shelf, label: Label, vine: Plant) {
    let rose = Plant()
    shed.stored = rose
    give(rose) // warning
    give(shelf.plant) // warning
    give(Label().plant) // warning
    shed.pass(vine) // warning
}

func offTheActor(shed: Shed, label: Label) async {
    await label.draw() // warning
    let rose = Plant(), vine = Plant()
    _ = await shed.copy(rose) // warning
    rose.height = 1
    let show = { @MainActor (_: Plant) async in }
    await show(vine) // warning
    vine.height = 1
}

actor Nursery {
    var best: Plant
    init(best: Plant) { self.best = best }
    init() {
        best = Plant()
        let rose = Plant()
        _ = Nursery(best: rose) // race
        rose.height = 1
    }
    // Swift 6.2 rejects this too, at the capture.
    func sharesWithAClosure() {
        let rose = Plant()
        let keep = { self.best = rose }
        keep()
        give(rose) // race
    }
}
