import { Injectable } from '@nestjs/common';
import AsyncLock from 'async-lock';
import { LRUCache } from 'lru-cache';
import { entryOf } from '../../core/common/collections';
import { SECOND } from '../../core/common/duration';
import { deepFreeze } from '../../core/common/json/json';
import type { Transaction } from '../../core/database/database';
import { HEAVY_SIZE } from '../../core/memory/heavy-work';
import { MemoryBudget } from '../../core/memory/memory-budget';
import { textSize } from '../../core/memory/parsed-size';
import { Turns } from '../../core/memory/turns';
import { type ListedTool, toolSize } from './tool-checks';
import { type ListSize, type ToolList, type ToolOutline, outlineOf, toolTexts } from './tool-list';
import { ToolListRepository, type ToolListRow, type UnmeasuredList } from './tool-list.repository';
import { WeakValues } from './weak-values';

/** One query reads lists of about this size together, or one that is larger. */
const READ_SIZE = 4 * 2 ** 20;
/** A text of this length is parsed in well under a millisecond. */
const SHORT_LIST = 64 * 1024;
const WAIT_FOR_MEMORY = 10 * SECOND;
const MAX_CACHED_SIZES = 10_000;

/** Whose share of memory and time a read uses. */
export interface ListReader {
  tenantId: string;
  tx?: Transaction;
}

/**
 * Loads stored tool lists. Loading takes the result of `sizes`, so that memory is reserved first.
 * Each list is in memory once, however many tenants use it, and stays as long as it is used.
 */
@Injectable()
export class ToolLists {
  private readonly knownSizes = new LRUCache<string, ListSize>({ max: MAX_CACHED_SIZES });
  private readonly heldTools = new WeakValues<readonly ListedTool[]>();
  private readonly heldOutlines = new WeakValues<readonly ToolOutline[]>();
  private readonly locks = new AsyncLock({ maxPending: Infinity });

  constructor(
    private readonly repository: ToolListRepository,
    private readonly memory: MemoryBudget,
  ) {}

  async sizes(
    reader: ListReader,
    hashes: (string | null)[],
  ): Promise<Map<string | null, ListSize>> {
    const sizes = new Map<string | null, ListSize>();
    const wanted = [...new Set(hashes)].filter((hash) => hash !== null);
    const missing = () => wanted.filter((hash) => !copy(hash, this.knownSizes, sizes));
    const keep = (list: ListSize) => {
      sizes.set(list.hash, list);
      this.knownSizes.set(list.hash, list);
    };
    await this.inTurn(reader, 'sizes', missing, async (unknown) => {
      const rows = await this.repository.sizes(unknown, reader.tx);
      rows.filter((row) => row.size !== null).forEach(keep);
      const unmeasured = rows.filter((row) => row.size === null);
      for (const group of groupsOf(unmeasured, ({ bytes }) => textSize(bytes))) {
        (await this.measure(reader, group)).forEach(keep);
      }
    });
    return sizes;
  }

  load(reader: ListReader, lists: ListSize[]) {
    return this.read(reader, lists, 'tools', this.heldTools);
  }

  /** Only the names and versions. A list that is in memory anyway serves as its own outline. */
  outlines(reader: ListReader, lists: ListSize[]) {
    return this.read<ToolOutline>(reader, lists, 'outline', {
      get: (hash) => this.heldTools.get(hash) ?? this.heldOutlines.get(hash),
      set: (hash, tools) => this.heldOutlines.set(hash, tools),
    });
  }

  /** A list as it is stored. */
  async rowOf(tenantId: string, { hash, tools, size }: ToolList): Promise<ToolListRow> {
    const text = await Turns.of(this.memory, tenantId, size).json(tools);
    return { hash, tools: text, size, outline: JSON.stringify(tools.map(outlineOf)) };
  }

