final class Plant {}
func give(_ plant: sending Plant) {}

let rose = Plant()
give(rose) // warning

@MainActor func later() {
    give(rose) // race
}
