"""One small crate. All that leave its manifest alone share one prepared image."""

MANIFEST = """[package]
name = "pager"
version = "0.1.0"
edition = "2021"

[dependencies]
itoa = "1"

[[test]]
name = "plain"
harness = false
"""
LIB = """#![no_std]
#![forbid(unsafe_code)]
#![deny(warnings, rust_2018_idioms, unused_qualifications, unused_results)]
//! Pages.

pub mod count;

/// How wide a number is.
///
/// ```
/// assert_eq!(pager::width(10), 2);
/// ```
pub fn width(number: u32) -> usize {
    itoa::Buffer::new().format(number).len()
}
"""
COUNT = """pub fn pages(items: u32, size: u32) -> u32 {
    items / size
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn full() {
        assert_eq!(pages(4, 2), 2);
    }
}
"""
CRATE = {
    "Cargo.toml": MANIFEST,
    "src/lib.rs": LIB,
    "src/count.rs": COUNT,
    "tests/plain.rs": "fn main() {\n    assert_eq!(pager::count::pages(0, 1), 0);\n}\n",
}


def with_test(text, name, body, mark=""):
    """Add a test to the module at the end of a file."""
    test = f"\n    #[test]{mark}\n    fn {name}() {{\n        {body}\n    }}\n"
    return text.removesuffix("}\n") + test + "}\n"
