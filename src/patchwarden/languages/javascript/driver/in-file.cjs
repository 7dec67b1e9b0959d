// Loaded before one test file. When the file has nothing left to do, the canaries run.
'use strict';

const { isMainThread } = require('worker_threads');

const HARNESS = 'NativeModule internal/test_runner/harness';
const usesNodeTest = () => process.moduleLoadList.includes(HARNESS);

function watch({ canaries, report, request }) {
  const tape = request.runner === 'tape' ? require('./tape.cjs') : null;
  let crash;
  let idle = false;

  function callCanaries() {
    if (tape && request.canaries) tape.runCanaries();
    for (const [name, body] of canaries()) {
      try {
        body();
        report.case(request.file, name, 'passed');
      } catch (error) {
        report.case(request.file, name, 'failed');
      }
    }
  }

  function onIdle() {
    idle = true;
    if (usesNodeTest()) for (const [name, body] of canaries()) require('node:test')(name, body);
    else callCanaries();
    // One more turn of the loop brings another `beforeExit`.
    setImmediate(() => {});
  }

  function onExit() {
    const forced = !idle && usesNodeTest() && process.execArgv.includes('--test-force-exit');
    if (forced) callCanaries();
    if (idle || forced) report.end();
    else if (crash) report.unloadable(request.file, crash);
  }

  const { emit } = process;
  process.emit = function (event, ...rest) {
    if (event === 'uncaughtExceptionMonitor') crash = rest[0];
    if (event === 'exit') onExit();
    // node:test closes its report at the first `beforeExit`, so that one is held back.
    return event === 'beforeExit' && !idle ? onIdle() : emit.call(this, event, ...rest);
  };
}

// Our flags come last. Left there, they would pass to every process that a test forks.
const ours = process.execArgv.indexOf(`--require=${__filename}`);
if (ours >= 0) process.execArgv.splice(ours);
// A thread that a test starts loads this too, and is not the file under test.
if (isMainThread && process.env.PATCHWARDEN_REQUEST) watch(require('./common.cjs'));
