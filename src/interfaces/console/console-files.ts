import { readFile, readdir } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { McpCatalogError } from '../../core/common/errors';

/** The same folder whether this file runs from `src` or from `dist`. */
const FOLDER = join(__dirname, '../../../dist/interfaces/console/web');

const TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
  '.woff2': 'font/woff2',
};

export interface ConsoleFile {
  type: string;
  body: Buffer;
}

/** The built web app, read once. A request's name is a key in a map, and never part of a path. */
@Injectable()
export class ConsoleFiles {
  private files?: Map<string, ConsoleFile>;

  async find(name: string): Promise<ConsoleFile | undefined> {
    this.files ??= await readAll();
    return this.files.get(name);
  }
}

async function readAll(): Promise<Map<string, ConsoleFile>> {
  const names = await readdir(FOLDER).catch(() => {
    throw new McpCatalogError('not_found', 'The console is not built. Run `npm run build`.');
  });
  const entries = names.map(async (name) => {
    const type = TYPES[extname(name)] ?? 'text/plain; charset=utf-8';
    return [name, { type, body: await readFile(join(FOLDER, name)) }] as const;
  });
  return new Map(await Promise.all(entries));
}
