/** The `grep` tool. The SDK's own shows no lines round a match, and no offset to read on from. */

import type { BackendProtocolV2 } from "deepagents";
import { tool } from "langchain";
import { z } from "zod";

const [MOST_MATCHES, FEW_MATCHES] = [1000, 30];
const [USUAL_CONTEXT, MOST_CONTEXT] = [2, 50];
const [LONGEST_LINE, LONGEST_RESULT] = [500, 80_000];

const DESCRIPTION =
  "Search files for literal text, not a regular expression. A match is shown as `12: text`, and " +
  "a line round it as `11- text`. Each run of lines has a header, such as " +
  "`@@ lines 10-14 | offset 9 @@`: give that offset to read_file to read on from its first line.";
const NO_MATCH = "No matches found. The pattern is literal text, and case counts.";
const MORE = "[There is more. Narrow the pattern, path or glob.]";

// An argument with a default would be offered to the model as required.
const text = z.string().nullish();
const count = z.coerce.number().int().nullish();
const schema = z.object({
  pattern: z.string().describe("The text to find, within one line."),
  path: text.describe("A folder or a file. Left out, the repository."),
  glob: text.describe("Only such files: `*.py`, `src/**/*.{ts,tsx}`."),
  output_mode: z
    .enum(["content", "files_with_matches", "count"])
    .optional()
    .describe("The lines (the default), the paths, or each file's count."),
  context: count.describe(
    `Lines to show before and after each match, up to ${MOST_CONTEXT}. Left out, ` +
      `${USUAL_CONTEXT}, or none if there are over ${FEW_MATCHES} matches.`,
  ),
  max_count: count.describe("Stop after this many matches."),
});

export function grepTool(backend: BackendProtocolV2) {
  return tool((asked) => grep(backend, asked), { name: "grep", description: DESCRIPTION, schema });
}

async function grep(backend: BackendProtocolV2, asked: z.output<typeof schema>): Promise<string> {
  const most = Math.max(asked.max_count || MOST_MATCHES, 1);
  const found = await backend.grep(asked.pattern, asked.path || "/", asked.glob, most);
  if (found.error) throw new Error(found.error);
  if (!found.matches?.length) return NO_MATCH;
  const files = new Map<string, Map<number, string>>();
  for (const { path, line, text } of found.matches) {
    files.set(path, (files.get(path) ?? new Map()).set(line, text));
  }
  const usual = found.matches.length <= FEW_MATCHES ? USUAL_CONTEXT : 0;
  const context = Math.min(Math.max(asked.context ?? usual, 0), MOST_CONTEXT);
  const parts: string[] = [];
  let size = 0;
  for (const [path, matches] of [...files].sort(([a], [b]) => (a < b ? -1 : 1))) {
    let part = asked.output_mode === "count" ? `${path}: ${matches.size}` : path;
    if ((asked.output_mode ?? "content") === "content") {
      const last = [...matches.keys()].at(-1) ?? 0;
      const lines = context ? await linesOf(backend, path, last + context) : [];
      part = [`${path}:`, ...runs(matches, lines, context)].join("\n");
    }
    parts.push(part);
    size += part.length + 1;
    if (size > LONGEST_RESULT) {
      const cut = parts.join("\n").slice(0, LONGEST_RESULT);
      return `${cut.slice(0, cut.lastIndexOf("\n"))}\n${MORE}`;
    }
  }
  return (found.truncated ? [...parts, MORE] : parts).join("\n");
}

async function linesOf(backend: BackendProtocolV2, path: string, limit: number): Promise<string[]> {
  const { content } = await backend.read(path, 0, limit);
  return typeof content === "string" ? content.split("\n") : [];
}

/** Yield the matches among their neighbours, with a header wherever lines were left out. */
function* runs(matches: Map<number, string>, lines: string[], context: number): Generator<string> {
  const spans: [number, number][] = [];
  for (const line of matches.keys()) {
    const first = lines.length ? Math.max(line - context, 1) : line;
    const last = Math.max(Math.min(line + context, lines.length), line);
    const latest = spans.at(-1);
    if (latest && first <= latest[1] + 1) latest[1] = last;
    else spans.push([first, last]);
  }
  for (const [first, last] of spans) {
    yield `@@ lines ${first}-${last} | offset ${first - 1} @@`;
    for (let n = first; n <= last; n++) {
      yield matches.has(n)
        ? `${n}: ${matches.get(n)}`
        : `${n}- ${lines[n - 1].slice(0, LONGEST_LINE)}`;
    }
  }
}
