// The weather example's chart in Chromium. Screenshots go to target/chart/.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { after, test } from "node:test";
import {
  getToolUiResourceUri,
  RESOURCE_MIME_TYPE,
} from "@modelcontextprotocol/ext-apps/app-bridge";
import { buildSync } from "esbuild";
import { chromium } from "playwright-core";
import { connect, example } from "../support/examples.ts";
import {
  FORECAST,
  POINTS,
  type Reply,
  SACRAMENTO,
  startWeatherMock,
} from "../support/weather-mock.ts";

const MARKUP = `<img src="data:," onerror="alert(1)"></text></svg><script>alert(2)</script>&amp;`;
const DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
const TEMPERATURES = [71, 52, 75, 55, 68, 49, 61, 44, 64, 46, 73, 51, 79, 57];
const CHANCES = [0, null, 10, 40, 90, 100, 60, 20, null, 0, 0, 0, 0, 5];

const [hostScript] = buildSync({
  entryPoints: [join(import.meta.dirname, "host.ts")],
  bundle: true,
  write: false,
}).outputFiles;
const browser = await chromium.launch({
  executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
  args: ["--disable-quic", "--disable-sync"],
});
after(() => browser.close());

const feature = (properties: object): Reply => ({ body: JSON.stringify({ properties }) });

/** What a host does: finds the tool's page, reads it, and calls the tool. */
async function fetchApp(replies: Record<string, Reply>) {
  await using mock = await startWeatherMock();
  for (const [path, reply] of Object.entries(replies)) mock.replies.set(path, reply);
  await using client = await connect(example("weather", mock));
  const { tools } = await client.listTools();
  const uri = getToolUiResourceUri(tools.find(({ name }) => name === "get_forecast") ?? {});
  assert(uri);
  const [page] = (await client.readResource({ uri })).contents;
  assert("text" in page && page.mimeType === RESOURCE_MIME_TYPE);
  const result = await client.callTool({ name: "get_forecast", arguments: SACRAMENTO });
  return { html: page.text, result };
}

/** Shows the app. Disposing of it checks that nothing was fetched, thrown or logged as an error. */
async function show(replies: Record<string, Reply>) {
  const page = await browser.newPage({ viewport: { width: 740, height: 420 } });
  const surprises: string[] = [];
  page.on("pageerror", (error) => surprises.push(error.message));
  page.on("console", (line) => line.type() === "error" && surprises.push(line.text()));
  await page.route("**", (route) => {
    surprises.push(route.request().url());
    return route.abort();
  });
  await page.addScriptTag({ content: hostScript.text });
  await page.evaluate((app) => showApp(app.html, app.result), await fetchApp(replies));
  const app = page.frameLocator("iframe");
  await app.locator("h1", { hasNotText: "Waiting" }).waitFor();
  return {
    page,
    app,
    screenshot: (name: string) =>
      page.screenshot({ path: join(import.meta.dirname, `../../target/chart/${name}.png`) }),
    async [Symbol.asyncDispose]() {
      await page.evaluate(() => bridge.teardownResource({}));
      await page.close();
      assert.deepEqual(surprises, []);
    },
  };
}

test("a week is drawn, fits its frame, and follows the pointer and the theme", async () => {
  const periods = TEMPERATURES.map((temperature, index) => ({
    name: `${DAYS[index >> 1]}${index % 2 ? " Night" : ""}`,
    isDaytime: index % 2 === 0,
    temperature,
    probabilityOfPrecipitation: { value: CHANCES[index] },
    detailedForecast: `Around ${temperature}.`,
  }));
  await using shown = await show({ [FORECAST]: feature({ periods }) });
  const { page, app } = shown;

  assert.equal(await app.locator("h1").textContent(), "Sacramento, CA (°F)");
  const heights = await app
    .locator("circle")
    .evaluateAll((dots) => dots.map((dot) => dot.getBoundingClientRect().y));
  const fromTop = [...heights.keys()].sort((a, b) => heights[a] - heights[b]);
  assert.deepEqual(
    fromTop.map((index) => TEMPERATURES[index]),
    TEMPERATURES.toSorted((a, b) => b - a),
  );
  assert.equal(await app.locator(".rain").count(), CHANCES.filter(Boolean).length);

  await page.waitForFunction(() => document.getElementsByTagName("iframe")[0].clientHeight > 300);
  await app.locator("g").nth(5).locator(".column").hover();
  assert.equal(await app.locator("p").textContent(), "Wednesday Night: Around 49.");
  await shown.screenshot("light");

  await page.evaluate(() => bridge.setHostContext({ theme: "dark" }));
  await app.locator("html[style*=dark]").waitFor();
  await shown.screenshot("dark");
});

test("a period with no temperature has no dot", async () => {
  await using shown = await show({});
  assert.equal(await shown.app.locator("g").count(), 3);
  assert.equal(await shown.app.locator("circle").count(), 2);
});

test("markup from the service stays text, in a forecast", async () => {
  const relativeLocation = { properties: { city: MARKUP, state: MARKUP } };
  const periods = [
    { name: MARKUP, temperature: 1, detailedForecast: MARKUP },
    { name: "<b>Bold</b>", temperature: 1, windSpeed: MARKUP },
  ];
  await using shown = await show({
    [POINTS]: feature({ forecast: `https://weather.invalid${FORECAST}`, relativeLocation }),
    [FORECAST]: feature({ periods }),
  });
  const { app } = shown;

  assert.equal(await app.locator("h1").textContent(), `${MARKUP}, ${MARKUP} (°F)`);
  assert.equal(await app.locator("p").textContent(), `${MARKUP}: ${MARKUP}`);
  await app.locator("g").last().focus();
  assert.equal(await app.locator("p").textContent(), `<b>Bold</b>: Wind ${MARKUP}`);
  assert.equal(await app.locator(".name").last().textContent(), "<b>Bold</b>");
  assert.equal(await app.locator("h1 *, p *, text *, img").count(), 0);
  await shown.screenshot("markup");
});

test("markup from the service stays text, in an error", async () => {
  const body = JSON.stringify({ detail: MARKUP });
  await using shown = await show({ [FORECAST]: { status: 503, body } });
  assert((await shown.app.locator("p").textContent())?.includes(`(${MARKUP})`));
  assert.equal(await shown.app.locator("p *, svg *").count(), 0);
});
