import { termsOf } from './search-words';

/**
 * Words that people and tools use for the same thing. A word may be in several groups. HTTP methods
 * are among them because many servers name their tools after the routes of an API.
 */
const GROUPS = [
  'search find look lookup locate query seek',
  'get read fetch retrieve show view see display load open check inspect download',
  'list show see browse enumerate view all',
  'create add make new open start insert post',
  'add append attach insert',
  'update edit change modify patch set alter rename replace',
  'delete remove erase drop destroy clear discard forget',
  'write save store put record remember',
  'write create compose draft',
  'remember recall memorize memory',
  'send post publish share tell notify',
  'reply answer respond',
  'run execute start trigger launch invoke',
  'stop cancel abort close end quit',
  'navigate go visit open',
  'click press tap',
  'type enter fill input',
  'select choose pick',
  'move rename relocate transfer',
  'copy duplicate clone fork',
  'upload attach',
  'request ask',
  'approve accept confirm',
  'reject decline deny dismiss',
  'link connect relate associate',
  'schedule book reserve',
  'directory folder dir',
  'repository repo',
  'issue bug ticket',
  'user people person member',
  'image picture photo screenshot',
  'url website site link',
  'email mail',
  'database db',
  'document doc page note',
  'row record entry item',
  'size big large small',
  'vulnerability security advisory alert',
  'latest newest recent last',
  'multiple several many batch bulk',
  'info information details metadata',
].map(termsOf);

const RELATED = new Map<string, Set<string>>();
for (const group of GROUPS) {
  for (const term of group) RELATED.set(term, new Set([...(RELATED.get(term) ?? []), ...group]));
}

/** The terms of like meaning, with the term itself. Empty if there are none. */
export function relatedTerms(term: string): string[] {
  return [...(RELATED.get(term) ?? [])];
}

/** Spells out the abbreviations that stand for more than one word, and "file" where it is a verb. */
export function withLongForms(query: string): string {
  return query
    .replace(/\bprs?\b/gi, 'pr pull request')
    .replace(/\bmrs?\b/gi, 'mr merge request')
    .replace(/^\s*(please )?file(?= an? )/i, 'create');
}
