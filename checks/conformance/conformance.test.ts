// The suite's own exit status ignores warnings and unscored scenarios, so its results are read here.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { serve } from "../support/examples.ts";

interface Check {
  id: string;
  status: "SUCCESS" | "FAILURE" | "WARNING" | "SKIPPED" | "INFO";
  errorMessage?: string;
}

const SUITE = resolve(import.meta.dirname, "../node_modules/.bin/conformance");
const TARGET = process.env.CARGO_TARGET_DIR ?? resolve(import.meta.dirname, "../../target");
const FIXTURE = { command: resolve(TARGET, "debug/examples/conformance"), env: {} };

const REQUIREMENTS = [
  { revision: "2025-11-25", scored: 30, unscored: 3, skipped: [] },
  // The suite skips this one for every server.
  { revision: "2026-07-28", scored: 37, unscored: 13, skipped: ["tasks-status-notifications"] },
];

for (const { revision, scored, unscored, skipped } of REQUIREMENTS) {
  test(`the requirements of ${revision}`, { timeout: 600_000 }, async (context) => {
    await using server = await serve(FIXTURE);
    const results = mkdtempSync(join(tmpdir(), "conformance-"));
    context.after(() => rmSync(results, { recursive: true }));

    const url = `${server.origin}/mcp`;
    const suite = spawn(SUITE, ["server", "--url", url, "--requirements", revision, "-o", results], {
      stdio: ["ignore", "pipe", "inherit"],
      signal: context.signal,
    });
    const [output, [status]] = await Promise.all([text(suite.stdout), once(suite, "exit")]);

    const scenarios = readdirSync(results);
    const checks = scenarios.flatMap((scenario) => {
      const found: Check[] = JSON.parse(readFileSync(join(results, scenario, "checks.json"), "utf8"));
      assert.notEqual(found.length, 0, `${scenario} checked nothing`);
      return found.map((check) => ({ ...check, scenario }));
    });
    const having = (...statuses: Check["status"][]) =>
      checks.filter((check) => statuses.includes(check.status));

    const faults = having("FAILURE", "WARNING").map(
      (check) => `${check.status} ${check.scenario} ${check.id}: ${check.errorMessage}`,
    );
    assert.deepEqual(faults, []);
    assert.equal(status, 0, output);
    assert.equal(scenarios.length, scored + unscored, output);
    assert.deepEqual(
      having("SKIPPED").map((check) => check.id),
      skipped,
    );
    context.diagnostic(`${having("SUCCESS").length} checks passed in ${scenarios.length} scenarios`);
  });
}
