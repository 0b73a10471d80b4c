// Uses after a send. Swift 6.2 rejects the lines marked `race`.
final class Plant {
    let species = 1
    var graft: Plant?
    func twine(with other: Plant) {}
}
struct Bed { var row: Int; var plant: Plant }
actor Greenhouse {
    init(first: Plant) {}
    func house(_ plant: Plant) {}
}
func compost(_ one: sending Plant, _ other: Plant) {}
func stop() -> Never { stop() }

func chain(_ greenhouse: Greenhouse) async {
    let rose = Plant(), vine = Plant()
    let cutting = Plant()
    rose.twine(with: vine)
    vine.graft = cutting
    await greenhouse.house(rose) // race
    cutting.graft = nil
}

func repeated(_ greenhouse: Greenhouse, again: Bool) async {
    let fern = Plant()
    while again { await greenhouse.house(fern) } // race
}

func replaced(_ greenhouse: Greenhouse) async -> Int {
    var fern = Plant()
    await greenhouse.house(fern)
    fern = Plant()
    await greenhouse.house(fern)
    return fern.species
}

func partlyReplaced(_ greenhouse: Greenhouse, row: Int) async {
    var bed = Bed(row: row, plant: Plant())
    await greenhouse.house(bed.plant) // race
    bed.row = row
    bed.plant = Plant()
}

func deadPaths(_ greenhouse: Greenhouse, quit: Bool) async {
    let moss = Plant()
    if false { await greenhouse.house(moss) }
    if quit {
        await greenhouse.house(moss)
        stop()
    }
    moss.graft = nil
}

func founded() {
    let oak = Plant()
    _ = Greenhouse(first: oak) // race
    oak.graft = nil
}

func twice() {
    let weed = Plant()
    compost(weed, weed) // race
}
