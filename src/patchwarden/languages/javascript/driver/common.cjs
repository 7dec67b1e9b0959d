// What every runner's adapter shares: the request, the report and the canaries.
'use strict';

const assert = require('assert');
const { appendFileSync, readFileSync } = require('fs');

// Taken now, since tests may replace them.
const { stringify } = JSON;
const { exit } = process;
const { setTimeout } = require('timers');
// A process for one file is told of its own request. Tests, and what they start, see no sign of it.
const KEPT = Symbol.for('patchwarden.request');
const asked = process[KEPT] || process.env.PATCHWARDEN_REQUEST || `${__dirname}/../../request`;
Object.defineProperty(process, KEPT, { value: asked });
delete process.env.PATCHWARDEN_REQUEST;
const request = JSON.parse(readFileSync(asked, 'utf8'));
const pattern = request.pattern && new RegExp(request.pattern);

const SHOWN = 120;
const LINGER_MS = 2000;

const clip = (text) => Buffer.from(String(text).slice(0, 4000)).toString();
const write = (entry) => appendFileSync(request.report, `${stringify(entry)}\n`);

function explain(error) {
  if (error === undefined || error === null) return '';
  return clip(error.message ? `${error.name || 'Error'}: ${error.message}${values(error)}` : error);
}

// Some failures, such as a snapshot's, keep what was compared out of their message.
function values({ message, expected, actual }) {
  if (typeof expected !== 'string' || typeof actual !== 'string') return '';
  if (String(message).includes(expected) && String(message).includes(actual)) return '';
  let same = 0;
  while (same < expected.length && expected[same] === actual[same]) same++;
  const from = Math.max(same - SHOWN / 3, 0);
  const part = (text) => `${from ? '…' : ''}${text.slice(from, from + SHOWN)}`;
  return `\nExpected: ${part(expected)}\nReceived: ${part(actual)}`;
}

// A runner that has ended well gets a moment for a late error, and may then not hang.
function linger() {
  setTimeout(() => exit.call(process), LINGER_MS).unref();
}

const report = {
  case: (file, name, status, error) =>
    write({ kind: 'case', file, name: clip(name), status, message: explain(error) }),
  unloadable: (file, error) => write({ kind: 'unloadable', file, message: explain(error) }),
  exit: (file, error) => write({ kind: 'exit', file, message: explain(error) }),
  end: () => write({ kind: 'end' }),
};

// Returns the canaries as [name, body]. The second passes if any false assertion does.
function canaries(expect) {
  if (!request.canaries) return [];
  const untrue = [assert, assert.strict].flatMap((kind) => [
    () => kind.ok(false),
    () => kind.equal(3, 4),
    () => kind.strictEqual(3, 4),
    () => kind.deepEqual([3], [4]),
    () => kind.deepStrictEqual([3], [4]),
    () => kind.throws(() => {}),
  ]);
  if (expect) {
    untrue.push(
      () => expect(3).toBe(4),
      () => expect([3]).toEqual([4]),
      () => expect([3]).toStrictEqual([4]),
      () => expect(() => {}).toThrow(),
    );
  }
  const passing = () => (expect ? expect(1 + 2).toBe(3) : assert.strictEqual(1 + 2, 3));
  const failing = () => {
    if (untrue.every(throws)) throw new Error('This canary is meant to fail.');
  };
  return [
    [request.canaries.passing, passing],
    [request.canaries.failing, failing],
  ];
}

function throws(body) {
  try {
    body();
    return false;
  } catch (error) {
    return true;
  }
}

module.exports = {
  request,
  report,
  canaries,
  linger,
  wantsFile: (file) => request.files.length === 0 || request.files.includes(file),
  wantsTest: (name) => !pattern || pattern.test(name),
  // Loads a package as the code in a folder would.
  resolveFrom: (folder, name) => require.resolve(name, { paths: [folder] }),
};
