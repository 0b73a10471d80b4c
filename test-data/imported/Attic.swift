open class Trunk { public init() {} }
public class Candle {}
@available(*, unavailable) extension Candle: Sendable {}
public protocol Relic {}
public func heirloom() -> some Sendable & Equatable { 1 }
public struct Shelf { public var junk: some Sequence<Int> { [1] } }
