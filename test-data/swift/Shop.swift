final class Item {}

@MainActor func show(_ item: Item) async {}
func keep(_ item: Item) {}

func race() async {
  let first = Item()
  let second = first
  await show(first)
  keep(second)
}

func vouched() async {
  nonisolated(unsafe) let item = Item()
  await show(item)
  keep(item)
}

func spawn(item: Item) {
  Task { @MainActor in
    keep(item)
  }
}
