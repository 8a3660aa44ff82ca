// Dash gives up silently when the server cannot be reached. Here a callback is sent again until it is answered.
(() => {
  const send = window.fetch;
  const RETRY_MILLISECONDS = 1000;
  // What a proxy answers while the server behind it is down.
  const NO_SERVER = [502, 503, 504];
  let leaving = false;
  addEventListener("beforeunload", () => {
    leaving = true;
    setTimeout(() => (leaving = false), 2000);
  });

  // While this has text, the style sheet hides a view that the address has moved on from.
  function say(text) {
    const notice = document.getElementById("connection");
    if (notice && !leaving && notice.textContent !== text) notice.textContent = text;
  }

  async function answered(resource, options) {
    for (;;) {
      try {
        const response = await send(resource, options);
        // The connection can also break in the middle of a reply.
        await response.clone().arrayBuffer();
        if (!NO_SERVER.includes(response.status)) return response;
      } catch (error) {
        if (error.name === "AbortError") throw error;
      }
      say("The server does not answer. This page goes on by itself when it is back.");
      await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
    }
  }

  async function refusal(response) {
    const explained = response.headers.get("Content-Type")?.startsWith("text/plain");
    return explained ? response.clone().text() : `The server could not answer (error ${response.status}). Reload the page.`;
  }

  window.fetch = async (resource, options) => {
    const callback = String(resource).includes("_dash-update-component");
    const response = await (callback ? answered : send)(resource, options);
    if (response.status === 401) {
      // The session has ended. Reloading leads to the login, and from there back to this view.
      location.reload();
      return new Promise(() => {});
    }
    if (callback) say(response.ok ? "" : await refusal(response));
    return response;
  };
})();
