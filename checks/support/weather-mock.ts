// A loopback stand-in for the three weather services.

import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

export interface Reply {
  body: string;
  status?: number;
}

export interface WeatherMock extends AsyncDisposable {
  /** What each path answers. Any other is a 404. */
  replies: Map<string, Reply>;
  /** The environment that sends all of the example's requests here. */
  env: Record<string, string>;
}

export const SACRAMENTO = { latitude: 38.58, longitude: -121.49 };
export const POINTS = "/points/38.58,-121.49";
export const FORECAST = "/gridpoints/STO/41,68/forecast";

function fixture(name: string): Reply {
  const file = new URL(`../../tests/weather/fixtures/${name}.json`, import.meta.url);
  return { body: readFileSync(file, "utf8") };
}

/** Starts with the fixtures of the Rust tests. */
export async function startWeatherMock(): Promise<WeatherMock> {
  const replies = new Map([
    ["/alerts/active", fixture("alerts")],
    [POINTS, fixture("points")],
    [FORECAST, fixture("forecast")],
    ["/v1/search", fixture("places")],
    ["/v1/forecast", fixture("current")],
  ]);
  const server = createServer((request, response) => {
    const [path] = (request.url ?? "").split("?");
    const { status = 200, body } = replies.get(path) ?? { status: 404, body: "{}" };
    response.writeHead(status, { connection: "close" }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    replies,
    env: { NWS_BASE_URL: url, OPEN_METEO_BASE_URL: url, OPEN_METEO_GEOCODING_BASE_URL: url },
    [Symbol.asyncDispose]: () => server[Symbol.asyncDispose](),
  };
}
