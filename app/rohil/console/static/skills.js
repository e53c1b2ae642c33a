// The skills page: a command, the skills that it is made of, and running or learning it.
import { element, explainer, setText } from "./dom.js";

const POLL_MS = 300;
const DOING = { run: "Running", learn: "Learning" };
const LEVELS = { succeeded: "good", canceled: "warn", aborted: "bad" };

const successOf = ({ success_rate, episodes }) =>
  episodes ? `${Math.round(success_rate * episodes)} of ${episodes}` : "not measured";
const cells = (...texts) => texts.map((text) => element("td", {}, text));
const randomSeed = () => crypto.getRandomValues(new Uint32Array(1))[0];

function outcomeOf(kind, { state, stage, done, total, error, report }) {
  if (state === "active") return stage ? `${stage} · ${done} of ${total}` : "starting";
  if (state !== "succeeded") return error || "cancelled";
  if (kind === "run") return `${report.skill} succeeded in ${report.steps} steps`;
  return `stored as ${report.name}, after ${report.steps} steps of training; it succeeds in ${successOf(report)}`;
}

export function mount(section, link) {
  const find = (selector) => section.querySelector(selector);
  const [command, kit] = [find("#command"), find("#kit")];
  const states = {};
  let kits = {};
  let found = null; // What the buttons act on, which is what was shown: the command to learn, and the skill to run.
  let real = true;
  let nextPoll;

  const explained = explainer(find("#skills-problem"));

  async function list() {
    const listing = await link.ask("api/skills");
    kits = listing.kits;
    const rows = listing.skills.map((skill) =>
      element(
        "tr",
        { onclick: explained(() => search((command.value = skill.name))) },
        element("th", {}, element("button", {}, skill.name)),
        ...cells(skill.description, successOf(skill)),
      ),
    );
    find("#stored tbody").replaceChildren(...rows);
    setText(find("#damaged"), listing.damaged.join(" · "));
  }

  async function search(text, chosen = "") {
    forget();
    const { skills, scores, whole: [whole] } = await link.ask("api/skills/find", { text, kit: chosen || null });
    if (text !== command.value) return;
    const rows = skills.map(({ name, description }, index) =>
      element("tr", {}, element("th", {}, name), ...cells(description, scores[index].toFixed(2))),
    );
    const scenes = new Set(skills.map(({ scene }) => scene));
    const parts = Object.keys(kits).filter((name) => scenes.size === 1 && scenes.has(kits[name]));
    const next = parts.length ? "Learn it, or run its steps one by one." : "Run its steps one by one.";
    const without = skills.length ? `No one skill does all of it yet. ${next}` : "No skill fits, and nothing will move.";
    find("#found tbody").replaceChildren(...rows);
    setText(find("#verdict"), whole ? `${whole.name} does all of it; its success is ${successOf(whole)}.` : without);
    kit.replaceChildren(new Option("as usual", ""), ...parts.map((name) => new Option(name, name, false, name === chosen)));
    find("#run").hidden = !whole;
    find("#learn").hidden = find("#kit-choice").hidden = !parts.length;
    find("#in-place-choice").hidden = real || !whole?.scene;
    find("#found").hidden = false;
    found = { learn: text, run: whole?.name };
  }

  function forget() {
    found = null;
    find("#found").hidden = true;
  }

  async function start(kind, more) {
    document.activeElement.blur(); // Space must pause the arm now, and not type.
    await show(await link.ask(`api/skills/${kind}`, { text: found[kind], kit: kit.value || null, ...more }));
  }

  async function show(courses) {
    const justLearned = states.learn === "active" && courses.learn.state === "succeeded";
    for (const [kind, course] of Object.entries(courses)) {
      const card = find(`#${kind}-goal`);
      const active = course.state === "active";
      card.hidden = course.state === "none";
      card.dataset.state = states[kind] = course.state;
      card.dataset.level = LEVELS[course.state] ?? "";
      card.querySelector("button").hidden = !active;
      card.querySelector("i").style.width = `${active ? (100 * course.done) / (course.total || 1) : 100}%`;
      setText(card.querySelector("h2"), `${DOING[kind]}: ${course.text}`);
      setText(card.querySelector("p"), outcomeOf(kind, course));
    }
    clearTimeout(nextPoll);
    const underWay = Object.values(states).includes("active");
    if (underWay) nextPoll = setTimeout(() => poll().catch(() => show(courses)), POLL_MS);
    if (justLearned) await Promise.all([list(), found && search(found.learn, kit.value)]);
  }

  const poll = async () => show(await link.ask("api/skills/goals"));

  link.on("settings", (settings) => (real = settings.real));
  section.addEventListener("shown", explained(() => Promise.all([list(), poll()])));
  command.addEventListener("input", forget);
  kit.addEventListener("change", explained(() => search(command.value, kit.value)));
  find("form").addEventListener("submit", (event) => {
    event.preventDefault();
    explained(search)(command.value);
  });
  const inPlace = () => !find("#in-place-choice").hidden && find("#in-place").checked;
  find("#run").addEventListener("click", explained(() => start("run", { seed: randomSeed(), in_place: inPlace() })));
  find("#learn").addEventListener("click", explained(() => start("learn")));
  for (const kind of Object.keys(DOING)) {
    const cancel = async () => show(await link.ask(`api/skills/${kind}/cancel`, {}));
    find(`#${kind}-goal button`).addEventListener("click", explained(cancel));
  }
}
