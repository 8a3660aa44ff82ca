// Buttons that start and cancel jobs.
(() => {
  // Dash kills a background callback when it is triggered again, so requests go one batch at a time.
  const waiting = [];
  let unanswered;
  const PATIENCE = 20000;

  function send() {
    if (!waiting.length || unanswered) return;
    // A server that restarts meanwhile never answers. Drawn again, the page shows what is still to be started.
    unanswered = setTimeout(() => dash_clientside.macau.jobsQueued({}), PATIENCE);
    macau.set("jobs-wanted", waiting.splice(0).map((request) => ({ ...request, sentAt: Date.now() })));
  }

  macau.actions.startJobs = ({ tasks, link }) => {
    waiting.push({ tasks: JSON.parse(tasks), link: link ?? macau.address() });
    send();
  };

  macau.actions.cancelJobs = ({ jobs }) => macau.set("jobs-unwanted", jobs.split(" "));

  dash_clientside.macau.jobsQueued = ({ error }) => {
    clearTimeout(unanswered);
    unanswered = undefined;
    send();
    if (!error) return macau.redraw();
    macau.toast(error);
    // A page that was waiting for these jobs would otherwise wait for ever.
    for (const button of document.querySelectorAll("[data-automatic]")) {
      dash_clientside.set_props(JSON.parse(button.closest(".job > div").id), { children: error });
    }
  };

  dash_clientside.macau.jobsDrawn = (_drawn, boxes) => {
    dash_clientside.set_props("job-tick", { disabled: !boxes.some(Boolean) });
  };

  const pressed = new WeakMap();
  new MutationObserver(() => {
    for (const button of document.querySelectorAll("[data-automatic]")) {
      if (pressed.get(button) === button.dataset.tasks) continue;
      pressed.set(button, button.dataset.tasks);
      button.click();
    }
  }).observe(document.body, { childList: true, subtree: true, attributeFilter: ["data-tasks"] });
})();
