// swift-tools-version: 6.2
import PackageDescription

let package = Package(
    name: "Nursery",
    targets: [
        .target(name: "CSoil"),
        .target(name: "Seeds"),
        .target(name: "Shed", swiftSettings: [.swiftLanguageMode(.v5)]),
        .target(name: "Beds", dependencies: ["CSoil", "Seeds", "Shed"], swiftSettings: [.defaultIsolation(MainActor.self)]),
    ]
)
