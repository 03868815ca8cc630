import { type ChildProcess, fork } from 'node:child_process';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { SECOND } from '../../../core/common/duration';
import type { FieldProblem } from '../../../core/common/errors';
import { JsonPieces } from './json-pieces';

export interface CheckerLimits {
  /** For compiling a schema, and again for checking a value, in milliseconds. */
  time: number;
  cacheBytes: number;
}

/** Check a value, or measure the code that a client makes of a schema. `schema` is JSON text. */
export type CheckerTask =
  | { kind: 'check'; schema: string; key: string; trusted: boolean }
  | { kind: 'measure'; schema: string };

/** A piece of the value's JSON text. The task comes with the last one. */
export interface CheckerMessage {
  piece: string;
  task?: CheckerTask;
  isRounded: boolean;
}

export interface CheckerReply {
  /** How long the checker worked, in milliseconds. */
  time: number;
  /** The schema is invalid, or the task ran out of time or memory. */
  hasFailed?: boolean;
  problems?: FieldProblem[];
  codeSize?: number;
}

/** What Node may need in order to start. The host's other variables hold secrets. */
const INHERITED = ['NODE_PATH', 'SystemRoot', 'LD_LIBRARY_PATH', 'ELECTRON_RUN_AS_NODE'];
const HEAP_MEBIBYTES = 256;
const MAX_CACHE_BYTES = 48 * 2 ** 20;
const START_TIME = 20 * SECOND;
/** Beyond its own limits, a checker has this long to read a message and to answer. */
const GRACE = 2 * SECOND;

/**
 * A child process that runs one task at a time. A thread would not do: one large allocation past
 * a thread's heap limit aborts its whole process, and `--max-old-space-size` overrides that limit.
 */
export class CheckerProcess {
  /** Resolves to whether it has started. */
  readonly started: Promise<boolean>;
  /** Why it is no longer running. */
  ending: string | undefined;
  private readonly child: ChildProcess;
  private settle: ((reply?: CheckerReply) => void) | undefined;

  constructor(private readonly limits: CheckerLimits) {
    const cacheBytes = Math.min(limits.cacheBytes, MAX_CACHE_BYTES);
    // The host's preloads and debugger are not for a checker, but Yarn finds packages through one.
    const NODE_OPTIONS = process.versions.pnp ? process.env.NODE_OPTIONS : '';
    this.child = fork(join(__dirname, 'checker-main.js'), [`${limits.time}`, `${cacheBytes}`], {
      execArgv: [`--max-old-space-size=${HEAP_MEBIBYTES}`],
      env: {
        ...Object.fromEntries(INHERITED.map((name) => [name, process.env[name]])),
        NODE_OPTIONS,
      },
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    this.child.on('message', (reply: CheckerReply) => this.settle?.(reply));
    this.child.on('error', (error) => this.stop(error.message));
    this.child.on('exit', (code, signal) => this.stop(`it exited with ${signal ?? code}`));
    // Only the timer of a task in progress keeps the host alive.
    this.child.unref();
    this.child.channel?.unref();
    this.started = this.reply(START_TIME).then(Boolean);
  }

  /** The value is copied in pieces, between which the event loop is free. */
  async run(task: CheckerTask, value: unknown): Promise<CheckerReply> {
    const began = performance.now();
    const pieces = new JsonPieces(value);
    let piece = pieces.next();
    for (; !pieces.isDone && !this.ending; piece = pieces.next()) {
      this.send({ piece, isRounded: false });
      await setImmediate();
    }
    this.send({ piece, task, isRounded: pieces.hasExactNumber });
    const reply = await this.reply(2 * this.limits.time + GRACE);
    if (reply) return reply;
    return { hasFailed: true, time: Math.max(performance.now() - began, this.limits.time) };
  }

  stop(why = 'it was stopped'): void {
    if (this.ending) return;
    this.ending = why;
    this.child.kill('SIGKILL');
    this.settle?.();
  }

  private send(message: CheckerMessage): void {
    if (!this.ending) this.child.send(message);
  }

  /** Undefined if the process ends first. It is ended if it has not replied in time. */
  private reply(time: number): Promise<CheckerReply | undefined> {
    if (this.ending) return Promise.resolve(undefined);
    return new Promise((resolve) => {
      const timer = setTimeout(() => this.stop('it did not answer in time'), time);
      this.settle = (reply) => {
        clearTimeout(timer);
        this.settle = undefined;
        resolve(reply);
      };
    });
  }
}
