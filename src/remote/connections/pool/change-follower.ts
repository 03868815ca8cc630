import { McpCatalogError } from '../../../core/common/errors';
import { isObject } from '../../../core/common/json/json';
import type { EventBus } from '../../../core/events/event-bus';
import { listedAs } from '../../../registry/servers/server.entity';
import { Reopener } from '../backoff';
import type { ConnectionTarget } from '../connection';
import { RemoteCall } from '../remote-call';
import type { SeenTools } from '../sessions/seen-tools';
import { LIST_KINDS, type Session, type SessionListener, changingLists } from '../sessions/session';
import type { SessionKeeper } from '../sessions/session-keeper';
import type { HttpTransport } from '../transport/http-transport';
import { ResourceWatches, type Watcher } from './resource-watches';

/**
 * Receives one channel's notifications of changed lists and resources, and keeps them coming when
 * its session is replaced.
 */
export class ChangeFollower implements SessionListener {
  /** How many listings of the tools are under way. */
  discoveries = 0;

  private readonly reopener = new Reopener();
  private watches: ResourceWatches | undefined;
  private hadSession = false;

  constructor(
    private readonly target: ConnectionTarget,
    private readonly sessions: SessionKeeper,
    private readonly seenTools: SeenTools,
    /**
     * True for a user's channel. Its lost session is reopened only while it watches a resource,
     * since discovery's channel already hears of changed lists.
     */
    private readonly belongsToUser: boolean,
    private readonly timeout: number,
    private readonly events: EventBus,
  ) {
    sessions.listener = this;
  }

  get isWatching(): boolean {
    return (this.watches?.size ?? 0) > 0;
  }

  async watchResource(uri: string, watcher: Watcher, signal: AbortSignal): Promise<void> {
    if (this.sessions.retired) {
      throw new McpCatalogError('unavailable', 'The server has just been changed. Try again.');
    }
    this.watches ??= new ResourceWatches((watched) => this.subscribe(watched));
    await this.watches.add(uri, watcher, signal);
  }

  stop(): void {
    this.reopener.cancel();
    this.watches?.endAll();
  }

  onNotification(method: string, params: unknown): void {
    if (method === 'notifications/resources/updated' && isObject(params)) {
      this.watches?.updated(params.uri as string);
    }
    const kind = LIST_KINDS.find((name) => method === `notifications/${name}/list_changed`);
    if (kind === 'tools') this.seenTools.forgetInAllSessions();
    if (kind) this.announce(kind);
  }

  onInterrupted(): void {
    this.seenTools.forget();
  }

  onGap(): void {
    this.seenTools.forget();
    this.catchUp(false);
  }

  /**
   * Reports every list as changed, for when the credentials have: another account may see other
   * lists.
   */
  announceAll(): void {
    for (const kind of LIST_KINDS) {
      if (kind !== 'tools' || this.discoveries === 0) this.announce(kind);
    }
  }

  onLost(transport: HttpTransport): void {
    const session = this.sessions.current;
    if (session?.transport !== transport) return;
    this.sessions.drop(session);
    if (this.isWatching || (!this.belongsToUser && changingLists(session.profile).length > 0)) {
      this.reconnectLater();
    }
  }

  onOpened(session: Session): void {
    // Only discovery's copy of the instructions is read, so a user's would just take memory.
    if (this.belongsToUser) session.instructions = undefined;
    if (this.sessions.retired) return;
    this.reopener.cancel();
    this.reopener.opened();
    const isRenewal = this.hadSession;
    this.hadSession = true;
    // A listing that opened this session must not cause another listing, or they would never end.
    const toolsAreListed = this.discoveries > 0;
    const listening = this.belongsToUser || session.listen();
    void Promise.allSettled([listening, isRenewal && this.watches?.renew()]).then(() => {
      if (isRenewal) return this.catchUp(toolsAreListed);
      // The replica that last listed the tools may have stopped, so a change may have gone unheard.
      const mayHaveMissed = !this.belongsToUser && !toolsAreListed;
      if (mayHaveMissed && session.profile.capabilities.tools?.listChanged) this.announce('tools');
    });
  }

  private catchUp(toolsAreListed: boolean): void {
    const profile = this.sessions.current?.profile;
    for (const kind of profile ? changingLists(profile) : []) {
      if (kind !== 'tools' || !toolsAreListed) this.announce(kind);
    }
    this.watches?.allMayHaveChanged();
  }

  /** Without this, a server's notifications would stop until somebody next used it. */
  private reconnectLater(): void {
    if (this.sessions.retired) return;
    this.reopener.schedule(() => {
      if (this.belongsToUser && !this.isWatching) return;
      RemoteCall.within({ timeout: this.timeout }, (call) =>
        this.sessions.run(call, async () => {}, true),
      ).catch(() => this.reconnectLater());
    });
  }

  private subscribe(uri: string): Promise<() => void> {
    return RemoteCall.within({ timeout: this.timeout }, (call) =>
      this.sessions.run(call, (session) => {
        if (session.profile.capabilities.resources?.subscribe) return session.subscribe(uri, call);
        throw new McpCatalogError(
          'invalid_request',
          'This server does not report changes to resources.',
        );
      }),
    );
  }

  private announce(kind: (typeof LIST_KINDS)[number]): void {
    if (this.sessions.retired) return;
    const { server, owner } = this.target;
    // The connection that lists a shared connector hears of its changes by itself.
    if (kind === 'tools' && listedAs(server).serverId !== server.id) return;
    const { tenantId, id: serverId, name } = server;
    this.events.emit('list.changed', { tenantId, serverId, server: name, owner: owner.id, kind });
  }
}
