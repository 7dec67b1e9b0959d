/** Showing each request, reply and tool call to the controller, and doing as it rules. */

import { randomUUID } from "node:crypto";

import { BaseCallbackHandler } from "@langchain/core/callbacks/base";
import { AIMessage, type BaseMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import type { ChatGeneration, LLMResult } from "@langchain/core/outputs";
import { createMiddleware } from "langchain";

import { ask, tell } from "./channel.js";
import type { Json, Replied } from "./protocol.js";

const FINISH_KEYS = ["finish_reason", "stop_reason", "finishReason", "done_reason", "status"];
const WRITING = ["write_file", "edit_file"];
const CUT_PAGE = new RegExp(
  String.raw`^(?:\[Requested offset .*\n)?\[Output was truncated .*\n` +
    String.raw`(@@ lines \d+-(\d+) of (\d+))( \| truncated mid-line)?`,
);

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

/** The latest tool call. LangGraph's own `maxConcurrency: 1` would drop all but the first. */
let latest: Promise<unknown> = Promise.resolve();

export const supervision = createMiddleware({
  name: "Supervision",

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
      // The calls of one reply run in order.
      const running = latest.then(async (): Promise<[string, boolean]> => {
        const { text, status } = (await handler(request)) as ToolMessage;
        if (status === "error" || !WRITING.includes(name)) return [text, status === "error"];
        // The SDK takes either name.
        const { remark } = await ask({ kind: "wrote", path: args.file_path ?? args.path });
        return [remark ? `${text}\n${remark}` : text, false];
      });
      latest = running.catch(() => {});
      [result, failed] = await running;
    } catch (error) {
      result = `Error: ${error instanceof Error ? error.message : error}`;
    }
    // A line that is cut may end in half a character, for which a provider refuses the request.
    result = result.replace(CUT_PAGE, wayOn).replace(/\p{Surrogate}/gu, "\ufffd");
    await tell({ kind: "called", call: { tool: name, args }, result, failed });
    // Always plain text: Ollama's client refuses the blocks that `read_file` returns.
    const status = failed ? "error" : "success";
    return new ToolMessage({ content: result, name, tool_call_id: id, status });
  },
});

/** The SDK advises a shell command, and gives no offset past a line that fills a page. */
function wayOn(_: string, span: string, last: string, total: string, inLine?: string): string {
  if (!inLine) return span;
  const onward = last === total ? "" : ` | next offset ${last}`;
  const notice = `[Line ${last} is too long to show whole. grep shows the text round a match.]`;
  return `${notice}\n${span}${onward}${inLine}`;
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
    reply = new AIMessage({
      content: content || "(no text)",
      tool_calls: calls,
      id: reply.id,
      additional_kwargs: { reasoning_fields: reply.additional_kwargs.reasoning_fields },
    });
  }
  const refusals = calls.map(
    ({ name, id = "" }) =>
      new ToolMessage({ content: correction, name, tool_call_id: id, status: "error" }),
  );
  return [reply, ...(refusals.length ? refusals : [new HumanMessage(correction)])];
}
