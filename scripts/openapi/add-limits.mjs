// Adds limits to the schema of a type, which knows only what the compiler does.

const NUMERIC = ['type', 'minimum', 'maximum'];
const KEYWORDS_OF = {
  string: ['minLength', 'maxLength', 'pattern', 'format', 'enum'],
  number: NUMERIC,
  integer: NUMERIC,
  array: ['minItems', 'maxItems', 'items'],
  object: ['maxProperties', 'properties', 'propertyNames', 'additionalProperties'],
};

/** Changes `schema`. In a union, each keyword goes to the members of its type. `resolve` follows a `$ref`. */
function addLimits(schema, { description, default: value, ...limits }, resolve) {
  if (description) schema.description = [schema.description, description].join(' ').trim();
  if (value !== undefined) schema.default = value;

  const target = resolve(schema);
  for (const member of target.anyOf ?? []) addLimits(member, limits, resolve);
  const keywords = [target.type].flat().flatMap((type) => KEYWORDS_OF[type] ?? []);
  for (const [keyword, limit] of Object.entries(limits)) {
    if (!keywords.includes(keyword)) continue;
    if (keyword === 'properties') addFieldLimits(target, Object.entries(limit), resolve);
    else if (['items', 'additionalProperties'].includes(keyword))
      addLimits(target[keyword], limit, resolve);
    else schema[keyword] = limit;
  }
}

/** The same for the fields of an object, from a list of `[field, limits]`. */
export function addFieldLimits({ properties }, fields, resolve) {
  for (const [field, limits] of fields) {
    if (!properties[field])
      throw new Error(`"${field}" has limits, but its type has no such field.`);
    addLimits(properties[field], limits, resolve);
  }
}
