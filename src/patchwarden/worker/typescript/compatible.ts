/** Chat completions, as servers other than OpenAI's speak them. */

import type { BaseMessage } from "@langchain/core/messages";
import { ChatOpenAICompletions, type ChatOpenAIFields } from "@langchain/openai";

import type { Json } from "./protocol.js";

/** Where a reply keeps, among its `additional_kwargs`, what its server may want back. */
const REASONING = "reasoning_fields";
const FIELDS = ["reasoning_content", "reasoning_details", "reasoning", "extra_content"];

type Kept = { message: Json; calls: Record<string, Json> };
type Dialect = { outputField: string; returnsReasoning: boolean };
type Base = ChatOpenAICompletions;

/** LangChain drops every field that OpenAI's own API lacks. */
export class ChatCompatible extends ChatOpenAICompletions {
  private readonly dialect: Dialect;
  /** Those of the request under way, of which there is only ever one. */
  private replies: BaseMessage[] = [];

  constructor(fields: ChatOpenAIFields & Dialect) {
    super(fields);
    this.dialect = fields;
  }

  _generate(...[messages, ...rest]: Parameters<Base["_generate"]>): ReturnType<Base["_generate"]> {
    this.replies = messages.filter((message) => message.type === "ai");
    return super._generate(messages, ...rest);
  }

  completionWithRetry(request: any, options?: any): Promise<any> {
    const { max_tokens, max_completion_tokens, ...payload } = request;
    payload[this.dialect.outputField] = max_tokens ?? max_completion_tokens;
    const sent = payload.messages.filter(({ role }: Json) => role === "assistant");
    for (const [index, reply] of this.replies.entries()) {
      const kept = reply.additional_kwargs[REASONING] as Kept | undefined;
      if (!(kept && this.dialect.returnsReasoning)) continue;
      Object.assign(sent[index], kept.message);
      for (const call of sent[index].tool_calls ?? []) Object.assign(call, kept.calls[call.id]);
    }
    return super.completionWithRetry(payload, options);
  }

  protected _convertCompletionsMessageToBaseMessage(reply: any, response: any): BaseMessage {
    const message = super._convertCompletionsMessageToBaseMessage(reply, response);
    const calls = (reply.tool_calls ?? []).map((call: Json) => [call.id, reasoning(call)]);
    const kept: Kept = { message: reasoning(reply), calls: Object.fromEntries(calls) };
    message.additional_kwargs[REASONING] = kept;
    return message;
  }
}

function reasoning(part: Json): Json {
  const present = FIELDS.filter((name) => part[name] != null);
  return Object.fromEntries(present.map((name) => [name, part[name]]));
}
