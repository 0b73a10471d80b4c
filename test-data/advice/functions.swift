// Races that a change to one function can mend, and near misses that it cannot.

actor Shelf {
  var jars: [Jar] = []
  func put(_ jar: Jar) { jars.append(jar) }
  func seal(_ jar: Jar) { jar.isSealed = true }
  func fresh() -> Jar { Jar() }
  func last() -> Jar { jars[0] }
}
public final class Jar {
  var grams = 0
  var isSealed = false
  var ounces: Int { grams / 28 }
  func weigh() async { await settle() }
  func settle() async { grams += 1 }
  @concurrent func boil() async { grams -= 1 }
}

@MainActor final class Pantry {
  let jar = Jar()
  func check() async { await jar.weigh() }
  func cook() async { await jar.boil() }
  func fetch(from shelf: Shelf) async { print(await shelf.fresh()) }
  func borrow(from shelf: Shelf) async { print(await shelf.last()) }
}

func stock(_ jar: Jar, on shelf: Shelf) async { await shelf.put(jar) }
func restock(_ shelf: Shelf) async { await stock(Jar(), on: shelf) }

func lend(_ jar: Jar, to shelf: Shelf) async { await shelf.put(jar) }
func keepLending(_ shelf: Shelf) async {
  let jar = Jar()
  await lend(jar, to: shelf)
  jar.grams = 1
}

func report(_ shelf: Shelf) async {
  let jar = Jar()
  await shelf.put(jar)
  print("größe \(jar.ounces)")
}

func confirm(_ shelf: Shelf) async {
  let jar = Jar()
  await shelf.seal(jar)
  print(jar.isSealed)
}

func pour(into stream: AsyncStream<Jar>.Continuation) {
  let jar = Jar()
  stream.yield(jar)
  jar.grams = 250
}

func share(among shelves: [Shelf]) async {
  let jar = Jar()
  for shelf in shelves { await shelf.put(jar) }
}
