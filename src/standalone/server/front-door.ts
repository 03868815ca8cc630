import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import { send, sendJson } from '../../core/http/platform';
import type { McpHealth, McpHealthIndicator } from '../../interfaces/operations/mcp.health';

const STARTING: McpHealth = { status: 'down', message: 'Starting.' };

export interface Application {
  handle: RequestListener;
  health: McpHealthIndicator;
  /** Where `/` leads, if the console is on. */
  home?: string;
}

/**
 * What the port answers from the moment it is bound. Probes are answered at once, and the other
 * requests wait until the application has started.
 */
export class FrontDoor {
  private application?: Application;
  private readonly waiting: [IncomingMessage, ServerResponse][] = [];

  constructor(private readonly metrics: RequestListener) {}

  readonly handle: RequestListener = (request, response) => {
    const isRead = request.method === 'GET' || request.method === 'HEAD';
    const path = isRead ? request.url?.split('?', 1)[0] : undefined;
    if (path === '/healthz') return sendJson(response, 200, { status: 'up' });
    if (path === '/readyz') return void this.answerReadiness(response);
    if (path === '/metrics') return this.metrics(request, response);

    const { application } = this;
    if (!application) return void this.waiting.push([request, response]);
    if (path === '/' && application.home)
      return send(response, 302, { location: application.home });
    application.handle(request, response);
  };

  open(application: Application): void {
    this.application = application;
    for (const exchange of this.waiting.splice(0)) this.handle(...exchange);
  }

  private async answerReadiness(response: ServerResponse): Promise<void> {
    const health = (await this.application?.health.isHealthy())?.mcp ?? STARTING;
    sendJson(response, health.status === 'up' ? 200 : 503, health);
  }
}
