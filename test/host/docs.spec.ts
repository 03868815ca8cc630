import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { expect, it } from 'vitest';
import { STATUS_OF } from '../../src/core/http/problem';
import { OPTION_NAMES } from '../../src/core/options/settings';

const read = (path) => readFileSync(path, 'utf8');
const pages = readdirSync('docs', { recursive: true, encoding: 'utf8' })
  .filter((name) => name.endsWith('.md') && name !== 'README.md')
  .map((name) => `docs/${name}`);
const indexes = ['README.md', 'docs/README.md', 'examples/saas/README.md'];
const documents = [...indexes, 'CHANGELOG.md', 'SECURITY.md', ...pages];

const anchorsOf = (path) =>
  [...read(path).matchAll(/^#+ (.*)$/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

// `npx vitest run test/host/docs.spec.ts --update` copies changed examples into the pages.
it.each(documents)('%s shows the examples as they are', async (path) => {
  const current = read(path).replace(
    /(<!-- example: (\S+) -->\s+```\w+\n)[^]*?```/g,
    (_, opening, example) => `${opening}${read(example)}\`\`\``,
  );
  await expect(current).toMatchFileSnapshot(join('../..', path));
});

it.each(documents)('%s has no broken link', (path) => {
  const links = [...read(path).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)];
  const broken = links.filter(([, file, anchor]) => {
    const target = file ? join(dirname(path), file) : path;
    return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

it('lists every page, option and error code', () => {
  const index = read('docs/README.md');
  expect(pages.filter((page) => !index.includes(`(${relative('docs', page)})`))).toEqual([]);
  const guides = pages.filter((page) => page.startsWith('docs/guides/'));
  expect(guides.filter((guide) => !read('README.md').includes(`(${guide})`))).toEqual([]);
  const options = read('docs/options.md') + read('docs/limits.md');
  expect(OPTION_NAMES.filter((name) => !options.includes(`\`${name}\``))).toEqual([]);
  const rows = read('docs/http-api.md').split('\n');
  const isListed = ([code, status]) =>
    rows.some((row) => row.includes(`| ${status} `) && row.includes(`\`${code}\``));
  expect(Object.entries(STATUS_OF).filter((entry) => !isListed(entry))).toEqual([]);
});
