// A global belongs to its actor, however its symbol is spelled.
final class Seed {}
actor Barn { func store(_ seed: Seed) {} }
enum Sack<T> {}

@MainActor var rübe = Seed()
extension String { @MainActor static var spare = Seed() }
extension Sack where T == Bool { @MainActor static var spare = Seed() }
private enum Field { enum NorthPlot { @MainActor static var lastPlot = Seed() } }

@MainActor func harvest(_ barn: Barn) async {
  await barn.store(rübe) // race
  await barn.store(String.spare) // race
  await barn.store(Sack<Bool>.spare) // race
  await barn.store(Field.NorthPlot.lastPlot) // race
}
