import { IsOptional } from 'class-validator';
import { isObject } from '../../core/common/json/json';
import type { McpElicitationAnswer } from '../../core/common/mcp-types';
import { IsChoice, Satisfies } from '../../core/common/validation';

const MAX_CONTENT_BYTES = 256 * 1024;

const isFormValue = (value: unknown) =>
  Array.isArray(value)
    ? value.every((item) => typeof item === 'string')
    : value === null || ['string', 'boolean'].includes(typeof value) || Number.isFinite(value);

export class ElicitationAnswerDto {
  static readonly readOnlyFields = ['_meta'];

  @IsChoice(['accept', 'decline', 'cancel'])
  action!: McpElicitationAnswer['action'];

  /** The filled-in form, with `accept`. A field that is left out gets its default, and one that is null stays empty. */
  @IsOptional()
  @Satisfies(
    (content) =>
      isObject(content) &&
      Object.values(content).every(isFormValue) &&
      Buffer.byteLength(JSON.stringify(content)) <= MAX_CONTENT_BYTES,
    `must be an object of strings, finite numbers, booleans and lists of strings, within ${MAX_CONTENT_BYTES / 1024} KiB`,
    { description: `At most ${MAX_CONTENT_BYTES} bytes as JSON.` },
  )
  content?: Record<string, string | number | boolean | string[] | null>;
}
