public func roll(_ beats: Int) -> Int {
  var total = beats
  total &+= 1
  return total
}

func rest() {}
