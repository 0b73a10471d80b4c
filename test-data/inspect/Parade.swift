public protocol Marcher {
  func step() -> Int
}

open class Band {
  public var next: Band?
  public var beats = 0
  open func play() {}
}

public func march(_ band: Band, rounds: Int) {
  var round = 0
  while round < rounds {
    var player: Band? = band
    while let current = player {
      current.play()
      player = current.next
    }
    round &+= 1
  }
}

public func counter() -> () -> Int {
  var count = 0
  return {
    count &+= 1
    return count
  }
}

@inline(never)
public func twice<T>(_ value: T) -> (T, T) {
  (value, value)
}

public func review<T: Marcher>(_ marcher: T) -> Int {
  if let band = marcher as? Band { return beats(of: band) }
  return twice(marcher).0.step()
}

func beats(of band: Band) -> Int {
  band.beats
}

public func lead() -> Band {
  let band = Band()
  march(band, rounds: 2)
  return band
}
