protocol Grower { init() }
final class Rose: @MainActor Grower {}
final class Vine: Grower {}
func give<T>(_ value: sending T) {}
func plant(_ grower: sending any Grower) {}

@MainActor func concrete() {
    plant(Rose()) // warning
    plant(Vine())
}

func generic<T: Grower, U: Grower & SendableMetatype>(one: sending T, other: sending U) {
    plant(one) // warning
    plant(other)
}

func parameter<T: Grower>(grower: T) {
    let erased: any Grower = grower
    plant(erased) // warning
    Task { _ = erased } // race
}

func cast(value: sending Any) {
    plant(value as! any Grower) // warning
}

func metatypes<T: Grower, U: Grower & SendableMetatype, V>(_: T.Type, _: U.Type, _: V.Type, some: any Grower.Type) {
    give(T.self) // warning
    give(some) // warning
    give(T()) // race
    give(U.self)
    give(type(of: U()))
    give(U())
    give(V.self)
}
