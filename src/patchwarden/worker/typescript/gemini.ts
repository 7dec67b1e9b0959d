/** Gemini's client, mended where it loses what a reply cost. */

import { ChatGoogleGenerativeAI } from "@langchain/google-genai";

type Request = Parameters<ChatGoogleGenerativeAI["completionWithRetry"]>;

export class ChatGemini extends ChatGoogleGenerativeAI {
  async completionWithRetry(...request: Request) {
    const result = await super.completionWithRetry(...request);
    const { candidates, usageMetadata: usage } = result.response;
    // A reply that is withheld, or all thinking, has no content, and the client would throw.
    if (candidates?.[0]) candidates[0].content ??= { role: "model", parts: [] };
    // Thinking is billed as output, and the client leaves it out.
    const thoughts = (usage as { thoughtsTokenCount?: number } | undefined)?.thoughtsTokenCount;
    if (usage) usage.candidatesTokenCount = (usage.candidatesTokenCount ?? 0) + (thoughts ?? 0);
    return result;
  }
}
