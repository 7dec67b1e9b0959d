// Loaded in each test file's sandbox.
'use strict';

const { canaries } = jest.requireActual('./common.cjs');
const api = typeof describe === 'function' ? { describe, expect, test } : require('@jest/globals');

api.describe('canaries', () => {
  for (const [name, body] of canaries(api.expect)) api.test(name, body);
});
