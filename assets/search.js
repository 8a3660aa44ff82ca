// The search box: suggestions while typing, as a combobox that the keyboard can work.
(() => {
  const box = () => document.querySelector("#search input");
  const list = () => document.getElementById("suggestions");
  const options = () => [...list().children];
  // Replies can overtake each other, and only the last question counts.
  let asked = 0;

  async function ask(text) {
    const response = await fetch(`suggestions?${new URLSearchParams([...macau.sharedOptions(), ["q", text]])}`);
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }

  function part(tag, text) {
    return Object.assign(document.createElement(tag), { textContent: text });
  }

  function show(results) {
    list().replaceChildren(...results.map(({ name, kind, about, href }, index) => {
      const option = Object.assign(document.createElement("a"), { href, id: `suggestion-${index}`, role: "option", tabIndex: -1 });
      option.append(part("strong", name), part("span", kind), part("small", about));
      return option;
    }));
    box().ariaExpanded = String(results.length > 0);
    box().removeAttribute("aria-activedescendant");
  }

  function close() {
    asked++;
    show([]);
  }

  function move(step) {
    const all = options();
    const from = all.findIndex((option) => option.ariaSelected === "true");
    const to = all.at(from < 0 && step < 0 ? -1 : (from + step) % all.length);
    all.forEach((option) => (option.ariaSelected = String(option === to)));
    if (to) box().setAttribute("aria-activedescendant", to.id);
  }

  macau.actions.focusSearch = () => box().focus();

  document.addEventListener("input", async ({ target }) => {
    if (target !== box()) return;
    const turn = ++asked;
    // Enter reports what is wrong. While typing, no suggestions are enough.
    const { results } = await ask(target.value).catch(() => ({ results: [] }));
    if (turn === asked) show(results);
  });

  document.addEventListener("keydown", (event) => {
    if (event.target !== box()) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) event.preventDefault(), move(step);
    if (event.key === "Escape" || event.key === "Tab") close();
  });

  document.addEventListener("click", ({ target }) => {
    if (target !== box() && list()) close();
  });

  document.addEventListener("submit", async (event) => {
    if (event.target.id !== "search") return;
    event.preventDefault();
    const chosen = options().find((option) => option.ariaSelected === "true")?.href;
    close();
    try {
      const { meant, all } = chosen ? { meant: chosen } : await ask(box().value);
      scrollTo(0, 0);
      macau.go(meant ?? all);
    } catch (error) {
      macau.toast(error.message);
    }
  }, true);
})();
