import { changedNumbersIn } from '../../../core/common/json/changed-numbers';
import { type JsonObject, isObject } from '../../../core/common/json/json';
import { RPC } from '../../../core/common/rpc-codes';
import { APPS_EXTENSION } from '../../../remote/connections/client-info';
import { RpcError } from './rpc-error';

const PROTOCOL = 'io.modelcontextprotocol/';
const CAPABILITIES = `${PROTOCOL}clientCapabilities`;
const CLIENT_INFO = `${PROTOCOL}clientInfo`;
const LOG_LEVEL = `${PROTOCOL}logLevel`;

/** The names that a Python client sends when it forgets its aliases. */
const PYTHON_NAMES = Object.entries({
  meta: '_meta',
  protocol_version: 'protocolVersion',
  client_info: 'clientInfo',
});

/** Longer arguments are not parsed from text, since the memory budget counted them only as a string. */
const MAX_ENCODED_ARGUMENTS = 64 * 1024;

const MENDERS = new Map<string, (params: JsonObject) => void>(
  Object.entries({
    initialize(params: JsonObject) {
      params.capabilities = plainCapabilities(params.capabilities ?? {});
      params.clientInfo = plainClientInfo(params.clientInfo ?? {});
    },
    'tools/call'(params: JsonObject) {
      if (typeof params.arguments === 'string') params.arguments = decoded(params.arguments);
    },
    'prompts/get'(params: JsonObject) {
      writeAsTexts(params.arguments);
    },
    'completion/complete'({ argument, context }: JsonObject) {
      if (isObject(argument)) argument.value ??= '';
      writeAsTexts(argument);
      if (isObject(context)) writeAsTexts(dropNulls(context).arguments);
    },
    'logging/setLevel'(params: JsonObject) {
      if (typeof params.level === 'string') params.level = params.level.toLowerCase();
    },
    'subscriptions/listen'(params: JsonObject) {
      params.notifications = dropNulls(params.notifications ?? {});
    },
  }),
);

/** Corrects, in place, those mistakes of clients whose meaning is clear. A tool's own arguments are left to the call path. */
export function mendParams(method: string, params: JsonObject): JsonObject {
  for (const [written, name] of PYTHON_NAMES)
    if (written in params) params[name] ??= params[written];
  dropNulls(params);
  if (params._meta !== undefined) mendMeta(params._meta);
  if (isObject(params.inputResponses)) Object.values(params.inputResponses).forEach(dropNulls);
  MENDERS.get(method)?.(params);
  return params;
}

/** PHP and Lua write an empty object as `[]`. */
export function isEmptyList(value: unknown): boolean {
  return Array.isArray(value) && value.length === 0;
}

/** Deletes an object's fields that are null or `[]`, in place. */
export function dropNulls<Value>(value: Value): Value {
  if (!isObject(value)) return value;
  for (const key in value) if (value[key] === null || isEmptyList(value[key])) delete value[key];
  return value;
}

/** The caller's own keys stay as they are, since they may be passed on. */
function mendMeta(meta: unknown): void {
  if (!isObject(meta)) throw new RpcError(RPC.invalidParams, 'params._meta must be an object.');
  if (CAPABILITIES in meta) meta[CAPABILITIES] = plainCapabilities(meta[CAPABILITIES] ?? {});
  for (const key in meta) {
    if (meta[key] === null && (key === 'progressToken' || key.startsWith(PROTOCOL)))
      delete meta[key];
  }
  if (CLIENT_INFO in meta) meta[CLIENT_INFO] = plainClientInfo(meta[CLIENT_INFO]);
  if (typeof meta[LOG_LEVEL] === 'string') meta[LOG_LEVEL] = meta[LOG_LEVEL].toLowerCase();
  const { progressToken = '' } = meta;
  if (typeof progressToken === 'string' || Number.isSafeInteger(progressToken)) return;
  throw new RpcError(
    RPC.invalidParams,
    'params._meta.progressToken must be a string or a whole number.',
  );
}

/** Keeps only the capabilities that the gateway acts on, so that a malformed other one cannot fail the request. */
function plainCapabilities(sent: unknown): unknown {
  if (!isObject(sent)) return isEmptyList(sent) ? {} : sent;
  const { elicitation, extensions } = sent;
  const modes = ['form', 'url'].filter((mode) => isObject(elicitation) && elicitation[mode]);
  const plain: JsonObject = {};
  if (elicitation) plain.elicitation = Object.fromEntries(modes.map((mode) => [mode, {}]));
  if (isObject(extensions) && extensions[APPS_EXTENSION])
    plain.extensions = { [APPS_EXTENSION]: {} };
  return plain;
}

function plainClientInfo(sent: unknown): JsonObject {
  const { name, version } = isObject(sent) ? sent : { name: sent, version: '' };
  return {
    name: typeof name === 'string' ? name : '',
    version: typeof version === 'string' ? version : '',
  };
}

/** Some clients pass on the JSON text that a model's provider gave them. */
function decoded(text: string): unknown {
  if (text.trim() === '') return {};
  if (text.length > MAX_ENCODED_ARGUMENTS) return text;
  try {
    const value: unknown = JSON.parse(text);
    return changedNumbersIn(text).length === 0 ? (value ?? {}) : text;
  } catch {
    return text;
  }
}

function writeAsTexts(values: unknown): void {
  if (!isObject(values)) return;
  for (const [name, value] of Object.entries(values)) {
    if (value === null) delete values[name];
    else if (typeof value === 'number' || typeof value === 'boolean') values[name] = String(value);
  }
}
