//! Reads which Swift declaration a mangled symbol is about. SIL states the isolation of a global, and of a parameter
//! of function type, only on the declaration.

/// The start of a mangled name: `$s4main5StoreC6shared...` is `shared` in `Store`.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Declared {
    /// The enclosing types, outermost first.
    pub(crate) owners: Vec<String>,
    pub(crate) name: String,
}

/// `None` for a name that is not mangled, or whose context is more than a module and nominal types.
pub(crate) fn declared(symbol: &str) -> Option<Declared> {
    let mut reader = Reader { rest: symbol.strip_prefix("$s")?, words: Vec::new() };
    reader.identifier()?;
    let mut owners = Vec::new();
    loop {
        let name = reader.identifier()?;
        // A private declaration is followed by its file's discriminator.
        if let Some(after) = reader.rest.strip_prefix("33_").and_then(|rest| rest.get(32..)?.strip_prefix("LL")) {
            reader.rest = after;
        }
        match reader.rest.strip_prefix(['C', 'V', 'O', 'P']) {
            Some(rest) => {
                // A protocol extension in the protocol's own module.
                reader.rest = rest.strip_prefix("AAE").unwrap_or(rest);
                owners.push(name);
            }
            None => return Some(Declared { owners, name }),
        }
    }
}

/// The base name of a function or property, also in an extension or in the standard library.
pub(crate) fn base_name(symbol: &str) -> Option<String> {
    let mut reader = Reader { rest: symbol.strip_prefix("$s")?, words: Vec::new() };
    let mut has_all_words = true;
    // A local function's name follows the whole name of the function around it, and a closure has none.
    if let Some((before, _)) = symbol.rsplit_once("L_") {
        let name = |length: usize| {
            let (head, name) = before.split_at_checked(before.len().checked_sub(length)?)?;
            (head.ends_with(&length.to_string()) && name.starts_with(char::is_lowercase)).then(|| name.to_owned())
        };
        return (1..before.len()).find_map(name).filter(|_| symbol.ends_with('F'));
    } else if symbol.ends_with('_') {
        return None;
    }
    match reader.rest.as_bytes() {
        [b'S', b'c', ..] => reader.rest = reader.rest.get(3..)?,
        [b'S', ..] => reader.rest = reader.rest.get(2..)?,
        [b's', ..] => reader.rest = &reader.rest[1..],
        _ => drop(reader.identifier()?),
    }
    loop {
        if !reader.rest.starts_with(|c: char| c.is_ascii_digit()) {
            // An extension's module and constraints end in `E`.
            let end = reader.rest.as_bytes().windows(2).position(|it| it[0] == b'E' && it[1].is_ascii_digit())?;
            (reader.rest, has_all_words) = (&reader.rest[end + 1..], false);
        }
        if !has_all_words && reader.rest.starts_with('0') {
            return None;
        }
        let name = reader.identifier()?;
        match reader.rest.as_bytes() {
            [b'C' | b'V' | b'O' | b'P' | b'E', ..] => reader.rest = &reader.rest[1..],
            [b'o', b'i' | b'p' | b'P', ..] => {
                // An operator is spelled with a letter for each character.
                return name
                    .chars()
                    .map(|letter| "&@/=><*!|+?%-~^.".chars().nth("acdeglmnopqrstxz".find(letter)?))
                    .collect();
            }
            _ => return Some(name),
        }
    }
}

/// Whether it is the entry of an initializer that allocates the instance.
pub(crate) fn is_allocator(symbol: &str) -> bool {
    symbol.starts_with("$s") && symbol.ends_with("fC")
}

/// Whether it is the entry of a class's initializer that is given the instance.
pub(crate) fn is_initializer(symbol: &str) -> bool {
    symbol.starts_with("$s") && symbol.ends_with("fc")
}

/// Whether it is a getter, setter or other accessor of a property (`v`) or a subscript (`i`).
pub(crate) fn is_accessor(symbol: &str) -> bool {
    let ending = symbol.strip_suffix('Z').unwrap_or(symbol).as_bytes();
    symbol.starts_with("$s") && matches!(ending, [.., b'v' | b'i', b'g' | b's' | b'M' | b'r' | b'w' | b'W'])
}

