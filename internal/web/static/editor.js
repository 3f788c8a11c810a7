// The flow editor: line numbers, and lint results and a graph that follow the typing.
import { bodyOf } from './forms.js';
import { decorate } from './graph.js';
import { ask, watch } from './live.js';

/** @param {HTMLFormElement} form */
function start(form) {
  const source = /** @type {HTMLTextAreaElement} */ (form.querySelector('[name=source]'));
  const gutter = /** @type {HTMLElement} */ (form.querySelector('.gutter'));
  const checked = /** @type {HTMLElement} */ (document.getElementById('checked'));
  let kept = source.value;
  let typing = 0;

  function number() {
    const faulty = new Set([...checked.querySelectorAll('[data-line]')].map(finding => Number(finding.getAttribute('data-line'))));
    gutter.textContent = source.value.split('\n').map((_, n) => `${faulty.has(n + 1) ? '● ' : ''}${n + 1}\n`).join('') + '\n\n';
    gutter.scrollTop = source.scrollTop;
  }

  async function check() {
    const sent = source.value;
    const response = await ask('/ui/flows/check', { method: 'POST', body: bodyOf(form, null) });
    const answer = await response.text();
    if (!response.ok) throw new Error(answer);
    if (sent !== source.value) return;
    checked.innerHTML = answer; // the server's template, which has escaped every text
    decorate();
    number();
  }

  /** @param {number} line */
  function goTo(line) {
    const lines = source.value.split('\n');
    const from = lines.slice(0, line - 1).reduce((length, text) => length + text.length + 1, 0);
    source.focus();
    source.setSelectionRange(from, from + (lines[line - 1]?.length ?? 0));
    source.scrollTo(0, (line - 4) * parseFloat(getComputedStyle(source).lineHeight));
  }

  source.addEventListener('scroll', () => (gutter.scrollTop = source.scrollTop));
  source.addEventListener('input', () => {
    number();
    clearTimeout(typing);
    typing = setTimeout(() => watch(check()), 350);
  });
  checked.addEventListener('click', event => {
    const line = /** @type {HTMLElement} */ (event.target).dataset.go;
    if (line) goTo(Number(line));
  });

  // Running does not save, so the editor stays, and links to the task.
  form.addEventListener('accepted', event => {
    const { next } = /** @type {CustomEvent<{next: string}>} */ (event).detail;
    if (!next.startsWith('/ui/tasks/')) {
      kept = source.value;
      return;
    }
    event.preventDefault();
    /** @type {HTMLInputElement} */ (form.querySelector('[name=nonce]')).value += '+';
    const link = /** @type {HTMLAnchorElement} */ (document.getElementById('started'));
    Object.assign(link, { href: next, hidden: false }).focus();
  });
  addEventListener('beforeunload', event => source.value !== kept && event.preventDefault());
  number();
}

const editor = document.getElementById('editor');
if (editor instanceof HTMLFormElement) start(editor);
