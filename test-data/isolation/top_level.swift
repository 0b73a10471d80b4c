final class Plant {}
actor Gardener { func water(_ plant: Plant) {} }

let rose = Plant()
await Gardener().water(rose) // warning
