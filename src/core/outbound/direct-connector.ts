import { type LookupFunction, isIP } from 'node:net';
import { buildConnector } from 'undici';
import { SECOND } from '../common/duration';
import type { AddressGuard } from './address-guard';
import { hostOf } from './address-rules';

export const DIAL_TIMEOUT = 10 * SECOND;

/** Opens sockets to one origin, to the very addresses that the guard has just checked. */
export function directConnector(
  origin: URL,
  guard: AddressGuard,
  allowH2: boolean,
): buildConnector.connector {
  const lookup: LookupFunction = (_host, _options, callback) => {
    guard.resolve(origin).then(
      (addresses) => callback(null, addresses),
      (error: Error) => callback(error, []),
    );
  };
  const connect = buildConnector({
    lookup,
    allowH2,
    autoSelectFamily: true,
    timeout: DIAL_TIMEOUT,
  });
  if (!isIP(hostOf(origin))) return connect;

  // Node does not call `lookup` for a literal address.
  return (options, callback) => {
    guard.resolve(origin).then(
      () => connect(options, callback),
      (error: Error) => callback(error, null),
    );
  };
}
