/** A Vega-Lite specification, or a part of one. Users' text goes in only as data or titles, never as a field's name. */
export type Spec = Record<string, unknown>;

/** This is Okabe and Ito's palette, whose colours stay apart under the common kinds of colour blindness. */
export const COLOURS = [
  '#0072b2',
  '#d55e00',
  '#009e73',
  '#cc79a7',
  '#e69f00',
  '#56b4e9',
  '#7a5c00',
  '#555555',
];
export const INK = '#222222';
export const GREY = '#9a9a9a';
export const GRID = '#e8e8e8';
export const PAPER = '#ffffff';
const DARK_PALETTE = ['#3d9be0', '#f0803c', '#2cc197', '#e094c0', '#f0c030', '#a8dcf7', '#b59a5a', '#b8b8b8'];
/** What each colour of a figure becomes on a dark page. */
export const DARK_COLOURS: ReadonlyMap<string, string> = new Map([
  ...COLOURS.map((colour, i) => [colour, DARK_PALETTE[i]] as const),
  [INK, '#e4e4e4'],
  [GREY, '#85888c'],
  [GRID, '#33363b'],
  [PAPER, '#17191c'],
]);
const WIDTH = 400;
export const HEIGHT = 250;

const TEXT = {
  labelFontSize: 12,
  titleFontSize: 13,
  titleFontWeight: 'normal',
  labelColor: INK,
  titleColor: INK,
};
const CONFIG = {
  font: 'Helvetica, Arial, sans-serif',
  aria: false,
  background: PAPER,
  padding: 10,
  view: { stroke: null },
  axis: {
    ...TEXT,
    gridColor: GRID,
    domainColor: GREY,
    tickColor: GREY,
    titlePadding: 8,
    titleLimit: WIDTH,
  },
  legend: { ...TEXT, orient: 'bottom', labelLimit: WIDTH, symbolOpacity: 1 },
};

export function chart(spec: Spec): Spec {
  return { width: WIDTH, height: HEIGHT, config: CONFIG, ...spec };
}

export function layer(values: readonly object[], mark: Spec, encoding: Spec): Spec {
  return { data: { values }, mark, encoding };
}
