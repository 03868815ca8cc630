// What every client must do: list a tool, wait while its call needs approval, and pass on the result.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { startIssuesServer } from './issues-server.mjs';
import { startMockModel } from './mock-model.mjs';

const TOOL = 'issues_create_issue';
const ARGUMENTS = { title: 'The build is red' };
/** Long enough for a second progress notification, and for a client that would not wait to give up. */
const TIME_TO_DECIDE = 6000;

/** The scenario's `start` runs the client, and its `approvers` is the field of the server. */
export async function checkApprovedCall({ start, approvers, showsForm }, gateway, setup) {
  const { api, origin } = gateway;
  const { user } = setup;
  const server = await startIssuesServer();
  const model = await startMockModel(TOOL, ARGUMENTS);
  await api('PUT', 'mcp-servers/issues', { endpoint: server.url, approvers });
  await api('POST', 'mcp-servers/refresh');
  const key = await gateway.createKey(user);
  const approvals = () => api('GET', 'approvals?status=all', undefined, key);
  const calls = async () => (await api('GET', `calls?userId=${user}`)).items;

  const client = start({ ...setup, origin, key, modelUrl: model.url, prompt: 'File an issue.' });
  try {
    await until(async () => client.hasEnded || (await approvals()).length > 0);
    assert(model.seen.tool, 'The client did not offer the tool to its model.');
    assert.deepEqual(model.seen.tool.parameters.required, ['title']);

    await sleep(TIME_TO_DECIDE);
    assert(!model.seen.result, `The call did not wait. The model got ${model.seen.result}`);
    const waiting = await approvals();
    assert.deepEqual(pick(waiting, 'tool', 'arguments', 'status'), [[TOOL, ARGUMENTS, 'pending']]);
    assert.deepEqual([server.issues, await calls()], [[], []]);

    if (showsForm) {
      assert.equal(client.forms.length, 1, 'The user should be asked once.');
      assert.match(client.forms[0].message, new RegExp(`run ${TOOL}.*${ARGUMENTS.title}`, 's'));
      client.forms[0].submit({ approve: true });
    } else {
      const decider = approvers === 'Requester' ? key : undefined;
      await api('POST', `approvals/${waiting[0].id}/decide`, { approved: true }, decider);
    }

    await until(() => client.hasEnded);
    assert.equal(client.child.exitCode, 0, 'The client did not end well.');
    assert.deepEqual(pick(server.issues, 'title'), [[ARGUMENTS.title]]);
    assert.match(model.seen.result, new RegExp(`Created issue ${server.issues[0].id}`));
    await until(async () => (await calls())[0]?.outcome !== 'running');
    assert.deepEqual(pick(await calls(), 'tool', 'outcome'), [[TOOL, 'ok']]);
    assert.deepEqual(pick(await approvals(), 'status'), [['used']]);
  } catch (error) {
    error.message += `\n\nThe client wrote:\n${client.output}`;
    throw error;
  } finally {
    client.child.kill();
    model.close();
    server.close();
  }
}

const pick = (rows, ...fields) => rows.map((row) => fields.map((field) => row[field]));

async function until(condition) {
  const deadline = Date.now() + 150_000;
  while (!(await condition())) {
    assert(Date.now() < deadline, `Timed out on ${condition}`);
    await sleep(200);
  }
}
