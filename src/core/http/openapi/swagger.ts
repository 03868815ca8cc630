import { SetMetadata, applyDecorators } from '@nestjs/common';
import type { JsonObject } from '../../common/json/json';
import { toOpenApi30 } from './openapi-30';
import document from './openapi.json';

// Puts our own description where a host's @nestjs/swagger looks for it. That is plain metadata,
// so the package is neither loaded nor needed.

interface OpenApiOperation {
  operationId: string;
  tags: string[];
  parameters: JsonObject[];
  responses: Record<string, { $ref?: string }>;
}

const { paths, components } = JSON.parse(JSON.stringify(document), toOpenApi30) as {
  paths: Record<string, Record<string, OpenApiOperation>>;
  components: Record<'responses' | 'schemas', Record<string, JsonObject>>;
};

/** A path with `servers` of its own is no part of the REST API. */
const OPERATIONS = Object.values(paths).flatMap((item) =>
  item.servers ? [] : Object.values(item),
);

/** Swagger takes named schemas only as classes, and lets an extension replace all that it infers. */
const MODELS = Object.entries(components.schemas).map(([name, schema]) => {
  const model = Object.defineProperty(class {}, 'name', { value: name });
  SetMetadata('swagger/apiExtension', { type: undefined, properties: undefined, ...schema })(model);
  return model;
});

export function HiddenFromSwagger(): ClassDecorator {
  return SetMetadata('swagger/apiExcludeController', [true]);
}

/** Describes a controller's routes as our own document does. */
export function DescribedInSwagger(group?: string): ClassDecorator {
  return (controller) => {
    const prototype = controller.prototype as object;
    for (const [key, descriptor] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
      const id = `${group ?? controller.name.replace(/Controller$/, '')}_${key}`;
      const operation = OPERATIONS.find(({ operationId }) => operationId === id);
      if (!operation) continue;
      const { tags, ...rest } = operation;
      // On the class, or Swagger would add the class's name as a second tag.
      SetMetadata(
        'swagger/apiUseTags',
        tags.map((tag) => `MCP ${tag}`),
      )(controller);
      describedAs(rest)(prototype, key, descriptor);
    }
  };
}

function describedAs({
  operationId,
  parameters,
  responses,
  ...rest
}: Omit<OpenApiOperation, 'tags'>) {
  const inlined = Object.entries(responses).map(([status, response]) => [
    status,
    components.responses[response.$ref?.split('/').at(-1) ?? ''] ?? response,
  ]);
  return applyDecorators(
    SetMetadata('swagger/apiOperation', { ...rest, operationId: `Mcp${operationId}` }),
    SetMetadata('swagger/apiParameters', parameters),
    SetMetadata('swagger/apiResponse', Object.fromEntries(inlined)),
    SetMetadata('swagger/apiExtraModels', MODELS),
  );
}
