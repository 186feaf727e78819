//! Java wants a file named after its public class, and the name of the class that has `main`.

use crate::content::paths::{base_name, stem};
use anyhow::Result;

use crate::content::Blob;
use crate::syntax::{Family, TokenKind, tokens};

/// The public top-level type of a source, if it has one.
pub fn public_type(source: &str) -> Option<&str> {
    let words =
        tokens(source, Family::Java).filter(|token| !matches!(token.kind, TokenKind::Space | TokenKind::Comment));
    let (mut depth, mut public, mut named_next) = (0i32, false, false);
    for word in words.map(|token| token.text) {
        match word {
            name if named_next => return Some(name),
            "{" | "(" => depth += 1,
            "}" | ")" => depth -= 1,
            "public" if depth == 0 => public = true,
            "class" | "interface" | "enum" | "record" if depth == 0 => named_next = public,
            _ => {}
        }
    }
    None
}

/// Among the classes that have a `main`, the one named as the entry file; or `Main`; or the first at the top level.
pub fn main_class<'a>(files: impl Iterator<Item = (&'a String, &'a Blob)>, entry: &str) -> Result<Option<String>> {
    let mut candidates = Vec::new();
    for (class, file) in files.filter_map(|(path, file)| Some((path.strip_suffix(".class")?, file))) {
        let bytes = file.bytes()?;
        // As the constant pool spells them: a tag, a length and the text.
        let has = |constant: &[u8]| memchr::memmem::find(&bytes, constant).is_some();
        if has(b"\x01\x00\x04main") {
            let takes_arguments = has(b"\x01\x00\x16([Ljava/lang/String;)V");
            let name = base_name(class);
            // Kotlin puts the functions of `sum.kt` into a class `SumKt`.
            let is_entry = stem(entry) == name
                || name.strip_suffix("Kt").is_some_and(|name| name.eq_ignore_ascii_case(stem(entry)));
            candidates
                .push(((!takes_arguments, !is_entry, name != "Main", name.contains('$')), class.replace('/', ".")));
        }
    }
    Ok(candidates.into_iter().min().map(|(_, class)| class))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_public_type_past_decoys() {
        let source = "package a.b; // public class Old\n/* public class Older */\n\
                      class Helper { public class Inner {} String s = \"public class Text {\"; }\n\
                      public @Deprecated(since = \"1\") final class Sum {}";
        assert_eq!(public_type(source), Some("Sum"));
        assert_eq!(public_type("class Main { public static void main(String[] a) {} }"), None);
    }
}
