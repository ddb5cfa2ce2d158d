//! The ratios as an SVG bar chart on a logarithmic axis.

use harness::report::number;

pub struct Bar {
    pub title: &'static str,
    pub ratio: f64,
    pub target: f64,
}

const LEFT: f64 = 280.0;
const WIDTH: f64 = 440.0;
const TOP: usize = 60;
const ROW: usize = 24;

pub fn draw(bars: &[Bar]) -> String {
    // The axis runs over whole powers of two, and always holds 1x.
    let powers = || bars.iter().flat_map(|bar| [bar.ratio.log2(), bar.target.log2()]);
    let (low, high) = (powers().fold(0.0, f64::min).floor(), powers().fold(1.0, f64::max).ceil());
    let x = |ratio: f64| (LEFT + WIDTH * (ratio.log2() - low) / (high - low)).round();
    let bottom = TOP + ROW * bars.len();
    let (height, axis) = (bottom + 32, bottom + 18);

    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="800" height="{height}" font-family="sans-serif" font-size="13" fill="#222">
<rect width="100%" height="100%" fill="#fff"/>
<text x="16" y="26" font-size="16" font-weight="bold">How many times faster or lighter mcp-runtime is than tuned rmcp</text>
<text x="16" y="45" fill="#555">The scale is logarithmic. A black mark is the target; an orange bar misses it.</text>
"##
    );
    for ratio in (low as i32..=high as i32).map(|power| 2f64.powi(power)) {
        let x = x(ratio);
        svg += &format!(
            r##"<path d="M{x} {TOP}V{bottom}" stroke="#ddd"/><text x="{x}" y="{axis}" text-anchor="middle">{ratio}x</text>
"##
        );
    }
    for (index, bar) in bars.iter().enumerate() {
        let y = TOP + ROW * index + ROW / 2;
        let (title, ratio) = (bar.title, number(bar.ratio));
        let (one, end, target) = (x(1.0), x(bar.ratio), x(bar.target));
        let colour = if bar.ratio >= bar.target { "#4c8fd1" } else { "#e8912d" };
        svg += &format!(
            r##"<text x="{LEFT}" y="{y}" dx="-10" dy="4" text-anchor="end">{title}</text>
<path d="M{one} {y}H{end}" stroke="{colour}" stroke-width="14"/><path d="M{target} {y}m0 -9v18" stroke="#000" stroke-width="2"/>
<text x="784" y="{y}" dy="4" text-anchor="end" font-weight="bold">{ratio}x</text>
"##
        );
    }
    svg + "</svg>\n"
}
