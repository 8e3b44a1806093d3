// The address holds the whole state, so links, bookmarks and the back button work.
const PAGE = 60;
const FILTERS = ["truth", "answer", "person", "reason"];

const { runs, pictures } = JSON.parse(document.querySelector("#catalogue").textContent);
const form = document.querySelector("form");
const fields = form.elements;

const rowsOf = (columns) =>
  columns.clip.map((_, row) =>
    Object.fromEntries(Object.keys(columns).map((name) => [name, columns[name][row]])),
  );
const distinct = (values) => [...new Set(values)].filter((value) => value != null);
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

function offer(name, values, chosen, any) {
  const options = values.map((value) => new Option(value, value));
  fields[name].replaceChildren(...(any ? [new Option(any, "")] : []));
  for (const option of options) fields[name].append(option);
  fields[name].value = chosen;
}

function candidates(run, show) {
  if (show === "left-out") return (run.leftOutRows ??= rowsOf(run.leftOut));
  const all = (run.answerRows ??= rowsOf(run.answers));
  if (show === "doubtful") return all.filter((row) => row.doubtful);
  return show === "all" ? all : all.filter((row) => row.truth !== row.answer);
}

function tile(row) {
  const figure = document.querySelector("#tile").content.cloneNode(true);
  const [image, blank] = figure.querySelectorAll("img, .blank");
  if (pictures[row.picture]) image.src = `data:image/jpeg;base64,${pictures[row.picture]}`;
  (pictures[row.picture] ? blank : image).remove();
  const share = row.of > 1 ? `, ${row.times} of ${row.of} times` : "";
  const confidence = row.answer && `${Math.round(100 * row.confidence)}%${share}`;
  const texts = { ...row, confidence, doubtful: row.doubtful ? "likely label error" : null };
  for (const slot of figure.querySelectorAll("[data-slot]")) {
    if (texts[slot.dataset.slot] == null) slot.closest("p").remove();
    else slot.textContent = texts[slot.dataset.slot];
  }
  return figure;
}

function render() {
  const state = new URLSearchParams(location.hash.slice(1));
  const dataset = state.get("dataset") ?? runs[0].dataset;
  const own = runs.filter((run) => run.dataset === dataset);
  const run = own.find((run) => run.run === (state.get("run") ?? own[0].run));
  offer("dataset", distinct(runs.map((run) => run.dataset)), dataset);
  offer("run", own.map((run) => run.run), run?.run);
  const show = (fields.show.value = state.get("show") ?? "mistakes");

  let rows = run ? candidates(run, show) : [];
  const columns = run?.[show === "left-out" ? "leftOut" : "answers"] ?? {};
  for (const name of FILTERS) {
    const chosen = name in columns ? state.get(name) : null;
    const values = distinct([...(columns[name] ?? []), chosen]).sort();
    offer(name, values, chosen ?? "", "any");
    fields[name].parentElement.hidden = !values.length;
    if (chosen) rows = rows.filter((row) => row[name] === chosen);
  }
  const typed = state.get("clip") ?? "";
  if (fields.clip.value !== typed) fields.clip.value = typed;
  rows = rows.filter((row) => row.clip.toLowerCase().includes(typed.toLowerCase()));

  const pages = Math.max(1, Math.ceil(rows.length / PAGE));
  const page = Math.min(Math.max(parseInt(state.get("page")) || 1, 1), pages);
  const shown = rows.slice((page - 1) * PAGE, page * PAGE);
  document.querySelector("#found").replaceChildren(...shown.map(tile));
  document.querySelector("#doubts").hidden = show !== "doubtful";

  const samples = distinct(rows.map((row) => row.clip)).length;
  const answers = rows.reduce((sum, row) => sum + (row.times ?? 1), 0);
  document.querySelector("#count").textContent = !run
    ? "This page has no such run. It may be older than the link."
    : show === "left-out"
      ? `${count(rows.length, "clip")} left out.`
      : `${count(samples, "sample")}${answers > samples ? ` with ${count(answers, "answer")}` : ""}` +
        `, the most confident first. Tested under: ${run.protocol}.`;

  document.querySelector("nav").hidden = pages < 2;
  document.querySelector("#page").textContent = `Page ${page} of ${pages}`;
  for (const [link, to] of [["#previous", page - 1], ["#next", page + 1]]) {
    state.set("page", to);
    Object.assign(document.querySelector(link), { href: `#${state}`, hidden: to < 1 || to > pages });
  }
}

form.addEventListener("input", ({ target }) => {
  const state = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  if (target.name === "dataset") for (const name of ["run", ...FILTERS]) state.delete(name);
  history[target.name === "clip" ? "replaceState" : "pushState"](null, "", `#${state}`);
  render();
});
form.addEventListener("submit", (event) => event.preventDefault());
document.querySelector("nav").addEventListener("click", () => form.scrollIntoView());
addEventListener("hashchange", render);
render();
