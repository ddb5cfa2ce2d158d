// Every real client lists and calls the examples, over every transport that it has.

import assert from "node:assert/strict";
import { test } from "node:test";
import { example, serve, textOf } from "../support/examples.ts";
import { SACRAMENTO, startWeatherMock } from "../support/weather-mock.ts";
import { inspector, python, typescriptV1, typescriptV2 } from "./drivers.ts";
import type { Job, Report, Target } from "./job.ts";

interface RealClient {
  name: string;
  drive: (job: Job) => Promise<Report>;
  revision: string;
  transports: Target["kind"][];
  canBeAsked: boolean;
}

interface Scenario {
  server: string;
  tools: string[];
  calls: [tool: string, args: Record<string, unknown>, expected: RegExp][];
  questions: [message: string, answer: "accept" | "decline"][];
}

const MODERN = "2026-07-28";
const transports: Target["kind"][] = ["stdio", "http"];

const CLIENTS: RealClient[] = [
  {
    name: "TypeScript 1",
    drive: typescriptV1,
    revision: "2025-11-25",
    transports: [...transports, "sse"],
    canBeAsked: true,
  },
  {
    name: "Python 1",
    drive: python(1),
    revision: "2024-11-05",
    transports: ["stdio", "sse"],
    canBeAsked: false,
  },
  ...["2025-11-25", MODERN].flatMap((revision) => [
    { name: "TypeScript 2", drive: typescriptV2, revision, transports, canBeAsked: true },
    { name: "Python 2", drive: python(2), revision, transports, canBeAsked: true },
    { name: "Inspector", drive: inspector, revision, transports, canBeAsked: false },
  ]),
];

const SCENARIOS: Scenario[] = [
  {
    server: "my_comm",
    tools: ["decrypt", "encrypt"],
    calls: [
      ["encrypt", { clear_string: "Hello, the world" }, /^Khoor\/#wkh#zruog$/],
      ["decrypt", { encrypted_string: "갃" }, /^가$/],
    ],
    questions: [],
  },
  {
    server: "weather",
    tools: ["get_alerts", "get_forecast", "get_weather", "list_cities"],
    calls: [
      ["get_alerts", { state: "ca" }, /Flood Warning/],
      ["get_forecast", SACRAMENTO, /Sacramento.*71°F/s],
      ["get_weather", { city: "Perth", units: "imperial" }, /Australia.*18\.5°F/s],
    ],
    questions: [],
  },
  {
    server: "notes",
    tools: ["add_note", "delete_note", "edit_note", "import_notes", "search_notes"],
    calls: [
      ["add_note", { title: "Groceries", body: "Milk" }, /notes:\/\/1/],
      ["delete_note", { id: 1 }, /declined/i],
      ["search_notes", { query: "milk" }, /Groceries/],
      ["delete_note", { id: 1 }, /^Deleted note 1\.$/],
      ["search_notes", { query: "milk" }, /"hits":\s*\[\]/],
    ],
    questions: [
      ["Delete note 1 for good?", "decline"],
      ["Delete note 1 for good?", "accept"],
    ],
  },
];

async function check(client: RealClient, kind: Target["kind"], scenario: Scenario) {
  await using mock = await startWeatherMock();
  const launch = example(scenario.server, mock);
  await using http = kind === "stdio" ? undefined : await serve(launch);
  const url = `${http?.origin}/${kind === "sse" ? "sse" : "mcp"}`;

  const report = await client.drive({
    target: kind === "stdio" ? { kind, ...launch } : { kind, url },
    modern: client.revision === MODERN,
    calls: scenario.calls.map(([name, args]) => ({ name, arguments: args })),
    answers: scenario.questions.map(([, answer]) => answer),
  });

  if (report.revision) assert.equal(report.revision, client.revision);
  assert.deepEqual(report.tools.toSorted(), scenario.tools);
  for (const [index, [, , expected]] of scenario.calls.entries()) {
    assert.match(textOf(report.results[index]), expected);
  }
  assert.deepEqual(
    report.questions,
    scenario.questions.map(([message]) => message),
  );
}

for (const client of CLIENTS) {
  const scenarios = SCENARIOS.filter(({ questions }) => client.canBeAsked || !questions.length);
  for (const kind of client.transports) {
    for (const scenario of scenarios) {
      const title = `${client.name}, ${client.revision}, ${kind}: ${scenario.server}`;
      test(title, { timeout: 180_000 }, () => check(client, kind, scenario));
    }
  }
}
