// Runs one file with Jest's own runner, and the canaries after its tests.
'use strict';

const path = require('path');
const { request, resolveFrom } = require('./common.cjs');

// Each is found from the one before, as pnpm allows nothing else.
const home = ['jest', 'jest-cli', 'jest-config'].reduce(
  (folder, name) => path.dirname(resolveFrom(folder, name)),
  process.cwd(),
);
const { version } = require(resolveFrom(home, 'jest-config/package.json'));
const usual = parseInt(version) < 27 ? 'jest-jasmine2' : 'jest-circus/runner';
const loaded = require(resolveFrom(home, usual));
const runFile = loaded.default || loaded;

module.exports = (globalConfig, config, environment, ...rest) => {
  if (!request.canaries) return runFile(globalConfig, config, environment, ...rest);
  const { handleTestEvent } = environment;
  environment.handleTestEvent = (event, state) => {
    if (event.name === 'run_start') {
      const { children } = state.rootDescribeBlock;
      // With no parent, the canaries' block has none of the project's hooks.
      children.push(Object.assign(children.shift(), { parent: undefined }));
    }
    return handleTestEvent && handleTestEvent.call(environment, event, state);
  };
  const setupFilesAfterEnv = [require.resolve('./jest-canaries.cjs'), ...config.setupFilesAfterEnv];
  return runFile(globalConfig, { ...config, setupFilesAfterEnv }, environment, ...rest);
};
