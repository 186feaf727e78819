//! Statements and analyses. A problem may come from a stranger, so nothing in one can run or load anything.

use std::path::Path;
use std::thread;

use anyhow::{Result, anyhow};
use math_core::{LatexToMathML, MathDisplay};
use pulldown_cmark::{CowStr, Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd};

use super::markup::image_address;
use crate::content::Blob;
use crate::files;
use crate::units::Size;

const MAX_IMAGE: Size = Size::mib(4);
/// The maths parser may recurse at each byte of a formula, so it gets a stack that fits the longest.
const MAX_FORMULA: usize = 4000;
const STACK: Size = Size::mib(256);
/// Raw tags that statements use for want of Markdown, and that can do nothing else.
const HARMLESS: [&str; 9] = ["b", "br", "code", "em", "i", "kbd", "strong", "sub", "sup"];

/// `None` if the file is not Markdown.
pub fn render_file(path: &Path) -> Result<Option<String>> {
    if !matches!(extension(path).as_str(), "md" | "markdown") {
        return Ok(None);
    }
    Ok(Some(render(&files::read_text(path)?, Some(path.parent().unwrap_or(Path::new(""))))?))
}

/// For what anybody may have typed, so it gets no pictures.
pub fn render_message(text: &str) -> String {
    let mut plain = String::new();
    pulldown_cmark::html::push_html(&mut plain, [Event::Text(text.into())].into_iter());
    render(text, None).unwrap_or(plain)
}

/// Pictures are taken from `folder`.
fn render(text: &str, folder: Option<&Path>) -> Result<String> {
    thread::scope(|scope| {
        let worker =
            thread::Builder::new().stack_size(STACK.0 as usize).spawn_scoped(scope, || convert(text, folder))?;
        worker.join().map_err(|_| anyhow!("its Markdown cannot be drawn"))
    })
}

fn convert(text: &str, folder: Option<&Path>) -> String {
    let maths = LatexToMathML::default();
    let options = Options::ENABLE_MATH | Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    // For each link or image that is open, whether it is kept.
    let mut kept = Vec::new();
    let events = Parser::new_ext(text, options).filter_map(|event| {
        Some(match event {
            Event::InlineMath(latex) => formula(&maths, latex, MathDisplay::Inline),
            Event::DisplayMath(latex) => formula(&maths, latex, MathDisplay::Block),
            // In a message, `set<b>` is code, and a tag that is left open would reach into the rest of the page.
            Event::Html(raw) | Event::InlineHtml(raw) if folder.is_none() => Event::Text(raw),
            Event::SoftBreak if folder.is_none() => Event::HardBreak,
            Event::Html(raw) | Event::InlineHtml(raw) if raw.trim().starts_with("<!--") => return None,
            Event::InlineHtml(raw) if HARMLESS.contains(&raw.trim_matches(['<', '/', ' ', '>'])) => Event::Html(raw),
            Event::Html(raw) | Event::InlineHtml(raw) => Event::Text(raw),
            Event::Start(Tag::HtmlBlock) => Event::Start(Tag::Paragraph),
            Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
            Event::Start(Tag::Heading { level, id, classes, attrs }) => {
                Event::Start(Tag::Heading { level: below_the_page(level), id, classes, attrs })
            }
            Event::End(TagEnd::Heading(level)) => Event::End(TagEnd::Heading(below_the_page(level))),
            Event::Start(Tag::Link { ref dest_url, link_type, .. }) => {
                let safe = ["https://", "http://"].iter().any(|scheme| dest_url.starts_with(scheme));
                kept.push(safe || link_type == LinkType::Email);
                kept.last()?.then_some(event)?
            }
            Event::Start(Tag::Image { link_type, dest_url, title, id }) => {
                let address = folder.and_then(|folder| embed(folder, &dest_url));
                kept.push(address.is_some());
                Event::Start(Tag::Image { link_type, dest_url: address?.into(), title, id })
            }
            Event::End(TagEnd::Link | TagEnd::Image) => kept.pop()?.then_some(event)?,
            event => event,
        })
    });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    html
}

fn below_the_page(level: HeadingLevel) -> HeadingLevel {
    HeadingLevel::try_from(level as usize + 2).unwrap_or(HeadingLevel::H6)
}

