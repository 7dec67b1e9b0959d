// Usage: each-file.cjs RUNNER [NODE FLAG]... -- PATTERN...
// Runs each test file in a process of its own, as `node --test` does. That command itself would
// call a file that exits early a success.
'use strict';

const { spawn } = require('child_process');
const fs = require('fs');
const os = require('os');
const path = require('path');
const { report, request, wantsFile } = require('./common.cjs');

const [runner, ...words] = process.argv.slice(2);
const flags = words.slice(0, words.indexOf('--'));
const patterns = words.slice(words.indexOf('--') + 1);
const USES_RUNNER = /['"](node:test|tape)['"]/;

function filesIn(folder) {
  return fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const name = path.join(folder, entry.name);
    if (entry.name === 'node_modules' || entry.name.startsWith('.')) return [];
    return entry.isDirectory() ? filesIn(name) : [name];
  });
}

function matcher(pattern) {
  const parts = { '**/': '(.*/)?', '**': '.*', '*': '[^/]*', '?': '[^/]', '{': '(', '}': ')' };
  const source = path.resolve(pattern).replace(/\*\*\/?|[*?{}.,+^$()|\\]/g, (part) => {
    return parts[part] || (part === ',' && pattern.includes('{') ? '|' : `\\${part}`);
  });
  // A folder stands for the scripts in it, and Node.js itself supplies a missing extension.
  return new RegExp(`^${source}(\\.js|/.*\\.[cm]?js)?$`);
}

function nodeFlags() {
  const own = [`--require=${require.resolve('./in-file.cjs')}`];
  if (runner === 'tape') return [...flags, ...own];
  own.push(`--test-reporter=${require.resolve('./node-test-reporter.cjs')}`);
  // Older versions match a pattern with each title alone, so they run the whole file.
  if (request.pattern && parseInt(process.versions.node) >= 22) {
    own.push(`--test-name-pattern=${request.pattern}`);
  }
  return [...flags, ...own];
}

// The process writes to a report of its own, so that one file's entries stay together.
async function run(file, number, before = []) {
  const asked = `${request.report}.${number}.request`;
  const part = `${request.report}.${number}`;
  fs.writeFileSync(asked, JSON.stringify({ ...request, report: part, runner, file }));
  fs.writeFileSync(part, '');
  const child = spawn(process.execPath, [...nodeFlags(), ...before.map(imported), file], {
    env: { ...process.env, PATCHWARDEN_REQUEST: asked },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let said = '';
  child.stderr.on('data', (chunk) => (said = (said + chunk).slice(-300)));
  const code = await new Promise((resolve) => child.on('close', resolve));
  const entries = fs.readFileSync(part, 'utf8').split('\n').filter(Boolean).map(JSON.parse);
  return { file, entries, code, said };
}

const imported = (file) => (file.endsWith('.mjs') ? `--import=${file}` : `--require=${file}`);
const failed = ({ entries }) => entries.filter((entry) => entry.status === 'failed');

// Each file had a process of its own, but the project gives them one, where they share state.
async function runTogether(files, apart) {
  const together = await run(files[files.length - 1], files.length, files.slice(0, -1));
  const known = new Set(apart.flatMap(failed).map((entry) => entry.name));
  const fresh = failed(together).find((entry) => !known.has(entry.name));
  if (!fresh) return;
  report.exit('.', `With all files in one process, "${fresh.name}" fails: ${fresh.message}`);
}

function conclude({ file, entries, code, said }) {
  const cases = entries.filter((entry) => entry.kind === 'case');
  const nonces = Object.values(request.canaries || {});
  const real = cases.filter((entry) => !nonces.includes(entry.name));
  const ended = entries.some((entry) => entry.kind === 'end');
  const crash = entries.find((entry) => entry.kind === 'unloadable');
  const cause = crash ? crash.message : `It exited ${ended ? '' : 'early '}with ${code}. ${said}`;
  const write = (name, status, message) => {
    report.case(file, name, status, message);
    if (status === 'failed') process.exitCode = 1;
  };
  for (const { name, status, message } of cases) write(name, status, message);
  if (!real.length && !USES_RUNNER.test(fs.readFileSync(file, 'utf8'))) {
    // A plain script is one test.
    const passed = ended && code === 0;
    write('(whole file)', passed ? 'passed' : 'failed', passed ? '' : cause);
  } else if (!ended || crash) {
    report.unloadable(file, cause);
  } else if (code !== 0 && !request.canaries && !real.some((each) => each.status === 'failed')) {
    report.exit(file, cause);
  }
}

async function main() {
  const matchers = patterns.map(matcher);
  const found = filesIn(process.cwd()).filter((file) => matchers.some((m) => m.test(file)));
  const files = found.filter(wantsFile).sort();
  const asked = /--test-concurrency=(\d+)/.exec(flags.join(' '));
  const usual = runner === 'tape' ? 1 : Math.min(Math.max(os.cpus().length - 1, 1), 4);
  const runs = [];
  let next = 0;
  const work = async () => {
    for (let number; (number = next++) < files.length; ) {
      runs[number] = await run(files[number], number);
    }
  };
  await Promise.all(Array.from({ length: asked ? Number(asked[1]) || 1 : usual }, work));
  runs.forEach(conclude);
  const asInCi = runner === 'tape' && request.oneProcess && !request.canaries;
  if (asInCi && files.length > 1) await runTogether(files, runs);
  report.end();
}

main();
