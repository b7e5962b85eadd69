/** Builds elements. Strings become text nodes, never markup, so a user's names are safe anywhere. */

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function byId(id: string): HTMLElement {
  return document.getElementById(id) as HTMLElement;
}

export function select(choices: readonly string[], value: string, choose: (value: string) => void): HTMLSelectElement {
  const options = choices.map((choice) => element("option", { value: choice, selected: choice === value }, choice));
  const made = element("select", { onchange: () => choose(made.value) }, ...options);
  return made;
}
