export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #f6f7f9; --card: #fff; --text: #1b1f27; --muted: #5a6372; --line: #dde1e7; --link: #0b5cad;
  --pass: #17692f; --fail: #b3261e; --warn: #7d5600; --pass-fill: #dff3e4; --fail-fill: #fde4e1; --warn-fill: #fdf0cd;
  --series-1: #0072b2; --series-2: #d55e00; --series-3: #009e73; --series-4: #b8559a;
  --series-5: #b88400; --series-6: #6a51c7; --series-7: #3fa0d8; --series-8: #6b7280;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #101318; --card: #191d25; --text: #e5e8ee; --muted: #9ca6b6; --line: #303744; --link: #7cb7f5;
    --pass: #74d58f; --fail: #ff948a; --warn: #ebc15a; --pass-fill: #16341f; --fail-fill: #43201e; --warn-fill: #3a2f12;
    --series-1: #56b4e9; --series-2: #f58a3c; --series-3: #35c99e; --series-4: #e58fc9;
    --series-5: #ebc15a; --series-6: #a996f2; --series-7: #a5dcfa; --series-8: #9ca6b6;
  }
}
* { box-sizing: border-box; }
[hidden] { display: none !important; }
html { scrollbar-gutter: stable; }
html:has(dialog[open]) { overflow: hidden; }
body { margin: 0; background: var(--page); color: var(--text); font: 15px/1.5 system-ui, sans-serif; overflow-wrap: break-word; }
main { max-width: 1240px; margin: 0 auto; padding: 16px clamp(8px, 2vw, 20px) 48px; }
header { padding: 0 4px; }
h1 { font-size: clamp(18px, 4vw, 23px); line-height: 1.25; margin: 0 0 8px; }
h1[class] { padding: 10px 14px; border-left: 5px solid; border-radius: 6px; }
h2 { font-size: 19px; margin: 0 0 8px; }
h3 { font-size: 15px; margin: 14px 0 2px; }
h3 small { font-weight: 400; }
h4 { font-size: 14px; margin: 14px 0 4px; }
p, ul { margin: 8px 0; }
ul { padding-left: 20px; font-size: 14px; }
a { color: var(--link); }
code { font: 0.92em ui-monospace, monospace; padding: 0 4px; border-radius: 4px; background: var(--line); }
:focus-visible { outline: 2px solid var(--link); outline-offset: 2px; }
.muted { color: var(--muted); font-size: 13.5px; }
.card { background: var(--card); border: 1px solid var(--line); border-radius: 10px; padding: 16px clamp(12px, 2vw, 22px); margin: 14px 0; }
details.card { padding-block: 9px; margin: 6px 0; }
.card > summary { color: inherit; }
.card > summary h2 { display: inline; font-size: 15px; }
.findings { list-style: none; padding: 0; margin: 0; font-size: 15px; }
.answer { display: grid; gap: 0 20px; margin: 6px 0; }
@media (min-width: 800px) { .answer { grid-template-columns: 250px 1fr; } }
.answer > * { min-width: 0; }
.answer p, .answer .frame { margin: 1px 0; }
.answer .frame { margin-bottom: 6px; }
#findings h3 { margin-top: 10px; padding-top: 10px; border-top: 1px solid var(--line); }
.findings li { margin: 4px 0; }

.frame { overflow-x: auto; margin: 8px 0; }
#costs td.right, #costs th.right { width: 9em; }
table { border-collapse: collapse; width: 100%; font-size: 13.5px; font-variant-numeric: tabular-nums; }
th, td { padding: 5px 8px; border-bottom: 1px solid var(--line); text-align: left; vertical-align: baseline; }
th { color: var(--muted); font-weight: 600; vertical-align: bottom; }
.right { text-align: right; }
td.right + td:not(.right), th.right + th:not(.right) { padding-left: 20px; }
td.right { white-space: nowrap; }
.stacked thead, .stacked td:empty { display: none; }
.stacked table, .stacked tbody { display: block; }
.stacked tr { display: flex; flex-wrap: wrap; gap: 4px 12px; padding: 8px 0; border-top: 1px solid var(--line); }
.stacked tr:has(> td:first-child:empty) { border-top: 0; padding-top: 0; }
.stacked tr td[data-title] { border: 0; padding: 0; min-width: 0; text-align: left; white-space: normal; }
.stacked td:first-child::before { display: none; }
td[data-title=""] { color: var(--muted); }
.stacked td:first-child { flex-basis: 100%; font-weight: 600; }
.stacked td::before { content: attr(data-title); display: block; color: var(--muted); font-size: 12px; font-weight: 400; }

pre { background: var(--page); border: 1px solid var(--line); border-radius: 6px; margin: 6px 0; padding: 8px 10px;
  font: 12.5px/1.5 ui-monospace, monospace; white-space: pre-wrap; overflow-wrap: anywhere; }
