//! Boards as a self-contained SVG. It brings its own background, to suit light and dark pages.

use crate::board::Board;
use crate::square::{Square, SquareSet};

const CELL: usize = 40;
const MARGIN: usize = 32;
const CAPTION_HEIGHT: usize = 48;
const LEGEND_HEIGHT: usize = 32;
const LEGEND_ENTRY_WIDTH: usize = 116;
/// Room for a caption and a legend, however small the board.
const MIN_PANEL_WIDTH: usize = 8 * CELL + 2 * MARGIN;
const MAX_PANELS_ACROSS: usize = 4;

const PAPER: &str = "#fbf8f1";
const LIGHT_SQUARE: &str = "#f3ead6";
const DARK_SQUARE: &str = "#d9c7a3";
const FRAME: &str = "#a8946c";
const TEXT: &str = "#33302a";
const MEETING: &str = "#15803d";

/// Outlines around the origin, since not every machine has a font with chess pieces.
const PIECES: &str = r##"<g id="knight"><path d="M-9 14h21v-4h-2C12-1 9-11 0-13l-2-4-2 4-3 2-7 11 3 4 4-3 5-2C-2 3-7 5-7 10h-2z"/><circle cx="-4.5" cy="-7" r="1.2" fill="#fff" stroke="none"/></g>
<path id="king" d="M-10 14h20v-4h-2l5-10c2-7-7-10-11-4v-6h3.5v-3.5h-3.5v-3.5h-4v3.5h-3.5v3.5h3.5v6c-4-6-13-3-11 4l5 10h-2z"/>"##;

#[derive(Clone, Copy)]
pub enum Piece {
    King,
    Knight,
}

#[derive(Clone, Copy, Debug)]
pub enum Ink {
    Blue,
    Amber,
    Crimson,
}

impl Ink {
    fn colour(self) -> &'static str {
        match self {
            Self::Blue => "#1e4f9c",
            Self::Amber => "#b45309",
            Self::Crimson => "#be123c",
        }
    }

    /// The inks differ in width and dashes too, for readers who cannot tell the colours apart.
    fn stroke(self) -> String {
        let pattern = match self {
            Self::Blue => r#"stroke-width="2" opacity=".8""#,
            Self::Amber => r#"stroke-width="3" stroke-dasharray="5 3""#,
            Self::Crimson => r#"stroke-width="4.5""#,
        };
        format!(r#"stroke="{}" {pattern}"#, self.colour())
    }

    fn arrowhead(self) -> String {
        format!(
            r#"<marker id="{self:?}" markerUnits="userSpaceOnUse" markerWidth="12" markerHeight="12" refX="5" refY="6" orient="auto"><path d="M0 0l12 6-12 6 2-6z" fill="{}"/></marker>"#,
            self.colour()
        )
    }
}

/// One captioned board. Pieces lie above routes, in whatever order they were added.
pub struct Panel {
    board: Board,
    first_column: u8,
    caption: String,
    routes: Vec<String>,
    pieces: Vec<String>,
    occupied: SquareSet,
}

impl Panel {
    pub fn new(board: Board, first_column: u8, caption: String) -> Self {
        Self { board, first_column, caption, routes: Vec::new(), pieces: Vec::new(), occupied: SquareSet::default() }
    }

    pub fn meeting(&mut self, square: Square) {
        let (x, y) = self.centre(square);
        self.routes.push(format!(
            r#"<circle cx="{x}" cy="{y}" r="18" fill="{MEETING}" fill-opacity=".25" stroke="{MEETING}" stroke-width="3"/>"#
        ));
    }

    /// An arrow for each move. Where routes merge, a move is drawn once.
    pub fn route(&mut self, squares: &[Square], ink: Ink) {
        for step in squares.windows(2) {
            let ((x1, y1), (x2, y2)) = (self.centre(step[0]), self.centre(step[1]));
            // Stop short, so that a piece on the square does not hide the arrowhead.
            let reach = 1.0 - 19.0 / (x2 - x1).hypot(y2 - y1);
            let (dx, dy) = ((x2 - x1) * reach, (y2 - y1) * reach);
            let arrow = format!(
                r#"<path d="M{x1} {y1}l{dx:.1} {dy:.1}" {} marker-end="url(#{ink:?})"/><circle cx="{x1}" cy="{y1}" r="4" fill="{}"/>"#,
                ink.stroke(),
                ink.colour()
            );
            if !self.routes.contains(&arrow) {
                self.routes.push(arrow);
            }
        }
    }

    /// A second piece on a square is drawn smaller, in its corner.
    pub fn piece(&mut self, square: Square, piece: Piece, ink: Ink) {
        let (x, y) = self.centre(square);
        let shape = match piece {
            Piece::King => "king",
            Piece::Knight => "knight",
        };
        let shared = self.occupied.contains(square);
        let aside = if shared { " translate(10 7) scale(.7)" } else { "" };
        self.occupied.insert(square);
        self.pieces.push(format!(
            r##"<use href="#{shape}" transform="translate({x} {y}){aside}" fill="{}" stroke="#fff" stroke-width="1.2" stroke-linejoin="round"/>"##,
            ink.colour()
        ));
    }

