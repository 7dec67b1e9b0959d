/** Showing each request, reply and tool call to the controller, and doing as it rules. */

import { randomUUID } from "node:crypto";

import { BaseCallbackHandler } from "@langchain/core/callbacks/base";
import { ContextOverflowError } from "@langchain/core/errors";
import { AIMessage, type BaseMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import type { ChatGeneration, LLMResult } from "@langchain/core/outputs";
import { type AgentMiddleware, createMiddleware } from "langchain";

import { ask, describe, tell } from "./channel.js";
import type { Failed, Json, Replied } from "./protocol.js";

const FINISH_KEYS = ["finish_reason", "stop_reason", "finishReason", "done_reason", "status"];
const OVERFLOW =
  /context.(length|size|window)|prompt is too long|exceeds the maximum number of tokens/i;

type HttpError = Error & { status?: unknown; status_code?: unknown; headers?: Headers };

/** A callback, because middleware does not see the requests that write summaries. */
export class Metering extends BaseCallbackHandler {
  name = "Metering";
  awaitHandlers = true;
  raiseError = true;

  async handleChatModelStart(): Promise<void> {
    await ask({ kind: "asking" });
  }

  async handleLLMEnd(result: LLMResult): Promise<void> {
    const reply = (result.generations[0][0] as ChatGeneration | undefined)?.message;
    const usage = (reply as AIMessage | undefined)?.usage_metadata;
    await tell({
      kind: "spent",
      input_tokens: usage?.input_tokens ?? 0,
      cache_read_tokens: usage?.input_token_details?.cache_read ?? 0,
      cache_write_tokens: usage?.input_token_details?.cache_creation ?? 0,
      output_tokens: usage?.output_tokens ?? 0,
    });
  }
}

/** Retry round the summarising middleware, so that its own requests are covered too. */
export function retrying(summarising: AgentMiddleware): AgentMiddleware {
  return {
    ...summarising,
    async wrapModelCall(request, handler) {
      for (;;) {
        try {
          return await summarising.wrapModelCall!(request, handler);
        } catch (error) {
          if (isOverflow(error)) throw error;
          await ask(failure(error));
        }
      }
    },
  };
}

export const supervision = createMiddleware({
  name: "Supervision",

  async wrapModelCall(request, handler) {
    try {
      return await handler(request);
    } catch (error) {
      // Deep Agents answers this error by summarising, and tries again.
      throw isOverflow(error) ? new ContextOverflowError(describe(error)) : error;
    }
  },

  afterModel: {
    canJumpTo: ["model"],
    async hook(state) {
      const reply = state.messages.at(-1) as AIMessage;
      const { correction } = await ask(replied(reply));
      return correction ? { messages: corrected(reply, correction), jumpTo: "model" } : undefined;
    },
  },

  async wrapToolCall(request, handler) {
    const { name, args, id = "" } = request.toolCall;
    let result: string;
    let failed = true;
    try {
      const message = (await handler(request)) as ToolMessage;
      [result, failed] = [message.text, message.status === "error"];
    } catch (error) {
      result = `Error: ${error instanceof Error ? error.message : error}`;
    }
    await tell({ kind: "called", call: { tool: name, args }, result, failed });
    // Always plain text: Ollama's client refuses the blocks that `read_file` returns.
    const status = failed ? "error" : "success";
    return new ToolMessage({ content: result, name, tool_call_id: id, status });
  },
});

export function isOverflow(error: unknown): boolean {
  const { status = 0, message } = failure(error);
  const known = causes(error).some((cause) => ContextOverflowError.isInstance(cause));
  return known || ([400, 413, 422].includes(status) && OVERFLOW.test(message));
}

function causes(error: unknown): HttpError[] {
  return error instanceof Error ? [error, ...causes(error.cause)] : [];
}

function failure(error: unknown): Failed {
  const failed: Failed = { kind: "failed", message: describe(error) };
  for (const cause of causes(error)) {
    const status = cause.status ?? cause.status_code;
    if (typeof status === "number" && status >= 300) {
      return { ...failed, status, retry_after: cause.headers?.get?.("retry-after") };
    }
  }
  return failed;
}

function replied(reply: AIMessage): Replied {
  const facts: Json = { ...reply.additional_kwargs, ...reply.response_metadata };
  const calls = [
    ...(reply.tool_calls ?? []).map(({ name, args }) => ({
      tool: name,
      args: args?.constructor === Object ? args : JSON.stringify(args ?? null),
    })),
    ...(reply.invalid_tool_calls ?? []).map(({ name = "", args = "" }) => ({ tool: name, args })),
  ];
  const finish = FINISH_KEYS.map((key) => facts[key]).find(Boolean) ?? "";
  return { kind: "replied", text: reply.text, calls, finish: String(finish) };
}

/** Return the reply in a form that a provider will take back, and our answer to it. */
function corrected(reply: AIMessage, correction: string): BaseMessage[] {
  const invalid = reply.invalid_tool_calls ?? [];
  const calls = [
    ...(reply.tool_calls ?? []),
    ...invalid.map(({ name, id }) => ({
      name: name || "unnamed",
      args: {},
      id: id || randomUUID(),
    })),
  ];
  const content = reply.text.trim();
  if (invalid.length || !(calls.length || content)) {
    reply = new AIMessage({ content: content || "(no text)", tool_calls: calls, id: reply.id });
  }
  const refusals = calls.map(
    ({ name, id = "" }) =>
      new ToolMessage({ content: correction, name, tool_call_id: id, status: "error" }),
  );
  return [reply, ...(refusals.length ? refusals : [new HumanMessage(correction)])];
}
