import type { JsonObject } from '../core/common/json/json';
import type { ScriptedExchange } from './scripted-exchange';

/** How a scripted server of one era of the protocol carries messages over HTTP. */
export interface ScriptedEra {
  /** How many standing streams are open. */
  readonly listeners: number;
  serve(exchange: ScriptedExchange): Promise<void> | void;
  /** Sends a notification on every standing stream that takes it. */
  notify(method: string, params?: JsonObject): void;
}
