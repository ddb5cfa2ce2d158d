//! Turns a city's name into a place, with Open-Meteo's geocoding service.

use std::fmt;

use mcp_runtime::prelude::*;

use crate::service::Service;

#[mcp_type(input)]
struct Matches {
    /// Absent when nothing matches.
    #[serde(default)]
    results: Vec<Place>,
}

/// The service leaves out empty fields, even a coordinate of zero.
#[mcp_type(input)]
pub struct Place {
    name: String,
    #[serde(default)]
    pub latitude: f64,
    #[serde(default)]
    pub longitude: f64,
    admin1: Option<String>,
    country: Option<String>,
    country_code: Option<String>,
}

/// The best match for "Paris" or "Paris, Texas".
pub async fn find(geocoder: &Service, text: &str) -> Result<Place> {
    let mut parts = text.split(',').map(str::trim);
    let name = parts.next().unwrap_or_default();
    let region = parts.next().filter(|region| !region.is_empty());
    let in_region = |place: &Place| region.is_some_and(|region| place.is_in(region));

    let mut matches = search(geocoder, text.trim()).await?;
    if !matches.is_empty() {
        return Ok(matches.swap_remove(matches.iter().position(in_region).unwrap_or(0)));
    }
    // The service does not understand every qualifier, so try the name alone and filter here.
    if name != text.trim() {
        matches = search(geocoder, name).await?;
    }
    let wanted = |place: &Place| region.is_none() || in_region(place);
    if let Some(index) = matches.iter().position(wanted) {
        return Ok(matches.swap_remove(index));
    }
    let namesakes: Vec<_> = matches.iter().take(5).map(Place::to_string).collect();
    let advice = if namesakes.is_empty() {
        "Check the spelling, or try the English name".into()
    } else {
        format!("Try one of: {}", namesakes.join("; "))
    };
    Err(Error::new(format!("No place matches \"{text}\". {advice}.")))
}

async fn search(geocoder: &Service, name: &str) -> Result<Vec<Place>> {
    let query = [("name", &*indexed_name(name)), ("language", language(name)), ("count", "50")];
    Ok(geocoder.get::<Matches>("/v1/search", &query).await?.results)
}

/// The service searches the names of one language, so the script has to choose it.
fn language(name: &str) -> &'static str {
    let distinctive = name.chars().find_map(|letter| match letter {
        '\u{0370}'..='\u{03ff}' => Some("el"),
        '\u{0400}'..='\u{04ff}' => Some("ru"),
        '\u{0590}'..='\u{05ff}' => Some("he"),
        '\u{0600}'..='\u{06ff}' => Some("ar"),
        '\u{0900}'..='\u{097f}' => Some("hi"),
        '\u{0e00}'..='\u{0e7f}' => Some("th"),
        '\u{3040}'..='\u{30ff}' => Some("ja"),
        '\u{ac00}'..='\u{d7af}' => Some("ko"),
        _ => None,
    });
    let han = name.contains(|letter| matches!(letter, '\u{4e00}'..='\u{9fff}'));
    distinctive.unwrap_or(if han { "zh" } else { "en" })
}

/// Korean cities are indexed by their formal names: the everyday ones find nothing, or a village.
fn indexed_name(name: &str) -> String {
    let suffix = match name {
        "서울" => "특별시",
        "부산" | "대구" | "인천" | "광주" | "대전" | "울산" => "광역시",
        "수원" | "제주" => "시",
        _ => "",
    };
    format!("{name}{suffix}")
}

impl Place {
    fn is_in(&self, region: &str) -> bool {
        [&self.admin1, &self.country, &self.country_code]
            .into_iter()
            .flatten()
            .any(|known| known.to_lowercase() == region.to_lowercase())
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = vec![self.name.as_str()];
        parts.extend(self.admin1.as_deref());
        parts.extend(self.country.as_deref().or(self.country_code.as_deref()));
        parts.dedup();
        f.write_str(&parts.join(", "))
    }
}
