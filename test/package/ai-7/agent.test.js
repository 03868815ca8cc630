import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { test } from 'node:test';
import { promisify } from 'node:util';

void test('the AI SDK example runs beside version 7, with no warning', async () => {
  const { stdout, stderr } = await promisify(execFile)('node', ['agents/ai-sdk.mjs']);
  assert.match(stdout, /Approving shop_refund[^]*Order A-17 is refunded/);
  assert.equal(stderr, '');
});
