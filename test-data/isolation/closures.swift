// Captures and child tasks. Swift 6.2 rejects the lines marked `race`.
final class Dough { var folds = 0 }
actor Oven {
    func bake(_ dough: Dough) {}

    func preheat() {
        let dough = Dough()
        later { await self.bake(dough) }
    }
}
func later(_ job: sending @escaping () async -> Void) {}
func onMain(_ job: @escaping @MainActor () -> Void) {}
func rest(_ dough: Dough) async {}

func readOnly(start: Int) -> Int {
    var loaves = start
    loaves += start
    later { _ = loaves }
    return loaves
}

func changed(start: Int) -> Int {
    var loaves = start
    later { loaves += start } // race
    return loaves
}

func shown(_ dough: Dough, folds: Int) {
    onMain {
        dough.folds = folds // race
    }
}

func awaited() async -> Int {
    let dough = Dough()
    async let done: Void = rest(dough)
    await done
    return dough.folds
}

func passedOn(to oven: Oven) async -> Int {
    let dough = Dough()
    async let done: Void = oven.bake(dough) // race
    await done
    return dough.folds
}
