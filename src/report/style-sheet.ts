import { DARK_COLOURS, PAPER } from './charts/style.js';

/** No table has more columns than this. */
const MOST_COLUMNS = 16;

/** On a narrow screen each cell is headed by its column's title, which the table gives as a variable. */
const CELL_TITLES = Array.from(
  { length: MOST_COLUMNS },
  (_, i) => `.stacks td:nth-child(${i + 1})::before { content: var(--title-${i}) }`,
).join('\n');

/** The figures are drawn once, in light colours for print, and the page repaints them. */
const DARK_FIGURES = [...DARK_COLOURS]
  .flatMap(([light, dark]) =>
    ['fill', 'stroke'].map((paint) => `svg [${paint}="${light}"] { ${paint}: ${dark} }`),
  )
  .join('\n');

export const STYLE_SHEET = `
:root { color-scheme: light dark; --paper: ${PAPER}; --ink: #222; --soft: #555; --rule: #ddd; --box: #f4f4f4; --link: #0072b2 }
body { font: 15px/1.45 system-ui, Helvetica, Arial, sans-serif; color: var(--ink); background: var(--paper);
  max-width: 1040px; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h1 { font-size: 1.6rem; line-height: 1.25; margin: 0 0 1rem }
h2 { font-size: 1.2rem; margin: 1.6rem 0 0; padding-bottom: .2rem; border-bottom: 1px solid var(--rule) }
h3 { font-size: 1rem; margin: 0 0 .4rem }
section { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 460px), 1fr)); gap: 1rem 2rem }
section > * { min-width: 0 }
section > :not(figure, .beside) { grid-column: 1 / -1 }
section > p { margin: 0; max-width: 48rem }
figure { margin: 0; break-inside: avoid }
svg { max-width: 100%; height: auto }
figcaption { font-size: .87rem; color: var(--soft) }
a { color: var(--link) }
.verdict { padding: .7rem 1rem; border-left: 5px solid #777; background: var(--box); font-size: 1.05rem }
.notice { max-width: none; padding: .4rem 1rem; border-left: 5px solid }
.verdict strong { display: block }
.good { border-color: #009e73; background: #009e7318 }
.doubtful { border-color: #e69f00; background: #e69f0020 }
.bad { border-color: #d55e00; background: #d55e0020 }
tr.good { background: none }
dl { display: grid; grid-template-columns: repeat(auto-fit, minmax(9.5rem, 1fr)); gap: .6rem; margin: 0 }
dl div { padding: .5rem .8rem; border: 1px solid var(--rule); border-radius: 4px }
dt, dd { margin: 0; font-size: .87rem; color: var(--soft) }
dt + dd { font-size: 1.5rem; font-weight: 600; line-height: 1.25; color: var(--ink) }
.table { overflow-x: auto }
.table p { margin: .5rem 0 0; font-size: .87rem; color: var(--soft) }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { text-align: left; vertical-align: top; padding: .15rem 1.2rem .15rem 0 }
tr > :last-child { padding-right: 0 }
tbody th { font-weight: normal; color: var(--soft) }
thead th { border-bottom: 1px solid #999; font-weight: 600 }
tr[class] > * { padding-block: .35rem; border-bottom: 1px solid var(--rule) }
tr[class] > :last-child { font-weight: 600; white-space: nowrap }
.long { overflow-wrap: anywhere; min-width: 6rem }
pre { margin: 0; padding: .7rem 1rem; background: var(--box); white-space: pre-wrap; overflow-wrap: anywhere; user-select: all }
pre span { display: inline-block }
summary { cursor: pointer; color: var(--soft) }
ul { columns: 15rem; list-style: none; margin: .5rem 0 0; padding: 0; color: var(--soft) }
@media screen and (max-width: 760px) {
body { margin-top: 1rem }
th, td { padding-right: .8rem }
.stacks thead { display: none }
.stacks, .stacks tbody { display: block }
.stacks tbody tr { display: grid; grid-template-columns: repeat(auto-fill, minmax(6.5rem, 1fr)); padding: .4rem 0; border-top: 1px solid var(--rule) }
.stacks tbody tr > * { padding-block: .1rem; border: 0 }
.stacks tbody th { font-weight: 600; color: var(--ink) }
.stacks tbody th, .stacks .long { grid-column: 1 / -1 }
.stacks :is(th, td):empty { display: none }
.stacks td::before { display: block; font-size: .8rem; font-weight: normal; color: var(--soft) }
${CELL_TITLES}
}
@media screen and (prefers-color-scheme: dark) {
:root { --paper: ${DARK_COLOURS.get(PAPER)}; --ink: #e4e4e4; --soft: #b0b0b0; --rule: #3a3d42; --box: #24272b; --link: #6cbcf0 }
${DARK_FIGURES}
}
`;
