/** A text file that a model sees as plain Unicode with LF line ends, whatever its bytes are. */

type Encoding = "utf-8" | "utf-16le" | "utf-16be" | "latin1";

const MARKS: [Buffer, Encoding][] = [
  [Buffer.from([0xef, 0xbb, 0xbf]), "utf-8"],
  [Buffer.from([0xff, 0xfe]), "utf-16le"],
  [Buffer.from([0xfe, 0xff]), "utf-16be"],
];
const NO_MARK: Buffer = Buffer.alloc(0);
const LINE_END = /\r\n?|\n/;
const LINE_ENDS = /\r\n?|\n/g;

export class Document {
  constructor(
    /** With the file's own line ends. */
    readonly text = "",
    private readonly mark = NO_MARK,
    private readonly encoding: Encoding = "utf-8",
  ) {}

  /** Return undefined for a binary file. */
  static decode(content: Buffer): Document | undefined {
    const marked = MARKS.find(([mark]) => content.subarray(0, mark.length).equals(mark));
    const [mark, encoding] = marked ?? [NO_MARK, "utf-8"];
    let document: Document;
    try {
      const decoder = new TextDecoder(encoding, { fatal: true, ignoreBOM: true });
      document = new Document(decoder.decode(content.subarray(mark.length)), mark, encoding);
    } catch {
      // Latin-1 gives every byte back unchanged, whatever the true encoding is.
      document = new Document(content.toString("latin1"), NO_MARK, "latin1");
    }
    return document.text.includes("\0") ? undefined : document;
  }

  encode(): Buffer {
    const unfit = this.text.match(this.encoding === "latin1" ? /[^\0-\xff]/u : /\p{Surrogate}/u);
    if (unfit) {
      throw new Error(`the file's encoding cannot hold ${JSON.stringify(unfit[0])}; use an escape`);
    }
    const body =
      this.encoding === "utf-16be"
        ? Buffer.from(this.text, "utf-16le").swap16()
        : Buffer.from(this.text, this.encoding);
    return Buffer.concat([this.mark, body]);
  }

  get plain(): string {
    return this.text.replace(LINE_ENDS, "\n");
  }

  /** Replace all the text. Content with carriage returns of its own is taken as it is. */
  rewritten(content: string): Document {
    const count = (end: string) => this.text.split(end).length - 1;
    if (this.mark.length) content = content.replace(/^\ufeff/, "");
    if (!content.includes("\r") && 2 * count("\r\n") > count("\n")) {
      content = content.replaceAll("\n", "\r\n");
    }
    return new Document(content, this.mark, this.encoding);
  }

  /** Replace every `old`, and count them. What both share keeps its bytes. */
  edited(old: string, fresh: string): [Document, number] {
    [old, fresh] = [old.replace(LINE_ENDS, "\n"), fresh.replace(LINE_ENDS, "\n")];
    const shortest = Math.min(old.length, fresh.length);
    let [head, tail] = [0, 0];
    while (head < shortest && old[head] === fresh[head]) head++;
    while (head + tail < shortest && old.at(-1 - tail) === fresh.at(-1 - tail)) tail++;
    const middle = fresh.slice(head, fresh.length - tail);
    const pieces = this.plain.split(old);
    let [text, position] = ["", 0];
    // Step over so many characters of the plain text, and return the file's own.
    const take = (length: number): string => {
      const start = position;
      while (length-- > 0) position += this.text.startsWith("\r\n", position) ? 2 : 1;
      return this.text.slice(start, position);
    };
    for (const piece of pieces.slice(0, -1)) {
      text += take(piece.length + head);
      const near = this.text.slice(position).match(LINE_END) ?? this.text.match(LINE_END);
      take(old.length - head - tail);
      text += middle.replaceAll("\n", near?.[0] ?? "\n") + take(tail);
    }
    text += this.text.slice(position);
    return [new Document(text, this.mark, this.encoding), pieces.length - 1];
  }
}
