// What every page shares: the tabs, who is in control, and the stop.
import { element, setText } from "./dom.js";
import { Keyboard } from "./keyboard.js";
import { Link } from "./link.js";

const HEADLINES = {
  policy: ["Policy in control"],
  operator: ["You are in control"],
  script: ["Scripted operator in control"],
  reset: ["Resetting"],
  wait: ["Waiting for you", "Enter goes on"],
  fault: ["Fault", "hold C to recover"],
  stopped: ["Stopped", "it stays so until you hold C to recover it"],
  idle: ["The arm is holding", "nothing commands it just now"],
  unlinked: ["No link to the robot", "the launch has ended, or this page cannot reach it; nothing here is live"],
};

const link = new Link();
const byId = (id) => document.getElementById(id);

function announce({ who, text }) {
  const [headline, hint] = HEADLINES[who];
  if (byId("banner").dataset.who !== who) document.body.dataset.who = byId("banner").dataset.who = who;
  setText(byId("who"), headline);
  setText(byId("why"), [text, hint].filter(Boolean).join(" · "));
}

link.on("status", announce);
link.on("lost", () => announce({ who: "unlinked" }));
link.on("settings", ({ title, real }) => {
  document.title = `${title} · rohil`;
  setText(byId("title"), title);
  Object.assign(byId("robot"), { hidden: false, textContent: real ? "real robot" : "simulation" });
  byId("robot").classList.toggle("real", real);
});
byId("stop").addEventListener("click", () => link.press("stop"));
// A button that kept the focus would take the next Enter for itself.
document.addEventListener("mousedown", (event) => event.target.closest("button, a") && event.preventDefault());

const pages = await link.ask("api/pages");
const hasRobot = pages.some(({ name }) => name === "live");
const keyboard = hasRobot ? new Keyboard(link) : null;
byId("robot-state").hidden = !hasRobot;
for (const { name, title } of pages) {
  const section = element("section", { id: `${name}-page`, hidden: true });
  section.innerHTML = await (await fetch(`static/${name}.html`)).text();
  document.querySelector("main").append(section);
  document.querySelector("nav").append(element("a", { href: `#${name}` }, title));
  (await import(`./${name}.js`)).mount(section, link);
}

function showPage() {
  const shown = pages.find(({ name }) => `#${name}` === location.hash) ?? pages[0];
  pages.forEach((page, index) => {
    byId(`${page.name}-page`).hidden = page !== shown;
    document.querySelectorAll("nav a")[index].ariaCurrent = page === shown ? "page" : null;
  });
  keyboard?.setSteerable(shown.name === "live");
  byId(`${shown.name}-page`).dispatchEvent(new Event("shown"));
}

addEventListener("hashchange", showPage);
showPage();
if (hasRobot) link.open();
