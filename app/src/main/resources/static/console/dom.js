// All of the page is built here. A string child becomes a text node, so users' text is never read as markup.

export function element(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function shape(tag, attributes = {}, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

/** A picture that shrinks to fit its card, unless it is so wide that it could then not be read. */
export function drawing(label, width, height, ...children) {
  return shape('svg', {'class': width > 1400 ? null : 'fitted', width, height, 'viewBox': `0 0 ${width} ${height}`, 'aria-label': label}, children);
}

const present = children => children.flat(Infinity).filter(child => child != null && child !== false);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value != null) {
      node.setAttribute(name, value);
    }
  }
  node.append(...present(children));
  return node;
}

/**
 * Makes a node's content equal to some new nodes. It changes what is there in place, so that a poll takes away no click, focus
 * or selection. The new nodes may thus never be shown, and must have no listeners.
 */
export function show(parent, ...children) {
  const next = present(children).map(child => (child instanceof Node ? child : new Text(child)));
  next.forEach((child, index) => {
    const old = parent.childNodes[index];
    if (!old) {
      parent.append(child);
    } else if (old.nodeName !== child.nodeName) {
      old.replaceWith(child);
    } else if (!old.isEqualNode(child)) {
      patch(old, child);
    }
  });
  while (parent.childNodes.length > next.length) {
    parent.lastChild.remove();
  }
}

function patch(old, node) {
  if (old instanceof Text) {
    old.data = node.data;
    return;
  }
  old.getAttributeNames().filter(name => name !== 'open' && !node.hasAttribute(name)).forEach(name => old.removeAttribute(name));
  [...node.attributes].forEach(({name, value}) => old.getAttribute(name) !== value && old.setAttribute(name, value));
  show(old, ...node.childNodes);
}

/** Calls a listener with the value of a `data-` attribute, when something within a node that has it is clicked. */
export function onClickOf(parent, name, listener) {
  parent.addEventListener('click', event => {
    const target = event.target.closest(`[data-${name}]`);
    if (target) {
      listener(target.dataset[name]);
    }
  });
}

export function button(label, listener) {
  const node = element('button', {class: 'plain', type: 'button'}, label);
  node.addEventListener('click', () => listener());
  return node;
}

/** Takes each choice's value and text. */
export const select = (label, choices) =>
  element('select', {'aria-label': label}, choices.map(([value, text]) => element('option', {value}, text)));

export const card = (title, ...children) => element('section', {class: 'card'}, element('h3', {}, title), ...children);

export const note = (...text) => element('p', {class: 'note'}, text);

export const warning = (...text) => element('p', {class: 'warning'}, text);

export const problem = text => element('p', {class: 'problem', role: 'alert'}, text);

export const badge = state => element('span', {class: 'state', 'data-state': state}, state.replace('_', ' '));

/** Labelled figures. Those without a value are left out. */
export function figures(values) {
  return element('dl', {class: 'figures'}, Object.entries(values)
    .filter(([, value]) => value != null)
    .map(([label, value]) => element('div', {}, element('dt', {}, label), element('dd', {}, value))));
}
