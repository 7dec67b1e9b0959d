// A Vitest reporter that also narrows the project's own run, and adds canaries to each file.
import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';

const require = createRequire(import.meta.url);
const { report, request, wantsFile } = require('./common.cjs');

// Our flags come last, and a global set-up file shares this process.
if (process.argv.includes('--run')) process.argv.splice(process.argv.lastIndexOf('--run'));

const CANARIES = `
import { createRequire } from 'node:module';
import { expect, test } from 'vitest';
const common = ${JSON.stringify(require.resolve('./common.cjs'))};
for (const [name, body] of createRequire(common)(common).canaries(expect)) test(name, body);
`;

export default class {
  onInit(vitest) {
    this.vitest = vitest;
    // As one of the project's own files, it finds the same Vitest, and loads anew each time.
    const setup = path.resolve('.patchwarden-canaries.js');
    if (request.canaries) writeFileSync(setup, CANARIES);
    for (const project of vitest.projects) {
      if (request.canaries) project.config.setupFiles = [...project.config.setupFiles, setup];
      const glob = project.globTestFiles.bind(project);
      project.globTestFiles = async (...filters) => narrowed(await glob(...filters));
    }
  }

  // Vitest calls one or both of these, by its version.
  onTestRunEnd() {
    this.onFinished();
  }

  onFinished() {
    if (this.done) return;
    this.done = true;
    const { state } = this.vitest;
    const order = (file) => `${file.filepath} ${file.projectName}`;
    for (const file of state.getFiles().sort((a, b) => (order(a) < order(b) ? -1 : 1))) {
      const error = errorOf(file);
      if (error) report.unloadable(file.filepath, error);
      for (const task of file.tasks) write(file.filepath, task, [], error);
    }
    for (const error of state.getUnhandledErrors()) {
      report.unloadable(error.VITEST_TEST_PATH || process.cwd(), error);
    }
    report.end();
  }
}

function narrowed(found) {
  if (Array.isArray(found)) return found.filter(wantsFile);
  return { ...found, testFiles: found.testFiles.filter(wantsFile), typecheckTestFiles: [] };
}

const errorOf = (task) => task.result?.errors?.[0];

// A suite's error comes from a hook, and falls on each test that was to run in it.
function write(file, task, titles, inherited) {
  const names = [...titles, task.name];
  const error = errorOf(task) ?? inherited;
  if (task.tasks) {
    for (const each of task.tasks) write(file, each, names, error);
    return;
  }
  const status = { pass: 'passed', fail: 'failed' }[task.result?.state] ?? 'skipped';
  const spoilt = inherited && (status !== 'skipped' || task.mode === 'run');
  const shown = spoilt ? 'failed' : task.fails && status === 'passed' ? 'skipped' : status;
  report.case(file, names.join(' > '), shown, shown === 'failed' ? error : undefined);
}
