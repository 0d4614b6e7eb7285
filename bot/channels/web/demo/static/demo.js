// The demo's controls, around the web link's own page. To play another person, it loads that page again.

import { instead, stored } from "/static/dom.js";

const RESEARCHER = 0;
const STOPPED = "The demo has stopped. Run “matura demo” again, and reload this page.";
const byId = (id) => document.getElementById(id);
const memory = stored("sessionStorage", "matura demo");
// `seen` is the newest message that the researcher has had on screen.
const tab = memory.get() ?? { person: 1, participant: 1, started: [], seen: 0 };
const { person } = tab;

const plainFetch = window.fetch.bind(window);
window.fetch = (path, options = {}) =>
  plainFetch(path, { ...options, headers: { "Demo-Person": person, ...options.headers } });

// Gives the reply, or null after showing what went wrong.
async function post(path, body, headers = {}) {
  complain("");
  try {
    const response = await fetch(path, { method: "POST", body: JSON.stringify(body), headers });
    const reply = await response.json();
    if (response.ok) return reply;
    complain(reply.text);
  } catch {
    complain(STOPPED);
  }
  return null;
}

function complain(text) {
  byId("problem").textContent = text;
  if (!text) return;
  showControls(true);
  byId("problem").scrollIntoView();
}

function become(number) {
  if (number === person) return showControls(false);
  memory.set({ ...tab, person: number, participant: number === RESEARCHER ? tab.participant : number });
  tab.left = true;
  location.assign("/");
}

function start() {
  byId("welcome").hidden = true;
  if (!tab.started.includes(person)) tab.started.push(person);
  memory.set(tab);
  import("/static/main.js");
}

function showControls(open) {
  byId("controls").classList.toggle("open", open);
  byId("show-controls").ariaExpanded = open;
}

// A list is left alone unless it has changed, since it may be open.
function fill(id, choices, first) {
  const list = byId(id);
  if (list.dataset.choices === String(choices)) return;
  const chosen = list.value || String(first);
  list.dataset.choices = choices;
  list.replaceChildren(...choices.map(([value, name]) => new Option(name, value, false, String(value) === chosen)));
}

function draw({ languages, people, studies, crowd, newest }) {
  if (tab.left) return;
  // The demo was started again, and has forgotten its participants.
  if (tab.participant >= people.length) tab.participant = 1;
  if (person >= people.length) return become(1);
  if (person === RESEARCHER) memory.set(Object.assign(tab, { seen: newest }));
  byId("as-researcher").classList.toggle("unread", newest > tab.seen);
  const name = (language, number) => (number === RESEARCHER ? "Researcher" : `Participant ${number} (${language})`);
  fill("participants", people.map((language, number) => [number, name(language, number)]), person);
  fill("language", Object.entries(languages).sort(([, a], [, b]) => a.localeCompare(b)), "en");
  fill("study", studies.map((study) => [study, study]), studies.at(-1));
  byId("study-choice").hidden = studies.length < 2;
  const { added, finished, turned_away: turnedAway } = crowd;
  Object.assign(byId("progress"), { hidden: !added, max: added || 1, value: finished + turnedAway });
  const rest = turnedAway ? `; ${turnedAway} got no text to read` : "";
  const told = added ? `${finished} of ${added} simulated readers finished${rest}.` : "";
  if (byId("crowd").textContent !== told) byId("crowd").textContent = told;
  byId("results").hidden = !finished;
  byId("end").hidden = !studies.length;
}

async function keepDrawing() {
  for (;;) {
    const state = await fetch("/demo/state").then((response) => response.json()).catch(() => null);
    if (state) draw(state);
    const wasStopped = byId("problem").textContent === STOPPED;
    if (!tab.left && wasStopped !== !state) complain(state ? "" : STOPPED);
    await new Promise((resolve) => setTimeout(resolve, 500));
  }
}

byId("as-participant").onclick = () => become(tab.participant);
byId("as-researcher").onclick = () => become(RESEARCHER);
byId("participants").onchange = (event) => become(Number(event.target.value));
byId("show-controls").onclick = () => showControls(!byId("controls").classList.contains("open"));
byId("start").onclick = start;
byId("newcomer").onsubmit = instead(async () => {
  const made = await post("/demo/people", { language: byId("language").value });
  if (made) become(made.person);
});
// The second click of a double click would add as many again, and fill the study.
byId("readers").onclick = (event) => event.detail < 2 || event.target.localName !== "button";
byId("readers").onsubmit = instead(() => {
  post("/demo/readers", { study: byId("study").value, count: byId("count").valueAsNumber });
});
byId("results").onclick = async ({ target }) => {
  if (!target.value) return;
  const text = `${target.value} ${byId("study-choice").hidden ? "" : byId("study").value}`;
  if (!(await post("/api/text", { id: Date.now(), text }, { "Demo-Person": RESEARCHER }))) return;
  tab.started.push(RESEARCHER);
  become(RESEARCHER);
};

const chat = document.querySelector("main");
chat.classList.add("own-browser");
chat.addEventListener("pointerdown", () => showControls(false));
// An invitation opens in this tab, for the person who clicked it.
chat.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (link?.port === location.port && /^\/[sr]\//.test(link.pathname)) {
    event.preventDefault();
    tab.left = true;
    location.assign(link.pathname + link.search);
  }
});

byId("as-participant").ariaPressed = person !== RESEARCHER;
byId("as-researcher").ariaPressed = person === RESEARCHER;
byId("welcome").hidden = false;
byId("welcome").firstElementChild.textContent =
  person === RESEARCHER
    ? "This is the researcher’s chat. Press Start, then open the menu for the commands."
    : "This is a participant’s page. Press Start to take part in the study.";
if (tab.started.includes(person) || location.pathname !== "/") start();
keepDrawing();
