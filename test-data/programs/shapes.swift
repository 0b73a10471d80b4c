// Structs, enums, protocols, existentials and generics.

struct Point {
    var x: Int
    var y: Int
}

protocol Shape {
    var area: Int { get }
    func moved(by offset: Point) -> Self
}

struct Rectangle: Shape {
    var low: Point
    var high: Point

    var area: Int { (high.x - low.x) * (high.y - low.y) }

    func moved(by offset: Point) -> Rectangle {
        Rectangle(
            low: Point(x: low.x + offset.x, y: low.y + offset.y),
            high: Point(x: high.x + offset.x, y: high.y + offset.y))
    }
}

indirect enum Drawing {
    case empty
    case single(any Shape)
    case layered(Drawing, Drawing)
}

func ink(_ drawing: Drawing) -> Int {
    switch drawing {
    case .empty: return 0
    case .single(let shape): return shape.area
    case .layered(let back, let front): return ink(back) + ink(front)
    }
}

func larger<S: Shape>(_ a: S, _ b: S) -> S {
    a.area >= b.area ? a : b
}

func width(of shape: any Shape) -> Int? {
    guard let rectangle = shape as? Rectangle else { return nil }
    return rectangle.high.x - rectangle.low.x
}

let unit = Rectangle(low: Point(x: 0, y: 0), high: Point(x: 1, y: 1))
let door = Rectangle(low: Point(x: 0, y: 0), high: Point(x: 2, y: 5))
print(ink(.layered(.single(larger(unit, door)), .single(unit.moved(by: door.high)))))
print(width(of: door) ?? -1)
