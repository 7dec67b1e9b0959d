/** The chat model of a request: a provider's client, or a script. */

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage } from "@langchain/core/messages";
import type { ChatResult } from "@langchain/core/outputs";

import type { Turn, WorkerRequest } from "./protocol.js";

const SILENCE: Turn = { say: "", calls: [], truncated: false, sleep: 0, exit: null };

class ScriptedModel extends BaseChatModel {
  constructor(private readonly turns: Turn[]) {
    super({});
  }

  _llmType(): string {
    return "scripted";
  }

  bindTools(): this {
    return this;
  }

  async _generate(): Promise<ChatResult> {
    const turn = this.turns.shift() ?? SILENCE;
    await sleep(turn.sleep * 1000);
    if (turn.exit !== null) process.exit(turn.exit);
    const message = new AIMessage({
      content: turn.say,
      response_metadata: { finish_reason: turn.truncated ? "length" : "stop" },
      tool_calls: turn.calls.flatMap(({ tool: name, args }) =>
        typeof args === "string" ? [] : [{ name, args, id: randomUUID() }],
      ),
      invalid_tool_calls: turn.calls.flatMap(({ tool: name, args }) =>
        typeof args === "string" ? [{ name, args, id: randomUUID() }] : [],
      ),
    });
    return { generations: [{ text: turn.say, message }] };
  }
}

export async function buildModel(request: WorkerRequest): Promise<BaseChatModel> {
  let model: BaseChatModel;
  if (request.model.kind === "script") {
    model = new ScriptedModel(request.model.turns);
  } else {
    const Client = (await import(request.model.module))[request.model.name];
    model = new Client({ ...request.model.arguments, maxRetries: 0 });
  }
  if (request.context_tokens || request.takes_pictures) {
    const value = { ...model.profile };
    if (request.context_tokens) value.maxInputTokens = request.context_tokens;
    if (request.takes_pictures) value.imageInputs = true;
    Object.defineProperty(model, "profile", { value });
  }
  return model;
}
