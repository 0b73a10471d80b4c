// Classes, inheritance, weak references, closures and throwing.

enum LedgerError: Error {
    case overdrawn(by: Int)
    case closed
}

class Account {
    var balance: Int
    weak var backup: Account?

    init(balance: Int) { self.balance = balance }

    func fee(for amount: Int) -> Int { 1 }

    func withdraw(_ amount: Int) throws {
        let total = amount + fee(for: amount)
        if total <= balance {
            balance -= total
        } else if let backup {
            try backup.withdraw(amount)
        } else {
            throw LedgerError.overdrawn(by: total - balance)
        }
    }
}

final class Savings: Account {
    override func fee(for amount: Int) -> Int { super.fee(for: amount) + amount / 10 }
}

func makeCounter() -> () -> Int {
    var count = 0
    return {
        count += 1
        return count
    }
}

func repeating(_ times: Int, _ step: () throws -> Void) rethrows {
    var done = 0
    while done < times {
        defer { done += 1 }
        try step()
    }
}

func drain() -> Int {
    let savings = Savings(balance: 50)
    let checking = Account(balance: 30)
    checking.backup = savings
    let next = makeCounter()
    do {
        try repeating(10) { try checking.withdraw(next() * 5) }
        return 0
    } catch LedgerError.overdrawn(let missing) {
        return missing + savings.balance
    } catch {
        return -1
    }
}

print(drain())
