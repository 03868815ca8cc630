export interface McpUsageCounts {
  calls: number;
  /** Calls that ended as `tool_error`, `failed`, `timeout`, `refused`, `withheld` or `unknown`. */
  errors: number;
}

/** Percentiles are within 3%, leave denied and refused calls out, and are null where no call has ended. */
export interface McpUsageFigures extends McpUsageCounts {
  p50Ms: number | null;
  p95Ms: number | null;
}

export interface McpServerUsage extends McpUsageCounts {
  /** Null for code tools, and for calls of a tool that was not found. */
  server: string | null;
  meanMs: number | null;
}

export interface McpToolUsage extends McpServerUsage {
  /** The name of the tool or prompt, or the start of the resource's URI. */
  tool: string;
}

/** The call log of a range of time, summed up. */
export interface McpUsage {
  from: string;
  to: string;
  intervalMs: number;
  total: McpUsageFigures;
  /** One point for each interval since `from`, empty ones included. `at` is its start. */
  series: (McpUsageFigures & { at: string })[];
  /** Busiest first. */
  servers: McpServerUsage[];
  /** Only with `byTool`: the 200 busiest, busiest first. */
  tools?: McpToolUsage[];
}
