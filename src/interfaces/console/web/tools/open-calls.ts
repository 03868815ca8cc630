import { useLayoutEffect, useState } from 'preact/hooks';
import type { McpCaller } from '../../../../core/common/caller';
import type { JsonObject } from '../../../../core/common/json/json';
import type { McpToolInfo } from '../../../../remote/catalog/catalog-tool';
import { queries } from '../api/queries';
import { useCaller } from '../shell/caller';
import { toast } from '../ui/toasts';
import { type CallState, ToolCall } from './tool-call';

/** Each takes one of the six connections that a browser opens to a host, and the pages need the rest. */
const MAX_SENDING = 3;

/** Each tool's latest call. It goes on when its page is left, and is kept until its end has been seen there. */
const calls = new Map<string, { call: ToolCall; tool: McpToolInfo }>();
/** How to redraw the tool's page that is open. */
const pages = new Map<string, () => void>();

const keyOf = (caller: McpCaller | undefined, name: string) =>
  JSON.stringify([caller?.tenantId, caller?.userId, name]);
const running = () =>
  [...calls.values()].map(({ call }) => call.state).filter((it) => it.isRunning);

function warnOfLoss(event: Event): void {
  if (running().length > 0) event.preventDefault();
}

function tellElsewhere(name: string, state: CallState, before: CallState): void {
  if (state.error) toast(`${name}: ${state.error.message}`, 'danger');
  else if (state.result) toast(`${name} has run. Its page under Tools has the result.`, 'info');
  else if (state.questions.length > before.questions.length)
    toast(`${name} asks you a question, on its page under Tools.`, 'info');
}

export type OpenCall = ReturnType<typeof useOpenCall>;

export function useOpenCall(name: string) {
  const key = keyOf(useCaller(), name);
  const [, redraw] = useState({});
  useLayoutEffect(() => {
    pages.set(key, () => redraw({}));
    redraw({});
    return () => {
      pages.delete(key);
      if (!calls.get(key)?.call.state.isRunning) calls.delete(key);
    };
  }, [key]);

  const start = (tool: McpToolInfo, args: JsonObject) => {
    if (calls.get(key)?.call.state.isRunning) return;
    if (running().filter(({ approval }) => !approval).length >= MAX_SENDING)
      return toast(`${MAX_SENDING} calls are running in this tab. Let one end first.`, 'danger');
    const call = new ToolCall(name, args, {
      onChange: (state, before) =>
        pages.has(key) ? pages.get(key)?.() : tellElsewhere(name, state, before),
      isStillTheirs: () => keyOf(queries.getQueryData<McpCaller>(['me']), name) === key,
    });
    calls.set(key, { call, tool });
    addEventListener('beforeunload', warnOfLoss);
    redraw({});
    void call.run();
  };
  return { ...calls.get(key), start };
}
