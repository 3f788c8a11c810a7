// A phone in hand. It is read when the page opens, after each action, and when asked: never on a timer.
import { ask } from './live.js';

/**
 * @typedef {{left: number, top: number, right: number, bottom: number}} Rect
 * @typedef {{role: string, label: string, text: string, description: string, id: string, class?: string, bounds: Rect, selector: string}} Inspected
 * @typedef {{picture: string, bounds: Rect, elements: Inspected[], trouble: string}} Sight
 * @typedef {{outcome: string, message: string, question?: {prompt: string}}} Result
 * @typedef {[name: string, value: string | number][]} Command
 */

/** @param {string} tag @param {string} textContent */
const make = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });

/** @param {Rect} b */
const area = b => (b.right - b.left) * (b.bottom - b.top);

/** @param {HTMLElement} root */
function start(root) {
  /** @param {string} selector */
  const part = selector => /** @type {HTMLElement} */ (root.querySelector(selector));
  const picture = /** @type {HTMLImageElement} */ (part('img'));
  const typed = /** @type {HTMLInputElement} */ (part('[name=text]'));
  /** @type {Sight | undefined} */
  let sight;
  /** @type {Inspected | undefined} */
  let chosen;

  /** @param {string} textContent @param {string} tone */
  const say = (textContent, tone = '') => Object.assign(part('.said'), { textContent, className: `said note ${tone}` });
  const inspecting = () => root.querySelector('[value=inspect]:checked') !== null;
  const size = () => (sight?.picture ? [picture.naturalWidth, picture.naturalHeight] : [sight?.bounds.right ?? 0, sight?.bounds.bottom ?? 0]);

  /** @param {string} path @param {Command} fields */
  async function post(path, fields) {
    const body = new URLSearchParams(fields.map(([name, value]) => [name, String(value)]));
    const response = await ask(root.dataset.lease + path, { method: 'POST', body });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }

  /** Does one thing at a time, so that nobody taps a picture that an earlier tap has outdated. @param {() => Promise<void>} work */
  async function alone(work) {
    if (root.ariaBusy) return;
    root.ariaBusy = 'true';
    try {
      await work();
    } catch (error) {
      say(error instanceof TypeError ? 'fleetd did not answer. Look again before you repeat anything.' : /** @type {Error} */ (error).message, 'fail');
    }
    root.ariaBusy = null;
  }

  /** @param {Inspected | undefined} element */
  function outline(element) {
    const box = part('.outline');
    box.hidden = !element;
    if (!element) return;
    const [width, height] = size();
    const { left, top, right, bottom } = element.bounds;
    box.style.inset = [top / height, 1 - right / width, 1 - bottom / height, left / width].map(share => `${100 * share}%`).join(' ');
  }

  /** @param {Inspected | undefined} element */
  function inspect(element) {
    outline((chosen = element));
    part('.inspector').hidden = !element;
    if (!element) return;
    const { left, top, right, bottom } = element.bounds;
    part('.inspector h2').textContent = element.label || element.role;
    part('.inspector .command').textContent = element.selector;
    const facts = { Role: element.role, Id: element.id, Text: element.text, Description: element.description, Class: element.class, Bounds: `${left},${top} to ${right},${bottom}` };
    part('.inspector .facts').replaceChildren(...Object.entries(facts).filter(([, value]) => value).map(([name, value]) => {
      const fact = make('div', '');
      fact.append(make('dt', name), make('dd', value ?? ''));
      return fact;
    }));
  }

  async function look() {
    const seen = /** @type {Sight} */ (await post('/look', []));
    picture.src = seen.picture || '/ui/static/no-screen.svg';
    await picture.decode();
    sight = seen;
    inspect(undefined);
    part('.elements').replaceChildren(...seen.elements.map(element => {
      const [item, button] = [make('li', ''), make('button', '')];
      button.append(make('small', element.role), make('span', element.label || element.id));
      button.addEventListener('click', () => {
        inspect(element);
        part('[data-tap]').focus();
      });
      for (const event of ['focus', 'pointerenter']) button.addEventListener(event, () => outline(element));
      button.addEventListener('pointerleave', () => outline(chosen));
      item.append(button);
      return item;
    }));
    if (seen.trouble) say(seen.trouble, 'flaky');
  }

  /** The key makes a command that is sent again the same command. @param {Command} command */
  const send = (command, key = crypto.getRandomValues(new Uint32Array(4)).join('-'), approve = '') => alone(async () => {
    const goOn = part('.go-on button');
    part('.go-on').hidden = true;
    const result = /** @type {Result} */ (await post('/control', [...command, ['key', key], ['approve', approve]]));
    if (result.question || result.outcome === 'unfinished') {
      const approves = result.question && goOn.hasAttribute('data-approves');
      say(result.question ? `${result.question.prompt} Nothing was sent.${approves ? '' : ' It needs an approver.'}` : 'The phone is not done yet.', 'flaky');
      Object.assign(goOn, { textContent: approves ? 'Approve and send' : 'Go on', onclick: () => send(command, key, approves ? 'yes' : '') });
      part('.go-on').hidden = false;
      return;
    }
    say(result.message, result.outcome === 'done' ? 'pass' : 'fail');
    if (result.outcome === 'done' && command[0][0] === 'text') typed.value = '';
    await look();
  });

  const lookAgain = () => alone(async () => {
    say('Click to tap, and drag to swipe. A risky tap asks first.');
    await look();
  });

  /** @param {PointerEvent} event */
  function pixelOf(event) {
    const [box, [width, height]] = [picture.getBoundingClientRect(), size()];
    /** @param {number} share @param {number} length */
    const within = (share, length) => Math.max(0, Math.min(length - 1, Math.round(share * length)));
    return [within((event.x - box.x) / box.width, width), within((event.y - box.y) / box.height, height)];
  }

  /** @param {number[]} pixel */
  const elementAt = ([x, y]) => sight?.elements
    .filter(({ bounds: b }) => x >= b.left && x < b.right && y >= b.top && y < b.bottom)
    .sort((a, b) => area(a.bounds) - area(b.bounds))[0];

  /** @param {number[]} numbers */
  const touch = numbers => send(numbers.map(n => ['at', Math.floor(n)]));

  picture.addEventListener('pointerdown', down => {
    if (down.button !== 0 || !sight || root.ariaBusy) return;
    picture.setPointerCapture(down.pointerId);
    picture.onpointerup = up => {
      picture.onpointerup = null;
      if (inspecting()) inspect(elementAt(pixelOf(down)));
      else touch(Math.hypot(up.x - down.x, up.y - down.y) < 8 ? pixelOf(down) : [...pixelOf(down), ...pixelOf(up)]);
    };
  });
  picture.addEventListener('pointermove', event => inspecting() && outline(elementAt(pixelOf(event))));
  picture.addEventListener('pointerleave', () => outline(chosen));
  part('form').addEventListener('submit', () => send([['text', typed.value]]));
  part('[data-look]').addEventListener('click', lookAgain);
  part('[data-tap]').addEventListener('click', () => chosen && touch([(chosen.bounds.left + chosen.bounds.right) / 2, (chosen.bounds.top + chosen.bounds.bottom) / 2]));
  part('[data-copy]').addEventListener('click', () => navigator.clipboard.writeText(chosen?.selector ?? '').then(
    () => say('Copied. Paste it as the params of an ACTION_CLICK.', 'pass'),
    () => say('The browser refused to copy. Click the selector and copy it yourself.', 'flaky'),
  ));
  for (const key of root.querySelectorAll('[data-press]')) key.addEventListener('click', () => send([['press', key.getAttribute('data-press') ?? '']]));
  lookAgain();
}

/** @type {HTMLElement | null} */
let started = null;

function startOnce() {
  const root = document.getElementById('hand');
  if (root && root !== started) start((started = root));
}

document.addEventListener('refreshed', startOnce);
startOnce();
