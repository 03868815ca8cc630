import { Controller, Injectable, UseGuards } from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import { Test } from '@nestjs/testing';
import { expect, it } from 'vitest';

it("finds a module's guards and controllers in Module.injectables and Module.controllers", async () => {
  @Injectable()
  class Guard {
    canActivate = () => true;
  }
  @Controller()
  @UseGuards(Guard)
  class Guarded {}

  const app = await Test.createTestingModule({ controllers: [Guarded] }).compile();
  const typesIn = (part) =>
    [...app.get(ModulesContainer).values()].flatMap((module) =>
      [...module[part].values()].map(({ metatype }) => metatype),
    );
  expect([typesIn('injectables'), typesIn('controllers')]).toEqual([[Guard], [Guarded]]);
});
