// The page works without this. It fills in the site's address, and adds the copy buttons.
"use strict";

// The address goes between double quotes, in a shell and in TOML.
const harmless = (text) =>
  text.replace(/[^\w%.~:/[\]-]/g, (c) => "%" + c.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0"));

const sites = document.querySelectorAll(".site");
if (sites.length) {
  const url = new URL(sites[0].dataset.root, location.href);
  for (const site of sites) site.textContent = harmless(`${url.protocol}//${url.host}${url.pathname}`);
  if (url.protocol === "http:" && !["localhost", "127.0.0.1"].includes(url.hostname)) {
    for (const trust of document.querySelectorAll(".trust")) {
      trust.textContent = ` --trusted-host "${harmless(url.host)}"`;
    }
  }
}

for (const figure of document.querySelectorAll("figure")) {
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Copy" });
  button.onclick = () => {
    getSelection().selectAllChildren(figure.querySelector("code"));
    // navigator.clipboard is not there over plain http.
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  };
  figure.querySelector("figcaption").append(button);
}
