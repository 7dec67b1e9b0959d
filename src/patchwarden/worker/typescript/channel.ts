/** The worker's line to the controller. */

import { createInterface } from "node:readline";

import type { Event, Question, Ruling } from "./protocol.js";

// With the controller gone, nothing more may be spent.
const input = createInterface({ input: process.stdin }).on("close", () => process.exit(1));
const rulings = input[Symbol.asyncIterator]();

// Whatever a library prints must not be taken for an event.
globalThis.console = new console.Console(process.stderr);

export function tell(event: Event): Promise<unknown> {
  return new Promise((written) => process.stdout.write(`${JSON.stringify({ event })}\n`, written));
}

export async function ask(event: Question): Promise<Ruling> {
  await tell(event);
  return JSON.parse((await rulings.next()).value);
}

/** Name an error and its first cause, since a client's own message is often just "failed". */
export function describe(error: unknown): string {
  let cause = error;
  while (cause instanceof Error && cause.cause) cause = cause.cause;
  const detail = cause instanceof Error ? cause.message : String(cause);
  return String(error).includes(detail) ? String(error) : `${error} (${detail})`;
}
