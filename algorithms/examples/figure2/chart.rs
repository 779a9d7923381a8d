//! The figure as SVG: a panel for each branching factor, with depth across and steps up.

use super::{Average, Point};

const PANEL: f64 = 190.0;
const GAP: f64 = 24.0;
const LEFT: f64 = 72.0;
const TOP: f64 = 76.0;
const HEIGHT: f64 = 260.0;

struct Series {
    name: &'static str,
    colour: &'static str,
    of: fn(&Point) -> Average,
}

const SERIES: [Series; 2] = [
    Series { name: "Euler tour", colour: "#d55e00", of: |point| point.euler },
    Series { name: "SSMutex", colour: "#0072b2", of: |point| point.ssmutex },
];

fn text(x: f64, y: f64, anchor: &str, words: impl std::fmt::Display) -> String {
    format!(r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">{words}</text>"#)
}

fn line(corners: impl IntoIterator<Item = (f64, f64)>, colour: &str) -> String {
    let corners: Vec<_> = corners.into_iter().map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
    format!(r#"<polyline points="{}" fill="none" stroke="{colour}" stroke-width="1.5"/>"#, corners.join(" "))
}

fn dot(x: f64, y: f64, colour: &str) -> String {
    format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="3.5" fill="{colour}"/>"#)
}

/// Draws `points`, which are in order of branching factor and then of depth.
pub fn svg(points: &[Point]) -> String {
    let panels: Vec<_> = points.chunk_by(|a, b| a.branching == b.branching).collect();
    let highest =
        points.iter().map(|point| point.euler.formula.max(point.ssmutex.formula)).fold(1.0, f64::max);
    let decades = highest.log10().ceil();
    let y = |steps: f64| TOP + HEIGHT * (1.0 - steps.log10() / decades);
    let (width, bottom) = (LEFT + panels.len() as f64 * (PANEL + GAP), TOP + HEIGHT);
    let height = bottom + 52.0;
    let mut parts = vec![
        format!(r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}">"#),
        r#"<title>Average steps to serve one active process</title>"#.into(),
        format!(r#"<rect width="{width}" height="{height}" fill="white"/>"#),
        r##"<g font-family="sans-serif" font-size="13" fill="#222">"##.into(),
        format!(
            r#"<g transform="rotate(-90)">{}</g>"#,
            text(-TOP - HEIGHT / 2.0, 18.0, "middle", "average steps")
        ),
    ];
    let ticks = (0..=decades as i32).map(|power| 10f64.powi(power));
    parts.extend(ticks.clone().map(|tick| text(LEFT - 8.0, y(tick) + 4.0, "end", tick)));
    for (nth, panel) in panels.iter().enumerate() {
        let left = LEFT + nth as f64 * (PANEL + GAP);
        let x = |point: &Point| left + PANEL * (point.depth as f64 - 0.5) / panel.len() as f64;
        let middle = left + PANEL / 2.0;
        parts.push(text(middle, TOP - 12.0, "middle", format!("branching factor {}", panel[0].branching)));
        parts.push(text(middle, bottom + 40.0, "middle", "depth"));
        parts.extend(ticks.clone().map(|tick| line([(left, y(tick)), (left + PANEL, y(tick))], "#e2e2e2")));
        parts.extend(panel.iter().map(|point| text(x(point), bottom + 20.0, "middle", point.depth)));
        for Series { colour, of, .. } in SERIES {
            parts.push(line(panel.iter().map(|point| (x(point), y(of(point).formula))), colour));
            parts.extend(panel.iter().map(|point| dot(x(point), y(of(point).measured), colour)));
        }
    }
    for (nth, Series { name, colour, .. }) in SERIES.iter().enumerate() {
        let left = LEFT + nth as f64 * 2.0 * (PANEL + GAP);
        parts.push(dot(left + 10.0, 22.0, colour));
        parts.push(text(left + 22.0, 26.0, "start", format!("{name}, measured")));
        parts.push(line([(left + PANEL, 22.0), (left + PANEL + 22.0, 22.0)], colour));
        parts.push(text(left + PANEL + 30.0, 26.0, "start", format!("{name}, formula")));
    }
    parts.join("\n") + "\n</g>\n</svg>\n"
}
