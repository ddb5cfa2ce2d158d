// The forecast's chart: an MCP App, which talks JSON-RPC to its host through postMessage.
// Text from the weather service only ever goes into `textContent`, so it stays text.

/**
 * @typedef {object} Period
 * @property {string} name
 * @property {boolean | null} daytime
 * @property {number | null} temperature
 * @property {string | null} wind
 * @property {number | null} precipitation_chance
 * @property {string | null} text
 */

/**
 * @typedef {object} ToolResult
 * @property {{ place: string, periods: Period[] }} [structuredContent]
 * @property {{ text?: string }[]} [content]
 */

// Positions in the units of the chart's viewBox.
const LEFT = 62;
const WIDTH = 612;
const WARMEST = 26;
const COLDEST = 120;
const BASELINE = 195;
const RAIN_HEIGHT = 40;
const INITIALIZE_ID = 1;

const [heading] = document.getElementsByTagName("h1");
const [chart] = document.getElementsByTagName("svg");
const [caption] = document.getElementsByTagName("p");

/**
 * @param {Element} parent
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
function add(parent, tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  element.textContent = text;
  return parent.appendChild(element);
}

/** @param {Period} period */
function describe({ name, text, wind }) {
  caption.textContent = `${name}: ${text ?? (wind ? `Wind ${wind}` : "no details")}`;
}

/** @param {Period[]} periods */
function draw(periods) {
  const temperatures = periods.flatMap((period) => period.temperature ?? []);
  const low = Math.min(...temperatures);
  const span = Math.max(...temperatures) - low || 1;
  const step = WIDTH / periods.length;
  const line = add(chart, "polyline", { class: "line" });
  const points = [];
  add(chart, "text", { class: "chance", x: LEFT / 2, y: BASELINE }, "Rain/snow");

  for (const [index, period] of periods.entries()) {
    const { name, daytime, temperature, precipitation_chance: chance } = period;
    const x = LEFT + step * (index + 0.5);
    const group = add(chart, "g", { tabindex: 0 });
    group.addEventListener("pointerenter", () => describe(period));
    group.addEventListener("focus", () => describe(period));
    add(group, "rect", { class: "column", x: x - step / 2, width: step, height: BASELINE });
    const transform = `translate(${x + 4} ${BASELINE + 12}) rotate(-35)`;
    add(group, "text", { class: "name", transform }, name.slice(0, 18));
    if (chance) {
      const height = (RAIN_HEIGHT * chance) / 100;
      add(group, "rect", { class: "rain", x: x - 12, y: BASELINE - height, width: 24, height });
      add(group, "text", { class: "chance", x, y: BASELINE - height - 3 }, `${chance}%`);
    }
    if (temperature !== null) {
      const y = COLDEST - ((temperature - low) / span) * (COLDEST - WARMEST);
      const night = daytime === false;
      points.push(`${x},${y}`);
      add(group, "circle", { class: night ? "night" : "day", cx: x, cy: y, r: 5 });
      add(group, "text", { x, y: night ? y + 18 : y - 10 }, `${temperature}°`);
    }
  }
  line.setAttribute("points", points.join(" "));
}

/** @param {ToolResult} result */
function show({ structuredContent: forecast, content = [] }) {
  chart.replaceChildren();
  if (forecast) {
    heading.textContent = `${forecast.place} (°F)`;
    draw(forecast.periods);
    describe(forecast.periods[0]);
  } else {
    heading.textContent = "No chart";
    caption.textContent = content.map((block) => block.text).join("\n");
  }
}

/** @param {{ theme?: string }} [hostContext] */
function applyTheme(hostContext) {
  if (hostContext?.theme) document.documentElement.style.colorScheme = hostContext.theme;
}

/** @param {object} message */
function send(message) {
  parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
}

function reportHeight() {
  const height = Math.ceil(document.documentElement.getBoundingClientRect().height);
  send({ method: "ui/notifications/size-changed", params: { height } });
}

addEventListener("message", ({ source, data }) => {
  if (source !== parent || data?.jsonrpc !== "2.0") return;
  const { id, method, params, result } = data;
  if (method === "ui/notifications/tool-result") {
    show(params);
  } else if (method === "ui/notifications/tool-cancelled") {
    show({ content: [{ text: "The call was cancelled." }] });
  } else if (method === "ui/notifications/host-context-changed") {
    applyTheme(params);
  } else if (method === "ping" || method === "ui/resource-teardown") {
    send({ id, result: {} });
  } else if (method && id !== undefined) {
    send({ id, error: { code: -32601, message: "Method not found" } });
  } else if (id === INITIALIZE_ID && result) {
    applyTheme(result.hostContext);
    send({ method: "ui/notifications/initialized" });
    new ResizeObserver(reportHeight).observe(document.documentElement);
  }
});

send({
  id: INITIALIZE_ID,
  method: "ui/initialize",
  params: {
    protocolVersion: "2026-01-26",
    appInfo: { name: "forecast-chart", version: "1.0.0" },
    appCapabilities: {},
  },
});
