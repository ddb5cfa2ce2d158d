//! Medians, figures as people read them, and Markdown tables.

pub fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    let mut samples: Vec<_> = samples.into_iter().collect();
    samples.sort_by(f64::total_cmp);
    (samples[(samples.len() - 1) / 2] + samples[samples.len() / 2]) / 2.0
}

/// Three significant digits, with commas between thousands.
pub fn number(value: f64) -> String {
    if value.abs() < 1000.0 {
        let decimals = [10.0, 100.0].iter().filter(|&&step| value.abs() < step).count();
        return format!("{value:.decimals$}");
    }
    let step = 10f64.powi(value.abs().log10() as i32 - 2);
    let mut digits = format!("{:.0}", (value / step).round() * step);
    for comma in (1 + usize::from(value < 0.0)..=digits.len() - 3).rev().step_by(3) {
        digits.insert(comma, ',');
    }
    digits
}

pub fn time(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (scale, unit) = units.into_iter().find(|unit| seconds >= unit.0).unwrap_or((1e-9, "ns"));
    format!("{} {unit}", number(seconds / scale))
}

pub fn mebibytes(bytes: f64) -> String {
    format!("{} MiB", number(bytes / f64::from(1 << 20)))
}

pub fn verdict(met: bool) -> &'static str {
    if met { "yes" } else { "**no**" }
}

/// Prints its rows as they come, and its heading only if there is one.
pub struct Table(Option<&'static [&'static str]>);

impl Table {
    pub fn new(heading: &'static [&'static str]) -> Self {
        Self(Some(heading))
    }

    pub fn row(&mut self, cells: &[String]) {
        if let Some(heading) = self.0.take() {
            println!("\n| {} |\n|{}", heading.join(" | "), "---|".repeat(heading.len()));
        }
        println!("| {} |", cells.join(" | "));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_some()
    }
}

#[test]
fn figures_read_well() {
    let numbers = [1.234, 12.34, 123.4, 1234.0, 123_456.0, 1_234_567.0, -123_456.0].map(number);
    assert_eq!(numbers, ["1.23", "12.3", "123", "1,230", "123,000", "1,230,000", "-123,000"]);
    assert_eq!(time(median([4e-6, 1e-6, 2e-6, 9.0])), "3.00 µs");
}
