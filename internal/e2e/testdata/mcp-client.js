// Drives a task with a question to its end through the official TypeScript SDK, and prints the last get_task.
// Usage: mcp-client.js ANSWER http URL, or mcp-client.js ANSWER stdio COMMAND ARG... The token is in FLEET_TOKEN.
'use strict';

const assert = require('node:assert/strict');

try {
  require.resolve('@modelcontextprotocol/sdk/client/index.js');
} catch {
  process.exit(77);
}
const { Client } = require('@modelcontextprotocol/sdk/client/index.js');
const { StdioClientTransport } = require('@modelcontextprotocol/sdk/client/stdio.js');
const { StreamableHTTPClientTransport } = require('@modelcontextprotocol/sdk/client/streamableHttp.js');

const [answer, transport, target, ...args] = process.argv.slice(2);

/** @returns {Promise<Client>} */
async function connect() {
  const client = new Client({ name: 'phonefleet-test', version: '1' });
  await client.connect(transport === 'http'
    ? new StreamableHTTPClientTransport(new URL(target), { requestInit: { headers: { Authorization: `Bearer ${process.env.FLEET_TOKEN}` } } })
    : new StdioClientTransport({ command: target, args, env: process.env }));
  return client;
}

/**
 * @param {Client} client
 * @param {string} name
 * @param {Record<string, unknown>} given
 * @returns {Promise<Record<string, any>>}
 */
async function call(client, name, given) {
  const result = await client.callTool({ name, arguments: given });
  assert.ok(!result.isError, `${name}: ${JSON.stringify(result.content)}`);
  assert.deepEqual(JSON.parse(result.content[0].text), result.structuredContent);
  return result.structuredContent;
}

/**
 * @param {Client} client
 * @param {string} name
 * @param {Record<string, unknown>} given
 * @param {string} field the one that the tool's error must name
 * @returns {Promise<void>}
 */
async function refused(client, name, given, field) {
  const result = await client.callTool({ name, arguments: given });
  assert.ok(result.isError && result.content[0].text.startsWith(`${field}: `), `${name}: ${JSON.stringify(result)}`);
}

/**
 * @param {Client} client
 * @param {string} id
 * @returns {Promise<Record<string, any>>} the task once it asks or has ended
 */
async function settled(client, id) {
  for (;;) {
    const task = await call(client, 'get_task', { task_id: id, wait_seconds: 20 });
    if (!['queued', 'running', 'recovering'].includes(task.status)) return task;
  }
}

/** @returns {Promise<void>} */
async function main() {
  let client = await connect();
  assert.equal(client.getServerVersion().name, 'phonefleet');
  const names = (await client.listTools()).tools.map((tool) => tool.name);
  for (const name of ['start_task', 'get_task', 'get_task_events', 'cancel_task', 'answer_task', 'get_device_status', 'list_devices', 'run_flow', 'run_suite', 'get_run']) {
    assert.ok(names.includes(name), `${name} is not among ${names}`);
  }
  const device = await call(client, 'get_device_status', { serial: process.env.SERIAL });
  assert.ok(device.connected, JSON.stringify(device));

  await refused(client, 'start_task', { instruction: 7 }, 'instruction');
  const request = {
    instruction: 'Open the Notes app, tap New note and type ${title} into Title',
    selector: { serial: device.device_serial },
    idempotency_key: transport,
  };
  const { task_id } = await call(client, 'start_task', request);
  await client.close();

  client = await connect();
  assert.equal((await call(client, 'start_task', request)).task_id, task_id);
  const waiting = await settled(client, task_id);
  assert.equal(waiting.waiting_for_user?.type, 'text', JSON.stringify(waiting));
  assert.equal(waiting.result, null);
  const question_id = waiting.waiting_for_user.id;
  await refused(client, 'answer_task', { task_id, question_id, answer: ' ' }, 'answer');
  await refused(client, 'answer_task', { task_id, question_id: 'another', answer }, 'question_id');
  await call(client, 'answer_task', { task_id, question_id, answer });
  const ended = await settled(client, task_id);

  const log = await call(client, 'get_task_events', { task_id });
  assert.deepEqual(log.events.map((event) => event.seq), log.events.map((_, i) => i + 1));
  assert.equal(log.events.at(-1).type, 'task_succeeded');
  assert.deepEqual(await call(client, 'get_task_events', { task_id, after_seq: log.next_after_seq }), { task_id, events: [], next_after_seq: log.events.length });
  assert.deepEqual(await call(client, 'cancel_task', { task_id }), { task_id, status: 'succeeded', cancellation_requested: false });
  await client.close();
  console.log(JSON.stringify(ended));
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
