import AsyncLock from 'async-lock';
import { LRUCache } from 'lru-cache';
import { entryOf } from '../../core/common/collections';
import { textHash } from '../../core/common/json/json';
import { HEAVY_SIZE } from '../../core/memory/heavy-work';
import type { MemoryBudget } from '../../core/memory/memory-budget';
import { Turns } from '../../core/memory/turns';
import { type CatalogTool, presentTool, serverNameOf } from '../../remote/catalog/catalog-tool';
import type { ToolView } from '../restrictions/tool-view';
import { type ToolFormat, inFormat } from './tool-formats';

const MAX_CACHED_TEXTS = 20_000;
const MAX_CACHED_BYTES = 32 * 2 ** 20;
/** A list of fewer tools is written again in about a millisecond, so its parts are not kept. */
const MANY_TOOLS = 200;
const [OPEN, COMMA, CLOSE] = [Buffer.from('['), Buffer.from(','), Buffer.from(']')];

/**
 * Lists of tools as JSON. Writing thousands of tools takes far longer than all the rest of a request,
 * so each list is kept. So is each server's part of a long one, which outlasts a change to another server.
 */
export class ToolListBodies {
  private readonly texts = new LRUCache<string, Buffer>({
    max: MAX_CACHED_TEXTS,
    maxSize: MAX_CACHED_BYTES,
    sizeCalculation: (text) => text.length,
  });
  private readonly locks = new AsyncLock({ maxPending: Infinity });

  constructor(private readonly memory: MemoryBudget) {}

  /** A tenant's lists are written one at a time, so that requests for the same one share the work. */
  async of(
    tenantId: string,
    view: ToolView,
    { format, includeAppOnly }: { format?: ToolFormat; includeAppOnly: boolean },
  ): Promise<Buffer> {
    const key = `${view.id} ${format} ${includeAppOnly}`;
    const tools = includeAppOnly ? view.allTools : view.tools;
    const write = () => this.kept(key, () => this.write(tenantId, tools, format));
    return this.texts.get(key) ?? this.locks.acquire(tenantId, write);
  }

  private async write(tenantId: string, tools: readonly CatalogTool[], format?: ToolFormat) {
    // The size is not known yet, so a list counts as heavy once it takes more than one slice.
    const turns = Turns.of(this.memory, tenantId, HEAVY_SIZE);
    const textOf = async (some: readonly CatalogTool[]) =>
      Buffer.from(
        await turns.json(await turns.map(some, (tool) => inFormat(presentTool(tool), format))),
      );
    if (tools.length < MANY_TOOLS) return textOf(tools);

    const byServer = new Map<string | null, CatalogTool[]>();
    for (const tool of tools) entryOf(byServer, serverNameOf(tool), () => []).push(tool);
    const pieces: Buffer[] = [];
    await turns.each(byServer, async ([server, some]) => {
      const key = textHash(JSON.stringify([tenantId, format, server, some.map(identityOf)]));
      const part = await this.kept(key, () => textOf(some));
      pieces.push(pieces.length === 0 ? OPEN : COMMA, part.subarray(1, -1));
    });
    return Buffer.concat([...pieces, CLOSE]);
  }

  private async kept(key: string, write: () => Promise<Buffer>): Promise<Buffer> {
    const text = this.texts.get(key) ?? (await write());
    this.texts.set(key, text);
    return text;
  }
}

/** All that the text of a server's tool depends on. */
function identityOf({ name, version, maskedHash, requiresApproval }: CatalogTool) {
  return [name, version, maskedHash, requiresApproval];
}
