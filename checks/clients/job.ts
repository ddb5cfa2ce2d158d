// What every client is asked to do, and what it reports. The Python clients read and write these
// as JSON.

import type { Launch } from "../support/examples.ts";

export type Target = ({ kind: "stdio" } & Launch) | { kind: "http" | "sse"; url: string };

export interface Job {
  target: Target;
  /** Whether to negotiate 2026-07-28 rather than shake hands. */
  modern: boolean;
  calls: { name: string; arguments: Record<string, unknown> }[];
  /** The user's answers, in order. */
  answers: ("accept" | "decline")[];
}

export interface Report {
  /** Absent if the client does not tell. */
  revision?: string;
  tools: string[];
  results: object[];
  /** The messages that the user was shown. */
  questions: string[];
}
