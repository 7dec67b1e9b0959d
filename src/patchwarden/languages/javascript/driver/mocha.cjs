// Loaded by `mocha --require`. Every file of the project's own run loads, since any of them may set
// up the others; then the tests that were not asked for are taken out.
'use strict';

const path = require('path');
const common = require('./common.cjs');

const { canaries, linger, report, request, resolveFrom, wantsFile, wantsTest } = common;

// Mocha has read its flags, and loads this before the project's files, which may parse them too.
if (process.argv.includes(__filename)) process.argv.splice(process.argv.indexOf(__filename) - 1, 2);

const loaded = require(resolveFrom(process.cwd(), 'mocha'));
const Mocha = loaded.default || loaded;
const { loadFiles, loadFilesAsync, run } = Mocha.prototype;
const { exit } = process;

const ONLY = 'It uses .only, which turns off every other test.';
const hasOnly = (suite) => Boolean(suite.hasOnly && suite.hasOnly());
const testsIn = (suite) => [...suite.tests, ...suite.suites.flatMap(testsIn)];
const suitesIn = (suite) => [suite, ...suite.suites.flatMap(suitesIn)];
const owners = new Map();

// Yields once for each file to be loaded, and is given its error. One bad file stops no other.
function* eachFile(mocha) {
  const { files, suite } = mocha;
  for (const name of files) {
    const file = path.resolve(name);
    const hadOnly = hasOnly(suite);
    mocha.files = [name];
    const error = (yield) || (!hadOnly && hasOnly(suite) && ONLY);
    if (error && wantsFile(file)) report.unloadable(file, error);
    const added = testsIn(suite).filter((test) => !owners.has(test));
    for (const test of added) owners.set(test, error ? null : file);
  }
  mocha.files = files;
}

Mocha.prototype.loadFiles = function (done) {
  const files = eachFile(this);
  for (let error; !files.next(error).done; ) {
    try {
      error = void loadFiles.call(this);
    } catch (thrown) {
      error = thrown;
    }
  }
  if (done) done();
};

if (loadFilesAsync) {
  Mocha.prototype.loadFilesAsync = async function (...options) {
    const files = eachFile(this);
    for (let error; !files.next(error).done; ) {
      error = await loadFilesAsync.apply(this, options).then(() => null, (thrown) => thrown);
    }
  };
  // Workers would report past this adapter.
  Mocha.prototype.parallelMode = function () {
    return this;
  };
}

Mocha.prototype.run = function (done) {
  Object.assign(Mocha.prototype, { loadFilesAsync, run });
  this.reporter('dot');
  return run.call(this, (failures) => {
    if (failures || request.canaries) exit.call(process, failures ? 1 : 0);
    linger();
    if (done) done(failures);
  });
};

const runTests = Mocha.Runner.prototype.run;
Mocha.Runner.prototype.run = function (...options) {
  Object.assign(Mocha.prototype, { loadFiles });
  Mocha.Runner.prototype.run = runTests;
  select(this.suite);
  record(this, testsIn(this.suite), addCanaries(this.suite));
  return runTests.apply(this, options);
};

function nameOf(test) {
  return test.parent && !test.parent.root ? `${nameOf(test.parent)} > ${test.title}` : test.title;
}

function select(root) {
  for (const suite of suitesIn(root)) {
    suite.bail(false);
    suite.tests = suite.tests.filter((test) => {
      // A test with no owner yet was added late, under --delay.
      if (!owners.has(test)) owners.set(test, test.file || '');
      return owners.get(test) !== null && wantsFile(owners.get(test)) && wantsTest(nameOf(test));
    });
  }
}

function addCanaries(root) {
  // With no parent, the suite has none of the project's hooks.
  const suite = new Mocha.Suite('canaries', new Mocha.Context());
  for (const [name, body] of canaries()) suite.addTest(new Mocha.Test(name, body));
  if (testsIn(root).length) root.suites.push(suite);
  return suite.tests;
}

function record(runner, tests, canaryTests) {
  const results = new Map();
  const key = (test) => (test.retriedTest && test.retriedTest()) || test;
  const note = (test, status, error) => {
    const known = results.get(key(test));
    if (!known || known.status !== 'failed') results.set(key(test), { status, error });
  };
  runner.on('pass', (test) => note(test, 'passed'));
  runner.on('pending', (test) => note(test, 'skipped'));
  runner.on('fail', (test, error) => {
    if (test.type !== 'hook') return note(test, 'failed', error);
    // A hook's failure falls on the test that it ran for, and on those that it keeps from running.
    const current = test.ctx && test.ctx.currentTest;
    for (const each of testsIn(test.parent)) {
      if (each === current || !results.has(each)) note(each, 'failed', error);
    }
  });
  runner.on('end', () => {
    const files = new Set(tests.map((test) => owners.get(test)));
    const write = (file, test) => {
      const { status, error } = results.get(test) || { status: 'skipped' };
      report.case(file, nameOf(test), status, error);
    };
    for (const test of tests) write(owners.get(test), test);
    for (const file of files) for (const test of canaryTests) write(file, test);
    report.end();
  });
}
