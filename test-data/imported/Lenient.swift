@preconcurrency import Attic
@preconcurrency import Studio

actor Van { func load<T>(_ value: T) {} }
class Chest: Trunk {}
struct Parcel { var trunk: Trunk }
class Own {}
func use<T>(_ value: T) {}

func plain(_ van: Van, _ it: Trunk) async { await van.load(it) }
func stated(_ van: Van, _ it: Candle) async { await van.load(it) } // warning
func checked(_ van: Van, _ it: Easel) async { await van.load(it) } // warning
func optional(_ van: Van, _ it: Trunk?) async { await van.load(it) } // error
func subclass(_ van: Van, _ it: Chest) async { await van.load(it) } // error
func wrapped(_ van: Van, _ it: [Parcel]) async { await van.load(it) }
func existential(_ van: Van, _ it: any Relic) async { await van.load(it) }
func captured(_ it: Trunk) { Task { use(it) } }
func mixed(_ it: Trunk, _ own: Own) { Task { use(it); use(own) } } // error
