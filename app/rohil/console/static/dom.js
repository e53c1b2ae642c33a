// Whatever comes from the server goes through these, and so stays text.

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

// The browser shares a CPU with the learner, so what has not changed is not drawn again.
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

// Wraps a handler so that `notice` says why it failed.
export const explainer = (notice, onFailure) => (work) => async (...given) => {
  setText(notice, "");
  try {
    await work(...given);
  } catch (error) {
    onFailure?.();
    setText(notice, error.message);
  }
};

export const percent = (share) => `${Math.round(100 * share)} %`;