  private async read<Tool extends ToolOutline>(
    reader: ListReader,
    lists: ListSize[],
    column: 'tools' | 'outline',
    held: Pick<WeakValues<readonly Tool[]>, 'get' | 'set'>,
  ): Promise<Map<string | null, readonly Tool[]>> {
    const found = new Map<string | null, readonly Tool[]>();
    const wanted = [...new Map(lists.map((list) => [list.hash, list])).values()];
    const missing = () => wanted.filter(({ hash }) => !copy(hash, held, found));
    const sizeOf = (list: ListSize) => (column === 'tools' ? list.size : list.outlineSize);
    await this.inTurn(reader, column, missing, (unread) => {
      const size = unread.reduce((sum, list) => sum + sizeOf(list), 0);
      return this.leased(reader, size, async (turns) => {
        for (const group of groupsOf(unread, sizeOf)) {
          const hashes = group.map((list) => list.hash);
          for (const { hash, text } of await this.repository.texts(column, hashes, reader.tx)) {
            const tools = await parseTools<Tool>(text, turns);
            found.set(
              hash,
              entryOf(held, hash, () => tools),
            );
          }
        }
      });
    });
    return found;
  }

  /** Keeps only one parsed tool at a time, so that a list of any size can be measured. */
  private measure(reader: ListReader, lists: UnmeasuredList[]): Promise<ListSize[]> {
    const bytes = lists.reduce((sum, list) => sum + list.bytes, 0);
    return this.leased(reader, textSize(bytes), async (turns) => {
      const hashes = lists.map((list) => list.hash);
      const measured = [];
      for (const { hash, text } of await this.repository.texts('tools', hashes, reader.tx)) {
        const layouts = new Set<string>();
        let size = 0;
        const outline = await turns.map(toolTexts(text), (json) => {
          const tool = JSON.parse(json) as ListedTool;
          size += toolSize(tool.definition, layouts);
          return outlineOf(tool);
        });
        measured.push({ hash, size, outline: JSON.stringify(outline) });
      }
      return this.repository.storeMeasures(measured, reader.tx);
    });
  }

  /**
   * A tenant's reads of one kind run one at a time, so that each finds what the one before it read.
   * A transaction does not queue: it may hold the only connection, which the queue is waiting for.
   */
  private async inTurn<Item>(
    { tenantId, tx }: ListReader,
    kind: string,
    missing: () => Item[],
    read: (items: Item[]) => Promise<void>,
  ): Promise<void> {
    const readMissing = async () => {
      const items = missing();
      if (items.length > 0) await read(items);
    };
    if (tx) await readMissing();
    else if (missing().length > 0) await this.locks.acquire(`${kind} ${tenantId}`, readMissing);
  }

  private async leased<Result>(
    { tenantId, tx }: ListReader,
    size: number,
    work: (turns: Turns) => Promise<Result>,
  ): Promise<Result> {
    const lease = this.memory.lease(tenantId);
    try {
      if (size >= HEAVY_SIZE) await lease.reserve(size, tx ? 0 : WAIT_FOR_MEMORY);
      return await work(Turns.of(this.memory, tenantId, size));
    } finally {
      lease.release();
    }
  }
}

async function parseTools<Tool>(text: string, turns: Turns): Promise<readonly Tool[]> {
  const pieces = text.length <= SHORT_LIST ? [text] : toolTexts(text);
  const parsed = await turns.map(pieces, (piece) => deepFreeze(JSON.parse(piece) as Tool | Tool[]));
  return Object.freeze(parsed.flat() as Tool[]);
}

/** Returns whether `to` now has the key. */
function copy<Value>(
  key: string,
  from: { get(key: string): Value | undefined },
  to: Map<string | null, Value>,
): boolean {
  const value = from.get(key);
  if (value !== undefined) to.set(key, value);
  return to.has(key);
}

function* groupsOf<Item>(items: Item[], sizeOf: (item: Item) => number): Generator<Item[]> {
  let group: Item[] = [];
  let size = 0;
  for (const item of items) {
    group.push(item);
    size += sizeOf(item);
    if (size < READ_SIZE) continue;
    yield group;
    [group, size] = [[], 0];
  }
  if (group.length > 0) yield group;
}
