/** The agent: Deep Agents, with the tools of the request and no others. */

import { awaitAllCallbacks } from "@langchain/core/callbacks/promises";
import { HumanMessage } from "@langchain/core/messages";
import {
  CompositeBackend,
  createDeepAgent,
  createFilesystemMiddleware,
  createSummarizationMiddleware,
} from "deepagents";
import { type AgentMiddleware, createMiddleware } from "langchain";

import { Files } from "./files.js";
import { grepTool } from "./grep.js";
import { buildModel } from "./models.js";
import { connect } from "./network.js";
import type { Ended, WorkerRequest } from "./protocol.js";
import { isOverflow, Retries } from "./retries.js";
import { Metering, supervision } from "./supervision.js";
import { dropStaleThinking } from "./thinking.js";

const NOTES = "/.worker-notes";
const NO_STEP_LIMIT = 2 ** 31 - 1; // The controller counts turns.
// The SDK's own says that a file must be read first, though the brief or grep may have shown it.
const EDIT_FILE =
  "Replace exact text in a file. Copy old_string with its indentation, and without line numbers " +
  "or headers. One reply may hold several edits to a file: they run in order, and each sees " +
  "those before it.";

function firstMessage({ message, pictures }: WorkerRequest): HumanMessage {
  const shown = pictures.flatMap(({ caption, url }) => [
    { type: "text", text: caption },
    { type: "image_url", image_url: { url } },
  ]);
  const content = shown.length ? [{ type: "text", text: message }, ...shown] : message;
  return new HumanMessage({ content });
}

export async function converse(request: WorkerRequest): Promise<Ended> {
  const backend = new CompositeBackend(new Files(request.workspace), {
    [`${NOTES}/`]: new Files(request.notes),
  });
  const summarising = createSummarizationMiddleware({
    backend,
    historyPathPrefix: `${NOTES}/history`,
    // With no trigger, no old call is shortened: Claude refuses a history that has changed.
    truncateArgsSettings: {},
  });
  const retries = new Retries(request);
  const files = createFilesystemMiddleware({
    backend,
    tools: request.tools,
    customToolDescriptions: { edit_file: EDIT_FILE },
    // A long message would otherwise be saved into the workspace.
    humanMessageTokenLimitBeforeEvict: null,
  });
  const middleware: AgentMiddleware[] = [
    { ...files, tools: files.tools?.map((t) => (t.name === "grep" ? grepTool(backend) : t)) },
    retries.round(summarising),
    // These displace the defaults of the same names, and so `task` and `write_todos`.
    createMiddleware({ name: "subAgentMiddleware" }),
    createMiddleware({ name: "todoListMiddleware" }),
    dropStaleThinking,
    // Here too, so that a summary is not paid for again when the request after it fails.
    retries.round(supervision),
  ];
  connect(request.request_seconds);
  const model = await buildModel(request);
  if (request.pictures.length && !model.profile.imageInputs) {
    return { kind: "ended", reason: "blind" };
  }
  const agent = createDeepAgent({
    model,
    systemPrompt: request.system_prompt,
    backend,
    middleware,
  });
  // A tool that is merely hidden from the model can still be called, so ask what would run.
  const tools = [agent.options, ...(agent.options.middleware ?? [])]
    .flatMap((owner) => (owner.tools ?? []).map((tool: { name?: unknown }) => tool.name))
    .sort();
  if (String(tools) !== String(request.tools.toSorted())) {
    return {
      kind: "ended",
      reason: "error",
      message: `Deep Agents set up the wrong tools: ${tools}.`,
    };
  }
  try {
    await agent.invoke(
      { messages: [firstMessage(request)] },
      { callbacks: [new Metering()], recursionLimit: NO_STEP_LIMIT },
    );
    return { kind: "ended", reason: "answered" };
  } catch (error) {
    if (!isOverflow(error)) throw error;
    return { kind: "ended", reason: "overflow" };
  } finally {
    await awaitAllCallbacks();
  }
}
