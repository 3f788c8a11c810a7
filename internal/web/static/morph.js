// Changes a part of the page to match a newer copy, and keeps focus, scrolling, typed text and open details.

/** @param {Node} node */
const idOf = node => (node instanceof Element ? node.id : '');

/** @param {Node} node */
const isOurs = node => node instanceof Element && node.hasAttribute('data-added');

/**
 * @param {Element} old
 * @param {Element} fresh
 */
function copyAttributes(old, fresh) {
  /** @param {string} name */
  const isUsers = name => name === 'open' || name === 'aria-busy';
  for (const { name } of [...old.attributes]) {
    if (!fresh.hasAttribute(name) && !isUsers(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value && !isUsers(name)) old.setAttribute(name, value);
  }
}

/**
 * Children are matched by id, or else by their order. Those marked data-keep or data-added belong to a script.
 * @param {Node} old
 * @param {Node} fresh
 */
export function morph(old, fresh) {
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.hasAttribute('data-keep') || old.isEqualNode(fresh)) return;
  copyAttributes(old, fresh);

  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  /** @param {Node} node */
  const kindOf = node => `${node.nodeName}#${idOf(node)}`;
  for (const child of [...old.childNodes].reverse().filter(child => !isOurs(child))) {
    if (!spare.get(kindOf(child))?.push(child)) spare.set(kindOf(child), [child]);
  }
  const pairs = [...fresh.childNodes].map(wanted => ({ wanted, kept: spare.get(kindOf(wanted))?.pop() }));
  for (const unused of [...spare.values()].flat()) unused.remove();

  // Moving an element takes its focus, so texts make way for elements.
  let cursor = old.firstChild;
  for (const { wanted, kept } of pairs) {
    while (cursor && cursor !== kept && (isOurs(cursor) || (kept instanceof Element && !(cursor instanceof Element)))) cursor = cursor.nextSibling;
    if (kept && kept === cursor) cursor = cursor.nextSibling;
    else old.insertBefore(kept ?? wanted, cursor);
    if (kept) morph(kept, wanted);
  }
}
