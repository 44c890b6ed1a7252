// Building and updating elements. A string only ever becomes a text node or an attribute's value.

function fill(el, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (value === false || value == null) continue;
    setAttribute(el, name, value === true ? '' : value);
  }
  el.append(...present(children));
  return el;
}

// The policy forbids the style attribute, but not the object behind it.
function setAttribute(el, name, value) {
  if (name === 'style') el.style.cssText = value;
  else el.setAttribute(name, value);
}

const present = children => children.flat(Infinity).filter(c => c != null && c !== false && c !== '');

export const h = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

// patch makes the children of parent look like the given ones. It keeps what it can,
// so that a refresh takes away neither the focus nor a selection.
export function patch(parent, ...children) {
  const wanted = present(children).map(c => c instanceof Node ? c : document.createTextNode(c));
  const have = [...parent.childNodes];
  wanted.forEach((next, i) => {
    const old = have[i];
    if (!old) parent.append(next);
    else if (old.isEqualNode(next)) return;
    else if (old.nodeName !== next.nodeName) old.replaceWith(next);
    else if (old.nodeType === Node.TEXT_NODE) old.data = next.data;
    else {
      for (const name of old.getAttributeNames()) if (!next.hasAttribute(name)) old.removeAttribute(name);
      for (const {name, value} of next.attributes) if (old.getAttribute(name) !== value) setAttribute(old, name, value);
      patch(old, [...next.childNodes]);
    }
  });
  have.slice(wanted.length).forEach(old => old.remove());
}
