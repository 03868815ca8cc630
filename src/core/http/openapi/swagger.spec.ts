import * as swagger from '@nestjs/swagger';
import { expect, it } from 'vitest';

class Model {}

it.each([
  ['swagger/apiExcludeController', swagger.ApiExcludeController(), [true]],
  ['swagger/apiUseTags', swagger.ApiTags('Tools'), ['Tools']],
  ['swagger/apiExtension', swagger.ApiExtension('x-a', 1), { 'x-a': 1 }],
])('finds that @nestjs/swagger keeps %s on a class', (key, decorate, expected) => {
  class Decorated {}
  (decorate as ClassDecorator)(Decorated);
  expect(Reflect.getMetadata(key, Decorated)).toEqual(expected);
});

it.each([
  ['swagger/apiOperation', swagger.ApiOperation({ operationId: 'a' }), { operationId: 'a' }],
  ['swagger/apiParameters', swagger.ApiParam({ name: 'id' }), [{ name: 'id', in: 'path' }]],
  [
    'swagger/apiResponse',
    swagger.ApiOkResponse({ description: 'a' }),
    { 200: { description: 'a' } },
  ],
  ['swagger/apiExtraModels', swagger.ApiExtraModels(Model), [Model]],
])('finds that @nestjs/swagger keeps %s on a handler', (key, decorate, expected) => {
  const controller = { handle() {} };
  const descriptor = Object.getOwnPropertyDescriptor(controller, 'handle')!;
  (decorate as MethodDecorator)(controller, 'handle', descriptor);
  expect(Reflect.getMetadata(key, descriptor.value)).toMatchObject(expected);
});
