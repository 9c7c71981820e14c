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
body { margin: 0; background: var(--page); color: var(--text); font: 15px/1.5 system-ui, sans-serif; }
main { max-width: 1240px; margin: 0 auto; padding: 24px 20px 64px; }
h1 { font-size: 26px; margin: 0 0 8px; }
h2 { font-size: 20px; margin: 0 0 8px; }
h3 { font-size: 16px; margin: 28px 0 6px; }
h4 { font-size: 14px; margin: 18px 0 4px; }
p, ul { margin: 8px 0; overflow-wrap: anywhere; }
ul { padding-left: 20px; font-size: 14px; }
a { color: var(--link); }
:focus-visible { outline: 2px solid var(--link); outline-offset: 2px; }
nav { display: flex; flex-wrap: wrap; gap: 4px 18px; margin: 12px 0; }
section { background: var(--card); border: 1px solid var(--line); border-radius: 10px; padding: 20px 22px; margin: 16px 0; }
.muted { color: var(--muted); font-size: 13.5px; }
.scroll { overflow-x: auto; margin: 8px 0; }
table { border-collapse: collapse; width: 100%; font-size: 13.5px; font-variant-numeric: tabular-nums; }
th, td { padding: 5px 10px; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top; }
th { color: var(--muted); font-weight: 600; vertical-align: bottom; }
.right { text-align: right; }
.right + :not(.right) { padding-left: 24px; }
td.right, #verdicts th, .nowrap { white-space: nowrap; }
pre { background: var(--page); border: 1px solid var(--line); border-radius: 6px; margin: 6px 0; padding: 8px 10px;
  font: 12.5px/1.5 ui-monospace, monospace; white-space: pre-wrap; overflow-wrap: anywhere; }
ins, del { display: block; text-decoration: none; }
ins { background: var(--pass-fill); }
del { background: var(--fail-fill); }
details { margin: 8px 0; }
summary { font-size: 13.5px; cursor: pointer; color: var(--link); overflow-wrap: anywhere; }
.why details { margin: 0; }
.why summary { color: inherit; }
.badge { display: inline-block; padding: 0 9px; border-radius: 10px; font-size: 13px; font-weight: 600; white-space: nowrap;
  background: var(--line); }
.pass { color: var(--pass); background: var(--pass-fill); }
.fail, .error { color: var(--fail); background: var(--fail-fill); }
.inconclusive { color: var(--warn); background: var(--warn-fill); }
.charts { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(440px, 100%), 1fr)); gap: 8px 24px; }
figure { margin: 12px 0; min-width: 0; }
figcaption { font-weight: 600; font-size: 14px; margin-bottom: 4px; }
.plot { position: relative; height: 330px; }
button { font: inherit; color: inherit; background: var(--page); border: 1px solid var(--line); border-radius: 6px;
  padding: 1px 10px; cursor: pointer; }
button:hover { border-color: var(--link); }
dialog { width: min(920px, 94vw); padding: 20px 24px; color: inherit; background: var(--card);
  border: 1px solid var(--line); border-radius: 10px; }
dialog::backdrop { background: rgb(0 0 0 / 55%); }
dialog form { float: right; }
dialog pre { max-height: 340px; overflow-y: auto; }
dialog h3 { margin-top: 0; }
dialog article { border-top: 1px solid var(--line); margin-top: 14px; }
dl { display: grid; grid-template-columns: max-content minmax(0, 1fr); gap: 3px 16px; margin: 8px 0; font-size: 14px; }
dt { color: var(--muted); }
dd { margin: 0; white-space: pre-wrap; overflow-wrap: anywhere; }
`;
