// Runs one file with Jest's own runner, and the canaries after its tests.
'use strict';

const path = require('path');
const { resolveFrom } = require('./common.cjs');

// Each is found from the one before, as pnpm allows nothing else.
const home = ['jest', 'jest-cli', 'jest-config'].reduce(
  (folder, name) => path.dirname(resolveFrom(folder, name)),
  process.cwd(),
);
const { version } = require(resolveFrom(home, 'jest-config/package.json'));
const own = require(resolveFrom(home, parseInt(version) < 27 ? 'jest-jasmine2' : 'jest-circus/runner'));

module.exports = (globalConfig, config, environment, ...rest) => {
  const { handleTestEvent } = environment;
  environment.handleTestEvent = (event, state) => {
    if (event.name === 'run_start') {
      const { children } = state.rootDescribeBlock;
      const [block] = children.splice(children.findIndex((child) => child.name === 'canaries'), 1);
      // With no parent, the block has none of the project's hooks.
      children.push(Object.assign(block, { parent: undefined }));
    }
    return handleTestEvent && handleTestEvent.call(environment, event, state);
  };
  const setupFilesAfterEnv = [require.resolve('./jest-canaries.cjs'), ...config.setupFilesAfterEnv];
  return (own.default || own)(globalConfig, { ...config, setupFilesAfterEnv }, environment, ...rest);
};
