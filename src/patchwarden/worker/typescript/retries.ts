/** Sending a failed request again, as the controller rules. */

import { ContextOverflowError } from "@langchain/core/errors";
import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import type { AgentMiddleware } from "langchain";

import { ask, describe } from "./channel.js";
import { buildModel } from "./models.js";
import { takeRefusal } from "./network.js";
import type { Failed, WorkerRequest } from "./protocol.js";

const LONGEST_BODY = 20_000;

/** The controller has ruled that the history is too long. Deep Agents answers with a summary. */
class Overflow extends ContextOverflowError {}

export function isOverflow(error: unknown): boolean {
  return causes(error).some((cause) => cause instanceof Overflow);
}

export class Retries {
  private adapted?: BaseChatModel;

  constructor(private readonly request: WorkerRequest) {}

  /** Return the middleware with retries round all that it does in a call of the model. */
  round(middleware: AgentMiddleware): AgentMiddleware {
    const wrapped = middleware.wrapModelCall ?? ((call, handler) => handler(call));
    return {
      ...middleware,
      wrapModelCall: async (call, handler) => {
        for (;;) {
          try {
            return await wrapped({ ...call, model: this.adapted ?? call.model }, handler);
          } catch (error) {
            if (isOverflow(error)) throw error;
            const { summarise, client } = await ask(failure(error));
            if (summarise) throw new Overflow(describe(error));
            if (client) this.adapted = await buildModel({ ...this.request, model: client });
          }
        }
      },
    };
  }
}

function causes(error: unknown): Error[] {
  return error instanceof Error ? [error, ...causes(error.cause)] : [];
}

function failure(error: unknown): Failed {
  const overflow = causes(error).some((cause) => ContextOverflowError.isInstance(cause));
  const refusal = takeRefusal();
  return {
    kind: "failed",
    message: refusal?.body.trim().slice(0, LONGEST_BODY) || describe(error),
    status: refusal?.status,
    retry_after: refusal?.retryAfter,
    overflow,
  };
}
