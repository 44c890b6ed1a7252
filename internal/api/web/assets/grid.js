// The grid of racks.

import {survey} from './api.js';
import {h, patch} from './dom.js';
import {conditions, duration, empty, href, muted, number, sign, sum} from './parts.js';

// With more racks than this, a tile is too small for its name.
const namedTiles = 48;
// With more than this, the grid takes the page's whole width.
const wideGrid = 400;
const order = Object.keys(conditions);

// These outlast a visit, so that one can look at a rack and come back.
let only = '', current;

// A rack that is still filling is in progress, though some of it is not yet seen.
const rackCondition = ({units}) => ['blocked', 'working', 'unseen', 'alert', 'ready'].find(c => units[c]);
export const rackName = id => id || 'No rack';
const describe = r => `${rackName(r.id)}: ` + order.filter(c => r.units[c]).map(c => `${number(r.units[c])} ${conditions[c].label.toLowerCase()}`).join('; ');

export function tile(r, named, tabindex) {
  const condition = rackCondition(r), ready = (r.units.ready ?? 0) + (r.units.alert ?? 0), all = sum(Object.values(r.units));
  const attributes = {href: href('rack', r.id), title: describe(r), 'aria-label': describe(r), 'data-rack': r.id, tabindex};
  if (!named) return h('a', {...attributes, class: `sign ${condition}`}, conditions[condition].sign);
  return h('a', {...attributes, class: `tile ${condition}`},
    sign(condition), h('b', null, rackName(r.id)), h('span', {class: 'small'}, `${number(ready)} / ${number(all)} ready`));
}

export function grid(page) {
  const element = h('section', {class: 'card', id: 'racks'}, h('h2', null, 'Racks'), empty('Loading…'));
  let data;

  const draw = () => {
    const loose = data.racks.find(r => r.id === ''), racks = data.racks.filter(r => r !== loose);
    const having = c => racks.filter(r => rackCondition(r) === c);
    const shown = only ? having(only) : racks, named = shown.length <= namedTiles;
    // The grid is one stop for the Tab key; the arrows move within it.
    const stop = shown.find(r => r.id === current) ?? shown[0];
    element.classList.toggle('wide', racks.length > wideGrid);
    patch(element,
      h('div', {class: 'line'}, h('h2', null, 'Racks'), h('span', {class: 'small muted'}, data.age_seconds > 15 && `surveyed ${duration(data.age_seconds)} ago`)),
      racks.length > 0 && [
        h('div', {class: 'choices', role: 'group', 'aria-label': 'Legend; press one to show only those racks'}, order.map(c =>
          h('button', {type: 'button', value: c, 'aria-pressed': String(c === only)}, sign(c), conditions[c].label, muted(number(having(c).length))))),
        !named && h('p', {class: 'small', id: 'readout'}, describe(stop)),
        h('div', {class: named ? 'tiles' : 'tiles dense', id: 'tiles', role: 'group', 'aria-label': 'Racks; the arrow keys move between them'},
          shown.map(r => tile(r, named, r === stop ? 0 : -1))),
        shown.length === 0 && empty('No rack is in that state.'),
      ],
      loose && h('div', {class: 'tiles loose'}, tile(loose, true)),
      data.racks.length === 0 && empty('Racks come from the expected inventory.'));
  };

  page.every(4, async () => {
    data = await survey('grid');
    draw();
  });
  element.addEventListener('click', ({target}) => {
    const button = target.closest('button');
    if (!button) return;
    only = button.value === only ? '' : button.value;
    draw();
  });
  for (const type of ['focusin', 'pointerover']) {
    element.addEventListener(type, ({target}) => {
      const a = target.closest('#tiles a');
      if (!a) return;
      current = a.dataset.rack;
      element.querySelector('#tiles a[tabindex="0"]').tabIndex = -1;
      a.tabIndex = 0;
      element.querySelector('#readout')?.replaceChildren(a.title);
    });
  }
  element.addEventListener('keydown', move);
  return element;
}

function move(event) {
  const box = event.target.closest('#tiles');
  if (!box || event.altKey || event.metaKey) return;
  const tiles = [...box.children], i = tiles.indexOf(event.target);
  const row = tiles.filter(t => t.offsetTop === tiles[0].offsetTop).length;
  const to = {ArrowLeft: i - 1, ArrowRight: i + 1, ArrowUp: i - row, ArrowDown: i + row, Home: 0, End: tiles.length - 1}[event.key];
  if (to === undefined) return;
  event.preventDefault();
  tiles[to]?.focus();
}
