// A bare stdio client that holds every line from the server to the revision's schema.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import type { Launch } from "../support/examples.ts";
import type { Json, Schema } from "./schema.ts";

export const MODERN = "2026-07-28";
export const META = "io.modelcontextprotocol/";

const CLIENT = { name: "checks", version: "1.0.0" };
const CAPABILITIES = { sampling: {}, roots: {}, elicitation: { form: {}, url: {} } };

const RESULTS: Record<string, string> = {
  initialize: "InitializeResult",
  "server/discover": "DiscoverResult",
  "tools/list": "ListToolsResult",
  "tools/call": "CallToolResult",
  "resources/list": "ListResourcesResult",
  "resources/templates/list": "ListResourceTemplatesResult",
  "resources/read": "ReadResourceResult",
  "prompts/list": "ListPromptsResult",
  "prompts/get": "GetPromptResult",
  "completion/complete": "CompleteResult",
  "subscriptions/listen": "SubscriptionsListenResult",
};

const ERRORS: Record<number, string> = {
  [-32020]: "HeaderMismatchError",
  [-32021]: "MissingRequiredClientCapabilityError",
  [-32022]: "UnsupportedProtocolVersionError",
};

/** Some value that a simple schema allows. */
export function sample(schema: Json): Json {
  const choice = schema.default ?? schema.enum?.[0] ?? (schema.oneOf ?? schema.anyOf)?.[0].const;
  if (choice !== undefined) return choice;
  if (schema.type === "array") return [sample(schema.items)];
  if (schema.type !== "object") return { string: "1", boolean: true }[schema.type as string] ?? 1;
  const fields = Object.entries(schema.properties ?? {});
  return Object.fromEntries(fields.map(([name, field]) => [name, sample(field)]));
}

function answer({ method, params }: Json): Json {
  if (method === "roots/list") return { roots: [{ uri: "file:///project" }] };
  if (method === "sampling/createMessage") {
    return { role: "assistant", model: "none", content: { type: "text", text: "Hello" } };
  }
  return { action: "accept", content: params.requestedSchema && sample(params.requestedSchema) };
}

export function checkError(schema: Schema, message: Json): void {
  schema.check(schema.defines("JSONRPCError") ? "JSONRPCError" : "JSONRPCErrorResponse", message);
  const specific = ERRORS[message.error.code];
  if (schema.defines(specific)) schema.check(specific, message);
}

export class Peer {
  readonly revision: string;
  readonly #schema: Schema;
  readonly #child;
  readonly #lines: AsyncIterator<string>;
  /** The method of each request sent, by id. */
  readonly #methods: string[] = [];

  constructor(launch: Launch, revision: string, schema: Schema) {
    this.revision = revision;
    this.#schema = schema;
    this.#child = spawn(launch.command, { env: launch.env, stdio: ["pipe", "pipe", "ignore"] });
    this.#lines = createInterface(this.#child.stdout)[Symbol.asyncIterator]();
  }

  async open(): Promise<void> {
    if (this.revision === MODERN) return void (await this.result("server/discover"));
    const hello = {
      protocolVersion: this.revision,
      capabilities: CAPABILITIES,
      clientInfo: CLIENT,
    };
    assert.equal((await this.result("initialize", hello)).protocolVersion, this.revision);
    this.write({ method: "notifications/initialized" });
  }

  /** Sends a request and returns its id. */
  send(method: string, params: Json = {}): number {
    const id = this.#methods.push(method) - 1;
    const envelope = this.revision === MODERN && {
      [`${META}protocolVersion`]: MODERN,
      [`${META}clientInfo`]: CLIENT,
      [`${META}clientCapabilities`]: CAPABILITIES,
      [`${META}logLevel`]: "debug",
    };
    const _meta = { progressToken: id, ...envelope, ...params._meta };
    this.write({ id, method, params: { ...params, _meta } });
    return id;
  }

  write(message: Json): void {
    this.#child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  /** The final response to a request, after answering every question on the way. */
  async request(method: string, params: Json = {}): Promise<Json> {
    const id = this.send(method, params);
    const response = await this.until((message) => {
      if (message.method && "id" in message)
        this.write({ id: message.id, result: answer(message) });
      return !message.method && message.id === id;
    });
    if (response.result?.resultType !== "input_required") return response;
    const { requestState, inputRequests = {} } = response.result;
    const answers = Object.entries(inputRequests).map(([key, asked]) => [key, answer(asked)]);
    const inputResponses = Object.fromEntries(answers);
    return this.request(method, { ...params, requestState, inputResponses });
  }

  async result(method: string, params?: Json): Promise<Json> {
    const response = await this.request(method, params);
    assert(response.result, `${method}: ${JSON.stringify(response)}`);
    return response.result;
  }

  async until(wanted: (message: Json) => boolean): Promise<Json> {
    for (;;) {
      const message = await this.#next();
      assert(message, "the server stopped");
      if (wanted(message)) return message;
    }
  }

  /** Closes the server's input, and checks its last words too. */
  async [Symbol.asyncDispose](): Promise<void> {
    this.#child.stdin.end();
    while (await this.#next());
  }

  async #next(): Promise<Json> {
    const line = await this.#lines.next();
    if (line.done) return undefined;
    const message = JSON.parse(line.value);
    this.#check(message);
    return message;
  }

  #check(message: Json): void {
    const schema = this.#schema;
    if (message.error) {
      checkError(schema, message);
    } else if (message.method) {
      const kind = "id" in message ? "Request" : "Notification";
      schema.check(`JSONRPC${kind}`, message);
      schema.checkByMethod(`Server${kind}`, message);
    } else {
      schema.check("JSONRPCResponse", message);
      const unfinished = message.result.resultType === "input_required";
      const type = unfinished ? "InputRequiredResult" : RESULTS[this.#methods[message.id]];
      schema.check(type ?? "EmptyResult", message.result);
      for (const question of Object.values(message.result.inputRequests ?? {})) {
        schema.checkByMethod("InputRequest", question);
      }
    }
  }
}
