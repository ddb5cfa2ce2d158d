//! Alerts, as the service sends them and as they are shown.

use std::fmt;

use mcp_runtime::prelude::*;

use super::Feature;

const SEVERITIES: [&str; 4] = ["Extreme", "Severe", "Moderate", "Minor"];

#[mcp_type(input)]
pub struct Alerts {
    features: Vec<Feature<Alert>>,
}

#[mcp_type(input)]
#[serde(rename_all = "camelCase")]
pub struct Alert {
    status: Option<String>,
    event: Option<String>,
    headline: Option<String>,
    area_desc: Option<String>,
    severity: Option<String>,
    description: Option<String>,
    instruction: Option<String>,
}

impl Alerts {
    pub fn real_by_severity(self) -> Vec<Alert> {
        let all = self.features.into_iter().map(|alert| alert.properties);
        let mut real: Vec<_> = all.filter(Alert::is_real).collect();
        real.sort_by_key(Alert::rank);
        real
    }
}

impl Alert {
    /// The feed also carries tests and drills. One of unknown status is safer shown than hidden.
    fn is_real(&self) -> bool {
        let status = self.status.as_deref();
        !matches!(status, Some("Test" | "Exercise" | "System" | "Draft"))
    }

    fn rank(&self) -> usize {
        SEVERITIES
            .iter()
            .position(|&severity| Some(severity) == self.severity.as_deref())
            .unwrap_or(SEVERITIES.len())
    }
}

impl fmt::Display for Alert {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Event: {}", self.event.as_deref().unwrap_or("Unknown"))?;
        for (label, text) in [
            ("Headline", &self.headline),
            ("Area", &self.area_desc),
            ("Severity", &self.severity),
            ("Description", &self.description),
            ("Instruction", &self.instruction),
        ] {
            if let Some(text) = text {
                write!(f, "\n{label}: {}", text.trim())?;
            }
        }
        Ok(())
    }
}
