// Narrows the files of the project's own run to those asked for, in a steady order.
'use strict';

const { wantsFile } = require('./common.cjs');

module.exports = class {
  sort(tests) {
    return tests.filter((test) => wantsFile(test.path)).sort((a, b) => (a.path < b.path ? -1 : 1));
  }

  cacheResults() {}
};
