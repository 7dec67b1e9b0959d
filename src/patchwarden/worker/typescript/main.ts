/** Hold the conversation that a request file describes. */

import { readFileSync } from "node:fs";
import { Worker } from "node:worker_threads";

import { describe, tell } from "./channel.js";
import type { WorkerRequest } from "./protocol.js";

const request: WorkerRequest = JSON.parse(readFileSync(process.argv[2], "utf8"));

// On a thread of its own, the timer kills this process whatever it is then doing.
const alarm = `setTimeout(() => process.kill(process.pid, "SIGKILL"), ${request.seconds * 1000})`;
new Worker(alarm, { eval: true });

try {
  // The SDK takes seconds to load, which must count against the deadline.
  const { converse } = await import("./graph.js");
  await tell(await converse(request));
} catch (error) {
  await tell({ kind: "ended", reason: "error", message: describe(error) });
}
process.exit(0);
