final class Plant { var height = 0; var graft: Plant? }
@concurrent func water(_ plant: Plant) async {}
@MainActor func show<T>(_ value: T) -> Int { 0 }
@MainActor func refresh() {}
@MainActor func sweep() async {}
func schedule(_ work: sending @escaping () -> Void) {}
func repot(_ plant: sending Plant) -> sending Plant { plant }

actor Nursery {
    var best = Plant()
    func lendsItsOwn() {
        let rose = Plant()
        Task { _ = best; await water(rose) }
    }
    func lendsTheActors(rose: Plant) {
        Task {
            _ = best
            await water(rose) // warning
        }
    }
    func listsSelf() {
        let rose = Plant()
        Task { [self] in best = rose }
        rose.height = 1
    }
    func sendsThenCaptures() {
        let rose = Plant()
        Task { rose.height = 1 } // warning
        Task { best = rose }
    }
    func underAnotherName() async {
        let nursery = self
        await nursery.keep(best)
    }
    func keep(_ plant: Plant) {}
}

@MainActor func lendsTwice() {
    let rose = Plant()
    Task { await water(rose) } // warning
    Task { await water(rose) } // warning
}

@MainActor func capturesThenLends() async {
    let rose = Plant()
    Task { rose.height = 1 }
    await water(rose) // warning
}

// Swift 6.2 rejects the next two functions, which have no race.
@MainActor func childOnTheMainActor(group: inout TaskGroup<Void>) {
    group.addTask { @MainActor in await sweep() }
}

func fedBack(again: () -> Bool) {
    var rose = Plant()
    while again() { rose = repot(rose) }
}

func childCallsAnActor() async {
    let rose = Plant(), vine = Plant()
    async let one = show(rose.graft) // race
    async let other = show(vine as Any) // warning
    _ = await (one, other)
    rose.height = 1
    vine.height = 1
}

@MainActor final class Shed { func tidy() {} }

func chore() -> @MainActor () -> Void { refresh }

@MainActor func losesTheActor(shed: Shed) {
    schedule(refresh) // race
    let tidy: () -> Void = shed.tidy
    schedule(tidy) // race
    schedule(shed.tidy)
    let returned: () -> Void = chore()
    schedule(returned) // race
}
