// Starts the built examples, away from the real weather services and the user's own notes.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import type { WeatherMock } from "./weather-mock.ts";

export interface Launch {
  command: string;
  env: Record<string, string>;
}

export function example(name: string, mock: WeatherMock): Launch {
  const target = process.env.CARGO_TARGET_DIR ?? resolve(import.meta.dirname, "../../target");
  const command = resolve(target, "debug/examples", name);
  return { command, env: { ...mock.env, NOTES_DB: ":memory:" } };
}

/** Serves an example over HTTP on a free loopback port. */
export async function serve(launch: Launch): Promise<{ origin: string } & AsyncDisposable> {
  const child = spawn(launch.command, ["--http", "127.0.0.1:0"], {
    env: launch.env,
    stdio: ["ignore", "inherit", "pipe"],
  });
  const exited = once(child, "exit");
  const origin = await new Promise<string>((found, failed) => {
    let log = "";
    createInterface(child.stderr).on("line", (line) => {
      log += `${line}\n`;
      const address = line.match(/http:\/\/127\.0\.0\.1:\d+/);
      if (address) found(address[0]);
    });
    exited.then(() => failed(new Error(`${launch.command} stopped:\n${log}`)), failed);
  });
  return {
    origin,
    async [Symbol.asyncDispose]() {
      child.kill();
      await exited;
    },
  };
}

/** The official client, connected to an example over stdio. */
export async function connect(launch: Launch): Promise<Client & AsyncDisposable> {
  const client = new Client({ name: "checks", version: "1.0.0" });
  await client.connect(new StdioClientTransport(launch));
  return Object.assign(client, { [Symbol.asyncDispose]: () => client.close() });
}

/** The text blocks of a tool's result. */
export function textOf(result: object): string {
  const { content } = result as { content: { text?: string }[] };
  return content.map((block) => block.text).join("\n");
}
