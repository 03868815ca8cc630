import { Injectable } from '@nestjs/common';
import { hasCode } from '../../core/common/errors';
import type { JsonObject } from '../../core/common/json/json';
import { repaired, withOwnNames } from '../../remote/catalog/models/argument-repair';
import { SchemaChecks } from '../../remote/catalog/schemas/schema-checks';
import { readArguments, withReadArguments } from './call-arguments';
import type { CallContext } from './call-context';

/** Mending parses quoted JSON and walks the whole value at once, so larger arguments are refused as they are. */
const MAX_REPAIRED_BYTES = 256 * 1024;

/** The stage that checks a tool's arguments, and mends a model's mistakes where the meaning is clear. */
@Injectable()
export class ArgumentChecks {
  constructor(private readonly schemas: SchemaChecks) {}

  /**
   * The call with the arguments that every later stage is to see. It returns a promise only if the
   * check has to wait. A prompt's arguments are checked when it is sent, since that needs the
   * server's list of prompts.
   */
  check(given: CallContext): CallContext | Promise<CallContext> {
    const { request, target } = given;
    if (target.kind !== 'tool') return given;
    const { inputSchema } = target.tool.definition;
    const check = (call: CallContext) =>
      this.schemas
        .checkArguments(request.caller.tenantId, target.tool, call.request.args)
        ?.then(() => call) ?? call;
    const call = withOtherArguments(given, withOwnNames(request.args, inputSchema));
    const checkRepaired = (error: unknown) => {
      const { args, argumentBytes } = call.request;
      const mayMend = hasCode(error, 'invalid_arguments') && argumentBytes <= MAX_REPAIRED_BYTES;
      const mended = mayMend ? withOtherArguments(call, repaired(args, inputSchema)) : call;
      if (mended === call) throw error;
      return check(mended);
    };
    try {
      const checked = check(call);
      return checked instanceof Promise ? checked.catch(checkRepaired) : checked;
    } catch (error) {
      return checkRepaired(error);
    }
  }
}

function withOtherArguments(call: CallContext, input: JsonObject): CallContext {
  return input === call.request.args ? call : withReadArguments(call, readArguments(input));
}
