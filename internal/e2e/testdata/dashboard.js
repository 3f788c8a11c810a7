// Uses the dashboard as a tester would. dashboard_browser_test.go starts it, and then judges by the phones' records.
const assert = require('node:assert/strict');
const { chromium } = require('playwright-core');

/** @typedef {import('playwright-core').Page} Page */

const { CHROMIUM, DASHBOARD, ELSEWHERE, TOKEN, PAY_TASK, PAYER, IN_HAND } = /** @type {Record<string, string>} */ (process.env);
const markup = '<img src=x onerror=alert(1)><b>hi</b>';

/** @param {Page} page @param {string} name */
const press = (page, name) => page.getByRole('button', { name, exact: true }).click();
/** @param {Page} page @param {string} name */
const follow = (page, name) => page.getByRole('link', { name }).first().click();
/** @param {Page} page @param {string} selector @param {string | RegExp} hasText */
const see = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor();

/** By keyboard alone. @param {Page} page */
async function signIn(page) {
  await page.goto(`${DASHBOARD}/ui/submit`);
  await page.getByLabel('Token').fill('wrong');
  await page.keyboard.press('Enter');
  await see(page, '[role=alert]', 'does not know that token');
  await page.getByLabel('Token').fill(TOKEN);
  await page.keyboard.press('Enter');
  await see(page, 'h1', 'New task');
  assert.equal(await page.evaluate(() => document.cookie), '');
}

/** @param {Page} page */
async function submitAndApprove(page) {
  await page.getByText('A file', { exact: true }).click();
  await page.locator('[name=file]').setInputFiles(PAY_TASK);
  await page.getByLabel('Phones').fill('device=no-such-phone');
  await press(page, 'Submit');
  await see(page, '[role=alert]', 'no-such-phone');
  assert.equal(await page.getByLabel('Phones').inputValue(), 'device=no-such-phone');
  await page.getByLabel('Phones').fill(`device=${PAYER}`); // the file is still chosen
  await press(page, 'Submit');
  await page.waitForURL(/tasks/);
  const task = page.url();
  await page.locator('.filmstrip .screen rect').first().waitFor();
  await see(page, '#waiting', '1');
  await follow(page, 'Inbox');
  await see(page, '.question h2', 'Pay');
  await page.waitForFunction(() => /** @type {HTMLImageElement} */ (document.querySelector('.question img')).naturalWidth > 0);
  await press(page, 'Approve');
  await see(page, 'h2', 'Nobody is needed');
  await page.goto(task);
  await see(page, 'h1 + .badge', 'Passed');
  await see(page, '.odds .chosen', 'Pay');
}

/** @param {Page} page */
async function submitAndCancel(page) {
  await follow(page, 'New task');
  await page.locator('[name=goal]').fill('Open Settings > System > Reset options and erase all data');
  await page.getByLabel('Phones').fill(`device=${PAYER}`);
  await press(page, 'Submit');
  await see(page, 'h1 + .badge', 'Needs a person');
  await press(page, 'Cancel task');
  await see(page, 'h1 + .badge', 'Cancelled');
}

/** @param {Page} page */
async function useByHand(page) {
  await follow(page, 'Rack');
  await page.getByRole('searchbox').pressSequentially(IN_HAND);
  await page.locator(`[id="phone-${PAYER}"]`).waitFor({ state: 'detached' });
  assert.equal(await page.locator(':focus').inputValue(), IN_HAND);
  await follow(page, IN_HAND);
  await press(page, 'Lease it');

  const idle = () => page.locator('#hand:not([aria-busy]) .elements li').first().waitFor();
  /** Clicks the picture where the list of elements says that one is. @param {string | RegExp} hasText */
  const clickOn = async hasText => {
    await idle();
    await page.locator('.elements span', { hasText }).first().hover();
    const box = await page.locator('.outline').boundingBox();
    assert.ok(box);
    await page.mouse.click(box.x + box.width / 2, box.y + box.height / 2);
    await idle();
  };
  await clickOn(/^Notes$/);
  await clickOn('New note');
  await clickOn(/^Title$/);
  await page.getByLabel('Text to type').fill(markup);
  await press(page, 'Type');
  await page.getByText('Inspect', { exact: true }).click();
  await clickOn(markup);
  await see(page, '.inspector dd', markup);
  await press(page, 'Copy selector');
  await see(page, '.said', 'Copied');
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), '{"target": "id:note_title"}');
  assert.equal(await page.locator('main img[src=x], main b').count(), 0);
  for (const key of ['Back', 'Home']) {
    await press(page, key);
    await idle();
  }
  await press(page, 'Give it back');
  await see(page, 'h1', 'Rack');
}

