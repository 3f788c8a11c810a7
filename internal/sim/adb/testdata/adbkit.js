// Drives one phone with adbkit. Usage: node adbkit.js PORT SERIAL APK
'use strict';
const assert = require('node:assert/strict');
const { randomBytes } = require('node:crypto');
const { once } = require('node:events');
const { Readable } = require('node:stream');

const [port, serial, apk] = process.argv.slice(2);
// Without a port, adbkit would use adb's default one.
assert.ok(Number(port) > 0, 'no port given');
// When its server is gone, adbkit runs adb to start one.
for (const name of ['execFile', 'spawn']) {
  require('node:child_process')[name] = () => assert.fail('adbkit tried to start a program');
}
try {
  require.resolve('@devicefarmer/adbkit');
} catch {
  process.exit(77);
}
const { Adb } = require('@devicefarmer/adbkit');

const client = Adb.createClient({ host: '127.0.0.1', port: Number(port) });
const phone = client.getDevice(serial);
const readAll = async (stream) => Adb.util.readAll(await stream);
const extra = 'com.example.extra';

async function discovery() {
  assert.equal(await client.version(), 41);
  assert.equal((await client.listDevices()).find((d) => d.id === serial).type, 'device');
  const tracker = await client.trackDevices();
  if (tracker.deviceList.length === 0) await once(tracker, 'changeSet');
  assert.equal(tracker.deviceList[0].id, serial);
  tracker.end();
}

async function identity() {
  assert.equal(await phone.getState(), 'device');
  assert.equal((await phone.getProperties())['ro.product.model'], 'Sim Phone');
  assert.equal((await phone.getFeatures())['android.hardware.touchscreen'], true);
}

async function boot() {
  await phone.waitBootComplete();
}

async function commands() {
  const text = `it's "$(quoted)" 你好`;
  assert.equal(String(await readAll(phone.shell(['echo', text]))), `${text}\n`);
  await readAll(phone.shell('input keyevent HOME'));
  assert.equal((await readAll(phone.screencap())).toString('latin1', 0, 8), '\x89PNG\r\n\x1a\n');
}

async function log() {
  const reader = await phone.openLogcat();
  // Entries that were already there may pass before anything listens.
  const next = new Promise((resolve, reject) => {
    reader.on('entry', (e) => e.message.includes('com.example.shop') && resolve(e));
    reader.on('error', reject);
    reader.on('end', () => reject(new Error('the log ended')));
  });
  await phone.startActivity({ component: 'com.example.shop/.MainActivity' });
  const entry = await next;
  assert.equal(entry.tag, 'ActivityManager');
  assert.equal(entry.priority, 4);
  reader.end();
}

async function files() {
  const data = randomBytes(200001);
  await once(await phone.push(Readable.from([data], { objectMode: false }), '/sdcard/data'), 'end');
  assert.equal((await phone.stat('/sdcard/data')).size, data.length);
  assert.deepEqual((await phone.readdir('/sdcard')).map((f) => f.name), ['data']);
  assert.ok(data.equals(await readAll(phone.pull('/sdcard/data'))));
  await assert.rejects(phone.stat('/sdcard/none'), { code: 'ENOENT' });
}

async function packages() {
  await phone.install(apk);
  assert.equal(await phone.isInstalled(extra), true);
  assert.ok((await phone.getPackages()).includes(extra));
  await phone.startActivity({ component: `${extra}/.MainActivity`, wait: true });
  await assert.rejects(phone.startActivity({ component: `${extra}/.None` }), /does not exist/);
  await phone.clear(extra);
  await phone.uninstall(extra);
  assert.equal(await phone.isInstalled(extra), false);
  await assert.rejects(phone.installRemote('/sdcard/data'), /INSTALL_PARSE_FAILED_NOT_APK/);
}

async function forwards() {
  await phone.forward('tcp:0', 'tcp:6790');
  assert.deepEqual((await phone.listForwards()).map((f) => [f.serial, f.remote]), [[serial, 'tcp:6790']]);
  await assert.rejects(phone.openTcp(6790), /closed/);
}

(async () => {
  for (const step of [discovery, identity, boot, log, commands, files, packages, forwards]) {
    console.log(step.name);
    await step();
  }
  process.exit(0);
})();
setTimeout(() => assert.fail('the last step never finished'), 60_000);
