/** Claude refuses a thinking block once the messages before it have changed, as by a summary. */

import { createHash } from "node:crypto";

import { AIMessage, type BaseMessage } from "@langchain/core/messages";
import { createMiddleware } from "langchain";

const THINKING = ["thinking", "redacted_thinking"];

/** For each of Claude's replies, the digest of the history that it answered. */
const answered = new Map<string | undefined, string>();

export const dropStaleThinking = createMiddleware({
  name: "DropStaleThinking",

  async wrapModelCall(request, handler) {
    const history = createHash("sha256");
    const messages = request.messages.map((message) => {
      const before = answered.get(message.id);
      const sent = before && before !== history.copy().digest("hex") ? bare(message) : message;
      history.update(JSON.stringify([sent.type, sent.content]));
      return sent;
    });
    const reply = await handler({ ...request, messages });
    if (reply.response_metadata.model_provider === "anthropic") {
      answered.set(reply.id, history.digest("hex"));
    }
    return reply;
  },
});

function bare(reply: BaseMessage): BaseMessage {
  const { id, content, tool_calls, response_metadata } = reply as AIMessage;
  if (typeof content === "string") return reply;
  const kept = content.filter(({ type }) => !THINKING.includes(type));
  return new AIMessage({ id, content: kept, tool_calls, response_metadata });
}
