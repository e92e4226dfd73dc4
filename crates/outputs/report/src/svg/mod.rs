//! Pictures as SVG. Text is monospaced, so its size is known without a font at hand.

mod graph;
mod matrix;
mod table;

use specwalk_core::Picture;
use unicode_width::UnicodeWidthStr;

use crate::Colouring;
use crate::layout::Point;

const STYLE: &str = include_str!("picture.css");
const CHARACTER: f64 = 7.3;
const LINE: f64 = 15.0;

struct Drawing {
    size: Point,
    body: String,
}

/// A file with all pictures, one under the other.
pub fn svg(pictures: &[Picture], colouring: &Colouring) -> String {
    let mut all = Drawing { size: (0.0, 0.0), body: String::new() };
    for picture in pictures {
        let drawing = draw(picture, colouring, false);
        let title = text_size(picture.title());
        all.body += &text(picture.title(), (10.0 + title.0 / 2.0, all.size.1 + 18.0), "title");
        let top = all.size.1 + 2.0 * LINE;
        all.body += &format!("<g transform=\"translate(0 {top:.0})\">{}</g>\n", drawing.body);
        all.size = (all.size.0.max(drawing.size.0).max(title.0 + 20.0), top + drawing.size.1);
    }
    let paper = "<rect class=\"paper\" width=\"100%\" height=\"100%\"/>";
    all.body = format!("<style>{}</style>{paper}\n{}", plain_style(), all.body);
    element(&all, "model")
}

/// The style with each `var(--name, colour)` as its colour, since only browsers know variables.
fn plain_style() -> String {
    let mut parts = STYLE.split("var(");
    let first = parts.next().unwrap_or_default().to_owned();
    first
        + &parts
            .filter_map(|part| Some(part.split_once(", ")?.1.replacen(')', "", 1)))
            .collect::<String>()
}

/// One picture, for a page that has the style sheet. If `pickable`, a test matrix gets a row of
/// cells to click.
pub(crate) fn svg_of(picture: &Picture, colouring: &Colouring, pickable: bool) -> String {
    element(&draw(picture, colouring, pickable), picture.title())
}

fn draw(picture: &Picture, colouring: &Colouring, pickable: bool) -> Drawing {
    match picture {
        Picture::Graph(graph) => graph::draw(graph, colouring),
        Picture::Table(table) => table::draw(table, colouring),
        Picture::Matrix(matrix) => matrix::draw(matrix, colouring, pickable),
    }
}

fn element(Drawing { size: (width, height), body }: &Drawing, title: &str) -> String {
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"picture\" role=\"group\" aria-label=\"{}\" \
         width=\"{width:.0}\" height=\"{height:.0}\" viewBox=\"0 0 {width:.0} {height:.0}\">\n{body}</svg>\n",
        escape(title)
    )
}

/// A group that its verdict colours, and that a page can find by its id.
fn group(id: &str, class: &str, colouring: &Colouring, body: &str) -> String {
    let verdict = colouring.verdict(id).unwrap_or_default();
    format!("<g class=\"{class} {verdict}\" data-element=\"{}\">{body}</g>\n", escape(id))
}

fn text_size(text: &str) -> Point {
    let widest = text.lines().map(UnicodeWidthStr::width).max().unwrap_or(0);
    (widest as f64 * CHARACTER, text.lines().count() as f64 * LINE)
}

/// Lines of text around a centre.
fn text(text: &str, (x, y): Point, class: &str) -> String {
    let first = y - text_size(text).1 / 2.0 + 0.75 * LINE;
    let line = |(index, line): (usize, &str)| {
        let y = first + index as f64 * LINE;
        format!("<text class=\"{class}\" x=\"{x:.0}\" y=\"{y:.0}\">{}</text>", escape(line))
    };
    text.lines().enumerate().map(line).collect()
}

fn rect((x, y): Point, (width, height): Point, radius: u8, class: &str) -> String {
    let (x, y) = (x - width / 2.0, y - height / 2.0);
    format!(
        "<rect class=\"{class}\" x=\"{x:.0}\" y=\"{y:.0}\" width=\"{width:.0}\" height=\"{height:.0}\" rx=\"{radius}\"/>"
    )
}

/// Says under a drawing how much of it was left out.
fn cut_note(drawing: &mut Drawing, note: &str) {
    let (width, height) = text_size(note);
    drawing.body += &text(note, (10.0 + width / 2.0, drawing.size.1 + height / 2.0), "detail");
    drawing.size = (drawing.size.0.max(width + 20.0), drawing.size.1 + height + 10.0);
}

/// XML cannot hold most control characters, even escaped.
pub(crate) fn escape(text: &str) -> String {
    let text = crate::text::printable(text).replace('&', "&amp;");
    text.replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;").replace('\n', "&#10;")
}