    fn width(&self) -> usize {
        MIN_PANEL_WIDTH.max(self.board.columns() * CELL + 2 * MARGIN)
    }

    fn height(&self) -> usize {
        CAPTION_HEIGHT + self.board.rows() * CELL + MARGIN
    }

    /// The top left corner of a square. Row 1 is at the bottom.
    fn corner(&self, square: Square) -> (usize, usize) {
        let left = (self.width() - self.board.columns() * CELL) / 2;
        let rows_above = self.board.rows() - 1 - square.row;
        (left + square.column * CELL, CAPTION_HEIGHT + rows_above * CELL)
    }

    fn centre(&self, square: Square) -> (f64, f64) {
        let (x, y) = self.corner(square);
        ((x + CELL / 2) as f64, (y + CELL / 2) as f64)
    }

    fn squares(&self) -> String {
        let (left, _) = self.corner(Square { row: 0, column: 0 });
        let (width, height) = (self.board.columns() * CELL, self.board.rows() * CELL);
        let dark: String = (self.board.squares().iter())
            .filter(|square| square.is_dark())
            .map(|square| self.corner(square))
            .map(|(x, y)| format!("M{x} {y}h{CELL}v{CELL}h-{CELL}z"))
            .collect();
        format!(
            r#"<rect x="{left}" y="{CAPTION_HEIGHT}" width="{width}" height="{height}" fill="{LIGHT_SQUARE}" stroke="{FRAME}" stroke-width="4" paint-order="stroke"/><path d="{dark}" fill="{DARK_SQUARE}"/>"#
        )
    }

    fn labels(&self) -> String {
        let rows = (0..self.board.rows()).map(|row| {
            let (x, y) = self.centre(Square { row, column: 0 });
            format!(r#"<text x="{}" y="{}">{}</text>"#, x - 34.0, y + 4.0, row + 1)
        });
        let columns = (0..self.board.columns()).map(|column| {
            let square = Square { row: 0, column };
            let (x, y) = self.centre(square);
            format!(r#"<text x="{x}" y="{}">{}</text>"#, y + 38.0, square.letter(self.first_column))
        });
        rows.chain(columns).collect()
    }

    fn render(&self, x: usize, y: usize) -> String {
        let (middle, caption) = (self.width() / 2, &self.caption);
        let (squares, labels) = (self.squares(), self.labels());
        let (routes, pieces) = (self.routes.join("\n"), self.pieces.join("\n"));
        format!(
            r#"<g transform="translate({x} {y})" text-anchor="middle">
<text x="{middle}" y="32" font-size="17" font-weight="600">{caption}</text>
{squares}
{labels}
{routes}
{pieces}
</g>
"#
        )
    }
}

/// Panels of one size in a grid, above a `legend` that names every ink of their routes.
pub fn svg(panels: &[Panel], legend: &[(Ink, &str)]) -> String {
    let down = panels.len().div_ceil(MAX_PANELS_ACROSS).max(1);
    let across = panels.len().div_ceil(down);
    let panel_width = panels.first().map_or(0, Panel::width);
    let panel_height = panels.first().map_or(0, Panel::height);
    let (width, height) = (across * panel_width, down * panel_height + LEGEND_HEIGHT);

    let captions: Vec<_> = panels.iter().map(|panel| panel.caption.as_str()).collect();
    let title = captions.join("; ");
    let arrowheads: String = legend.iter().map(|(ink, _)| ink.arrowhead()).collect();
    let boards: String = (panels.iter().enumerate())
        .map(|(i, panel)| panel.render(i % across * panel_width, i / across * panel_height))
        .collect();
    let legend = render_legend(legend, width, height - LEGEND_HEIGHT * 2 / 3);
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="img" font-family="system-ui, sans-serif" font-size="12" fill="{TEXT}">
<title>{title}</title>
<defs>
{PIECES}
{arrowheads}
</defs>
<rect width="{width}" height="{height}" rx="12" fill="{PAPER}"/>
{boards}{legend}
</svg>
"#
    )
}

fn render_legend(legend: &[(Ink, &str)], width: usize, y: usize) -> String {
    let left = width.saturating_sub(legend.len() * LEGEND_ENTRY_WIDTH) / 2;
    let entry = |(x, (ink, name)): (usize, &(Ink, &str))| {
        format!(r#"<path d="M{x} {y}h22" {}/><text x="{x}" y="{y}" dx="28" dy="4">{name}</text>"#, ink.stroke())
    };
    (left..).step_by(LEGEND_ENTRY_WIDTH).zip(legend).map(entry).collect()
}

/// "1 move", "2 moves".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
