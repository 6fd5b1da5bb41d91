const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function showLocalTimes() {
  for (const time of all("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  }
}

function dimDroppedTriggers() {
  const dropped = all("[name=trigger]:not(:checked)").map((box) => box.value);
  for (const line of all(".line")) line.classList.toggle("out", dropped.includes(line.dataset.trigger));
}

// Joins each span of a seed to the span that takes its role, and names the role on the line.
function drawAlignments() {
  for (const pair of all("[data-aligned]")) {
    const canvas = one("svg", pair);
    pair.classList.remove("wrapped");
    pair.classList.toggle("wrapped", all(".sentence", pair).some((own) => own.offsetHeight > 34));
    const { left, height } = canvas.getBoundingClientRect();
    const middle = (span) => span.getBoundingClientRect().left + span.offsetWidth / 2 - left;
    const draw = (kind, attributes) => {
      const shape = canvas.appendChild(document.createElementNS(canvas.namespaceURI, kind));
      for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
      return shape;
    };
    const unused = all(".source [data-role]", pair);
    canvas.replaceChildren();
    for (const span of all("label [data-role]", pair)) {
      const at = unused.findIndex((own) => own.dataset.role === span.dataset.role);
      const [x1, x2] = [middle(at < 0 ? span : unused.splice(at, 1)[0]), middle(span)];
      draw("line", { x1, y1: 0, x2, y2: height });
      draw("text", { x: (x1 + 2 * x2) / 3, y: height * 0.76 }).textContent = span.dataset.role;
    }
  }
}

async function fetchPage(url) {
  const response = await fetch(url);
  // Its style sheet carries another nonce, which the browser would report.
  const html = (await response.text()).replace(/<style.*?<\/style>/s, "");
  return new DOMParser().parseFromString(html, "text/html");
}

// Pages that hold no ticks refresh their [data-live] part whenever a round starts or ends.
async function followRounds(badge) {
  const isBusy = (jobs) => Boolean(jobs.running || jobs.waiting);
  const gist = (own) => String([own.round, ...[own, own.finetune].map((jobs) => [isBusy(jobs), jobs.obstacle])]);
  let status = JSON.parse(badge.dataset.status);
  try {
    const before = gist(status);
    status = await (await fetch(badge.dataset.url)).json();
    if (gist(status) !== before && one("[data-live]")) {
      const fresh = one("[data-live]", await fetchPage(location.href));
      if (fresh) one("[data-live]").replaceWith(fresh);
      showLocalTimes();
    }
    badge.dataset.status = JSON.stringify(status);
    const { round, running, last, obstacle } = status;
    const fault = running ? "" : obstacle ? "Stalled" : last?.failed ? "Failed" : "";
    badge.className = `status ${fault ? "failed" : isBusy(status) ? "busy" : ""}`;
    badge.textContent = running ? "Training" : fault || (round ? `Round ${round}` : "No round");
    for (const [prefix, jobs] of [["#", status], ["#finetune-", status.finetune]]) {
      if (!isBusy(jobs) || !one(`${prefix}stage`)) continue;
      const stage = jobs.running?.stage ?? "waiting to start";
      one(`${prefix}stage`).textContent = stage[0].toUpperCase() + stage.slice(1);
      one(`${prefix}progress`).value = jobs.running?.total ? jobs.running.done / jobs.running.total : 0;
    }
  } catch {
    badge.className = "status failed";
    badge.textContent = "Offline";
  }
  setTimeout(followRounds, isBusy(status) ? 700 : 2500, badge);
}

function moveFocus(step) {
  const rows = all("[data-row]").filter((row) => row.checkVisibility());
  const row = rows[rows.indexOf(document.activeElement.closest("[data-row]")) + step];
  if (row) one("input[type=checkbox], a, button", row)?.focus();
}

document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("input:not([type=checkbox]), select, textarea");
  if (typing && event.key === "Escape") event.target.blur();
  const row = event.target.closest("[data-row]");
  const part = typing && event.key === "Enter" && event.target.closest("[data-enter]");
  if (part) {
    event.preventDefault();
    one("button", part).click();
  }
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const keys = {
    j: () => moveFocus(1),
    k: () => moveFocus(-1),
    x: () => row && one("input[type=checkbox]", row)?.click(),
    o: () => row && one("a", row)?.click(),
    "/": () => one("main :is(textarea, input:not([type=checkbox], [type=hidden]))")?.select(),
  };
  const link = all("[data-key]").find((own) => own.dataset.key === event.key);
  if (link?.matches("select")) {
    event.preventDefault();
    link.focus();
  } else if (!event.repeat) link?.click();
  if (Object.hasOwn(keys, event.key)) {
    event.preventDefault();
    keys[event.key]();
  }
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-all]")) {
    const group = target.closest("[data-group]");
    for (const box of all("[name=line]", group)) box.checked = target.checked;
    // What is ticked counts as seen, so it must be on the screen.
    for (const more of all("details", group)) more.open = target.checked;
  }
  dimDroppedTriggers();
});

// Lines that have been unfolded count as seen.
document.addEventListener("toggle", ({ target }) => target.open && one("[name=folded]", target)?.remove(), true);

document.addEventListener("click", (event) => {
  if (event.target.matches("[data-back]") && history.length > 1) {
    event.preventDefault();
    history.back();
  }
});

document.addEventListener("mouseover", ({ target, clientX, clientY }) => {
  const tip = one("#tip");
  const text = target.closest("[data-tip]")?.dataset.tip;
  if (!tip) return;
  tip.hidden = !text;
  tip.textContent = text;
  tip.style.left = `${Math.min(clientX + 14, innerWidth - 400)}px`;
  tip.style.top = `${Math.min(clientY + 14, innerHeight - 110)}px`;
});

async function load(slot, url) {
  slot.dataset.latest = url;
  const content = await fetchPage(url).then(
    (page) => (one("[role=alert]", page) ? [one("[role=alert]", page)] : page.body.children),
    () => ["The backend did not answer. Reload to try again."],
  );
  if (slot.dataset.latest === url) slot.replaceChildren(...content);
}

for (const slot of all("[data-load]")) load(slot, slot.dataset.load);
for (const form of all("[data-preview]")) {
  let timer;
  form.addEventListener("input", () => {
    const fields = new URLSearchParams([...new FormData(form)].filter(([name]) => name !== "token"));
    clearTimeout(timer);
    if (fields.get("name").trim()) timer = setTimeout(load, 500, one("#preview"), `${form.dataset.preview}?${fields}`);
  });
}
showLocalTimes();
dimDroppedTriggers();
drawAlignments();
for (const change of ["resize", "scroll"]) addEventListener(change, drawAlignments, true);
if (one("#status")) followRounds(one("#status"));
