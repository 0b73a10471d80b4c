// Actors, async functions, tasks and values that are sent between isolation domains.

final class Parcel {
    var weight: Int

    init(weight: Int) { self.weight = weight }
}

actor Depot {
    var load = 0

    func accept(_ parcel: sending Parcel) -> Int {
        load += parcel.weight
        return load
    }
}

@MainActor func display(_ parcel: Parcel) {
    print(parcel.weight)
}

func deliver(to depot: Depot, express: Bool) async -> Int {
    let parcel = Parcel(weight: 2)
    if express {
        parcel.weight += 1
    }
    return await depot.accept(parcel)
}

public func openMailroom() async {
    let depot = Depot()
    async let first = deliver(to: depot, express: true)
    let second = Task { await deliver(to: depot, express: false) }
    let total = await first + second.value
    await display(Parcel(weight: total))
}
