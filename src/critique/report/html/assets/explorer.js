// The filters and the paged list. packing.py describes the data.

const PAGE = 20;
const byId = (id) => document.getElementById(id);
const digits = (number) => number.toLocaleString("en");

function unpack(pool, number) {
  const value = pool[number];
  if (typeof value === "string") return value;
  if (Array.isArray(value)) return value.map((each) => unpack(pool, each));
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, unpack(pool, each)]));
}

/** Whether a value holds the text. Each is searched once, however many items share it. */
function finder(pool, text) {
  const found = new Map();
  return function holds(number) {
    if (number == null) return false;
    if (!found.has(number)) {
      const value = pool[number];
      found.set(number, typeof value === "string" ? value.toLowerCase().includes(text) : Object.values(value).some(holds));
    }
    return found.get(number);
  };
}

function itemView(pool, { row, numbers: [, ...parts] }) {
  const item = make("details.item", rowView(row));
  const build = () => item.append(storyView(row, ...parts.map((n) => (n === null ? null : unpack(pool, n)))));
  item.addEventListener("toggle", build, { once: true });
  return make("li", item);
}

/** Each option is a label and the values that it lets through. The first lets all through. */
function menu(id, all, values, groups = []) {
  const options = [[all, null], ...groups, ...values.map((value) => [value, [value]])];
  for (const [label] of options) byId(id).add(new Option(label));
  return () => options[byId(id).selectedIndex][1];
}

function explore({ pool, items: packed, outcomes, opening }) {
  const items = packed.map((numbers) => ({ row: unpack(pool, numbers[0]), numbers }));
  const marks = items.flatMap(({ row }) => row.marks ?? []);
  const distinct = (list, key) =>
    [...new Set(list.map(key))].filter(Boolean).sort(new Intl.Collator("en", { numeric: true }).compare);
  const seen = new Set(marks.map((mark) => mark.outcome));
  const groups = opening && opening[1].some((outcome) => seen.has(outcome)) ? [opening] : [];
  const menus = [
    menu("outcome", "All outcomes", outcomes.filter((outcome) => seen.has(outcome)), groups),
    menu("case", "All cases", distinct(items, ({ row }) => row.case)),
    menu("critic", "All critics", distinct(marks, (mark) => mark.critic)),
    menu("kind", "All kinds", distinct(items, ({ row }) => row.kind)),
  ];
  byId("outcome").selectedIndex = groups.length;
  let matching, start;

  function filter() {
    const [outcome, testcase, critic, kind] = menus.map((chosen) => chosen());
    const passes = (values, value) => !values || values.includes(value);
    const text = byId("text").value.trim().toLowerCase();
    const holds = finder(pool, text);
    // One review must have both, or "missed" and a critic would list what only another critic missed.
    const marked = (mark) => passes(outcome, mark.outcome) && passes(critic, mark.critic);
    matching = items.filter(
      ({ row, numbers }) =>
        passes(testcase, row.case) &&
        passes(kind, row.kind) &&
        (!(outcome || critic) || row.marks?.some(marked)) &&
        (!text || numbers.some(holds)),
    );
    show(0);
  }

  function show(first) {
    start = first;
    const shown = matching.slice(start, start + PAGE);
    const paged = matching.length > PAGE;
    const range = paged ? `; showing ${digits(start + 1)} to ${digits(start + shown.length)}` : "";
    byId("items").replaceChildren(...shown.map((item) => itemView(pool, item)));
    byId("count").textContent = `${digits(matching.length)} of ${digits(items.length)} item${items.length === 1 ? "" : "s"}${range}`;
    byId("pages").hidden = !paged;
    byId("previous").disabled = start === 0;
    byId("next").disabled = start + PAGE >= matching.length;
  }

  for (const [id, step] of [["previous", -PAGE], ["next", PAGE]]) {
    byId(id).addEventListener("click", () => {
      show(start + step);
      byId("count").focus();
    });
  }
  byId("filters").addEventListener("input", filter);
  byId("filters").addEventListener("submit", (event) => event.preventDefault());
  byId("filters").hidden = false;
  filter();
}

if (byId("data")) explore(JSON.parse(byId("data").textContent));
