import { expect, it } from 'vitest';
import { nearNames } from './near-names';

it.each([
  ['CRM find', ['crm_find']],
  ['find', ['crm_find', 'crm_find_all']],
  ['crm_fnid', ['crm_find']],
  ['crm_fin_all', ['crm_find_all']],
  ['crm_finnd', ['crm_find']],
  ['crm_drap', ['crm_drop']],
  ['billing', []],
  ['..', []],
])('takes %j for %j', (typed, near) => {
  expect(nearNames(typed, ['crm_find', 'crm_find_all', 'crm_drop'])).toEqual(near);
});
