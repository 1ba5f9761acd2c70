// The API page's "Try it" forms.
async function send({ elements, dataset }) {
  const response = await fetch(elements.address.value, {
    method: dataset.method,
    headers: { "Content-Type": "application/json" },
    body: elements.body?.value,
  });
  const isJson = response.headers.get("Content-Type")?.includes("json");
  return `${response.status}\n${isJson ? JSON.stringify(await response.json(), null, 1) : await response.text()}`;
}

for (const form of document.forms) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const textContent = await send(form).catch(() => "No answer. Is the address one of this server's, and is fairvalue serve still running?");
    Object.assign(form.querySelector("pre"), { textContent, hidden: false });
  });
}
