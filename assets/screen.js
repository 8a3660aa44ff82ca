// The page about a lab's screen: adopting a target, which stores a new version and opens it.
macau.actions.adoptTarget = async ({ dataset, drug, target }) => {
  const path = `library/${encodeURIComponent(dataset)}/targets`;
  const response = await fetch(path, { method: "PUT", body: JSON.stringify({ drug, target }) });
  const reply = await response.text();
  if (!response.ok) throw new Error(reply);
  macau.toast(`Stored as ${reply}`);
  macau.setOptions({ dataset: reply, drug, like: target });
};
