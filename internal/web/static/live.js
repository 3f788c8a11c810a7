// Keeps the page up to date. A "refreshed" event on the document follows each change.
import { morph } from './morph.js';

const period = 2000;
const patience = 30_000;
const main = /** @type {HTMLElement} */ (document.querySelector('main'));
const stale = /** @type {HTMLElement} */ (document.getElementById('stale'));
let tag = '';
let latest = 0;

/**
 * @param {string} address
 * @param {RequestInit & {headers?: Record<string, string>}} [options]
 */
export function ask(address, options = {}) {
  return fetch(address, { ...options, headers: { ...options.headers, 'Fleet-Script': '1' } });
}

const relative = new Intl.RelativeTimeFormat('en', { style: 'short' });

/** @param {ParentNode} root */
function rewordTimes(root) {
  for (const time of root.querySelectorAll('time')) {
    const at = new Date(time.dateTime);
    const minutes = (at.getTime() - Date.now()) / 60_000;
    const size = Math.abs(minutes);
    let words = at.toLocaleDateString(undefined, { dateStyle: 'medium' });
    if (size < 1) words = minutes > 0.1 ? 'within a minute' : 'just now';
    else if (size < 90) words = relative.format(Math.round(minutes), 'minute');
    else if (size < 36 * 60) words = relative.format(Math.round(minutes / 60), 'hour');
    if (time.textContent !== words) time.textContent = words;
    time.title ||= at.toLocaleString();
  }
}

/** @param {string} count */
function showWaiting(count) {
  const badge = document.getElementById('waiting');
  if (badge && badge.textContent !== count) Object.assign(badge, { textContent: count, hidden: count === '0' });
}

const questionPlaces = () => [...main.querySelectorAll('.question')].map(card => `${card.id} ${/** @type {HTMLElement} */ (card).offsetTop}`);

/** A click that was meant for one question must not approve another that has just taken its place. @param {string[]} before */
function guardMovedQuestions(before) {
  const places = questionPlaces();
  main.querySelectorAll('.question').forEach((card, n) => {
    if (before.includes(places[n])) return;
    const buttons = [...card.querySelectorAll('button')];
    buttons.forEach(button => (button.disabled = true));
    setTimeout(() => buttons.forEach(button => (button.disabled = false)), 900);
  });
}

/** @param {Response} response */
async function failureOf(response) {
  return new Error(response.status === 401 ? 'You are signed out. Reload the page to sign in.' : await response.text());
}

/** Shows the page at an address in place of this one. @param {string} address */
export async function refresh(address) {
  const turn = ++latest;
  const response = await ask(address, { headers: { 'If-None-Match': tag }, signal: AbortSignal.timeout(patience) });
  if (response.status === 304) return;
  if (!response.ok) throw await failureOf(response);
  const fresh = new DOMParser().parseFromString(await response.text(), 'text/html');
  if (turn !== latest) return;
  tag = response.headers.get('ETag') ?? '';
  const before = questionPlaces();
  rewordTimes(fresh);
  morph(main, /** @type {HTMLElement} */ (fresh.querySelector('main')));
  guardMovedQuestions(before);
  showWaiting(fresh.getElementById('waiting')?.textContent ?? '0');
  document.dispatchEvent(new Event('refreshed'));
}

/** Says that the page may be out of date, until it no longer is. @param {Promise<void>} update */
export async function watch(update) {
  try {
    await update;
    stale.hidden = true;
  } catch (error) {
    const reason = error instanceof Error && error.name === 'Error' ? error.message : 'fleetd does not answer.';
    Object.assign(stale, { textContent: `This page may be out of date. ${reason}`, hidden: false });
  }
}

async function update() {
  rewordTimes(main);
  if (main.dataset.live) return refresh(location.pathname + location.search);
  const response = await ask('/ui/inbox/count', { signal: AbortSignal.timeout(patience) });
  if (!response.ok) throw await failureOf(response);
  showWaiting(await response.text());
}

/** A slow server is asked less often, and a hidden tab asks nothing. */
async function keepUpdating() {
  const began = performance.now();
  if (!document.hidden) await watch(update());
  setTimeout(keepUpdating, Math.min(patience, Math.max(period, 4 * (performance.now() - began))));
}

rewordTimes(main);
if (document.getElementById('waiting')) setTimeout(keepUpdating, period);
