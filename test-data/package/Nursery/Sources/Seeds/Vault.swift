public actor Vault {
    public func keep<T>(_ value: T) {}
}

func weight() -> Int { 1 }
