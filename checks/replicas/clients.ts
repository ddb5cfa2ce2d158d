// The official TypeScript clients of both eras, behind one interface. Each says yes when asked.

import assert from "node:assert/strict";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { TasksClientExtension } from "@modelcontextprotocol/client/ext/tasks";
import { Client as LegacyClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as LegacyTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import {
  ElicitRequestSchema,
  ResourceUpdatedNotificationSchema,
} from "@modelcontextprotocol/sdk/types.js";

const INFO = { name: "check", version: "1" };
const capabilities = { elicitation: { form: {} } };

export interface Host {
  /** The messages of the questions asked so far. */
  asked: string[];
  /** The URIs reported as updated so far. */
  updated: string[];
  /** A tool's text, waiting for its task if it makes one. */
  call(
    name: string,
    args?: Record<string, unknown>,
    options?: { onprogress(): void },
  ): Promise<string>;
  watch(uri: string): Promise<unknown>;
  close(): Promise<void>;
}

export function textOf(result: unknown): string {
  const { isError, content } = result as { isError?: boolean; content: { text: string }[] };
  assert.ok(!isError, JSON.stringify(result));
  return content[0].text;
}

function recorder() {
  const asked: string[] = [];
  const updated: string[] = [];
  return {
    asked,
    updated,
    accept(request: { params: { message: string } }) {
      asked.push(request.params.message);
      return { action: "accept" as const, content: {} };
    },
    hear(notification: { params: { uri: string } }) {
      updated.push(notification.params.uri);
    },
  };
}

export async function modernHost(
  transport: StreamableHTTPClientTransport,
): Promise<Host & { tasks: TasksClientExtension }> {
  const { asked, updated, accept, hear } = recorder();
  const tasks = new TasksClientExtension();
  const client = new Client(INFO, {
    capabilities,
    extensions: [tasks],
    versionNegotiation: { mode: { pin: "2026-07-28" } },
  });
  client.setRequestHandler("elicitation/create", accept);
  client.setNotificationHandler("notifications/resources/updated", hear);
  await client.connect(transport);
  return {
    asked,
    updated,
    tasks,
    async call(name, args = {}, options = undefined) {
      const outcome = await tasks.callTool({ name, arguments: args }, options);
      if (outcome.kind === "result") return textOf(outcome.result);
      const task = await tasks.waitFor(outcome.task.taskId, { pollIntervalMs: 100 });
      assert.equal(task.status, "completed");
      return textOf(task.result);
    },
    watch: (uri) => client.listen({ resourceSubscriptions: [uri] }),
    close: () => client.close(),
  };
}

export async function legacyHost(transport: LegacyTransport): Promise<Host> {
  const { asked, updated, accept, hear } = recorder();
  const client = new LegacyClient(INFO, { capabilities });
  client.setRequestHandler(ElicitRequestSchema, accept);
  client.setNotificationHandler(ResourceUpdatedNotificationSchema, hear);
  await client.connect(transport);
  return {
    asked,
    updated,
    async call(name, args = {}, options = undefined) {
      return textOf(await client.callTool({ name, arguments: args }, undefined, options));
    },
    watch: (uri) => client.subscribeResource({ uri }),
    close: () => client.close(),
  };
}

export { LegacyTransport, StreamableHTTPClientTransport as ModernTransport };
