import { Injectable } from '@nestjs/common';
import { type HttpRequest, rawRequest } from '../../../core/http/platform';
import { Settings } from '../../../core/options/settings';

/** Works out this app's public URL. */
@Injectable()
export class PublicAddress {
  readonly configured?: URL;

  constructor(private readonly settings: Settings) {
    const { oauthCallbackBaseUri } = settings;
    if (oauthCallbackBaseUri) this.configured = new URL(oauthCallbackBaseUri);
  }

  /**
   * The base URL, without a trailing slash. Express and Fastify both set `protocol` according to
   * the host's proxy settings.
   */
  of(request: HttpRequest): string {
    const { protocol } = request as { protocol?: string };
    const asked = `${protocol === 'https' ? 'https' : 'http'}://${rawRequest(request).headers.host}`;
    return (
      this.settings.oauthCallbackBaseUri ??
      (URL.canParse(asked) ? new URL(asked).origin : 'http://localhost')
    );
  }
}
