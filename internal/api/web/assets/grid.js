// The grids of racks: one by progress, and one by verdict.

import {h, patch} from './dom.js';
import {advice, conditions, count, duration, empty, href, muted, number, sign, sum, verdicts} from './parts.js';

// With more racks than this, a tile is too small for its name.
const namedTiles = 48;
// With more than this, the grid takes the page's whole width.
const wideGrid = 400;

// A lens is one way to colour the racks. A rack has the first state in its order that anything in it has.
// Its filter and its current tile outlast a visit, so that one can look at a rack and come back.
export const byProgress = {
  id: 'racks', heading: 'Racks', states: conditions, counts: r => r.units, done: ['ready', 'alert'],
  // A rack that is still filling is in progress, though some of it is not yet seen.
  order: ['blocked', 'working', 'unseen', 'alert', 'ready'],
  intro: racks => racks.length === 0 && empty('Racks come from the expected inventory.'),
};
export const byVerdict = {
  id: 'acceptance', heading: 'Acceptance', states: verdicts, counts: r => r.verdicts, done: ['accepted'],
  order: Object.keys(verdicts), intro: answer,
};

// verdictTotals counts the site's machines by verdict.
export const verdictTotals = racks => Object.fromEntries(Object.keys(verdicts).map(v => [v, sum(racks.map(r => r.verdicts[v] ?? 0))]));

function answer(racks) {
  const totals = verdictTotals(racks), all = sum(Object.values(totals));
  if (all === 0) return empty('There is nothing to sign for yet.');
  const open = Object.keys(verdicts).filter(v => v !== 'accepted' && totals[v]).map(v => `${number(totals[v])} ${v}`);
  return h('p', null,
    h('strong', null, `${number(totals.accepted)} of ${count(all, 'machine')} accepted`), open.length > 0 && `; ${open.join(', ')}`, '. ',
    muted(advice('`muster accept --file report.html` writes the report.')));
}

export const rackName = id => id || 'No rack';
const stateOf = (lens, r) => lens.order.find(s => lens.counts(r)[s]);
const describe = (lens, r) => `${rackName(r.id)}: ` + Object.entries(lens.states)
  .filter(([s]) => lens.counts(r)[s]).map(([s, {label}]) => `${number(lens.counts(r)[s])} ${label.toLowerCase()}`).join('; ');

export function tile(lens, r, named, tabindex) {
  const state = stateOf(lens, r), counts = lens.counts(r), text = describe(lens, r);
  const attributes = {href: href('rack', r.id), title: text, 'aria-label': text, 'data-rack': r.id, tabindex};
  if (!named) return h('a', {...attributes, class: `sign ${state}`}, lens.states[state].sign);
  const done = sum(lens.done.map(s => counts[s] ?? 0)), all = sum(Object.values(counts));
  return h('a', {...attributes, class: `tile ${state}`},
    sign(state), h('b', null, rackName(r.id)), h('span', {class: 'small'}, `${number(done)} / ${number(all)} ${lens.done[0]}`));
}

// grid returns a card, and the function that shows an answer of /grid in it.
export function grid(lens) {
  const element = h('section', {class: 'card', id: lens.id}, h('h2', null, lens.heading), empty('Loading…'));
  let data;

  const draw = () => {
    const all = data.racks.filter(r => stateOf(lens, r)), loose = all.find(r => r.id === ''), racks = all.filter(r => r !== loose);
    const having = state => racks.filter(r => stateOf(lens, r) === state);
    const shown = lens.only ? having(lens.only) : racks, named = shown.length <= namedTiles;
    // The grid is one stop for the Tab key; the arrows move within it.
    const stop = shown.find(r => r.id === lens.current) ?? shown[0];
    element.classList.toggle('wide', racks.length > wideGrid);
    patch(element,
      h('div', {class: 'line'}, h('h2', null, lens.heading), h('span', {class: 'small muted'}, data.age_seconds > 15 && `surveyed ${duration(data.age_seconds)} ago`)),
      lens.intro(data.racks),
      racks.length > 0 && [
        h('div', {class: 'choices', role: 'group', 'aria-label': 'Legend; press one to show only those racks'}, Object.entries(lens.states).map(([state, {label}]) =>
          h('button', {type: 'button', value: state, 'aria-pressed': String(state === lens.only)}, sign(state), label, muted(number(having(state).length))))),
        !named && h('p', {class: 'small readout'}, describe(lens, stop)),
        h('div', {class: named ? 'tiles racked' : 'tiles racked dense', role: 'group', 'aria-label': 'Racks; the arrow keys move between them'},
          shown.map(r => tile(lens, r, named, r === stop ? 0 : -1))),
        shown.length === 0 && empty('No rack is in that state.'),
      ],
      loose && h('div', {class: 'tiles loose'}, tile(lens, loose, true)));
  };

  element.addEventListener('click', ({target}) => {
    const button = target.closest('button');
    if (!button) return;
    lens.only = button.value === lens.only ? '' : button.value;
    draw();
  });
  for (const type of ['focusin', 'pointerover']) {
    element.addEventListener(type, ({target}) => {
      const a = target.closest('.racked a');
      if (!a) return;
      lens.current = a.dataset.rack;
      element.querySelector('.racked a[tabindex="0"]').tabIndex = -1;
      a.tabIndex = 0;
      element.querySelector('.readout')?.replaceChildren(a.title);
    });
  }
  element.addEventListener('keydown', move);
  const show = latest => {
    data = latest;
    draw();
  };
  return {element, show};
}

function move(event) {
  const box = event.target.closest('.racked');
  if (!box || event.altKey || event.metaKey) return;
  const tiles = [...box.children], i = tiles.indexOf(event.target);
  const row = tiles.filter(t => t.offsetTop === tiles[0].offsetTop).length;
  const to = {ArrowLeft: i - 1, ArrowRight: i + 1, ArrowUp: i - row, ArrowDown: i + row, Home: 0, End: tiles.length - 1}[event.key];
  if (to === undefined) return;
  event.preventDefault();
  tiles[to]?.focus();
}
