// Writes the results of one file's tape tests to the report.
'use strict';

const path = require('path');
const { inspect } = require('util');
const { report, request, resolveFrom, wantsTest } = require('./common.cjs');

const { Test } = require(resolveFrom(path.dirname(request.file), 'tape'));
const { run } = Test.prototype;

const parents = new Map();
const results = new Map();

Test.prototype.run = function (...options) {
  const parent = parents.get(this);
  const name = parent ? `${results.get(parent).name} / ${this.name}` : this.name;
  if (!parent && !wantsTest(name)) this._skip = true;
  const result = { name, status: this._skip || this._todo ? 'skipped' : 'passed', ended: false };
  results.set(this, result);
  this.on('test', (child) => parents.set(child, this));
  this.on('end', () => (result.ended = true));
  this.on('result', (assertion) => {
    if (typeof assertion === 'string' || assertion.ok || assertion.todo) return;
    if (result.status !== 'passed') return;
    Object.assign(result, { status: 'failed', error: say(assertion) });
  });
  try {
    return run.apply(this, options);
  } catch (error) {
    // Left alone, it would end the process, and the file's other tests with it.
    Object.assign(result, { status: 'failed', error });
    if (!result.ended) this.end();
  }
};

function say({ name, operator, expected, actual, error }) {
  if (operator === 'error' || operator === 'fail') return error || name;
  return `${name}: expected ${inspect(expected)}, got ${inspect(actual)}`;
}

process.on('exit', () => {
  for (const { name, status, error, ended } of results.values()) {
    const hung = status === 'passed' && !ended;
    report.case(request.file, name, hung ? 'failed' : status, hung ? 'It never ended.' : error);
  }
});

exports.runCanaries = () => {
  for (const untrue of [(t) => t.ok(false), (t) => t.equal(3, 4), (t) => t.deepEqual([3], [4])]) {
    new Test(request.canaries.failing, {}, (t) => {
      untrue(t);
      t.end();
    }).run();
  }
};
