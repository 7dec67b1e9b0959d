/**
 * What the file tools act on.
 *
 * The SDK's own backend spoils bytes that are not UTF-8, and cannot open a name like `[...slug]`.
 * A refusal here is thrown, and reaches the model as a tool error.
 */

import * as fs from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";

import type {
  BackendProtocolV2,
  EditResult,
  FileDownloadResponse,
  GlobResult,
  GrepMatch,
  GrepResult,
  LsResult,
  ReadRawResult,
  ReadResult,
  WriteResult,
} from "deepagents";
import micromatch from "micromatch";

import { Document } from "./document.js";

const LARGEST_FILE = 10 * 1024 * 1024;
const LONGEST_MATCH = 500;
const DEEPEST_PATH = 100;

export class Files implements BackendProtocolV2 {
  private readonly root: string;
  private readonly questioned = new Set<string>();

  constructor(root: string) {
    this.root = fs.realpathSync(root);
  }

  ls(path: string): LsResult {
    return this.at(path, (folder) => ({
      files: children(folder).map((child) => ({
        path: this.name(join(folder, child.name)) + (child.isDirectory() ? "/" : ""),
        is_dir: child.isDirectory(),
      })),
    }));
  }

  read(path: string, offset = 0, limit = 2000): ReadResult {
    const lines = this.at(path, load).plain.replace(/\n$/, "").split("\n");
    if (offset >= lines.length) {
      return { error: `Line offset ${offset} exceeds file length (${lines.length} lines)` };
    }
    const endLine = Math.min(offset + Math.max(limit, 1), lines.length);
    return {
      content: lines.slice(offset, endLine).join("\n"),
      mimeType: "text/plain",
      startLine: offset + 1,
      endLine,
      totalLines: lines.length,
      nextOffset: endLine < lines.length ? endLine : undefined,
    };
  }

  readRaw(): ReadRawResult {
    return { error: "No tool reads raw files." };
  }

  write(path: string, content: string): WriteResult {
    return this.at(path, (file) => {
      // A model that stutters can nest folders deeper than anything can remove.
      if (file.split("/").length > DEEPEST_PATH) throw new Error("the path is too deep");
      // A file that lands under the wrong root could not be deleted again.
      const hint = this.questioned.has(path) ? "" : this.otherRoot(path);
      if (hint) {
        this.questioned.add(path);
        throw new Error(`not written${hint} If you do want the new folder, write it again`);
      }
      const old = fs.existsSync(file) ? Document.decode(fs.readFileSync(file)) : undefined;
      const encoded = (old ?? new Document()).rewritten(content).encode();
      fs.mkdirSync(dirname(file), { recursive: true });
      fs.writeFileSync(file, encoded);
      return { path };
    });
  }

  edit(path: string, old: string, fresh: string, replaceAll = false): EditResult {
    return this.at(path, (file) => {
      if (!old) throw new Error("old_string is empty");
      const [document, count] = load(file).edited(old, fresh);
      if (!count) throw new Error("old_string was not found; read the file and copy it exactly");
      if (count > 1 && !replaceAll) {
        throw new Error(`old_string occurs ${count} times; add context or set replace_all`);
      }
      fs.writeFileSync(file, document.encode());
      return { path, occurrences: count };
    });
  }

  glob(pattern: string, path?: string): GlobResult {
    return { files: this.find(path, pattern).map((file) => ({ path: this.name(file) })) };
  }

  grep(
    pattern: string,
    path?: string | null,
    glob?: string | null,
    most?: number | null,
  ): GrepResult {
    const matches: GrepMatch[] = [];
    for (const file of this.find(path, glob)) {
      for (const match of this.search(file, pattern)) {
        if (matches.length === most) return { matches, truncated: true };
        matches.push(match);
      }
    }
    return { matches };
  }

  /** Summarisation reads its earlier notes this way, to add to them. */
  downloadFiles(paths: string[]): FileDownloadResponse[] {
    return paths.map((path) =>
      this.at(path, (file) =>
        fs.existsSync(file)
          ? { path, content: fs.readFileSync(file), error: null }
          : { path, content: null, error: "file_not_found" },
      ),
    );
  }

  /** Act on a path inside the root, and word any failure without the host's own paths. */
  private at<T>(path: string, act: (real: string) => T): T {
    try {
      if (path.split("/").includes("..") || path.startsWith("~")) {
        throw new Error("path traversal is not allowed");
      }
      const real = realPath(resolve(join(this.root, path)));
      if (!`${real}/`.startsWith(`${this.root}/`))
        throw new Error("it leads outside the repository");
      return act(real);
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      const hint = code === "ENOENT" ? this.otherRoot(path) : "";
      throw new Error(`${path}: ${message.replaceAll(this.root, "")}${hint}`);
    }
  }

  /** Return a hint if a path begins as on another machine, as in a stack trace. */
  private otherRoot(path: string): string {
    const parts = path.split("/").filter(Boolean);
    const top = children(this.root);
    if (top.some(({ name }) => name === parts[0])) return "";
    const start = parts
      .slice(0, -1)
      .findIndex((part) => top.some((child) => child.name === part && child.isDirectory()));
    if (start < 0) return "";
    return `. The repository is at /: did you mean /${parts.slice(start).join("/")}?`;
  }

  /** Return the regular files at or below a path. Links are not followed. */
  private find(path?: string | null, pattern?: string | null): string[] {
    const wanted = (pattern || "*").replace(/^\.?\/+/, "");
    const matches = micromatch.matcher(wanted.includes("/") ? wanted : `**/${wanted}`, {
      dot: true,
    });
    return this.at(path || "/", (top) =>
      fs.statSync(top).isFile() ? [top] : walk(top).filter((file) => matches(relative(top, file))),
    );
  }

  private *search(file: string, pattern: string): Generator<GrepMatch> {
    let text: string;
    try {
      text = load(file).plain;
    } catch {
      return;
    }
    for (const [index, line] of (text.includes(pattern) ? text.split("\n") : []).entries()) {
      const column = line.indexOf(pattern);
      if (column < 0) continue;
      const start = Math.max(0, column - LONGEST_MATCH / 2);
      yield {
        path: this.name(file),
        line: index + 1,
        text: line.slice(start, start + LONGEST_MATCH),
      };
    }
  }

  private name(file: string): string {
    return `/${relative(this.root, file)}`;
  }
}

function load(file: string): Document {
  if (fs.statSync(file).size > LARGEST_FILE) throw new Error("the file is too large");
  const document = Document.decode(fs.readFileSync(file));
  if (!document) throw new Error("not a text file");
  return document;
}

/** Resolve every link in a path that need not exist, a link to nothing included. */
function realPath(path: string, hops = 0): string {
  if (fs.existsSync(path)) return fs.realpathSync.native(path);
  if (hops > 40) throw new Error("too many levels of symbolic links");
  const place = join(realPath(dirname(path), hops), basename(path));
  const isLink = fs.lstatSync(place, { throwIfNoEntry: false })?.isSymbolicLink();
  return isLink ? realPath(resolve(dirname(place), fs.readlinkSync(place)), hops + 1) : place;
}

function children(folder: string): fs.Dirent[] {
  return fs.readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
}

function walk(folder: string): string[] {
  return children(folder).flatMap((child) => {
    const path = join(folder, child.name);
    // A name that is not UTF-8 cannot be spelt, and so cannot be opened.
    if (child.isDirectory()) return fs.existsSync(path) ? walk(path) : [];
    return child.isFile() ? [path] : [];
  });
}