pub(crate) fn is_subscript(symbol: &str) -> bool {
    is_accessor(symbol) && symbol.trim_end_matches('Z').bytes().nth_back(1) == Some(b'i')
}

/// Whether it gives the address of a global or static variable.
pub(crate) fn is_addressor(symbol: &str) -> bool {
    symbol.starts_with("$s") && symbol.ends_with("vau")
}

struct Reader<'a> {
    rest: &'a str,
    /// The words of earlier identifiers, which later ones refer to by a letter.
    words: Vec<&'a str>,
}

impl<'a> Reader<'a> {
    fn identifier(&mut self) -> Option<String> {
        let Some(rest) = self.rest.strip_prefix('0') else { return self.literal().map(str::to_owned) };
        self.rest = rest;
        let mut name = String::new();
        loop {
            match *self.rest.as_bytes().first()? {
                b'1'..=b'9' => name += self.literal()?,
                letter if letter.is_ascii_alphabetic() => {
                    name += self.words.get(usize::from(letter.to_ascii_lowercase() - b'a'))?;
                    self.rest = &self.rest[1..];
                    if letter.is_ascii_uppercase() {
                        break;
                    }
                }
                _ => return None,
            }
        }
        match self.rest.strip_prefix('0') {
            Some(rest) => self.rest = rest,
            None => name += self.literal()?,
        }
        Some(name)
    }

    fn literal(&mut self) -> Option<&'a str> {
        let (digits, rest) = self.rest.split_at(self.rest.find(|c: char| !c.is_ascii_digit())?);
        let (text, rest) = rest.split_at_checked(digits.parse().ok()?).filter(|(text, _)| text.is_ascii())?;
        self.rest = rest;
        let (bytes, mut start) = (text.as_bytes(), None);
        for at in 0..=bytes.len() {
            let next = bytes.get(at).copied().unwrap_or(b'_');
            if let Some(from) = start
                && (next == b'_' || next.is_ascii_uppercase() && !bytes[at - 1].is_ascii_uppercase())
            {
                self.words.extend(Some(&text[from..at]).filter(|word| word.len() > 1));
                start = None;
            }
            start = start.or((next != b'_' && !next.is_ascii_digit()).then_some(at));
        }
        Some(text)
    }
}

#[cfg(test)]
mod tests {
    use super::{base_name, declared};

    #[test]
    fn base_names() {
        assert_eq!(base_name("$sSa6appendyyxnF").unwrap(), "append");
        assert_eq!(base_name("$ss4swapyyxz_xztlF").unwrap(), "swap");
        assert_eq!(base_name("$sScTss5NeverORs_rlE8detached4name").unwrap(), "detached");
        assert_eq!(base_name("$sSa4mainE5shiftyyF").unwrap(), "shift");
        assert_eq!(base_name("$sSi2peoiyySiz_SitFZ").unwrap(), "+=");
        assert_eq!(base_name("$s4main5outeryyF4bumpL_yyF").unwrap(), "bump");
        assert_eq!(base_name("$s4main5outeryyFyycfU_"), None);
        assert_eq!(base_name("$sSé"), None);
    }

    #[test]
    fn paths() {
        let path = |symbol| declared(symbol).map(|it| [it.owners, vec![it.name]].concat().join("."));
        assert_eq!(path("$s4main8defaultsAA8SettingsCvau").unwrap(), "defaults");
        assert_eq!(path("$s4main5StoreC07defaultB0ACvau").unwrap(), "Store.defaultStore");
        assert_eq!(path("$s4main0A5QueueSivp").unwrap(), "mainQueue");
        assert_eq!(path("$s4main5cache33_0123456789ABCDEF0123456789ABCDEFLLSivau").unwrap(), "cache");
        for broken in ["plain", "$s", "$s4main99x", "$s4main0Z0", "$s1é", "$sSi2peoiyySiz_SitFZ"] {
            assert_eq!(path(broken), None);
        }
    }
}
