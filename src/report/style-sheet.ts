export const STYLE_SHEET = `
body { font: 15px/1.45 system-ui, Helvetica, Arial, sans-serif; color: #222; background: white;
  max-width: 1040px; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h1 { font-size: 1.6rem; margin: 0 0 1rem }
h2 { font-size: 1.2rem; margin: 1.6rem 0 0; padding-bottom: .2rem; border-bottom: 1px solid #ddd }
h3 { font-size: 1rem; margin: 0 0 .4rem }
section { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 460px), 1fr)); gap: 1rem 2rem }
section > :not(figure) { grid-column: 1 / -1 }
#confusion + .table { grid-column: auto; min-width: 0 }
section > p { margin: 0; max-width: 48rem }
figure { margin: 0; break-inside: avoid }
svg { max-width: 100%; height: auto }
figcaption { font-size: .87rem; color: #555 }
a { color: #0072b2 }
.verdict { padding: .7rem 1rem; border-left: 5px solid #777; background: #f4f4f4; font-size: 1.05rem }
.verdict strong { display: block }
.good { border-color: #009e73; background: #ebf8f3 }
.doubtful { border-color: #e69f00; background: #fdf6e5 }
.bad { border-color: #d55e00; background: #fcefe6 }
.table { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { text-align: left; vertical-align: top; padding: .15rem 1.4rem .15rem 0 }
tbody th { font-weight: normal; color: #555 }
thead th { border-bottom: 1px solid #999; font-weight: 600 }
pre { margin: 0; padding: .7rem 1rem; background: #f4f4f4; white-space: pre-wrap; user-select: all }
pre span { display: inline-block }
ul { columns: 15rem; list-style: none; margin: 0; padding: 0; color: #555 }
`;
