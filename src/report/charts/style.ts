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
  padding: 10,
  view: { stroke: null },
  axis: {
    ...TEXT,
    gridColor: '#e8e8e8',
    domainColor: GREY,
    tickColor: GREY,
    titlePadding: 8,
    titleLimit: WIDTH,
  },
  legend: { ...TEXT, orient: 'bottom', labelLimit: 220, symbolOpacity: 1 },
};

export function chart(spec: Spec): Spec {
  return { width: WIDTH, height: HEIGHT, config: CONFIG, ...spec };
}

export function layer(values: readonly object[], mark: Spec, encoding: Spec): Spec {
  return { data: { values }, mark, encoding };
}
