// A revision's official JSON Schema, closed so that a field which it does not define is an error.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import formats from "ajv-formats";

// biome-ignore lint/suspicious/noExplicitAny: messages are checked against the schemas instead
export type Json = any;

/** These hold JSON Schemas, or keys that anyone may add. */
const OPEN = /^(inputSchema|outputSchema|_meta|\w*MetaObject)$/;

/** Forbids other fields in every object that lists its own. */
function close(schema: Json): void {
  const fields = Object.entries(schema.properties ?? {});
  if (fields.length) schema.additionalProperties ??= false;
  for (const [name, field] of fields) if (!OPEN.test(name)) close(field);
  for (const inner of [schema.items, schema.additionalProperties, ...(schema.anyOf ?? [])]) {
    if (inner) close(inner);
  }
}

export class Schema {
  /** The definitions that something has been checked against. */
  readonly used = new Set<string>();
  readonly #definitions: Record<string, Json>;
  readonly #section: string;
  readonly #ajv: Ajv;

  constructor(directory: string, revision: string) {
    const root = JSON.parse(readFileSync(join(directory, `${revision}.json`), "utf8"));
    this.#section = root.$defs ? "$defs" : "definitions";
    this.#definitions = root[this.#section];
    for (const [name, definition] of Object.entries(this.#definitions)) {
      if (!OPEN.test(name)) close(definition);
    }
    // `Result` is open, as the base of all results. An empty one has nothing more.
    this.#definitions.EmptyResult = { ...this.#definitions.Result, additionalProperties: false };
    this.#ajv = new (root.$defs ? Ajv2020 : Ajv)({ strict: false });
    formats.default(this.#ajv).addSchema(root, "mcp");
  }

  defines(name: string): boolean {
    return name in this.#definitions;
  }

  /** The names of a union's members, or none if this revision has no such union. */
  members(union: string): string[] {
    const members: { $ref: string }[] = this.#definitions[union]?.anyOf ?? [];
    return members.map(({ $ref }) => $ref.replace(/.*\//, ""));
  }

  check(name: string, value: Json): void {
    const valid = this.#ajv.validate(`mcp#/${this.#section}/${name}`, value);
    const faults = this.#ajv.errors?.map(
      (error) => `${error.instancePath} ${error.message} ${JSON.stringify(error.params)}`,
    );
    assert(valid, `not a ${name}: ${faults?.join("; ")}\n${JSON.stringify(value).slice(0, 2000)}`);
    this.used.add(name);
  }

  /** Checks a request or notification against the member of `union` that has its method. */
  checkByMethod(union: string, message: Json): void {
    const fieldsOf = (name: string) => this.#definitions[name].properties;
    const name = this.members(union).find((name) => fieldsOf(name).method.const === message.method);
    assert(name, `${message.method} is not a ${union}`);
    // Older revisions describe the envelope apart from its content.
    const { jsonrpc: _, id: __, ...content } = message;
    this.check(name, fieldsOf(name).jsonrpc ? message : content);
  }
}
