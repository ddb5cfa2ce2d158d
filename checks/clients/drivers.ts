// Each function has one real client carry out a job.

import { execFile } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import * as v2 from "@modelcontextprotocol/client";
import { StdioClientTransport as StdioV2 } from "@modelcontextprotocol/client/stdio";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport as SseV1 } from "@modelcontextprotocol/sdk/client/sse.js";
import { StdioClientTransport as StdioV1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as HttpV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import type { Job, Report } from "./job.ts";

const INFO = { name: "checks", version: "1.0.0" };
const capabilities = { elicitation: { form: {} } };

async function runJson(program: string, args: string[], env = process.env) {
  const path = resolve(import.meta.dirname, "..", program);
  const { stdout } = await promisify(execFile)(path, args, { env, timeout: 120_000 });
  return JSON.parse(stdout);
}

/** A user who gives the job's answers. */
function user(job: Job) {
  const questions: string[] = [];
  const answer = async ({ params }: { params: { message: string } }) => {
    const action = job.answers[questions.push(params.message) - 1];
    return action === "accept" ? { action, content: {} } : { action };
  };
  return { questions, answer };
}

async function listAndCall(client: ClientV1 | v2.Client, job: Job) {
  try {
    const { tools } = await client.listTools();
    const results = [];
    for (const call of job.calls) results.push(await client.callTool(call));
    return { tools: tools.map((tool) => tool.name), results };
  } finally {
    await client.close();
  }
}

export async function typescriptV1(job: Job): Promise<Report> {
  const { target } = job;
  const { questions, answer } = user(job);
  const client = new ClientV1(INFO, { capabilities });
  client.setRequestHandler(ElicitRequestSchema, answer);
  const Remote = target.kind === "sse" ? SseV1 : HttpV1;
  const transport = target.kind === "stdio" ? new StdioV1(target) : new Remote(new URL(target.url));
  await client.connect(transport);
  const revision = transport instanceof HttpV1 ? transport.protocolVersion : undefined;
  return { revision, questions, ...(await listAndCall(client, job)) };
}

export async function typescriptV2(job: Job): Promise<Report> {
  const { target } = job;
  const { questions, answer } = user(job);
  const versionNegotiation = { mode: job.modern ? "auto" : "legacy" } as const;
  const client = new v2.Client(INFO, { capabilities, versionNegotiation });
  client.setRequestHandler("elicitation/create", answer);
  await client.connect(
    target.kind === "stdio"
      ? new StdioV2(target)
      : new v2.StreamableHTTPClientTransport(new URL(target.url)),
  );
  const revision = client.getNegotiatedProtocolVersion();
  return { revision, questions, ...(await listAndCall(client, job)) };
}

export function python(major: 1 | 2) {
  const script = join(import.meta.dirname, `python_v${major}.py`);
  return (job: Job): Promise<Report> =>
    runJson(`.venv/mcp${major}/bin/python`, [script, JSON.stringify(job)]);
}

/** One run of the command for each request. `--strict` fails on a schema that is not portable. */
export async function inspector({ target, modern, calls }: Job): Promise<Report> {
  const server =
    target.kind === "stdio"
      ? [target.command, ...Object.entries(target.env).flatMap((pair) => ["-e", pair.join("=")])]
      : [target.url];
  const common = ["--cli", ...server, "--protocol-era", modern ? "modern" : "legacy"];
  // The Inspector keeps a catalogue in the home directory.
  const home = await mkdtemp(join(tmpdir(), "inspector-"));
  const request = (...args: string[]) =>
    runJson("node_modules/.bin/mcp-inspector", [...common, "--method", ...args], {
      ...process.env,
      HOME: home,
    });
  try {
    const { tools }: { tools: { name: string }[] } = await request("tools/list", "--strict");
    const results = [];
    for (const call of calls) {
      const json = JSON.stringify(call.arguments);
      results.push(await request("tools/call", "--tool-name", call.name, "--tool-args-json", json));
    }
    return { tools: tools.map((tool) => tool.name), results, questions: [] };
  } finally {
    await rm(home, { recursive: true });
  }
}
