import { Injectable, Logger } from '@nestjs/common';
import { Batcher } from '../../core/common/batcher';
import type { McpCaller } from '../../core/common/caller';
import { SECOND } from '../../core/common/duration';
import { McpCatalogError, describeProblems, messageOf } from '../../core/common/errors';
import { excerpt } from '../../core/common/text';
import { within } from '../../core/common/waiting';
import { type McpQuota, QUOTA_LIST } from '../../core/options/quota';
import { Settings } from '../../core/options/settings';
import { type Server, isPersonal } from '../../registry/servers/server.entity';
import { type QuotaCounter, admit } from '../log/quota-counters';
import { counterOf } from './quota-counter';
import { QuotaUseRepository } from './quota-use.repository';

const ANSWER_TIMEOUT = 5 * SECOND;
const NONE: QuotaCounter[] = [];

/** Finds the counters that a call must fit in, from the `quotas` option. */
@Injectable()
export class Quotas {
  private readonly logger = new Logger('McpQuotas');
  private readonly refunds = new Batcher<QuotaCounter[]>((calls) => this.writeRefunds(calls));

  constructor(
    private readonly repository: QuotaUseRepository,
    private readonly settings: Settings,
  ) {}

  /** Returns a promise only if the host's function does. */
  countersFor(caller: McpCaller, target?: Server): QuotaCounter[] | Promise<QuotaCounter[]> {
    if (!this.settings.quotas) return NONE;
    // A personal server must not use up the quota of the tenant's server of the same name.
    const server = target && !isPersonal(target) ? target.name : null;
    const quotas = this.of(caller.tenantId);
    return quotas instanceof Promise
      ? quotas.then((list) => countersOf(list, caller, server))
      : countersOf(quotas, caller, server);
  }

  /** A tenant's quotas. If the host's function fails, calls are refused rather than left uncapped. */
  of(tenantId: string): McpQuota[] | Promise<McpQuota[]> {
    const { quotas = [] } = this.settings;
    if (typeof quotas !== 'function') return quotas;
    try {
      const answer = quotas(tenantId);
      if (answer === undefined || Array.isArray(answer)) return checked(answer);
      const late = () =>
        Promise.reject(new Error(`No answer within ${ANSWER_TIMEOUT / SECOND} s.`));
      return within(ANSWER_TIMEOUT, answer, late)
        .then(async (list) => checked(await list))
        .catch((error: unknown) => this.fail(error));
    } catch (error) {
      return this.fail(error);
    }
  }

  /** For a call that was counted and then certainly not sent. If this fails, it stays counted. */
  async refund(counters: QuotaCounter[]): Promise<void> {
    if (counters.length > 0) await this.refunds.add(counters).catch(() => {});
  }

  private writeRefunds(calls: QuotaCounter[][]): Promise<void> {
    // `admit` is used only to sum and sort the changes, so no cap may refuse one.
    const cap = Number.MAX_SAFE_INTEGER;
    const uncapped = calls.map((counters) => ({
      counters: counters.map((counter) => ({ ...counter, cap })),
    }));
    return this.repository.change(
      admit(uncapped, new Map()).changes.map((change) => ({ ...change, calls: -change.calls })),
    );
  }

  private fail(error: unknown): never {
    this.logger.error(
      `The quotas function failed, so a call was refused. ${excerpt(messageOf(error))}`,
    );
    throw new McpCatalogError(
      'unavailable',
      "This tenant's quotas cannot be read. Try again shortly.",
      { retryAfter: 1 },
    );
  }
}

function checked(answer: unknown): McpQuota[] {
  const { data, error } = QUOTA_LIST.safeParse(answer ?? []);
  if (data) return data;
  throw new Error(
    describeProblems(
      error.issues.map(({ path, message }) => ({ field: ['quotas', ...path].join('.'), message })),
    ),
  );
}

/** Two quotas that count the same calls share a counter, and the lower one holds. */
function countersOf(quotas: McpQuota[], caller: McpCaller, server: string | null): QuotaCounter[] {
  const counters: QuotaCounter[] = [];
  for (const quota of quotas) {
    if (quota.server !== undefined && quota.server.toLowerCase() !== server?.toLowerCase())
      continue;
    const counter = counterOf(quota, caller);
    const twin = counters.findIndex(({ key }) => key === counter.key);
    if (twin < 0) counters.push(counter);
    else if (counter.cap < counters[twin]!.cap) counters[twin] = counter;
  }
  return counters;
}
