//! The US National Weather Service.

mod alert;
mod forecast;

use mcp_runtime::prelude::*;
use reqwest::{StatusCode, Url};

use crate::service::{Failure, Service};
use alert::{Alert, Alerts};
pub use forecast::Forecast;
use forecast::{Periods, Point};

/// States, territories, then marine areas. Checked here because the service's own refusal lists
/// only the marine ones.
const AREAS: &str = "AK AL AR AZ CA CO CT DC DE FL GA HI IA ID IL IN KS KY LA MA MD ME MI MN MO \
    MS MT NC ND NE NH NJ NM NV NY OH OK OR PA RI SC SD TN TX UT VA VT WA WI WV WY \
    AS FM GU MH MP PR PW VI \
    AM AN GM LC LE LH LM LO LS PH PK PM PS PZ SL";

pub struct Nws(Service);

/// GeoJSON's wrapper around every answer.
#[mcp_type(input)]
struct Feature<T> {
    properties: T,
}

impl Nws {
    pub fn from_env() -> Result<Self> {
        let name = "The National Weather Service";
        Service::new(name, "NWS_BASE_URL", "https://api.weather.gov").map(Self)
    }

    /// The real alerts in force for an upper-case area code, the most severe first.
    pub async fn alerts(&self, area: &str) -> Result<Vec<Alert>> {
        if !AREAS.split(' ').any(|known| known == area) {
            return Err(Error::new(format!(
                "{area} is not a US state, territory or marine area. Use one of: {AREAS}."
            )));
        }
        let query = [("area", area), ("status", "actual")];
        let alerts: Alerts = self.0.get("/alerts/active", &query).await?;
        Ok(alerts.real_by_severity())
    }

    pub async fn forecast(&self, latitude: f64, longitude: f64) -> Result<Forecast> {
        let coordinates = format!("{},{}", degrees(latitude), degrees(longitude));
        let not_covered = || {
            Error::new(format!(
                "The National Weather Service has no forecast for {coordinates}: it covers only \
                 land in the United States. For any other place, use get_weather with a city name."
            ))
        };
        let explain = |failure: Failure| match failure.status {
            Some(StatusCode::NOT_FOUND) => not_covered(),
            _ => failure.into(),
        };

        let path = format!("/points/{coordinates}");
        let point: Feature<Point> = self.0.get(&path, &[]).await.map_err(explain)?;
        let point = point.properties;
        let link = point.forecast.as_deref().ok_or_else(not_covered)?;
        // Only the link's path is used, so that every request goes to the configured host.
        let link = Url::parse(link).map_err(|_| self.0.unreadable())?;
        let periods: Feature<Periods> = self.0.get(link.path(), &[]).await.map_err(explain)?;
        let place = point.town().unwrap_or(coordinates);
        Ok(Forecast::new(place, periods.properties).ok_or_else(|| self.0.unreadable())?)
    }
}

/// The service redirects anything but four decimals at most, with no trailing zero.
fn degrees(value: f64) -> f64 {
    // Adding zero turns -0 into 0.
    (value * 1e4).round() / 1e4 + 0.0
}
