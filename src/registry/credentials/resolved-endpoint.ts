/** Where a server is, with the values of the keys that its definition names. */
export interface ResolvedEndpoint {
  url: URL;
  headers: Record<string, string>;
  /** The values that were read from configuration. */
  secrets: string[];
  /** What gives access to the server, wherever in the definition it is. Default `secrets`. */
  credentials?: string[];
  /** The parts of the endpoint that only admins see. */
  hidden?: string[];
  /** What to do if the server refuses these credentials. */
  keyAdvice?: string;
}
