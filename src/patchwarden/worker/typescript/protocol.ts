/** The wire records. Their definition and meaning are in patchwarden/protocol.py. */

import type { FsToolName } from "deepagents";

export type Json = Record<string, unknown>;

export interface Call {
  tool: string;
  args: Json | string;
}

export interface Turn {
  say: string;
  calls: Call[];
  truncated: boolean;
  sleep: number;
  exit: number | null;
}

export interface Client {
  kind: "client";
  module: string;
  name: string;
  arguments: Json;
}

export interface WorkerRequest {
  workspace: string;
  notes: string;
  tools: FsToolName[];
  system_prompt: string;
  message: string;
  pictures: { caption: string; url: string }[];
  takes_pictures: boolean;
  model: { kind: "script"; turns: Turn[] } | Client;
  context_tokens: number | null;
  request_seconds: number;
  seconds: number;
}

export interface Replied {
  kind: "replied";
  text: string;
  calls: Call[];
  finish: string;
}

export interface Failed {
  kind: "failed";
  message: string;
  status?: number;
  retry_after?: string | null;
  overflow: boolean;
}

export interface Spent {
  kind: "spent";
  input_tokens?: number;
  cache_read_tokens?: number;
  cache_write_tokens?: number;
  output_tokens?: number;
}

export interface Wrote {
  kind: "wrote";
  path: string;
}

export interface Called {
  kind: "called";
  call: Call;
  result: string;
  failed: boolean;
}

export interface Ended {
  kind: "ended";
  reason: "answered" | "overflow" | "blind" | "error";
  message?: string;
}

export type Question = { kind: "asking" } | Replied | Wrote | Failed;
export type Event = Question | Spent | Called | Ended;

export interface Ruling {
  correction: string | null;
  remark: string | null;
  summarise: boolean;
  client: Client | null;
}
