//! A partition in plain data, for those who show it.

use std::fmt;

use super::Element;

/// It prints as `[(0 1){2}{*3 4*}]`. A sent region is in braces, with stars if a closure had captured it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grouping {
    pub regions: Vec<Region>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    pub elements: Vec<Element>,
    pub is_sent: bool,
    pub is_captured: bool,
}

impl fmt::Display for Grouping {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("[")?;
        for region in &self.regions {
            let (open, close) = match (region.is_sent, region.is_captured) {
                (false, _) => ("(", ")"),
                (true, false) => ("{", "}"),
                (true, true) => ("{*", "*}"),
            };
            let members: Vec<String> = region.elements.iter().map(|element| element.0.to_string()).collect();
            write!(formatter, "{open}{}{close}", members.join(" "))?;
        }
        formatter.write_str("]")
    }
}
