export const count = digits => (digits == null ? 'unknown' : BigInt(digits).toLocaleString('en-US'));

export const counted = (digits, noun) => `${count(digits)} ${noun}${Number(digits) === 1 ? '' : 's'}`;

export function bytes(digits) {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];
  let size = Number(digits);
  while (size >= 1024 && units.length > 1) {
    size /= 1024;
    units.shift();
  }
  return `${units[0] === 'B' ? size : size.toFixed(1)} ${units[0]}`;
}

export const quoted = name => `"${name.replaceAll('"', '""')}"`;

export const isNumeric = type => /^(smallint|integer|bigint|numeric|real|double)/.test(type);
