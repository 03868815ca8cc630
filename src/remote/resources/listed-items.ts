import { z } from 'zod';
import { type JsonObject, deepFreeze, isDeeperThan, isObject } from '../../core/common/json/json';
import { Turns } from '../../core/memory/turns';
import type { McpPrompt, McpResource, McpResourceTemplate } from './resource';
import { isUri } from './resource-entries';
import { MAX_TEMPLATE_LENGTH } from './uri-template';

const MAX_DEPTH = 16;

export interface ListedItems {
  resources: McpResource;
  resourceTemplates: McpResourceTemplate;
  prompts: McpPrompt;
}

/** A field of the wrong type is dropped, and its item is kept. */
const optional = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined);

const key = z.string().refine(isUri);
const text = optional(z.string());
const object = optional(z.custom<JsonObject>(isObject));
const described = {
  name: text,
  title: text,
  description: text,
  icons: optional(z.array(z.looseObject({ src: z.string() }))),
  _meta: object,
};
const readable = { ...described, mimeType: text, annotations: object };
const promptArgument = z.object({
  name: z.string(),
  title: text,
  description: text,
  required: optional(z.boolean()),
});

const KINDS = {
  resources: {
    keyField: 'uri',
    schema: z.object({ uri: key, ...readable, size: optional(z.number()) }),
  },
  resourceTemplates: {
    keyField: 'uriTemplate',
    schema: z.object({ uriTemplate: key.max(MAX_TEMPLATE_LENGTH), ...readable }),
  },
  prompts: {
    keyField: 'name',
    schema: z.object({ ...described, name: key, arguments: optional(z.array(promptArgument)) }),
  },
};

/** Checks a server's list item by item, so that a bad one costs only itself. By URI or name. */
export async function checkItems<Kind extends keyof ListedItems>(
  kind: Kind,
  items: unknown[],
  turns: Turns,
): Promise<Map<string, ListedItems[Kind]>> {
  const { keyField, schema } = KINDS[kind];
  const checked = new Map<string, ListedItems[Kind]>();
  await turns.each(items, (item) => {
    const data: JsonObject | undefined = schema.safeParse(item).data;
    if (!data || isDeeperThan(data, MAX_DEPTH)) return;
    const id = data[keyField] as string;
    const named = { ...data, name: data.name ?? id } as ListedItems[Kind];
    if (!checked.has(id)) checked.set(id, deepFreeze(named));
  });
  return checked;
}
