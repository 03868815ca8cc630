import { expect, it, onTestFinished, vi } from 'vitest';

it.each(['ai-sdk', 'langgraph'])(
  'the %s example pauses for approval and finishes',
  async (name) => {
    const log = vi.spyOn(console, 'log').mockImplementation(() => {});
    onTestFinished(() => log.mockRestore());
    await import(`../../examples/agents/${name}.mjs`);
    expect(log.mock.calls.flat()).toEqual([
      'Approving shop_refund {"order":"A-17"}',
      'Done. Order A-17 is refunded.',
    ]);
  },
);
