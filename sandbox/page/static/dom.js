// Describes the page as plain objects and changes only what differs, so focus, carets and scrolling
// outlive an update. A string always becomes a text node: nothing here can parse HTML.

// The user changes these too, so they are compared with the element and not with the last drawing.
const LIVE = ["value", "checked"];
const SVG = ["svg", "circle", "line", "polyline", "rect", "text", "title"];
const drawnAs = new WeakMap();

/** `tag` may carry classes ("div.a.b"). The prop `key` names a child; `mounted` is called once. */
export function h(tag, props, ...children) {
  const [name, ...classes] = tag.split(".");
  return {
    name,
    props: { ...props, class: [...classes, props.class].filter(Boolean).join(" ") || null },
    children,
  };
}

export function draw(parent, children) {
  const mounted = [];
  drawChildren(parent, children, mounted);
  for (const announce of mounted) announce();
}

function drawChildren(parent, children, mounted) {
  const existing = new Map([...parent.childNodes].map((node) => [drawnAs.get(node)?.key, node]));
  const wanted = new Map(keyed(children));
  for (const [key, node] of existing) if (!wanted.has(key)) node.remove();
  let next = parent.firstChild;
  for (const [key, child] of wanted) {
    const node = existing.get(key) ?? create(child, mounted);
    if (typeof child !== "string") update(node, child, mounted);
    else if (node.data !== child) node.data = child;
    drawnAs.set(node, { key, props: child.props });
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

// A child without a key is known by its place, in which absent siblings count too.
function keyed(children, path = "") {
  return children.flatMap((child, index) => {
    if (Array.isArray(child)) return keyed(child, `${path}${index}.`);
    if (!child) return [];
    return [[`${child.name}:${child.props?.key ?? path + index}`, child]];
  });
}

function create(child, mounted) {
  if (typeof child === "string") return document.createTextNode(child);
  const element = SVG.includes(child.name)
    ? document.createElementNS("http://www.w3.org/2000/svg", child.name)
    : document.createElement(child.name);
  mounted.push(() => child.props.mounted?.(element));
  return element;
}

function update(element, { props, children }, mounted) {
  const before = drawnAs.get(element)?.props ?? {};
  for (const name of Object.keys({ ...before, ...props })) {
    const value = props[name];
    if (value === before[name] || ["key", "mounted", ...LIVE].includes(name)) continue;
    if (name.startsWith("on")) element[name] = value ?? null;
    else if (value === false || value == null) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : value);
  }
  drawChildren(element, children, mounted);
  for (const name of LIVE) {
    if (name in props && element[name] !== props[name]) element[name] = props[name];
  }
}
