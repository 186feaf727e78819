use super::*;
use crate::content::Blob;

const SORT: &str = "
void sort_all(vector<long long> &items) {
    for (int i = 1; i < items.size(); i++) {
        int j = i;
        while (j > 0 && items[j - 1] > items[j]) { swap(items[j - 1], items[j]); j--; }
    }
}
";
const SEARCH: &str = "
int search(vector<long long> &items, long long wanted) {
    int low = 0, high = items.size();
    while (high - low > 1) {
        int middle = (low + high) / 2;
        if (items[middle] <= wanted) low = middle; else high = middle;
    }
    return items[low] == wanted ? low : -1;
}
";
/// Both functions with other names, layout, order, macros and spellings.
const DISGUISED: &str = "
#define FOR(v, from, to) for (int v = from; v < to; ++v)
typedef std::vector<long long> List;
/* finds x */ int locate(List &a, const int64_t x)
{
    int l = 0;
    int r = a.size();
    while (r - l > 1) { auto m = (l + r) / 2; if (a[m] <= x) { l = m; } else { r = m; } }
    return (a[l] == x) ? l : -1;
}
void order(List &a) {
    FOR(p, 1, a.size()) { int q = p; while (q > 0 and a[q - 1] > a[q]) { std::swap(a[q - 1], a[q]); q = q - 1; } }
}
";

/// A program unlike that of any other seed.
fn own_work(seed: usize) -> String {
    let digest = crate::content::Digest::of(&seed);
    let statement = |byte: &u8| format!("x {}= y * {};\n", ["+", "-", "^", "|"][usize::from(byte % 4)], byte / 4);
    digest.as_bytes().iter().map(statement).collect()
}

fn source(name: &str, text: &str) -> Source {
    Source::single(name, Blob::from_bytes(text.as_bytes()))
}

/// The students are named by their positions.
fn pairs_among(sources: &[Source], starters: &[Source]) -> Vec<SimilarPair> {
    let names: Vec<_> = (0..sources.len()).map(|at| at.to_string()).collect();
    let works: Vec<_> =
        names.iter().zip(sources).map(|(student, source)| ComparedSource { student, problem: "p", source }).collect();
    find(&works, starters, DEFAULT_MIN_SCORE)
}

fn pairs(texts: &[String], starters: &[Source]) -> Vec<SimilarPair> {
    pairs_among(&texts.iter().map(|text| source("p.cpp", text)).collect::<Vec<_>>(), starters)
}

#[test]
fn a_disguised_copy_matches_in_full_and_its_passages_are_placed() {
    let found = pairs(&[format!("{SORT}{SEARCH}"), own_work(0), DISGUISED.into()], &[]);
    let [pair] = &found[..] else { panic!("{found:?}") };
    assert_eq!((&pair.students, pair.score), (&["0".into(), "2".into()], 1.0));
    let lines: Vec<_> = pair.passages.iter().map(|places| places.clone().map(|place| place.lines)).collect();
    assert_eq!(lines, [[2..=5, 11..=12], [9..=15, 4..=9]]);
}

#[test]
fn padding_hides_nothing() {
    let found = pairs(&[format!("{SORT}{SEARCH}"), format!("{}{SEARCH}{}{SORT}", own_work(0), own_work(1))], &[]);
    assert_eq!(found[0].score, 1.0);
}

#[test]
fn a_zero_byte_hides_nothing() {
    assert_eq!(pairs(&[format!("{SORT}{SEARCH}"), format!("// \0{DISGUISED}")], &[])[0].score, 1.0);
}

#[test]
fn starter_code_counts_for_nothing() {
    let starter = format!("{SORT}{SEARCH}{}{}", own_work(8), own_work(9));
    let texts = [0, 1].map(|seed| format!("{starter}{}", own_work(seed)));
    assert_eq!(pairs(&texts, &[]).len(), 1);
    assert_eq!(pairs(&texts, &[source("starter.cpp", &starter)]), []);
}

#[test]
fn what_most_of_the_class_shares_counts_for_nothing() {
    let text = |seed| format!("{SORT}{SEARCH}{}{}{}", own_work(98), own_work(99), own_work(seed));
    let found = pairs(&[0, 1, 2, 3, 4, 5, 6, 7, 3].map(text), &[]);
    assert_eq!(found.iter().map(|pair| pair.students.join(" ")).collect::<Vec<_>>(), ["3 8"]);
}

#[test]
fn everyone_in_a_ring_is_named() {
    let found = pairs(&(0..40).map(|at| own_work(at.max(9))).collect::<Vec<_>>(), &[]);
    let named: std::collections::BTreeSet<usize> =
        found.iter().flat_map(|pair| &pair.students).map(|name| name.parse().unwrap()).collect();
    assert!(named.into_iter().eq(0..10));
}

#[test]
fn identical_programs_are_named_however_many_they_are() {
    let found = pairs(&vec![format!("{SORT}{SEARCH}"); 20], &[]);
    let named: std::collections::BTreeSet<_> = found.iter().flat_map(|pair| &pair.students).collect();
    assert!(named.len() == 20 && found.iter().all(|pair| pair.score == 1.0));
}

#[test]
fn a_ring_of_hundreds_is_not_taken_for_starter_code() {
    let copied: String = (1000..1004).map(own_work).collect();
    let text = |at: usize| if at < 260 { format!("{copied} z = {} / {};", at / 20, at % 20) } else { own_work(at) };
    let found = pairs(&(0..1000).map(text).collect::<Vec<_>>(), &[]);
    let named: std::collections::BTreeSet<usize> =
        found.iter().flat_map(|pair| &pair.students).map(|name| name.parse().unwrap()).collect();
    assert!(named.into_iter().eq(0..260));
}

#[test]
fn programs_too_short_to_differ_are_not_accused() {
    let sum = "int main() { int a, b; cin >> a >> b; cout << a + b << endl; return 0; }";
    assert_eq!(pairs(&[sum.into(), sum.into(), String::new(), String::new()], &[]), []);
}

#[test]
fn a_copy_is_found_across_files() {
    let mut split = source("main.cpp", SEARCH);
    split.files.insert("sort.h".into(), Blob::from_bytes(SORT.as_bytes()));
    let found = pairs_among(&[split, source("all.cpp", &format!("{SEARCH}{SORT}"))], &[]);
    assert!(found[0].passages.iter().map(|[place, _]| &place.file).eq(["main.cpp", "sort.h"]));
}

#[test]
fn tables_and_runaway_macros_end_quickly() {
    let macros: String = (0..60).map(|at| format!("#define M{} M{at} M{at}\n", at + 1)).collect();
    let text = format!("{macros}M60 int table[] = {{ {} }};", "0, ".repeat(30_000));
    assert_eq!(pairs(&[text.clone(), text], &[])[0].score, 1.0);
}
