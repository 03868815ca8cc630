// "size" is what a list takes in memory, and "outline" has its tools' names and versions. Both are
// null in a list that an earlier version stored, and are filled in when that list is first needed.
export const listSizes = `
ALTER TABLE mcp.tool_lists
  ADD size double precision,
  ADD outline text;
`;
