// All of the page is built here. A string child becomes a text node, so users' text is never read as markup.

export function element(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function shape(tag, attributes = {}, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(child => child != null && child !== false));
  return node;
}

/** Leaves equal content alone, so that a poll does not take away a selection or the focus. */
export function show(parent, ...children) {
  const next = children.flat().filter(Boolean);
  const same = next.length === parent.childNodes.length
    && next.every((child, index) => child.isEqualNode(parent.childNodes[index]));
  if (!same) {
    parent.replaceChildren(...next);
  }
}

export const card = (title, ...children) => element('section', {class: 'card'}, element('h3', {}, title), ...children);

export const note = text => element('p', {class: 'note'}, text);

export const problem = text => element('p', {class: 'problem', role: 'alert'}, text);

export const badge = state => element('span', {class: 'state', 'data-state': state}, state.replace('_', ' '));

/** Labelled figures. Those without a value are left out. */
export function figures(values) {
  return element('dl', {class: 'figures'}, Object.entries(values)
    .filter(([, value]) => value != null)
    .map(([label, value]) => element('div', {}, element('dt', {}, label), element('dd', {}, value))));
}
