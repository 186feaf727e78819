//! The families of languages, and the keywords of each.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::TokenKind;

/// Languages that are written alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    /// C and C++.
    C,
    Java,
    Kotlin,
    CSharp,
    JavaScript,
    Go,
    Rust,
    Python,
    Pascal,
    /// Any other language: the comments and keywords that many have.
    Generic,
}

impl Family {
    /// By a language's name or a file's extension.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name.to_ascii_lowercase().as_str() {
            "c" | "cpp" | "cc" | "cxx" | "c++" | "h" | "hh" | "hpp" | "hxx" => Self::C,
            "java" => Self::Java,
            "kotlin" | "kt" => Self::Kotlin,
            "csharp" | "cs" => Self::CSharp,
            "javascript" | "js" | "cjs" | "mjs" | "ts" => Self::JavaScript,
            "go" => Self::Go,
            "rust" | "rs" => Self::Rust,
            "python" | "pypy" | "py" | "py3" | "ipynb" => Self::Python,
            "pascal" | "pas" | "pp" | "dpr" => Self::Pascal,
            _ => return None,
        })
    }

    /// By the last extension that is known, so that `a.cpp.txt` counts as C++.
    pub fn of_file(name: &str) -> Option<Self> {
        let (_, extensions) = name.rsplit('/').next()?.split_once('.')?;
        extensions.rsplit('.').find_map(Self::named)
    }

    pub(super) fn kind_of(self, word: &str) -> TokenKind {
        static TABLES: [OnceLock<FxHashMap<&str, TokenKind>>; Family::Generic as usize + 1] =
            [const { OnceLock::new() }; _];
        let table = TABLES[self as usize].get_or_init(|| {
            let (keywords, types) = self.words();
            let each = |words: &'static str, kind| words.split_whitespace().map(move |word| (word, kind));
            each(keywords, TokenKind::Keyword).chain(each(types, TokenKind::Type)).collect()
        });
        let found = if self == Self::Pascal { table.get(&*word.to_ascii_lowercase()) } else { table.get(word) };
        found.copied().unwrap_or(TokenKind::Name)
    }

    /// The keywords, and the names of the basic types.
    pub fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::C => (
                "and break case catch class const constexpr continue default delete do else enum extern false for
                 friend goto if inline namespace new not nullptr operator or private protected public register return
                 sizeof static struct switch template this throw true try typedef typename union using virtual
                 volatile while",
                "auto bool char double float int long short signed unsigned void size_t int8_t int16_t int32_t
                 int64_t uint8_t uint16_t uint32_t uint64_t __int128",
            ),
            Self::Java => (
                "abstract assert break case catch class continue default do else enum extends false final finally for
                 if implements import instanceof interface new null package private protected public return static
                 super switch this throw throws true try while",
                "boolean byte char double float int long short var void Boolean Character Double Integer Long String",
            ),
            Self::Kotlin => (
                "as break by catch class companion const continue data do downTo else enum false finally for fun if
                 import in interface is null object override package private return step super this throw true try
                 typealias until val var when while",
                "Any Boolean Byte Char Double Float Int Long Short String Unit",
            ),
            Self::CSharp => (
                "abstract as async await base break case catch checked class const continue default do else enum false
                 finally for foreach goto if in interface internal is namespace new null out override private protected
                 public readonly record ref return static struct switch this throw true try typeof using virtual while
                 yield",
                "bool byte char decimal double float int long object sbyte short string uint ulong ushort var void",
            ),
            Self::JavaScript => (
                "async await break case catch class const continue default delete do else export extends false
                 finally for function if import in instanceof let new null of return static super switch this throw
                 true try typeof undefined var while yield",
                "",
            ),
            Self::Go => (
                "break case chan const continue default defer else fallthrough false for func go goto if import
                 interface map nil package range return select struct switch true type var",
                "bool byte error float32 float64 int int8 int16 int32 int64 rune string uint uint8 uint16 uint32 uint64",
            ),
            Self::Rust => (
                "as break const continue crate dyn else enum false fn for if impl in let loop match mod move mut pub
                 ref return self Self static struct super trait true type unsafe use where while",
                "bool char f32 f64 i8 i16 i32 i64 i128 isize str u8 u16 u32 u64 u128 usize String",
            ),
            Self::Python => (
                "False None True and as assert async await break class continue def del elif else except finally for
                 from global if import in is lambda nonlocal not or pass raise return try while with yield",
                "bool bytes dict float int list set str tuple",
            ),
            Self::Pascal => (
                "and array begin break case const continue div do downto else end exit false for function goto if in
                 mod nil not of or procedure program record repeat set shl shr then to true type until uses var while
                 with xor",
                "boolean byte cardinal char double extended int64 integer longint qword real shortint string word",
            ),
            Self::Generic => (
                "and break case class const continue def do else end false fn for fun func function if import in let
                 match new not null or private public return static struct switch then true using val var when while",
                "bool char double float int long string void",
            ),
        }
    }
}
