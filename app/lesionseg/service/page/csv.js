// CSV that Excel opens correctly.

function cell(value) {
  if (typeof value !== "string") return String(value ?? "");
  const text = /^ *[=+\-@\t\r\n]/.test(value) ? `'${value}` : value; // else it would run as a formula
  return `"${text.replaceAll('"', '""')}"`;
}

export function csv(rows) {
  const columns = [...new Set(rows.flatMap(Object.keys))];
  const lines = [columns, ...rows.map((row) => columns.map((column) => cell(row[column])))];
  return new Blob(["\ufeff", ...lines.map((line) => `${line.join(",")}\r\n`)], { type: "text/csv" });
}
