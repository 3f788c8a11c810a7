// Pan, zoom, node details and a run's path, for the flow graph that the server has drawn.

/** The view is null until someone moves it, and the graph is fitted until then. @type {{x: number, y: number, scale: number} | null} */
let moved = null;
let picked = '';

const viewport = () => /** @type {HTMLElement | null} */ (document.querySelector('.viewport'));

/** A tall graph is shown from its top, at a size that can be read, unless all of it is asked for. @param {HTMLElement} port @param {boolean} whole */
function fitted(port, whole) {
  const svg = /** @type {SVGSVGElement} */ (port.firstElementChild);
  const { width, height } = svg.viewBox.baseVal;
  const tall = port.clientHeight / height;
  const scale = Math.min(1.1, port.clientWidth / width, whole ? tall : Math.max(tall, 0.7));
  return { scale, x: (port.clientWidth - width * scale) / 2, y: Math.max(0, (port.clientHeight - height * scale) / 2) };
}

function draw() {
  const port = viewport();
  if (!port) return;
  const { x, y, scale } = moved ?? fitted(port, false);
  /** @type {SVGSVGElement} */ (port.firstElementChild).style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
}

/** @param {HTMLElement} port @param {number} dx @param {number} dy */
function pan(port, dx, dy) {
  const view = moved ?? fitted(port, false);
  moved = { ...view, x: view.x + dx, y: view.y + dy };
  draw();
}

/** The point x, y stays where it is. A factor of 0 fits the graph. @param {HTMLElement} port @param {number} factor */
function zoom(port, factor, x = port.clientWidth / 2, y = port.clientHeight / 2) {
  const view = moved ?? fitted(port, false);
  const scale = Math.min(4, Math.max(0.02, view.scale * factor));
  moved = factor ? { scale, x: x - ((x - view.x) * scale) / view.scale, y: y - ((y - view.y) * scale) / view.scale } : fitted(port, true);
  draw();
}

/** Copies what the details say of each node onto the picture. */
export function decorate() {
  const port = viewport();
  if (!port) return;
  const details = new Map([.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll('.graph [data-key]'))].map(about => [about.dataset.key, about]));
  for (const [key, about] of details) about.hidden = key !== picked;
  port.firstElementChild?.setAttribute('role', 'group');
  for (const node of /** @type {NodeListOf<SVGGElement>} */ (port.querySelectorAll('[data-node]'))) {
    Object.assign(node, { tabIndex: 0, role: 'button', ariaPressed: String(node.dataset.node === picked) });
    node.dataset.standing = details.get(node.dataset.node)?.dataset.standing ?? '';
  }
  for (const edge of /** @type {NodeListOf<SVGGElement>} */ (port.querySelectorAll('[data-from]'))) {
    edge.classList.toggle('taken', JSON.parse(details.get(edge.dataset.from)?.dataset.taken || '[]').includes(edge.dataset.to));
  }
  draw();
}

/** @param {Element} target */
function pick(target) {
  picked = target.closest('[data-node]')?.getAttribute('data-node') ?? '';
  decorate();
}

/** @param {Event} event */
const portOf = event => (event.target instanceof Element ? /** @type {HTMLElement | null} */ (event.target.closest('.viewport')) : null);

document.addEventListener('pointerdown', down => {
  const port = portOf(down);
  if (!port || down.button !== 0 || !down.isPrimary) return;
  const ended = new AbortController();
  let last = down;
  document.addEventListener('pointermove', move => {
    if (!move.isPrimary || (last === down && Math.hypot(move.x - down.x, move.y - down.y) < 4)) return;
    pan(port, move.x - last.x, move.y - last.y);
    last = move;
  }, ended);
  document.addEventListener('pointercancel', () => ended.abort(), ended);
  document.addEventListener('pointerup', () => {
    ended.abort();
    if (last === down) pick(/** @type {Element} */ (down.target));
  }, ended);
});

document.addEventListener('wheel', event => {
  const port = portOf(event);
  if (!port || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  const box = port.getBoundingClientRect();
  zoom(port, Math.exp(-Math.max(-50, Math.min(50, event.deltaY)) / 200), event.x - box.x, event.y - box.y);
}, { passive: false });

document.addEventListener('click', event => {
  const factor = /** @type {HTMLElement} */ (event.target).dataset.zoom;
  const port = viewport();
  if (factor && port) zoom(port, Number(factor));
});

document.addEventListener('keydown', event => {
  const port = portOf(event);
  if (!port || event.ctrlKey || event.metaKey || event.altKey) return;
  const step = 60;
  const choose = () => pick(/** @type {Element} */ (event.target));
  /** @type {Record<string, () => void>} */
  const keys = {
    ArrowLeft: () => pan(port, step, 0), ArrowRight: () => pan(port, -step, 0), ArrowUp: () => pan(port, 0, step), ArrowDown: () => pan(port, 0, -step),
    '+': () => zoom(port, 1.25), '=': () => zoom(port, 1.25), '-': () => zoom(port, 0.8), 0: () => zoom(port, 0), Enter: choose, ' ': choose,
  };
  if (!keys[event.key]) return;
  event.preventDefault();
  keys[event.key]();
});

// A node that the keyboard reaches is brought into view.
document.addEventListener('focusin', event => {
  const port = portOf(event);
  if (!port || !(event.target instanceof SVGGElement) || !event.target.matches(':focus-visible')) return;
  const [node, box] = [event.target.getBoundingClientRect(), port.getBoundingClientRect()];
  if (node.top < box.top || node.bottom > box.bottom || node.left < box.left || node.right > box.right) {
    pan(port, box.x + box.width / 2 - node.x - node.width / 2, box.y + box.height / 2 - node.y - node.height / 2);
  }
});

document.addEventListener('refreshed', decorate);
addEventListener('resize', draw);
decorate();
