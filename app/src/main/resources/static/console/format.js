const COMPACT = new Intl.NumberFormat('en-US', {notation: 'compact'});

export const count = number => (number == null ? 'unknown' : Math.round(number).toLocaleString('en-US'));

export const compact = number => (number == null ? 'unknown' : COMPACT.format(number));

export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? '' : 's'}`;

export const percent = share => `${Math.round(100 * share)}%`;

export function bytes(number) {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];
  let size = number;
  while (size >= 1024 && units.length > 1) {
    size /= 1024;
    units.shift();
  }
  return `${units[0] === 'B' ? size : size.toFixed(1)} ${units[0]}`;
}

export function duration(seconds) {
  if (seconds < 1) {
    return `${count(seconds * 1000)} ms`;
  }
  return seconds < 120 ? `${seconds.toFixed(1)} s` : `${count(seconds / 60)} min`;
}

/** Takes ISO 8601 in UTC. */
export const time = text => text?.replace('T', ' ').replace(/(\.\d+)?(Z|\+00:00)$/, '');

export function clip(text, length) {
  const characters = [...text.slice(0, 2 * length + 2)];
  return characters.length > length ? `${characters.slice(0, length - 1).join('')}…` : text;
}

export const quoted = name => `"${name.replaceAll('"', '""')}"`;

export const literal = text => `'${text.replaceAll("'", "''")}'`;

export const isNumeric = type => /^(smallint|integer|bigint|numeric|real|double)[^[]*$/.test(type);
