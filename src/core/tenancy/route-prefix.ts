import { Injectable } from '@nestjs/common';
import { ApplicationConfig } from '@nestjs/core';
import { Settings } from '../options/settings';

const API_OR_GATEWAY = /^\/(api|gateway)(\/|$)/i;

/**
 * The path of our routes. It is never cached, because the host sets its global prefix after this is
 * constructed.
 */
@Injectable()
export class RoutePrefix {
  constructor(
    private readonly application: ApplicationConfig,
    private readonly settings: Settings,
  ) {}

  /** Such as `/shop/mcp`, or `/mcp` if the host excludes our routes from its global prefix. */
  get path(): string {
    const own = `/${this.settings.routePrefix}`;
    return this.isExcluded(`${own}/api/tools`) ? own : this.globalPrefix + own;
  }

  /** Whether a path, without its query, belongs to the REST API or the gateway. */
  owns(path: string): boolean {
    const own = `/${this.settings.routePrefix}`;
    return leadsTo(path, this.globalPrefix + own) || (leadsTo(path, own) && this.isExcluded(path));
  }

  private get globalPrefix(): string {
    const prefix = this.application.getGlobalPrefix().replace(/^\/+|\/+$/g, '');
    return prefix && `/${prefix}`;
  }

  private isExcluded(path: string): boolean {
    const { exclude = [] } = this.application.getGlobalPrefixOptions();
    return exclude.some(({ pathRegex }) => pathRegex.test(path));
  }
}

function leadsTo(path: string, mount: string): boolean {
  const isBelow = path.slice(0, mount.length).toLowerCase() === mount.toLowerCase();
  return isBelow && API_OR_GATEWAY.test(path.slice(mount.length));
}
