//! A line chart in SVG, with unit counts on a logarithmic axis and nanoseconds from zero up.

use std::fmt::Write;

const SIZE: (f64, f64) = (720.0, 380.0);
const LEFT: f64 = 56.0;
const RIGHT: f64 = 610.0;
const TOP: f64 = 48.0;
const BOTTOM: f64 = 324.0;
/// A blue and an orange that colour-blind readers tell apart.
const COLOURS: [&str; 2] = ["#0072b2", "#d55e00"];
const DECADES: [&str; 6] = [
    "100",
    "1,000",
    "10,000",
    "100,000",
    "1 million",
    "10 million",
];

pub struct Line {
    pub name: &'static str,
    /// Units, and nanoseconds for each.
    pub points: Vec<(f64, f64)>,
}

pub fn svg(lines: &[Line]) -> String {
    let points = lines.iter().flat_map(|line| &line.points);
    let highest = points.fold(1.0, |highest, point| point.1.max(highest));
    let step = round_step(highest / 6.0);
    let steps = (highest / step).ceil();
    let x = |units: f64| LEFT + (RIGHT - LEFT) * (units.log10() - 2.0) / (DECADES.len() - 1) as f64;
    let y = |ns: f64| BOTTOM - (BOTTOM - TOP) * ns / (steps * step);

    let mut chart = Chart::default();
    chart.text(
        (LEFT, 26.0),
        "start",
        "#222",
        "The median tick of a march, in ns a unit",
    );
    chart.text(
        ((LEFT + RIGHT) / 2.0, BOTTOM + 42.0),
        "middle",
        "#222",
        "Units",
    );
    for ns in (0..=steps as u32).map(|number| f64::from(number) * step) {
        chart.path(&[(LEFT, y(ns)), (RIGHT, y(ns))], "#ddd", 1);
        chart.text((LEFT - 8.0, y(ns) + 4.0), "end", "#555", &ns.to_string());
    }
    for (power, label) in (2..).zip(DECADES) {
        let x = x(10_f64.powi(power));
        chart.path(&[(x, TOP), (x, BOTTOM)], "#ddd", 1);
        chart.text((x, BOTTOM + 20.0), "middle", "#555", label);
    }
    let mut last_label = f64::MIN;
    for (line, colour) in lines.iter().zip(COLOURS) {
        let points: Vec<_> = line
            .points
            .iter()
            .map(|&(units, ns)| (x(units), y(ns)))
            .collect();
        chart.path(&points, colour, 2);
        points.iter().for_each(|&point| chart.dot(point, colour));
        if let Some(&(x, y)) = points.last() {
            // Where the lines end together, their names must not.
            last_label = if (y - last_label).abs() < 16.0 {
                last_label + 16.0
            } else {
                y
            };
            chart.text((x + 10.0, last_label + 4.0), "start", colour, line.name);
        }
    }
    chart.finish()
}

/// The first of 1, 2, 5, 10, 20 and so on that is at least this.
fn round_step(least: f64) -> f64 {
    let mut steps = (0..).flat_map(|power| [1.0, 2.0, 5.0].map(|step| step * 10_f64.powi(power)));
    steps
        .find(|&step| step >= least)
        .expect("the steps don't end")
}

#[derive(Default)]
struct Chart(String);

impl Chart {
    fn text(&mut self, (x, y): (f64, f64), anchor: &str, colour: &str, text: &str) {
        let _ = writeln!(
            self.0,
            r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}" fill="{colour}">{text}</text>"#
        );
    }

    fn path(&mut self, points: &[(f64, f64)], colour: &str, width: u32) {
        let points: Vec<_> = points
            .iter()
            .map(|(x, y)| format!("{x:.1},{y:.1}"))
            .collect();
        let points = points.join(" ");
        let _ = writeln!(
            self.0,
            r#"<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="{width}"/>"#
        );
    }

    fn dot(&mut self, (x, y): (f64, f64), colour: &str) {
        let _ = writeln!(
            self.0,
            r#"<circle cx="{x:.1}" cy="{y:.1}" r="3.5" fill="{colour}"/>"#
        );
    }

    /// On white, so that it reads on a dark page too.
    fn finish(self) -> String {
        let (width, height) = SIZE;
        let body = self.0;
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="13">
<rect width="{width}" height="{height}" fill="white"/>
{body}</svg>
"#
        )
    }
}
