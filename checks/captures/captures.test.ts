// The weather example on responses that the real services once gave.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { connect, example, textOf } from "../support/examples.ts";
import { type Reply, startWeatherMock } from "../support/weather-mock.ts";

const directory = process.env.WEATHER_CAPTURES;
assert(directory, "set WEATHER_CAPTURES to the directory that holds nws/ and open-meteo/");

const capture = (name: string, status = 200): Reply => ({
  status,
  body: readFileSync(join(directory, `${name}.json`), "utf8"),
});

/** The text of one call, marked if it failed, while the mock serves only `replies`. */
async function call(name: string, args: Record<string, unknown>, replies: Record<string, Reply>) {
  await using mock = await startWeatherMock();
  mock.replies.clear();
  for (const [path, reply] of Object.entries(replies)) mock.replies.set(path, reply);
  await using client = await connect(example("weather", mock));
  // With the list in hand, the client holds structured results to their output schemas.
  await client.listTools();
  const result = await client.callTool({ name, arguments: args });
  return `${result.isError ? "FAILED: " : ""}${textOf(result)}`;
}

const alerts = (reply: Reply) => call("get_alerts", { state: "HI" }, { "/alerts/active": reply });

const weather = (city: string, places: string, current: string, units = "metric") =>
  call(
    "get_weather",
    { city, units },
    {
      "/v1/search": capture(`open-meteo/geocoding-${places}`),
      "/v1/forecast": capture(`open-meteo/forecast-current-${current}`),
    },
  );

function assertHas(text: string, parts: (string | null)[]) {
  for (const part of parts) assert(part === null || text.includes(part.trim()), `${part}\n${text}`);
}

test("five alerts in a hurricane are given whole, the worst first", async () => {
  const reply = capture("nws/alerts-hilo-five");
  const text = await alerts(reply);
  assert.match(text, /^Event: Hurricane Warning/);
  assert.equal(text.match(/^Event: /gm)?.length, 5);
  for (const { properties: alert } of JSON.parse(reply.body).features) {
    assertHas(text, [alert.event, alert.areaDesc, alert.description, alert.instruction]);
  }
});

test("no alerts, a test alert, a null description, and a refusal", async () => {
  assert.equal(await alerts(capture("nws/alerts-empty")), "There are no active alerts for HI.");

  const withTest = await alerts(capture("nws/alerts-with-test-status"));
  assert.deepEqual(withTest.match(/^Event: .*/gm), ["Event: Heat Advisory"]);

  const { payload } = JSON.parse(capture("nws/alert-null-description.wrapped").body);
  const bare = await alerts({ body: JSON.stringify({ features: [payload] }) });
  assert.match(bare, /^Event: Small Craft Advisory.*Severity: Minor$/s);

  const refused = await alerts(capture("nws/error-400-alerts-point-outside-us", 400));
  assert.match(refused, /^FAILED: .*400.*out of bounds/);
});

for (const [town, latitude, longitude, grid, forecast] of [
  ["anaheim", 33.8, -117.882, "SGX/38,66", "anaheim"],
  ["guam", 13.444, 144.778, "GUM/47,48", "null-precipitation"],
] as const) {
  test(`every period of the forecast for ${town}`, async () => {
    const reply = capture(`nws/forecast-${forecast}`);
    const text = await call(
      "get_forecast",
      { latitude, longitude },
      {
        [`/points/${latitude},${longitude}`]: capture(`nws/points-${town}`),
        [`/gridpoints/${grid}/forecast`]: reply,
      },
    );
    assert.match(text, /^Forecast for (Anaheim, CA|Ordot, GU)\n/);
    assert.equal(text.match(/^Temperature: /gm)?.length, 14);
    for (const period of JSON.parse(reply.body).properties.periods) {
      const head = `${period.name}\nTemperature: ${period.temperature}°F\nWind: ${period.windSpeed}`;
      assertHas(text, [head, period.detailedForecast]);
    }
  });
}

test("a point outside the United States", async () => {
  const nassau = { latitude: 25.048, longitude: -77.3554 };
  const replies = { "/points/25.048,-77.3554": capture("nws/error-404-points-outside-us", 404) };
  assert.match(await call("get_forecast", nassau, replies), /^FAILED: .*use get_weather/);
});

test("the current weather", async () => {
  assertHas(await weather("Paris", "paris-two", "metric"), [
    "in Paris, Île-de-France, France\nTemperature: -1.4°C",
    "Conditions: overcast\nHumidity: 60%\nWind: 4.8 km/h",
  ]);
  assertHas(await weather("Paris, Texas", "paris-two", "imperial", "imperial"), [
    "in Paris, Texas, United States\nTemperature: 32.6°F",
    "Humidity: not reported\nWind: 13.2 mph",
  ]);
  assertHas(await weather("Da Nang", "da-nang", "da-nang"), ["in Da Nang, Vietnam", "24.2°C"]);
  assert.match(await weather("Antarctica", "missing-fields", "metric"), / in Antarctica\n/);
  assert.match(await weather("Nowhere", "no-match", "metric"), /^FAILED: No place matches/);
});
