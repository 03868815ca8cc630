import { setTimeout } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { McpCatalogError } from '../../core/common/errors';
import { Settings } from '../../core/options/settings';
import { AddressGuard } from '../../core/outbound/address-guard';
import type { McpImportEntry } from './import-report';

/** In milliseconds, for all of a file's hosts together. */
const TIME_LIMIT = 3000;
const UNCHECKED = 'Its host was not looked up in time, so the address guard may still refuse it.';

/**
 * A save refuses an address that is private as it is written. A name that resolves to one is saved,
 * and refused on connecting, so a preview looks names up to say that beforehand.
 */
@Injectable()
export class AddressPreview {
  /** A module that is switched off stays away from the network. */
  looksUpNames: boolean;

  constructor(
    private readonly guard: AddressGuard,
    settings: Settings,
  ) {
    this.looksUpNames = settings.enabled;
  }

  async annotate(entries: McpImportEntry[]): Promise<McpImportEntry[]> {
    if (!this.looksUpNames) return entries;
    const origins = entries.map(({ endpoint }) => endpoint && new URL(endpoint).origin);
    const notes = await this.notesFor(new Set(origins.filter((origin) => origin !== null)));
    return entries.map((entry, index) => {
      const origin = origins[index];
      const added = origin ? (notes.get(origin) ?? [UNCHECKED]) : [];
      return { ...entry, notes: [...added, ...entry.notes] };
    });
  }

  /** One at a time, because Node resolves names on a small thread pool that every tenant shares. */
  private async notesFor(origins: Set<string>): Promise<Map<string, string[]>> {
    const notes = new Map<string, string[]>();
    const late = setTimeout(TIME_LIMIT, undefined, { ref: false });
    for (const origin of origins) {
      const found = await Promise.race([this.refusalOf(new URL(origin)), late]);
      if (!found) break;
      notes.set(origin, found);
    }
    return notes;
  }

  private async refusalOf(url: URL): Promise<string[]> {
    try {
      if (!this.guard.isAllowed(url)) await this.guard.resolve(url);
      return [];
    } catch (error) {
      // A name that does not resolve is no matter for the guard. The server's status will report it.
      const isRefused = error instanceof McpCatalogError;
      return isRefused ? [`The address guard would refuse to connect: ${error.message}`] : [];
    }
  }
}
