// Figures as text, and elements that hold nothing but text.
export const $ = (id) => document.getElementById(id);

const money = new Intl.NumberFormat("en-US", {
  style: "currency", currency: "EUR", notation: "compact", maximumSignificantDigits: 3,
});
export const euros = (value) => (value === null ? "–" : money.format(value));
export const percent = (share) => `${Math.round(100 * share)}%`;
export const signed = (share) => (Math.abs(share) < 0.005 ? "0%" : `${share < 0 ? "−" : "+"}${percent(Math.abs(share))}`);
export const range = (low, high) => (low === null ? "" : `${euros(low)}–${euros(high).slice(1)}`);
export const unquoted = (message) => (message ?? "").replace(/`(.*?)`/g, "“$1”"); // as the terminal marks a command

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
export const muted = (...children) => element("span", { className: "muted" }, ...children);
export const facts = (...all) => muted(all.filter(Boolean).join(" · "));
export const row = (...cells) => element("tr", {}, ...cells.map((cell) => element("td", {}, ...[cell].flat())));
