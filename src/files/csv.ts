/** A spreadsheet would run text that begins so as a formula, unless it is nothing but signs. */
const FORMULA = /^(?![+\-/]+$)[=+\-@\t\r]/;

/** One line of CSV. Text stays text when a spreadsheet opens it. */
export function csvLine(cells: readonly (string | number)[]): string {
  return `${cells.map((cell) => (typeof cell === 'number' ? cell : csvText(cell))).join(',')}\n`;
}

/** A header from the first row's keys, and a line for each row. */
export function csvTable(rows: readonly object[]): string[] {
  return [Object.keys(rows[0]), ...rows.map((row) => Object.values(row).map((cell) => cell ?? ''))].map(
    csvLine,
  );
}

function csvText(text: string): string {
  const safe = FORMULA.test(text) && !Number.isFinite(Number(text)) ? `'${text}` : text;
  return /[",;\n\r\t]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}
