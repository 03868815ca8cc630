import {
  type Attributes,
  type Histogram,
  type MeterProvider,
  type Span,
  SpanKind,
  SpanStatusCode,
  context,
  createNoopMeter,
  isSpanContextValid,
  metrics,
  propagation,
  trace,
} from '@opentelemetry/api';
import { SECOND } from './duration';
import { McpCatalogError } from './errors';
import { type JsonObject, isObject } from './json/json';

const SCOPE = 'nestjs-mcp-catalog';
const BUCKETS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300];
const NO_HISTOGRAM = createNoopMeter().createHistogram('');

const SIDES = {
  client: {
    kind: SpanKind.CLIENT,
    metric: 'mcp.client.operation.duration',
    of: 'requests to MCP servers',
  },
  server: {
    kind: SpanKind.SERVER,
    metric: 'mcp.server.operation.duration',
    of: 'requests to the gateway',
  },
  code: {
    kind: SpanKind.INTERNAL,
    metric: 'gen_ai.execute_tool.duration',
    of: 'runs of code tools',
  },
};

/** One MCP request that we send or serve, or one run of a code tool. */
export interface Operation {
  side: keyof typeof SIDES;
  method: string;
  /** The tool or prompt. */
  name?: string;
  protocolVersion?: string;
  /**
   * Recorded on the span only, since it has too many values for a metric. It is read only if the
   * span is recorded.
   */
  describe?: () => Attributes;
  /** The `_meta` of a request that we serve, which may name the client's span. */
  meta?: unknown;
}

const tracer = trace.getTracer(SCOPE);

/**
 * Records a span and a duration by OpenTelemetry's conventions for MCP, and costs next to nothing
 * until the host registers an SDK. `work` is given the trace context for the request's `_meta`.
 */
export function observe<Result>(
  operation: Operation,
  work: (traceContext?: JsonObject) => Promise<Result>,
): Promise<Result> {
  const { side, method, name, meta } = operation;
  const parent = isObject(meta)
    ? propagation.extract(context.active(), traceFields(meta))
    : undefined;
  const title = `${side === 'code' ? 'execute_tool' : method}${name ? ` ${name}` : ''}`;
  const span = tracer.startSpan(title, { kind: SIDES[side].kind }, parent);
  const histogram = histogramOf(side);
  if (histogram === NO_HISTOGRAM && !isSpanContextValid(span.spanContext())) return work();
  return record(operation, span, histogram, work);
}

async function record<Result>(
  operation: Operation,
  span: Span,
  histogram: Histogram,
  work: (traceContext?: JsonObject) => Promise<Result>,
): Promise<Result> {
  const attributes = attributesOf(operation);
  const began = performance.now();
  try {
    const result = await (isSpanContextValid(span.spanContext()) ? inSpan(span, work) : work());
    if (isObject(result) && result.isError === true) attributes['error.type'] = 'tool_error';
    return result;
  } catch (error) {
    Object.assign(attributes, errorAttributes(error));
    throw error;
  } finally {
    if (attributes['error.type']) span.setStatus({ code: SpanStatusCode.ERROR });
    if (span.isRecording()) span.setAttributes({ ...attributes, ...operation.describe?.() });
    span.end();
    histogram.record((performance.now() - began) / SECOND, attributes);
  }
}

function inSpan<Result>(span: Span, work: (traceContext: JsonObject) => Result): Result {
  const active = trace.setSpan(context.active(), span);
  const carrier = {};
  propagation.inject(active, carrier);
  return context.with(active, () => work(traceFields(carrier)));
}

/**
 * Only the trace context is passed on. Baggage may hold the host's own data, which must not reach
 * an untrusted server.
 */
function traceFields({ traceparent, tracestate }: JsonObject): JsonObject {
  return {
    ...(typeof traceparent === 'string' && { traceparent }),
    ...(typeof tracestate === 'string' && { tracestate }),
  };
}

function attributesOf({ side, method, name, protocolVersion }: Operation): Attributes {
  const attributes: Attributes =
    side === 'code' ? {} : { 'mcp.method.name': method, 'network.transport': 'tcp' };
  if (protocolVersion) attributes['mcp.protocol.version'] = protocolVersion;
  if (method === 'prompts/get') attributes['gen_ai.prompt.name'] = name;
  if (method === 'tools/call') {
    attributes['gen_ai.operation.name'] = 'execute_tool';
    attributes['gen_ai.tool.name'] = name;
  }
  return attributes;
}

function errorAttributes(error: unknown): Attributes {
  if (!(error instanceof McpCatalogError)) return { 'error.type': '_OTHER' };
  const code = error.details.remote?.code;
  if (code === undefined) return { 'error.type': error.code };
  // A server could invent codes without end, so only those that JSON-RPC reserves are told apart.
  const known =
    Number.isInteger(code) && code >= -32768 && code <= -32000 ? String(code) : '_OTHER';
  return { 'error.type': known, 'rpc.response.status_code': known };
}

let instruments: { provider: MeterProvider; bySide: Map<string, Histogram> } | undefined;

/** Unlike a tracer, a meter does not follow an SDK that is registered later. */
function histogramOf(side: Operation['side']): Histogram {
  const provider = metrics.getMeterProvider();
  if (instruments?.provider !== provider) instruments = { provider, bySide: new Map() };
  let histogram = instruments.bySide.get(side);
  if (!histogram) {
    histogram = provider.getMeter(SCOPE).createHistogram(SIDES[side].metric, {
      description: `The duration of ${SIDES[side].of}.`,
      unit: 's',
      advice: { explicitBucketBoundaries: BUCKETS },
    });
    instruments.bySide.set(side, histogram);
  }
  return histogram;
}
