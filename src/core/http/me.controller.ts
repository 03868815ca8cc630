import type { McpCaller } from '../common/caller';
import { Caller } from '../tenancy/tenant.guard';
import { McpController, Route } from './route';

@McpController('me')
export class MeController {
  /** Show who the caller is. */
  @Route('GET', '', 'reader')
  get(@Caller() caller: McpCaller): McpCaller {
    return caller;
  }
}
