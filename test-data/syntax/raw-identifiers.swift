// Raw identifiers, which the compiler prints now with backticks and now without.

struct `Table Row` {
  var `first name`: Int
  var `size (cm), "wide" {`: Int
  var `v1.2`: String
  var `404`: Int
}

enum `Cell Kind` { case `two words`(Int), `a.b` }

protocol `Has Width` {
  associatedtype `Unit Type`: Equatable
  func `measure it`(`with this` scale: Int) -> `Unit Type`
}

protocol `Has Area`: `Has Width` {}

class `Wide Sheet`: `Has Area` {
  var `row count` = 0
  func `measure it`(`with this` scale: Int) -> Int { scale * `row count` }
  func `doesn't "crash" // {`() { `row count` += 1 }
}

func total(_ row: inout `Table Row`, _ kind: `Cell Kind`, _ sheet: `Wide Sheet`) -> (`the sum`: Int, width: Int) {
  let `local "sum"` = row.`first name` + row.`size (cm), "wide" {` + row[keyPath: \.`404`]
  row.`v1.2` = ""
  if case .`two words`(let count) = kind { sheet.`row count` = count }
  sheet.`doesn't "crash" // {`()
  return (`local "sum"`, sheet.`measure it`(`with this`: 2))
}