/// A formula that cannot be drawn is shown as it was typed.
fn formula<'a>(maths: &LatexToMathML, latex: CowStr<'a>, display: MathDisplay) -> Event<'a> {
    match (latex.len() <= MAX_FORMULA).then(|| maths.convert_with_local_state(&latex, display)) {
        Some(Ok(converted)) if is_only_maths(&converted.mathml) => Event::InlineHtml(converted.mathml.into()),
        _ => Event::Code(latex),
    }
}

/// The converter makes links of `\href`, and passes the text of `\operatorname` unescaped.
fn is_only_maths(mathml: &str) -> bool {
    const ELEMENTS: &str = "math menclose mfrac mi mmultiscripts mn mo mover mpadded mphantom mprescripts mroot mrow \
                            mspace msqrt mstyle msub msubsup msup mtable mtd mtext mtr munder munderover span";
    let is_active = |name: String| name.starts_with("on") || name == "href";
    let is_maths = |node: roxmltree::Node| {
        ELEMENTS.split(' ').any(|name| node.has_tag_name(name))
            && !node.attributes().any(|attribute| is_active(attribute.name().to_lowercase()))
    };
    let Ok(document) = roxmltree::Document::parse(mathml) else { return false };
    !mathml.contains("<!")
        && !mathml.contains("<?")
        && document.descendants().filter(|node| node.is_element()).all(is_maths)
}

fn embed(folder: &Path, name: &str) -> Option<String> {
    let folder = Path::new(".").join(folder).canonicalize().ok()?;
    let path = folder.join(name).canonicalize().ok().filter(|path| path.starts_with(&folder))?;
    let media_type = match extension(&path).as_str() {
        "svg" => "image/svg+xml",
        "png" => "image/png",
        "jpg" | "jpeg" => "image/jpeg",
        "gif" => "image/gif",
        "webp" => "image/webp",
        _ => return None,
    };
    let blob = Blob::from_file(&path).ok().filter(|blob| blob.size() <= MAX_IMAGE.0)?;
    Some(image_address(media_type, &blob.bytes().ok()?))
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn html(text: &str) -> String {
        render(text, Some(Path::new(""))).unwrap()
    }

    #[test]
    fn maths_becomes_mathml_or_stays_as_typed() {
        assert!(html("$n^2$").contains("<msup><mi>n</mi><mn>2</mn></msup>"));
        let rich = r"$$\sum_{i=1}^n \frac{a_i}{\sqrt[3]{2}} < b \& c\ \text{if x}~\bmod \begin{cases} 1 & a \\ 2 \end{cases}$$";
        assert!(html(rich).contains("<math"));
        assert_eq!(html(r"$\nosuch<b$"), "<p><code>\\nosuch&lt;b</code></p>\n");
    }

    #[test]
    fn the_deepest_formulas_do_not_overflow_the_stack() {
        for opening in ["{", "x^", r"\sqrt", r"\left("] {
            let depth = (MAX_FORMULA - 2) / (opening.len() + usize::from(opening == "{"));
            let closing = if opening == "{" { "}".repeat(depth) } else { String::new() };
            let page = html(&format!("${} x{closing}$", opening.repeat(depth)));
            assert!(page.contains("<math") || page.contains("<code>"), "{opening}");
        }
    }

    #[test]
    fn nothing_can_run_or_load() {
        let page = html(
            "<script>a</script>\n\n<img src=x onerror=b> <b onclick=c> [d](javascript:e) ![f](https://example.org/g.png) \
             $\\href{javascript:h}{i}$ $\\text{</script><img>}$ $\\operatorname{</script>}$ $</script>$",
        );
        for markup in ["<script", "</script", "<img", "<b ", "<a "] {
            assert!(!page.contains(markup), "{markup} in {page}");
        }
        assert_eq!(html("10<sup>9</sup><!-- x -->"), "<p>10<sup>9</sup></p>\n");
    }

    #[test]
    fn pictures_come_only_from_the_statements_folder() {
        let root = tempfile::tempdir().unwrap();
        files::write(&root.path().join("outside.png"), b"no").unwrap();
        files::write(&root.path().join("problem/inside.png"), b"yes").unwrap();
        let page = render("![a](inside.png) ![b](../outside.png)", Some(&root.path().join("problem"))).unwrap();
        assert_eq!(page, "<p><img src=\"data:image/png;base64,eWVz\" alt=\"a\" /> b</p>\n");
    }
}
