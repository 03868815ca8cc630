import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import type { Repository } from 'typeorm';
import { uuidv7 } from 'uuidv7';
import { stringifyExactJson } from '../../../core/common/json/exact-json';
import { trimToBytes } from '../../../core/common/text';
import { DATA_SOURCE } from '../../../core/database/data-source';
import { Database } from '../../../core/database/database';
import { firstIdAt } from '../../../core/database/history';
import { KeyRotation } from '../../../core/encryption/key-rotation';
import { Keyring, type SealedKind, sealedText } from '../../../core/encryption/keyring';
import { Settings } from '../../../core/options/settings';
import { CallPayloads } from './call-payloads.entity';

const MAX_PAYLOAD_BYTES = 64 * 1024;
/** Showing one call decrypts its whole bundle. */
const MAX_BUNDLE_LENGTH = 64 * 1024;

const KIND: SealedKind = { name: 'payload', remedy: 'do without it' };

/** JSON text. It is no longer valid JSON if it was cut. */
export interface Payload {
  json: string;
  isCut: boolean;
}

/** If it was cut, the value is the start of its JSON. */
interface StoredPayload {
  value: unknown;
  isCut?: true;
}

/** It is put together as text, since the payload is JSON already. */
function storedForm({ json, isCut }: Payload): string {
  return isCut ? JSON.stringify({ value: json, isCut }) : `{"value":${json}}`;
}

export function payloadOf(value: unknown): Payload {
  const whole = stringifyExactJson(value);
  const start = trimToBytes(whole, MAX_PAYLOAD_BYTES);
  // A copy, since a slice of a string would keep all of the string in memory.
  return start === whole
    ? { json: whole, isCut: false }
    : { json: structuredClone(start), isCut: true };
}

/** Encrypts and reads captured payloads. Calls that are written together share one ciphertext, which costs far less than one each. */
@Injectable()
export class Payloads {
  constructor(
    @InjectRepository(CallPayloads, DATA_SOURCE) private readonly rows: Repository<CallPayloads>,
    private readonly database: Database,
    private readonly keyring: Keyring,
    private readonly settings: Settings,
    rotation: KeyRotation,
  ) {
    rotation.register('bundles of captured payloads', [
      {
        name: 'call_payloads',
        primaryKey: ['tenant_id', 'id'],
        context: ['tenant_id', 'id'],
        isBinary: true,
      },
    ]);
  }

  get canSeal(): boolean {
    return this.keyring.currentId !== undefined;
  }

  /** The rows to store for some calls' payloads. `note` is told which row each call's is in. */
  seal<Call extends { tenantId: string; id: string }>(
    payloads: [Call, Payload][],
    note: (call: Call, rowId: string) => void,
  ): CallPayloads[] {
    const bundles: {
      tenantId: string;
      id: string;
      length: number;
      entries: string[];
    }[] = [];
    const open = new Map<string, (typeof bundles)[number]>();
    for (const [call, payload] of payloads) {
      const { tenantId } = call;
      let bundle = open.get(tenantId);
      if (!bundle || bundle.length >= MAX_BUNDLE_LENGTH) {
        bundle = { tenantId, id: uuidv7(), length: 0, entries: [] };
        open.set(tenantId, bundle);
        bundles.push(bundle);
      }
      bundle.entries.push(`"${call.id}":${storedForm(payload)}`);
      bundle.length += payload.json.length;
      note(call, bundle.id);
    }
    return bundles.map(({ tenantId, id, entries }) => ({
      tenantId,
      id,
      sealed: this.keyring.sealJson(`{${entries.join()}}`, [tenantId, id]),
    }));
  }

  /** Undefined if there is none, or if it is past `payloadRetention` and only waits to be deleted. */
  async read(
    tenantId: string,
    rowId: string | null,
    callId: string,
  ): Promise<StoredPayload | undefined> {
    if (
      !rowId ||
      rowId.replaceAll('-', '') < firstIdAt(Date.now() - this.settings.payloadRetention)
    )
      return undefined;
    const row = await this.database.using(this.rows, (rows) =>
      rows.findOneBy({ tenantId, id: rowId }),
    );
    return row
      ? this.keyring.open<Record<string, StoredPayload>>(
          sealedText(row.sealed),
          [tenantId, rowId],
          KIND,
        )[callId]
      : undefined;
  }
}
