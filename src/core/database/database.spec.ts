import { Socket } from 'node:net';
import { Client } from 'pg';
import { expect, it } from 'vitest';

it("can cut a stuck connection through pg's private connection.stream", () => {
  const socket = new Socket();
  new Client({ stream: () => socket }).connection.stream.destroy();
  expect(socket.destroyed).toBe(true);
});
