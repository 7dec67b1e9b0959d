// Loaded in each test file's sandbox.
'use strict';

const api = typeof jest === 'object' ? { describe, expect, jest, test } : require('@jest/globals');
const { canaries } = api.jest.requireActual('./common.cjs');

api.describe('canaries', () => {
  for (const [name, body] of canaries(api.expect)) api.test(name, body);
});
