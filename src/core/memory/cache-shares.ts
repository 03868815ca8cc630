/** Each cache's part of `MemoryBudget.cacheBytes`. The other half is for compiled schemas. */
export const CACHE_SHARES = {
  searchIndexes: 0.3,
  resourceLists: 0.1,
  modelSchemas: 0.05,
  versionSets: 0.05,
};
