// Loaded before one test file. When the file has nothing left to do, the canaries run.
'use strict';

const { isMainThread } = require('worker_threads');

function watch({ canaries, report, request }) {
  const tape = request.runner === 'tape' ? require('./tape.cjs') : null;
  const usesNodeTest = () => process.moduleLoadList.includes('NativeModule internal/test_runner/harness');
  let crash;

  function runCanaries() {
    if (usesNodeTest()) {
      for (const [name, body] of canaries()) require('node:test').test(name, body);
      return;
    }
    if (tape) tape.runCanaries();
    for (const [name, body] of canaries()) {
      try {
        body();
        report.case(request.file, name, 'passed');
      } catch (error) {
        report.case(request.file, name, 'failed');
      }
    }
  }

  // node:test closes its report at the first `beforeExit`, so that one is held back.
  const { emit } = process;
  let idle = false;
  process.emit = function (event, ...rest) {
    if (event === 'uncaughtExceptionMonitor') crash = rest[0];
    if (event === 'exit' && idle) report.end();
    else if (event === 'exit' && crash) report.unloadable(request.file, crash);
    if (event !== 'beforeExit' || idle) return emit.call(this, event, ...rest);
    idle = true;
    runCanaries();
    setImmediate(() => {});
    return true;
  };
}

// A process or thread that a test starts inherits this flag, and is not the file under test.
if (isMainThread && process.env.PATCHWARDEN_REQUEST && !process.env.PATCHWARDEN_INSIDE) {
  process.env.PATCHWARDEN_INSIDE = '1';
  watch(require('./common.cjs'));
}
