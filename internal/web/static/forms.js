// Sends forms without leaving the page, so that a refused one keeps all that was typed and chosen.
import { ask, refresh, watch } from './live.js';

const named = /\.(ya?ml|json|csv|tsv|txt)$/i;

/** @param {HTMLFormElement} form @param {string} message */
function showProblem(form, message) {
  const note = Object.assign(document.createElement('p'), { className: 'note fail problem', role: 'alert', textContent: message });
  note.dataset.added = '';
  if (form.matches('.stack, .sign-in')) {
    form.append(note);
    note.scrollIntoView({ block: 'nearest' });
    return;
  }
  note.classList.add('toast');
  note.addEventListener('click', () => note.remove());
  document.body.append(note);
  setTimeout(() => note.remove(), 15_000);
}

/** Of a folder, only what a task file can name is sent. @param {HTMLFormElement} form @param {HTMLElement | null} button */
export function bodyOf(form, button) {
  const data = new FormData(form, button);
  const folder = data.getAll('folder');
  data.delete('folder');
  for (const file of folder) {
    if (file instanceof File && named.test(file.name)) data.append('folder', file, file.webkitRelativePath);
  }
  return data;
}

/** @param {HTMLFormElement} form @param {HTMLElement | null} button */
async function send(form, button) {
  const response = await ask(button?.getAttribute('formaction') ?? form.getAttribute('action') ?? '', { method: 'POST', body: bodyOf(form, button) });
  const next = response.headers.get('Location');
  if (!response.ok || !next) return showProblem(form, await response.text());
  if (!form.dispatchEvent(new CustomEvent('accepted', { detail: { next }, cancelable: true }))) return;
  if (next === location.pathname + location.search && !form.hasAttribute('data-reloads')) {
    form.reset();
    return watch(refresh(next));
  }
  location.assign(next);
}

/** @param {HTMLFormElement} form */
function filter(form) {
  const filled = [...new FormData(form)].filter(([, value]) => value).map(([name, value]) => [name, String(value)]);
  const address = form.getAttribute('action') + (filled.length ? `?${new URLSearchParams(filled)}` : '');
  history.replaceState(null, '', address);
  watch(refresh(address));
}

document.addEventListener('submit', async event => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (form.dataset.wholePage && event.submitter && !form.ariaBusy) {
    form.ariaBusy = 'true';
    const { submitter } = event;
    const { textContent } = submitter;
    submitter.textContent = form.dataset.wholePage;
    addEventListener('pageshow', () => ([form.ariaBusy, submitter.textContent] = [null, textContent]), { once: true });
    return;
  }
  event.preventDefault();
  if (form.hasAttribute('data-filter')) return filter(form);
  if (form.hasAttribute('data-own') || form.ariaBusy || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  document.querySelectorAll('.problem').forEach(note => note.remove());
  form.ariaBusy = 'true';
  try {
    await send(form, event.submitter);
  } catch {
    showProblem(form, 'fleetd did not answer, or a chosen file has changed since. Look whether this went through before you send it again.');
  }
  form.ariaBusy = null;
});

let typing = 0;
document.addEventListener('input', event => {
  const form = /** @type {HTMLInputElement} */ (event.target).form;
  if (!form?.hasAttribute('data-filter')) return;
  clearTimeout(typing);
  typing = setTimeout(() => filter(form), event instanceof InputEvent ? 250 : 0);
});

document.addEventListener('keydown', event => {
  if (event.key === 'Enter' && (event.ctrlKey || event.metaKey) && event.target instanceof HTMLTextAreaElement) {
    event.target.form?.requestSubmit(event.target.form.querySelector('button'));
  }
});
