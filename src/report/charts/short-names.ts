const LONGEST = 22;
const WORD = /[\p{L}\p{N}]+/gu;

export function isLongName(name: string): boolean {
  return [...name].length > LONGEST;
}

/** Names that fit on an axis, and are still apart. */
export function shortNames(names: readonly string[]): string[] {
  return numberedIfAlike(cutNames(names), names);
}

/** Numbers the `labels` by their place, if their `names` would be alike once cut. A table so matches its figure. */
export function numberedIfAlike(labels: readonly string[], names = labels): string[] {
  const areApart = new Set(cutNames(names)).size === names.length;
  return labels.map((label, i) => (areApart ? label : `${i + 1}. ${label}`));
}

/** A long name first loses the words that all the long ones share, since those tell nothing, and then its middle. */
function cutNames(names: readonly string[]): string[] {
  const long = names.filter(isLongName).map((name) => new Set(name.match(WORD)));
  const isShared = (word: string): boolean => long.length > 1 && long.every((words) => words.has(word));
  return names.map((name) => {
    if (!isLongName(name)) return name;
    const own = name
      .replace(WORD, (word) => (isShared(word) ? '…' : word))
      .replace(/[^\p{L}\p{N}]*…[^\p{L}\p{N}]*/gu, '…');
    const letters = [...(own === '…' ? name : own)];
    if (letters.length <= LONGEST) return letters.join('');
    return [...letters.slice(0, LONGEST / 2), '…', ...letters.slice(1 - LONGEST / 2)].join('');
  });
}
