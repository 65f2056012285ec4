// Shows the pages of the manual, which the file holds as templates.
import { element } from "./page.js";

/** @param {string} name @param {string} section */
function open(name, section) {
  const page = /** @type {HTMLTemplateElement} */ (document.querySelector(`template[data-page="${name}"]`));
  element("page").value = name;
  element("page-text").replaceChildren(page.content.cloneNode(true));
  if (!element("manual").open) element("manual").showModal();
  element("manual").scrollTop = 0;
  for (const heading of element("page-text").querySelectorAll("h2, h3")) {
    const anchor = heading.textContent.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-");
    if (anchor === section) heading.scrollIntoView();
  }
}

export function startManual() {
  for (const { dataset } of document.querySelectorAll("template")) {
    element("page").add(new Option(dataset.page?.replace(/\.md$/, ""), dataset.page));
  }
  element("page").addEventListener("change", () => open(element("page").value, ""));
  document.addEventListener("click", (event) => {
    const link = /** @type {Element} */ (event.target).closest("a")?.getAttribute("href");
    if (!link) return;
    event.preventDefault();
    const [name, section] = link.replace("../../docs/", "").split("#");
    open(name, section);
  });
}
