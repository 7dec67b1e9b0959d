// Writes Jest's results to the report.
'use strict';

const { linger, report, request } = require('./common.cjs');

module.exports = class {
  onTestResult(test, { testFilePath, testResults, testExecError, failureMessage }) {
    for (const { ancestorTitles, title, status, failureMessages } of testResults) {
      const name = [...ancestorTitles, title].join(' > ');
      const known = ['passed', 'failed'].includes(status) ? status : 'skipped';
      report.case(testFilePath, name, known, failureMessages[0]);
    }
    if (testExecError) {
      report.unloadable(testFilePath, testExecError.message || failureMessage);
    }
  }

  onRunComplete(contexts, { wasInterrupted }) {
    if (!wasInterrupted) report.end();
    if (request.canaries || request.forcesExit) return;
    // Our --forceExit would hide an error that comes after the last test.
    const { exit } = process;
    process.exit = (code) => (code ? exit.call(process, code) : linger());
  }
};
