/** The choice of colouring and overlays. */
import { byId, element, select } from "../dom.js";
import { attempt } from "../notices.js";
import { COLORINGS, OVERLAYS, type Session, type View } from "../session.js";

export function mountToolbar(session: Session): void {
  const { view } = session;
  const show = () => void attempt(() => session.showView());
  const coloring = select(COLORINGS, view.coloring, (value) => {
    view.coloring = value as View["coloring"];
    show();
  });
  // Each scene opens with the colouring that it asks for.
  let opening = false;
  session.on("opened", () => (opening = true));
  session.on("change", () => {
    if (!opening || session.loading) return;
    opening = false;
    const asked = [...session.objects.values()].map(({ user }) => user?.viewer?.coloring);
    coloring.value = COLORINGS.find((each) => asked.includes(each)) ?? "object";
    if (coloring.value !== view.coloring) coloring.dispatchEvent(new Event("change"));
  });
  const overlays = OVERLAYS.map((overlay) => {
    const onchange = () => {
      if (!view.overlays.delete(overlay)) view.overlays.add(overlay);
      show();
    };
    const box = element("input", { type: "checkbox", checked: view.overlays.has(overlay), onchange });
    return element("label", {}, box, overlay);
  });
  byId("toolbar").append(element("label", {}, "Colour by", coloring), ...overlays);
}
