// Narrows the files of the project's own run to those asked for, in a steady order.
'use strict';

const { wantsFile } = require('./common.cjs');

// Jest has read its flags, and loads this before any set-up file or test. They get none, as in
// Jest's workers: a command-line library under test would parse them.
process.argv.splice(2);

module.exports = class {
  sort(tests) {
    return tests.filter((test) => wantsFile(test.path)).sort((a, b) => (a.path < b.path ? -1 : 1));
  }

  cacheResults() {}
};
