// The servers that the replica and authentication checks start, and always stop.

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

const FIXTURE = `${process.env.CARGO_TARGET_DIR ?? "target"}/debug/replica-fixture`;

/** Tries until `attempt` stops throwing, for a time that only a broken server needs. */
export async function eventually<T>(attempt: () => T | Promise<T>): Promise<T> {
  const deadline = Date.now() + 60_000;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(100);
    }
  }
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

export class Daemon {
  log = "";
  readonly port: number;
  readonly #child: ChildProcess;

  private constructor(port: number, child: ChildProcess) {
    this.port = port;
    this.#child = child;
    for (const output of [child.stdout, child.stderr]) {
      output?.on("data", (chunk) => {
        this.log += chunk;
      });
    }
    process.on("exit", (code) => {
      child.kill("SIGKILL");
      if (code !== 0) console.error(`--- ${child.spawnfile} on port ${port}\n${this.log}`);
    });
  }

  /** Runs a program, and waits until it listens on `port`. */
  static async start(port: number, program: string, args: string[], env = {}): Promise<Daemon> {
    const daemon = new Daemon(
      port,
      spawn(program, args, { env: { PATH: process.env.PATH, ...env } }),
    );
    await once(daemon.#child, "spawn");
    await eventually(async () => {
      const socket = connect(port, "127.0.0.1");
      await once(socket, "connect");
      socket.destroy();
    });
    return daemon;
  }

  /** Runs tests/servers/replica.rs. */
  static replica(port: number, env: Record<string, string>): Promise<Daemon> {
    return Daemon.start(port, FIXTURE, ["--http", `127.0.0.1:${port}`], env);
  }

  /** Ends it as a crash would. */
  async kill(): Promise<void> {
    if (this.#child.kill("SIGKILL")) await once(this.#child, "exit");
  }
}
