import pg from 'pg';
import { PEM } from './certificate.mjs';
import { launch } from './launch.mjs';
import { median, range } from './measure.mjs';
import { withProfile } from './profile.mjs';

let databases = 0;

/** What a scenario works with. It ends every process and drops every database that it hands out. */
export class Bench {
  #cleanUps = [];

  constructor({ postgresUrl, quick, profile }) {
    Object.assign(this, { postgresUrl, quick, profile });
    this.warmUps = quick ? 1 : 3;
    this.rounds = quick ? 1 : 5;
    this.roundSeconds = quick ? 0.5 : 1;
  }

  async launch(program, options) {
    const child = await launch(program, options);
    this.onCleanUp(child.kill);
    return child;
  }

  /**
   * The echo server. `url(name, behaviour)` gives any number of virtual servers on it, and
   * `farUrl(distance, behaviour)` one on a distant origin of its own.
   */
  async echoServer(origins = 1) {
    const child = await this.launch('echo-server');
    const ports = await child.listen(origins);
    let next = 0;
    const url = (name, behaviour = {}) =>
      `http://127.0.0.1:${ports[next++ % origins]}/${name}?${new URLSearchParams(behaviour)}`;
    const farUrl = async (distance, behaviour = {}) =>
      `${await child.listenFar({ pem: PEM, ...distance })}/far${++next}?${new URLSearchParams(behaviour)}`;
    return { ...child, url, farUrl };
  }

  /** An empty database, as `{ url, query }`. */
  async database() {
    const name = `bench_${++databases}`;
    await execute(this.postgresUrl, `CREATE DATABASE ${name}`);
    this.onCleanUp(() => execute(this.postgresUrl, `DROP DATABASE ${name} WITH (FORCE)`));
    const url = new URL(name, this.postgresUrl).href;
    const client = new pg.Client(url);
    await client.connect();
    this.onCleanUp(() => client.end());
    return { url, query: async (sql, values) => (await client.query(sql, values)).rows };
  }

  /**
   * Runs each contender's `round()` to warm it up, then in turns, so that a busy moment of the
   * machine hits all alike. A round returns `{ value, cpu }`; this returns the medians of each.
   */
  async compare(work, contenders, rounds = this.rounds) {
    for (const _ of range(this.warmUps)) for (const { round } of contenders) await round();
    const samples = contenders.map(() => []);
    for (const turn of range(rounds * contenders.length)) {
      const index = (turn + Math.floor(turn / contenders.length)) % contenders.length;
      samples[index].push(await contenders[index].round());
    }
    // The profiler slows its process down, so it gets a round of its own.
    for (const { name, ours, child, round } of contenders) {
      if (this.profile && ours && child?.startProfile)
        await this.profiled(`${work} ${name}`, child, round);
    }
    return contenders.map(({ name, ours = false }, index) => {
      const values = samples[index].map(({ value }) => value);
      const cpu = median(samples[index].map(({ cpu }) => cpu));
      return { name, ours, value: median(values), cpu, rounds: values };
    });
  }

  /** Runs `task`; with `--profile`, also records the child's time during it. */
  profiled(title, child, task) {
    return this.profile ? withProfile(title, child, task) : task();
  }

  onCleanUp(cleanUp) {
    this.#cleanUps.push(cleanUp);
  }

  async cleanUp() {
    for (const cleanUp of this.#cleanUps.splice(0).reverse()) await cleanUp();
  }
}

async function execute(url, sql) {
  const client = new pg.Client(url);
  await client.connect();
  await client.query(sql).finally(() => client.end());
}
