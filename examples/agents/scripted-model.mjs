import { MockLanguageModelV3, convertArrayToReadableStream } from 'ai/test';

const usage = {
  inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 0, text: 0, reasoning: 0 },
};

/**
 * An AI SDK model that makes these calls, and then repeats the texts that they returned.
 * @param {[name: string, args: object][]} calls
 */
export function scriptedModel(...calls) {
  /** @type {MockLanguageModelV3['doGenerate']} */
  const doGenerate = async ({ prompt }) => {
    const outputs = prompt
      .flatMap((message) => (message.role === 'tool' ? message.content : []))
      .flatMap((part) => (part.type === 'tool-result' ? part.output : []));
    if (outputs.length > 0) {
      const texts = outputs.map((output) => (output.type === 'text' ? output.value : output.type));
      const text = `Done. ${texts.join(' ')}`;
      const finishReason = /** @type {const} */ ({ unified: 'stop', raw: undefined });
      return { content: [{ type: 'text', text }], finishReason, usage, warnings: [] };
    }
    return {
      content: calls.map(([toolName, args], index) => ({
        type: 'tool-call',
        toolCallId: `call-${index}`,
        toolName,
        input: JSON.stringify(args),
      })),
      finishReason: { unified: 'tool-calls', raw: undefined },
      usage,
      warnings: [],
    };
  };
  /** @type {MockLanguageModelV3['doStream']} */
  const doStream = async (options) => {
    const { content, finishReason } = await doGenerate(options);
    /** @type {any[]} */
    const parts = content.map((part) =>
      part.type === 'text'
        ? [
            { type: 'text-start', id: 'text' },
            { type: 'text-delta', id: 'text', delta: part.text },
            { type: 'text-end', id: 'text' },
          ]
        : part,
    );
    const finish = { type: 'finish', finishReason, usage };
    return { stream: convertArrayToReadableStream([...parts.flat(), finish]) };
  };
  return new MockLanguageModelV3({ doGenerate, doStream });
}
