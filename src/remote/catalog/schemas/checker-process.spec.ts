import { ChildProcess } from 'node:child_process';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { heavy, schemaChecks } from '../../../../test/support/schemas';

const schema = heavy({ required: ['a'] });

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

describe('a checker', () => {
  const { problemsOf } = schemaChecks();

  it("gets none of the host's secrets or preloads", async () => {
    vi.stubEnv('Tracon__McpSecrets__Token', 'planted');
    vi.stubEnv('NODE_OPTIONS', '--require planted');
    const spawn = vi.spyOn(ChildProcess.prototype, 'spawn');
    expect(await problemsOf(schema, {})).toHaveLength(1);
    const [[{ envPairs }]] = spawn.mock.calls;
    expect(envPairs.join()).not.toContain('planted');
  });
});

describe("where a bundler has left the checker's program out", () => {
  const { problemsOf } = schemaChecks();

  it("checks a code tool's arguments in the process, and leaves others to their server", async () => {
    const spawn = Reflect.get(ChildProcess.prototype, 'spawn');
    vi.spyOn(ChildProcess.prototype, 'spawn').mockImplementation(function (options) {
      const args = options.args.map((arg) => arg.replace('checker-main', 'absent'));
      return spawn.call(this, { ...options, args });
    });
    expect(await problemsOf(schema, {}, { kind: 'code' })).toEqual([
      { field: 'arguments.a', message: 'is required' },
    ]);
    expect(await problemsOf(schema, { a: 1 }, { kind: 'code' })).toEqual([]);
    expect(await problemsOf(schema, {})).toEqual([]);
  });
});
