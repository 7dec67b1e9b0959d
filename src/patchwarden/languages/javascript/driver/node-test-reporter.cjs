// Writes node:test's events for one file to the report.
'use strict';

const { report, request } = require('./common.cjs');

// A parent's result comes after its children's, and only then is it known to be a suite.
module.exports = async function* (events) {
  const waiting = [];
  for await (const { type, data } of events) {
    if (!request.file) continue; // In a thread that a test started.
    if (type === 'test:diagnostic' && /^Error: .*asynchronous activity/.test(data.message)) {
      report.unloadable(request.file, data.message);
    }
    if (type !== 'test:pass' && type !== 'test:fail') continue;
    const results = resultsOf(type, data, waiting.splice(data.nesting + 1).flat());
    if (data.nesting > 0) waiting[data.nesting] = [...(waiting[data.nesting] || []), ...results];
    else for (const each of results) report.case(request.file, each.name, each.status, each.error);
  }
};

function resultsOf(type, { name, skip, todo, details }, children) {
  const isSuite = details.type === 'suite';
  const error = details.error && (details.error.cause || details.error);
  const status = skip || todo ? 'skipped' : type === 'test:pass' ? 'passed' : 'failed';
  // A suite that fails by itself, in a hook or its own body, fails its tests.
  const spoilt = isSuite && status === 'failed' && details.error.failureType !== 'subtestsFailed';
  const inside = children.map((child) => ({
    ...child,
    ...(spoilt && child.status !== 'skipped' && { status, error }),
    name: `${name}${isSuite ? ' > ' : ' / '}${child.name}`,
  }));
  if (isSuite && (inside.length || !spoilt)) return inside;
  const fromChild = inside.find((child) => child.status === 'failed');
  return [...inside, { name, status, error: fromChild ? fromChild.error : error }];
}
