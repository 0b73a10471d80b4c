open class Trunk { public init() {} }
public class Candle {}
@available(*, unavailable) extension Candle: Sendable {}
public protocol Relic {}