/** @param {Page} page */
async function editAndRunAFlow(page) {
  const flow = JSON.stringify({
    start_node_id: 'open',
    nodes: {
      open: { type: 'ACTION_LAUNCH_APP', params: { package_name: 'com.example.notes' }, next: 'new' },
      new: { type: 'ACTION_CLICK', params: { target: 'id:new_note', optional: true }, next: 'type' },
      type: { type: 'ACTION_INPUT_TEXT', label: markup, params: { target: 'id:note_title', text: markup }, next: 'choose' },
      choose: { type: 'CONDITION_SWITCH', params: { expression: 'input_success == false' }, branches: { true: 'never', false: 'check' } },
      never: { type: 'ACTION_GLOBAL_KEY', params: { key: 'home' }, next: 'check' },
      check: { type: 'ACTION_ASSERT_SCREEN', params: { text: markup } },
    },
  }, null, 2);
  await follow(page, 'Flows');
  await follow(page, 'Write a flow');
  await page.locator('[name=source]').fill(flow.replace('ACTION_CLICK', 'ACTION_CLIK'));
  await see(page, '.findings', 'did you mean "ACTION_CLICK"');
  await page.locator('[name=source]').fill(flow);
  await page.locator('.findings .fail').first().waitFor({ state: 'detached' });
  await page.locator('[data-node=type]').click();
  await see(page, '.details h3:visible', markup);
  const width = async () => (await page.locator('.viewport svg').boundingBox())?.width ?? 0;
  const fitted = await width();
  await press(page, 'Zoom in');
  assert.ok((await width()) > fitted);

  await page.getByLabel('Name').fill('note');
  await press(page, 'Save');
  await see(page, 'h1', 'note');
  await page.getByText('Run it as it stands').click();
  await page.getByLabel('Phones').fill(`device=${IN_HAND}`);
  await press(page, 'Run');
  await page.goto(DASHBOARD + (await page.getByRole('link', { name: 'Watch its path' }).getAttribute('href')));
  await see(page, 'h1 + .badge', 'Passed');
  const marked = await page.locator('[data-node][data-standing=visited], .taken').evaluateAll(all => all.map(({ dataset }) => dataset.node ?? `${dataset.from}>${dataset.to}`));
  assert.deepEqual(marked.sort(), ['check', 'choose', 'choose>check', 'new', 'new>type', 'open', 'open>new', 'type', 'type>choose']);
  await page.getByText('Last UI tree').click();
  await see(page, '.attempt pre', markup);
  assert.equal(await page.locator('main img[src=x]').count(), 0);
}

/** @param {Page} page */
async function comeFromElsewhere(page) {
  await page.goto(ELSEWHERE);
  const [refusal] = await Promise.all([page.waitForResponse(/submit/), press(page, 'Send')]);
  assert.equal(refusal.status(), 403);
  assert.match((await refusal.request().headerValue('cookie')) ?? '', /phonefleet/);
  await see(page, 'body', 'another origin');
}

(async () => {
  const browser = await chromium.launch({ executablePath: CHROMIUM, args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1', '--no-proxy-server', '--disable-gpu', '--disable-quic'] });
  const page = await (await browser.newContext({ viewport: { width: 1280, height: 1000 }, permissions: ['clipboard-read', 'clipboard-write'] })).newPage();
  page.setDefaultTimeout(Number(process.env.PATIENCE ?? 90_000));
  /** @type {string[]} */
  const problems = [];
  page.on('pageerror', error => problems.push(String(error)));
  page.on('dialog', dialog => problems.push(`a dialog: ${dialog.message()}`) && dialog.accept());
  page.on('console', line => line.text().includes('Content Security Policy') && problems.push(line.text()));
  page.on('request', request => /^http:\/\/127\.0\.0\.1:|^data:/.test(request.url()) || problems.push(`loaded ${request.url()}`));
  try {
    for (const step of [signIn, submitAndApprove, submitAndCancel, useByHand, editAndRunAFlow, comeFromElsewhere]) await step(page);
    assert.deepEqual(problems, []);
  } catch (error) {
    console.error(error, problems, page.url(), await page.locator('body').innerText());
    process.exitCode = 1;
  }
  await browser.close();
})();
