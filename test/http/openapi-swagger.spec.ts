import { Controller, Get, VersioningType } from '@nestjs/common';
import { DocumentBuilder, SwaggerModule } from '@nestjs/swagger';
import { Validator } from '@seriousme/openapi-schema-validator';
import { afterAll, beforeAll, expect, it } from 'vitest';
import ours from '../../src/core/http/openapi/openapi.json';
import { type TestApp, startApp } from '../support/app';

@Controller('orders')
class ServersController {
  @Get()
  list() {
    return [];
  }
}

let app: TestApp;
beforeAll(async () => {
  const configure = (nest) =>
    nest.setGlobalPrefix('app').enableVersioning({ type: VersioningType.URI, defaultVersion: '1' });
  app = await startApp({}, { controllers: [ServersController], configure });
});
afterAll(() => app.close());

function hostDocument(version = '3.0.0') {
  const config = new DocumentBuilder().setOpenAPIVersion(version).build();
  return JSON.parse(JSON.stringify(SwaggerModule.createDocument(app.nest, config)));
}

it.each(['3.0.0', '3.1.0'])("leaves the host's OpenAPI %s document valid", async (version) => {
  const validator = new Validator();
  expect(await validator.validate(hostDocument(version))).toEqual({ valid: true });
});

it('adds the API, but not the gateway, the console or the OAuth pages', () => {
  const paths = Object.keys(ours.paths)
    .filter((path) => !/\/(gateway|console|oauth\/(callback|confirm|client-metadata))\b/.test(path))
    .map((path) => `/app/mcp/api${path}`);
  expect(Object.keys(hostDocument().paths).toSorted()).toEqual(
    [...paths, '/app/v1/orders'].toSorted(),
  );
});

it('describes each route in full, under names of its own', () => {
  const { paths, components } = hostDocument();
  const json = (name) => ({
    'application/json': { schema: { $ref: `#/components/schemas/${name}` } },
  });
  expect(paths['/app/mcp/api/mcp-servers/{name}'].put).toMatchObject({
    operationId: 'McpServers_save',
    tags: ['MCP Servers'],
    summary: 'Create or replace a server',
    parameters: [{ name: 'name', in: 'path' }, { name: 'If-Match' }, { name: 'If-None-Match' }],
    requestBody: { content: json('McpServerInput') },
    responses: {
      200: { content: json('McpServer'), headers: { ETag: {} } },
      412: { content: { 'application/problem+json': {} } },
    },
  });
  expect(paths['/app/mcp/api/tools'].get.parameters).toContainEqual(
    expect.objectContaining({
      name: 'format',
      schema: { type: 'string', enum: ['openai', 'anthropic', 'gemini'] },
    }),
  );
  expect(Object.keys(components.schemas)).toEqual(Object.keys(ours.components.schemas));
  expect(components.schemas.McpServer.properties.description).toEqual({
    type: 'string',
    nullable: true,
    description: 'A note for people. Default null.',
  });
  expect(components.schemas.McpRole).toEqual(ours.components.schemas.McpRole);
});