ins, del { display: block; text-decoration: none; }
ins { background: var(--pass-fill); }
del { background: var(--fail-fill); }
details { margin: 8px 0; }
summary { font-size: 13.5px; cursor: pointer; color: var(--link); }
.whole { margin: 0; overflow-wrap: anywhere; }
.whole summary { color: inherit; font-size: inherit; }
.compaction { margin: 0; padding: 7px 0; border-top: 1px solid var(--line); scroll-margin-top: 12px; }
.compaction > summary { color: inherit; font-size: 14px; }
.compaction[open] > :not(summary) { margin-left: 14px; }
.trouble { color: var(--warn); font-weight: 400; }
.findings .failure { margin: 10px 0; padding-left: 12px; border-left: 3px solid; background: none; }
.failure > b { display: block; }
.failure p { margin: 4px 0; color: var(--text); }
.reason { white-space: pre-wrap; overflow-wrap: anywhere; }
.why details { margin: 0; }
.why summary { color: inherit; font-size: inherit; }
.badge { display: inline-block; padding: 0 9px; border-radius: 10px; font-size: 13px; font-weight: 600; background: var(--line); }
td .badge { white-space: nowrap; }
button { font: inherit; color: inherit; background: var(--page); border: 1px solid var(--line); border-radius: 6px;
  padding: 1px 8px; cursor: pointer; }
button:hover { border-color: var(--link); }
.pass { color: var(--pass); background: var(--pass-fill); }
.fail, .error { color: var(--fail); background: var(--fail-fill); }
.inconclusive { color: var(--warn); background: var(--warn-fill); }
.term { background: none; border: 0; padding: 0; cursor: help; text-decoration: underline dotted var(--muted); text-underline-offset: 3px; }
[popover] { inset: auto 0 24px; width: min(520px, 92vw); padding: 12px 16px; color: var(--text); background: var(--card);
  border: 1px solid var(--link); border-radius: 10px; box-shadow: 0 4px 24px rgb(0 0 0 / 30%); }

.charts { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(440px, 100%), 1fr)); gap: 0 24px; }
@media (min-width: 1000px) { #trade-offs .charts { grid-template-columns: 2fr 3fr; } }
.charts > * { min-width: 0; }
figure { margin: 14px 0; }
figcaption { font-weight: 600; font-size: 14px; margin-bottom: 4px; }
.plot { position: relative; height: 320px; }
.tip { position: absolute; z-index: 1; width: max-content; max-width: min(340px, 100%); padding: 6px 10px; font-size: 13px;
  background: var(--card); border: 1px solid var(--muted); border-radius: 6px; box-shadow: 0 2px 12px rgb(0 0 0 / 25%); pointer-events: none; }
.tip b { display: block; }
.tip div + b { margin-top: 6px; }
.legend { display: flex; flex-wrap: wrap; gap: 0 16px; list-style: none; padding: 0; font-size: 13px; }
.legend li { min-width: 0; }
.bars { display: grid; grid-template-columns: fit-content(40%) 1fr max-content; gap: 1px 10px; align-items: center; font-size: 13px; }
.bars > * { overflow-wrap: anywhere; }
.bars b { grid-column: 1 / -1; margin-top: 6px; font-weight: 600; }
.bars i { height: 11px; min-width: 2px; background: var(--series-1); border-radius: 2px; }

dialog { width: min(920px, 94vw); max-width: none; max-height: 88dvh; padding: 0; overflow: hidden; color: inherit;
  background: var(--card); border: 1px solid var(--line); border-radius: 10px; }
dialog[open] { display: flex; flex-direction: column; }
dialog::backdrop { background: rgb(0 0 0 / 55%); }
dialog form { display: flex; gap: 12px; align-items: start; justify-content: space-between; padding: 12px 16px; border-bottom: 1px solid var(--line); }
dialog form button { padding: 6px 14px; flex: none; }
dialog h3 { margin: 0; min-width: 0; max-height: 7.5em; overflow: hidden; }
dialog .body { outline: 0; overflow-y: auto; overscroll-behavior: contain; padding: 0 16px 16px; }
dialog pre { max-height: 340px; overflow-y: auto; }
article + article { border-top: 1px solid var(--line); margin-top: 14px; }
.advice { border-left: 3px solid var(--link); padding-left: 10px; font-weight: 600; font-size: 14px; }
.beside { display: grid; grid-template-columns: repeat(auto-fit, minmax(260px, 1fr)); gap: 0 16px; }
.beside > * { min-width: 0; }
dl { display: grid; grid-template-columns: max-content minmax(0, 1fr); gap: 3px 16px; margin: 8px 0; font-size: 14px; }
@media (max-width: 500px) { dl { display: block; } dd { padding-bottom: 6px; } }
dt { color: var(--muted); }
dd { margin: 0; white-space: pre-wrap; }
`;
